# SPDX-License-Identifier: GPL-2.0-only
"""export --format tracecompass, against what Trace Compass's source relies on.

Trace Compass is in no registry, so each test names the class that it stands for.
"""

import re
import signal
import struct
import subprocess
import time

import pytest
from synthetic import EPOCH_NS, MS, STATE, Trace, busy_trace, hostile_trace

from harness import read_trace


@pytest.fixture
def export(reader, tmp_path):
    def folder_of(trace, *options):
        out = tmp_path / "out"
        reader.run("export", trace, "--format=tracecompass", "-o", out, *options)
        return out

    return folder_of


def setting(folder, block, name):
    text = (folder / "metadata").read_text()
    return re.search(rf"^{block} {{[^}}]*\b{name} = \"?([^;\"]*)", text, re.M)[1]


def test_events_keep_their_times_values_and_losses(export, tmp_path):
    trace = Trace(tmp_path / "trace", context="tid:i32 stack:x64[]")
    trace.events["drv:rx"] = ("drv:rx", "data:u8[] sign:i32 note:text")
    for n in range(3000):
        trace.add(n * 1001, n % 3, "drv:rx", [n % 256] * 9, -n, "é", context=[n, [n]])
        if n % 700 == 699:
            trace.close(n % 3, lose_events=n)
    ours, theirs = read_trace(trace.write()), read_trace(export(trace.folder))
    assert [(e.time_ns, e.cpu, e.name, e.fields, e.context) for e in theirs.events] == [
        (e.time_ns, e.cpu, e.name, e.fields, e.context) for e in ours.events
    ]
    assert theirs.discarded == ours.discarded > 0


def test_the_clock_needs_no_scaling_and_names_the_host(export, tmp_path):
    """CTFClock scales by a double unless at 1 GHz; CtfTmfTrace.getHostId()."""
    for host in ("alpha", "beta"):
        trace = Trace(tmp_path / "fleet" / host, host=host)
        trace.add(1, 0, "drv:tick", 1)
        trace.write()
    folders = sorted(export(tmp_path / "fleet").iterdir())
    assert [setting(f, "env", "hostname") for f in folders] == ["alpha", "beta"]
    assert {setting(f, "env", "domain") for f in folders} == {"kernel"}
    assert {setting(f, "clock", "freq") for f in folders} == {"1000000000"}
    assert len({setting(f, "clock", "uuid") for f in folders}) == 2


def test_the_declared_header_is_the_whole_header(export, trace):
    """CTFIndexFile and CTFStreamInput sum the fields' sizes, without alignment."""
    trace.add(5, 0, "drv:tick", 1)
    folder = export(trace.write())
    text = (folder / "metadata").read_text()
    declared = "".join(
        re.search(rf"{name} {{([^}}]*)", text)[1]
        for name in ("packet.header := struct", "struct packet_context")
    )
    size = sum(map(int, re.findall(r"uint(\d+)_", declared))) // 8
    (stream,) = (path for path in folder.iterdir() if path.name != "metadata")
    assert struct.unpack("<HQQ", stream.read_bytes()[size:]) == (0, EPOCH_NS + 5, 1)


def test_the_wakers_event_is_the_one_wake_up(export, trace):
    """BaseHandler.isWakeupEvent() takes sched_waking only from LTTng."""
    trace.events["sched_wakeup"] = (
        "sched:sched_wakeup",
        trace.events["sched_waking"][1],
    )
    trace.add(1, 0, "sched_waking", "a", 7, 20, 1)
    trace.add(2, 1, "sched_wakeup", "a", 7, 20, 1)
    (event,) = read_trace(export(trace.write())).events
    assert (event.name, event.cpu, event["tid"]) == ("sched_wakeup", 0, 7)


def test_rwbs_is_a_number_that_tells_the_operation(export, trace):
    """IoOperationType.getType()"""
    kinds = {"WS": "write", "FWFS": "write", "RA": "read", "RM": "read"}
    kinds |= {"FF": "flush", "F": "flush", "D": "other", "N": "other"}
    trace.events["block_rq_issue"] = ("block:block_rq_issue", "dev:u32 rwbs:text")
    for n, letters in enumerate(kinds):
        trace.add(n, 0, "block_rq_issue", 8, letters)
    masks = {"write": 1, "read": 1 << 2 | 1 << 3, "flush": 1 << 8 | 1 << 10}
    assert [
        next((kind for kind, mask in masks.items() if bits & mask), "other")
        for bits in read_trace(export(trace.write())).values("block_rq_issue", "rwbs")
    ] == list(kinds.values())


def test_a_selection_keeps_the_state_dump(export, trace):
    trace.add(0, STATE, "lttng_statedump_process_state", 7, 7, "make")
    for n in (1, 2, 3):
        trace.add(n * MS, 0, "drv:tick", n)
    events = read_trace(export(trace.write(), "--last=1ms")).events
    assert sorted((e.time_ns - EPOCH_NS, e.name[:5]) for e in events) == [
        (2 * MS, "drv:t"),
        (2 * MS, "lttng"),
        (3 * MS, "drv:t"),
    ]


def test_hostile_names_leave_the_metadata_sound(export, tmp_path):
    assert len(read_trace(export(hostile_trace(tmp_path / "trace"))).events) == 25


def test_it_replaces_no_folder_that_has_files(reader, export, trace):
    trace.add(0, 0, "drv:tick", 1)
    out = export(trace.write())
    done = reader.run(
        "export", trace.folder, "--format=tracecompass", "-o", out, status=1
    )
    assert "name a new folder" in done.stderr


def test_an_interrupted_export_leaves_nothing(reader, tmp_path):
    folder, out = busy_trace(tmp_path / "trace", 2000), tmp_path / "out"
    out.mkdir()
    command = [
        reader.path,
        "export",
        folder,
        "--format=tracecompass",
        "-o",
        out / "ctf",
    ]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not list(out.glob("*/default*")):
            time.sleep(0.001)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert not list(out.iterdir())
