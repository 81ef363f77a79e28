# SPDX-License-Identifier: GPL-2.0-only
"""Selecting by time reads little, and what it then says is right or unknown."""

import fcntl
import json
import os
import pty
import random
import re
import subprocess
import termios
import time

import pytest
from synthetic import EPOCH_NS, MS, STATE, Trace, busy_trace, by
from workload import workload

from harness.stretch import packets

INFERRED = ("tid", "comm", "duration_ns", "syscall")


@pytest.fixture(scope="module", params=[True, False], ids=["switches", "contexts"])
def large(request, tmp_path_factory):
    return workload(tmp_path_factory.mktemp("large"), 1, switches=request.param)


def windows(seed, count):
    draw = random.Random(seed)
    for begin in draw.sample(range(700, 1150), count):
        yield "--begin", f"{begin}ms", "--end", f"{begin + draw.choice([1, 40])}ms"


def recorded(event):
    return {key: value for key, value in event.items() if key not in INFERRED}


def report(reader, *arguments):
    return json.loads(reader.run("report", "--json", *arguments).stdout)["hosts"][0]


def test_a_window_has_the_same_events_and_invents_nothing(reader, large):
    known = told = 0
    for window in [*windows(1, 6), ("--last", "5ms")]:
        whole = reader.events(large, *window, "--from-start")
        sought = reader.events(large, *window)
        assert [*map(recorded, sought)] == [*map(recorded, whole)] != []
        for ours, truth in zip(sought, whole, strict=True):
            for key in INFERRED[:3]:
                assert ours.get(key) in (truth.get(key), None, ""), (window, ours)
            known += "tid" in truth
            told += "tid" in ours
    assert told > 0.99 * known


def test_a_windows_report_counts_the_same_and_claims_no_more(reader, large):
    for window in windows(2, 4):
        whole = report(reader, large, *window, "--from-start")
        sought = report(reader, large, *window)
        assert any("--from-start" in note for note in sought["notes"])
        for key in ("begin_ns", "duration_ns", "events", "lost_events", "cpus"):
            assert sought[key] == whole[key], key
        truths = by("tid", whole["tasks"])
        for task in sought["tasks"]:
            truth = truths[task["tid"]]
            assert task.get("pid") in (truth.get("pid"), None)
            assert task["comm"] in (truth["comm"], "")
            for key in ("cpu_ns", "wait_ns", "sleep_ns"):
                assert task[key] <= truth[key], (key, task)


def test_what_is_skipped_is_not_decoded(reader, tmp_path):
    folder = workload(tmp_path, 2)
    last = reader.events(folder, "--last", "1ms")
    stream = [*packets((folder / "default_0").read_bytes())]
    stream[5][96:98] = b"\x7f\x7f"
    (folder / "default_0").write_bytes(b"".join(stream))
    assert reader.events(folder, "--last", "1ms") == last != []
    for options in (["--from-start"], ["--pid", "100"]):
        done = reader.run("view", folder, "--last", "1ms", *options, status=1)
        assert "is damaged" in done.stderr


def test_a_seek_is_no_gap_and_a_sleep_across_it_is_unknown(reader, trace):
    idle, sleeper, busy = ("swapper/0", 0), ("sleeper", 7), ("busy", 8)
    trace.add(0, STATE, "lttng_statedump_process_state", 7, 5, "sleeper")
    trace.switch(1, 0, idle, sleeper)
    trace.add(2, 0, "sys_read", 3, 0)
    trace.switch(3, 0, sleeper, busy)
    for n in range(1, 1000):
        trace.add(n * MS, 0, "irq_handler_entry", 1, "x" * 8000)
        trace.close(0)
    trace.add(1000 * MS, 0, "sched_waking", *sleeper, 20, 0)
    trace.switch(1001 * MS, 0, busy, sleeper)
    trace.events["exit_syscall"] = ("syscalls:sys_exit_read", "ret:i64")
    trace.add(1002 * MS, 0, "exit_syscall", 0)
    host = report(reader, trace.write(), "--last", "10ms")
    task = by("comm", host["tasks"])["sleeper"]
    assert host["complete"]
    assert (task["pid"], task["sleep_ns"], task["unknown_ns"]) == (5, 0, 8 * MS)
    assert by("comm", host["tasks"])["busy"]["cpu_ns"] == 9 * MS
    assert [(call["calls"], call["count"]) for call in host["syscalls"]] == [(1, 0)]
    host = report(reader, trace.folder, "--last", "10ms", "--from-start")
    assert by("comm", host["tasks"])["sleeper"]["sleep_ns"] == 8 * MS


def test_an_event_that_looks_like_a_packet_misleads_no_search(reader, trace):
    trace.events["drv:bytes"] = ("drv:bytes", "n:u32 data:u8[]")
    decoy = Trace(trace.folder)
    decoy.packet(0, 1, 1)
    for n in range(500):
        trace.add(n * MS, 0, "drv:bytes", n, (decoy.streams[0].packets[0] + b".") * 160)
        trace.close(0)
    for n in (499, 470, 451):
        moment = EPOCH_NS + n * MS
        (event,) = reader.events(trace.write(), "--begin", moment, "--end", moment)
        assert event["fields"]["n"] == n


def test_the_last_event_is_found_behind_empty_packets(reader, trace):
    for n in range(3000):
        if n in (0, 700):
            trace.add(n * MS, 0, "drv:tick", n)
            trace.close(0)
        trace.packet(0, n * MS + 1, n * MS + 2)
    (event,) = reader.events(trace.write(), "--last", "1ms")
    assert event["fields"] == {"n": 700}


def test_a_damaged_header_costs_only_its_packet(reader, trace):
    for n in range(5):
        trace.add(n * MS, 0, "drv:tick", n)
        trace.close(0)
    stream = [*packets((trace.write() / "default_0").read_bytes())]
    stream[2][0] = 0
    (trace.folder / "default_0").write_bytes(b"".join(stream))
    shown = [e["fields"].get("n", "lost") for e in reader.events(trace.folder)]
    assert shown == [0, 1, "lost", 3, 4]
    assert "which are damaged" in reader.report(trace.folder)["notes"][0]


def test_reading_needs_no_writable_tmpdir(reader, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    assert reader.report(busy_trace(tmp_path / "trace", 10))["events"] == 10_000


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_threads_decode_hosts_and_change_nothing(reader, tmp_path):
    for seed, host in enumerate(["a", "b"]):
        workload(tmp_path / host, seed, steps=6000, host=host)
    one = {min(os.sched_getaffinity(0))}
    alone = reader.run(
        "view", tmp_path, preexec_fn=lambda: os.sched_setaffinity(0, one)
    )
    command = [reader.path, "view", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as view:
        first = view.stdout.readline()
        assert len(os.listdir(f"/proc/{view.pid}/task")) > 1
        assert first + view.stdout.read() == alone.stdout


def test_a_long_reading_shows_progress_only_on_a_terminal(tracectl, tmp_path):
    """The export is long because nobody takes it from the pipe at first."""
    folder = busy_trace(tmp_path / "trace", 100)
    ours, theirs = pty.openpty()
    command = [tracectl, "export", folder, "-o", "-"]
    with (
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as quiet,
        subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=theirs,
            env=os.environ | {"TERM": "xterm"},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(2, termios.TIOCSCTTY, 0),
        ) as shown,
    ):
        for export in (quiet, shown):
            export.stdout.read(100_000)
        time.sleep(1.1)
        assert quiet.communicate()[1] == b""
        shown.stdout.read()
        line = os.read(ours, 4096).decode()
    assert re.search(r"reading: \d+% of [\d.]+ MiB, \d+:\d\d left\r", line)
    assert line.endswith("\r\x1b[K")
