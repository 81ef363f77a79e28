# SPDX-License-Identifier: GPL-2.0-only
"""Times as people type them back, and selections in report."""

import json
from datetime import UTC, datetime

import pytest
from synthetic import EPOCH_NS, MS, Trace

IDLE, A, B = ("swapper/0", 0), ("a", 7), ("b", 8)
NEW_YORK = "EST5EDT,M3.2.0,M11.1.0"
ZONES = [
    "UTC0",
    "EST5",
    NEW_YORK,
    "NST3:30",
    "<+14>-14",
    "<-12>12",
    "CET-1CEST,M3.5.0,M10.5.0/3",
    "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0",
]
# Around midnight somewhere, and around the clocks' changes in those zones
MOMENTS = [
    "2030-01-10 04:59:59",
    "2030-03-10 06:59:59",
    "2030-11-03 05:30:00",
    "2030-10-27 00:30:00",
    "2030-04-06 14:45:00",
]


def spread(folder, moment, minutes):
    """A chunk with one tick at each of so many minutes after a time in UTC."""
    start = datetime.fromisoformat(moment).replace(tzinfo=UTC).timestamp()
    for n, minute in enumerate(minutes):
        skew = (int(start) + 60 * minute) * 10**9 - EPOCH_NS
        trace = Trace(folder / f"chunk-{n}", skew_ns=skew)
        trace.streams[0].sequence = n
        trace.add(999_999_990 + n, 0, "drv:tick", n)
        trace.write()
    return folder


def found(reader, folder, time):
    events = reader.events(folder, "--begin", time, "--end", time)
    return [event["fields"]["n"] for event in events]


@pytest.mark.parametrize("zone", ZONES)
def test_every_printed_time_selects_its_event(reader, tmp_path, monkeypatch, zone):
    monkeypatch.setenv("TZ", zone)
    for index, moment in enumerate(MOMENTS):
        folder = spread(tmp_path / str(index), moment, [0, 30, 60])
        wall = reader.run("view", folder, "--wall").stdout.splitlines()
        for n, line in enumerate(wall):
            date, time = line.split()[:2]
            assert found(reader, folder, f"{date} {time}") == [n], line
            assert found(reader, folder, time) == [n], line


def test_offsets_and_jsons_times_select_too(reader, tmp_path):
    folder = spread(tmp_path, MOMENTS[0], [0, 1, 3000])
    lines = reader.run("view", folder).stdout.splitlines()
    for n, (line, event) in enumerate(zip(lines, reader.events(folder), strict=True)):
        for time in (line.split(" [")[0], event["time_ns"], f"{event['time_ns']}ns"):
            assert found(reader, folder, time) == [n]


@pytest.mark.parametrize(
    ("time", "first"),
    [
        ("1:30", 0),
        ("01:30 EST", 2),
        ("2030-11-03 01:30:00 EDT", 0),
        ("01:30-05:00", 2),
        ("2030-11-03T06:00Z", 1),
        ("01:00:00,5", 1),
        ("2030-11-03", 0),
    ],
)
def test_the_hour_that_comes_twice(reader, tmp_path, monkeypatch, time, first):
    monkeypatch.setenv("TZ", NEW_YORK)
    folder = spread(tmp_path, MOMENTS[2], [0, 30, 60])
    assert reader.events(folder, "--begin", time)[0]["fields"]["n"] == first


def test_the_hour_that_never_comes_is_refused(reader, tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", NEW_YORK)
    folder = spread(tmp_path, MOMENTS[1], [0])
    done = reader.run("view", folder, "--begin", "2030-03-10 02:30", status=2)
    assert "never show" in done.stderr


def test_an_event_is_found_after_the_clock_stepped_back(reader, tmp_path):
    folder = spread(tmp_path, MOMENTS[0], [0, 10, 10])
    later = Trace(
        tmp_path / "chunk-9", skew_ns=reader.events(folder)[0]["time_ns"] - EPOCH_NS
    )
    later.streams[0].sequence = 3
    later.add(2 * 10**9, 0, "drv:tick", 3)
    assert found(reader, later.write().parent, "2s") == [3]


@pytest.fixture
def busy(trace):
    trace.switch(0, 0, IDLE, A)
    trace.add(1 * MS, 0, "sys_read", 3, 0)
    trace.switch(2 * MS, 0, A, B)
    trace.add(3 * MS, 1, "drv:tick", 1)
    trace.add(6 * MS + 1, 0, "sched_waking", *A, 20, 0)
    trace.switch(8 * MS, 0, B, A)
    trace.add(9 * MS, 0, "exit_syscall", 0)
    return trace.write()


@pytest.mark.parametrize(
    ("options", "events", "cpu_ms", "reads"),
    [
        ("", 7, {"a": 3, "b": 6}, [(1, 8 * MS)]),
        ("--end 4ms", 4, {"a": 2, "b": 2}, [(1, 0)]),
        ("--last 2ms", 2, {"a": 1, "b": 1}, [(1, 8 * MS)]),
        ("--pid 8", 3, {"b": 6}, []),
        ("--cpu 1", 1, {}, []),
        ("-e syscalls", 2, {"a": 0}, [(1, 8 * MS)]),
    ],
)
def test_report_takes_the_selection(reader, busy, options, events, cpu_ms, reads):
    done = reader.run("report", busy, "--json", *options.split())
    (host,) = json.loads(done.stdout)["hosts"]
    assert host["events"] == events == len(reader.events(busy, *options.split()))
    assert {task["comm"]: task["cpu_ns"] / MS for task in host["tasks"]} == cpu_ms
    assert [(row["calls"], row["total_ns"]) for row in host["syscalls"]] == reads


def test_the_time_of_a_slow_wake_up_selects_it(reader, busy):
    table = reader.run("report", busy).stdout.split("Woken at\n")[1]
    time = table.splitlines()[0].split()[-1]
    (event,) = reader.events(busy, "--begin", time, "--end", time)
    assert event["event"] == "sched_waking"


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--begin 1h", "the trace runs for 9 ms, from 2030-03-17 17:46:40"),
        ("--end 2001-01-01", "the trace runs for"),
        ("--cpu 5", "those CPUs"),
        ("--pid 99", "those tasks"),
        ("-e !*", "leaves out every event"),
        ("-e drv --cpu 0", "all the options at once"),
    ],
)
def test_an_empty_result_says_why(reader, busy, tmp_path, monkeypatch, options, reason):
    monkeypatch.setenv("TZ", "UTC0")
    for verb in (["view"], ["report"], ["export", "-o", tmp_path / "out"]):
        assert reason in reader.run(*verb, busy, *options.split()).stderr
