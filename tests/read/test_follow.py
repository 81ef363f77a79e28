# SPDX-License-Identifier: GPL-2.0-only
"""view --follow on files that the test itself makes grow."""

import json
import signal
import subprocess
from pathlib import Path

import pytest
from synthetic import MS, Trace, busy_trace

from harness.host import wait_until


class Follower:
    def __init__(self, tracectl, folder, output):
        self.output = output
        with open(output, "w") as file:
            self.process = subprocess.Popen(
                [tracectl, "view", "--follow", "--json", folder], stdout=file
            )

    def events(self):
        return [json.loads(line) for line in self.output.read_text().split("\n")[:-1]]

    def wait_for(self, n):
        wait_until(lambda: f'"n":{n}}}' in self.output.read_text(), f"marker {n}")

    def finish(self):
        self.process.send_signal(signal.SIGINT)
        assert self.process.wait(120) == 0
        return [e["fields"].get("n", e["fields"]) for e in self.events()]


@pytest.fixture
def follow(tracectl, tmp_path):
    started = []

    def start(folder):
        started.append(Follower(tracectl, folder, tmp_path / "shown"))
        return started[0]

    yield start
    started[0].process.kill()
    started[0].process.wait()


def test_packets_show_once_whole_and_losses_are_exact(follow, trace):
    trace.switch(0, 1, ("swapper/1", 0), ("cat", 7))
    trace.add(1, 0, "drv:tick", 1)
    follower = follow(trace.write())
    follower.wait_for(1)

    stream = trace.folder / "default_0"
    trace.close(0, lose_events=5)
    trace.add(2, 0, "drv:tick", 2)
    trace.close(0)
    packet = b"".join(trace.streams[0].packets)
    trace.streams[0].packets = []
    with open(stream, "ab", buffering=0) as file:
        file.write(packet[:-3])
        trace.add(3, 1, "drv:tick", 3)
        trace.write()
        follower.wait_for(3)
        assert follower.events()[-1]["comm"] == "cat"
        file.write(packet[-3:])
    follower.wait_for(2)

    trace.close(0, lose_events=2)
    trace.add(4, 0, "drv:tick", 4)
    trace.write()
    lost = [{"events": n, "packets": 0, "stream": "default_0"} for n in (5, 2)]
    assert follower.finish()[1:] == [1, 3, lost[0], 2, lost[1], 4]


def test_rotations_lose_and_repeat_nothing_and_leave_no_file_open(follow, tmp_path):
    output = tmp_path / "output"
    output.mkdir()
    follower = None
    for index in range(60):
        trace = Trace(output / f".chunk-{index}")
        if index:
            trace.resume(0, 2 * index * MS, 2 * index)
        for n in (2 * index, 2 * index + 1):
            trace.add(n * MS, 0, "drv:tick", n)
            trace.write()
            follower = follower or follow(output)
            if n % 40 == 0:
                follower.wait_for(n)
        trace.folder.rename(output / f"done-{index}")
    follower.wait_for(119)
    files = Path(f"/proc/{follower.process.pid}/fd")
    # It keeps one decoder, whose slot is open twice.
    wait_until(lambda: len(list(files.iterdir())) <= 6, "the files to be closed")
    assert follower.finish() == list(range(120))


def test_a_long_trace_is_joined_near_its_end(follow, tmp_path):
    follower = follow(busy_trace(tmp_path / "trace", 500, cpus=1))
    follower.wait_for(999)
    assert 5000 <= len(follower.finish()) <= 20_000


def test_a_killed_reader_leaves_no_copy_behind(follow, tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    follower = follow(busy_trace(tmp_path / "trace", 5, cpus=1))
    wait_until(follower.events, "an event")
    assert list(scratch.iterdir())
    follower.process.kill()
    wait_until(lambda: not list(scratch.iterdir()), "the copies to go")
