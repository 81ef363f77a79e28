# SPDX-License-Identifier: GPL-2.0-only
"""--filter when reading, to which a system call is one thing."""

import json

import pytest
from synthetic import MS, Trace, by

A, B, C = (7, "a"), (8, "b"), (9, "c")


def declare(trace):
    trace.events |= {
        "exit_syscall/openat": ("syscalls:sys_exit_openat", "ret:i64"),
        "exit_syscall/late": ("syscalls:sys_exit_openat", "ret:i64 filename:text"),
        "exit_syscall/read": ("syscalls:sys_exit_read", "ret:i64"),
        "sys_read/held": ("syscalls:sys_enter_read", "fd:u32 buf:x64 duration:u64"),
    }
    return trace


@pytest.fixture
def calls(tmp_path):
    """Each call's first argument is its label. They overlap, and change CPUs."""
    trace = declare(Trace(tmp_path / "trace", context="tid:i32 comm:text"))
    for time, cpu, task, *event in [
        (1, 0, C, "exit_syscall/read", -4),
        (2, 0, A, "sys_openat", 1, "/etc/absent"),
        (3, 1, B, "sys_openat", 2, "/etc/passwd"),
        (4, 1, B, "exit_syscall/openat", 3),
        (5, 1, B, "sys_openat", 3, "(fault)"),
        (6, 1, B, "exit_syscall/late", -2, "/etc/late"),
        (7, 1, B, "sys_openat", 4, "/usr/absent"),
        (8, 1, B, "exit_syscall/openat", -2),
        (9, 0, C, "sys_read", 5, 0),
        (10, 1, B, "sys_read", 2**32 - 1, 0),
        (11, 1, B, "exit_syscall/read", -9),
        (30, 1, A, "exit_syscall/openat", -2),
        (40, 0, B, "drv:tick", 77),
    ]:
        trace.add(time * MS, cpu, *event, context=task)
    return trace.write()


def times(events):
    return [event["time_ns"] // MS % 1000 for event in events]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ('ret == -ENOENT && filename ~ "/etc/*"', [2, 5, 6, 30]),
        ("filename == /etc/passwd", [3, 4]),
        ("filename != /etc/late && RET < 0", [2, 7, 8, 30]),
        # The read that never returns has lasted that long.
        ("duration > 10ms", [2, 9, 30]),
        ("duration > 1s", []),
        ("duration <= 1ms && comm == b && dfd > 2", [5, 6, 7, 8]),
        ("fd == -1", [10, 11]),
        ("fd == 5 || n == 77", [9, 40]),
        # The first exit has no entry, so nothing is known of its arguments.
        ("ret == -EINTR", [1]),
        ("ret == -EINTR && !(fd == 3)", []),
        # A call is on the CPU of its entry.
        ("cpu == 0 && tid == 7", [2, 30]),
    ],
)
def test_a_call_passes_whole_or_not_at_all(reader, calls, condition, expected):
    assert times(reader.events(calls, "--filter", condition)) == expected


def test_a_call_is_decided_beyond_the_selections_end(reader, calls):
    events = reader.events(calls, "--filter", "duration > 20ms", "--end", "4ms")
    assert times(events) == [2]


def test_report_and_export_sum_up_the_same_calls(reader, calls, perfetto):
    options = ["--filter", 'ret == -ENOENT && filename ~ "/etc/*"']
    report = json.loads(reader.run("report", calls, "--json", *options).stdout)
    (row,) = report["hosts"][0]["syscalls"]
    assert (row["name"], row["calls"], row["total_ns"]) == ("openat", 2, 29 * MS)
    rows = perfetto(calls, *options)("select count(*) from slice")
    assert rows == [(2,)]


def test_what_the_trace_cannot_answer_is_said(reader, calls):
    done = reader.run("view", calls, "--filter", "uid != 5")
    assert not done.stdout and "record with --context uid" in done.stderr
    assert "no event passes" in reader.run("view", calls, "--filter", "fd == 6").stderr
    done = reader.run("view", calls, "--filter", "filenam == a", status=1)
    assert "did you mean filename?" in done.stderr
    assert (
        "-ENOENT" in reader.run("view", calls, "--filter=ret==ENOENT", status=2).stderr
    )


def test_scheduler_events_take_ftraces_names(reader, trace):
    trace.switch(1 * MS, 0, ("a", 7), ("b", 8))
    trace.switch(2 * MS, 0, ("b", 8), ("a", 7))
    assert times(reader.events(trace.write(), "--filter", "next_pid == 7")) == [2]


def test_a_held_call_lasts_as_long_as_the_kernel_says(reader, tmp_path):
    trace = declare(Trace(tmp_path / "trace", context="tid:i32 comm:text"))
    trace.add(50 * MS, 0, "sys_read/held", 3, 0x10, 20 * MS, context=A)
    trace.add(50 * MS + 100, 0, "exit_syscall/read", 1, context=A)
    folder = trace.write()
    assert reader.lines(folder) == ["a-7 sys_read (fd=3, buf=0x10) = 1 <20 ms>"]
    row = by("name", reader.report(folder)["hosts"][0]["syscalls"])["read"]
    assert row["total_ns"] == 20 * MS
    assert len(reader.events(folder, "--filter", "duration == 20ms")) == 2
