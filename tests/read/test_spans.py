# SPDX-License-Identifier: GPL-2.0-only
"""The spans between the markers X_begin and X_end, in every reader."""

import pytest
from synthetic import EPOCH_NS, HOSTILE, MS, STATE, Trace, as_text, by

MARKERS = {
    "drv:io_begin": ("drv:io_begin", "tag:u32 size:u32"),
    "drv:io_end": ("drv:io_end", "tag:u32"),
    "drv:lock_begin": ("drv:lock_begin", "name:text"),
    "drv:lock_end": ("drv:lock_end", "result:i32"),
    "drv:job_begin": ("drv:job_begin", "name:text"),
    "drv:job_end": ("drv:job_end", "name:text"),
    "srv:ask_begin": ("usdt:/bin/srv:srv:ask_begin", "id:u64"),
    "srv:ask_end": ("usdt:/bin/srv:srv:ask_end", "id:u64"),
}


@pytest.fixture
def marked(tmp_path):
    """A trace whose `mark(ms, tid, name, values...)` has the task's context."""
    trace = Trace(tmp_path / "trace", context="tid:i32 comm:text")
    trace.events |= MARKERS

    def mark(ms, tid, name, *values):
        trace.add(ms * MS, 0, name, *values, context=(tid, f"t{tid}"))

    trace.mark = mark
    return trace


def durations(reader, folder):
    """Of each end, in ms; None where it is not paired."""
    ends = [e for e in reader.events(folder) if e["event"].endswith("_end")]
    return [e["duration_ns"] / MS if "duration_ns" in e else None for e in ends]


def overlapping(trace):
    trace.mark(0, 1, "drv:io_begin", 7, 512)
    trace.mark(1, 1, "drv:io_begin", 8, 1024)
    trace.mark(4, 2, "drv:io_end", 7)
    trace.mark(10, 2, "drv:io_end", 8)
    trace.mark(11, 1, "drv:io_begin", 9, 0)
    trace.mark(12, 2, "drv:io_end", 3)
    return trace.write()


def test_the_first_field_pairs_across_tasks(reader, marked):
    folder = overlapping(marked)
    assert durations(reader, folder) == [4, 9, None]
    assert reader.lines(folder)[2] == "t2-2 drv:io_end tag=7 <4 ms>"
    row = by("name", reader.report(folder)["hosts"][0]["spans"])["drv:io"]
    assert (row["count"], row["total_ns"], row["unpaired"]) == (2, 13 * MS, 2)
    assert (row["slowest_key"], row["slowest"]["tid"]) == ("tag=8", 1)
    table = reader.run("report", folder).stdout.partition("\nSpans\n")[2]
    assert table.splitlines()[1].split()[:4] == ["drv:io", "2", "13", "ms"]


def test_without_a_common_field_they_pair_by_task_and_nest(reader, marked):
    marked.mark(0, 1, "drv:lock_begin", "outer")
    marked.mark(1, 2, "drv:lock_begin", "other")
    marked.mark(2, 1, "drv:lock_begin", "inner")
    for ms, tid in (3, 3), (5, 1), (7, 1), (9, 2):
        marked.mark(ms, tid, "drv:lock_end", 0)
    assert durations(reader, marked.write()) == [None, 3, 7, 8]


def test_a_key_that_two_other_tasks_have_begun_is_not_guessed(reader, marked):
    marked.mark(0, 1, "drv:io_begin", 7, 0)
    marked.mark(1, 2, "drv:io_begin", 7, 0)
    marked.mark(2, 3, "drv:io_begin", 7, 0)
    marked.mark(5, 2, "drv:io_end", 7)
    marked.mark(6, 4, "drv:io_end", 7)
    marked.mark(7, 4, "drv:io_end", 7)
    assert durations(reader, marked.write()) == [4, None, None]


def test_a_programs_keys_hold_within_its_process(reader, marked):
    for tid, pid in (10, 10), (11, 10), (20, 20):
        marked.add(0, STATE, "lttng_statedump_process_state", tid, pid, "srv")
    marked.mark(1, 10, "srv:ask_begin", 1)
    marked.mark(2, 20, "srv:ask_end", 1)
    marked.mark(6, 11, "srv:ask_end", 1)
    folder = marked.write()
    assert durations(reader, folder) == [None, 5]
    for pattern in "usdt:srv:ask_end", "usdt:/bin/srv:srv:*end", "srv:ask_end":
        assert len(reader.lines(folder, "-e", pattern)) == 2, pattern
    assert len(reader.lines(folder, "-e", "markers")) == 3


def test_no_span_is_timed_across_a_loss(reader, marked):
    marked.mark(0, 1, "drv:io_begin", 6, 0)
    marked.close(0)
    marked.mark(1, 1, "drv:io_begin", 7, 0)
    marked.close(0, lose_events=2)
    marked.mark(50, 1, "drv:io_end", 7)
    marked.close(0)
    marked.mark(60, 1, "drv:io_begin", 7, 0)
    marked.mark(62, 1, "drv:io_end", 7)
    assert durations(reader, marked.write()) == [None, 2]


def test_keys_stay_text(reader, marked):
    for ms, name in enumerate(HOSTILE):
        marked.mark(ms, 1, "drv:job_begin", name)
    for ms, name in enumerate(HOSTILE):
        marked.mark(10 + 2 * ms, 2, "drv:job_end", name)
    folder = marked.write()
    assert durations(reader, folder) == [10, 11, 12, 13, 14]
    row = reader.report(folder)["hosts"][0]["spans"][0]
    assert row["slowest_key"] == f"name={as_text(HOSTILE[-1])}"


def test_beginnings_that_never_end_are_counted_and_let_go(reader, marked):
    for tag in range(70_000):
        marked.mark(0, 1, "drv:io_begin", tag, 0)
    marked.mark(1, 1, "drv:io_end", 0)
    marked.mark(2, 1, "drv:io_end", 69_999)
    row = reader.report(marked.write())["hosts"][0]["spans"][0]
    assert (row["count"], row["unpaired"]) == (1, 70_000)


def test_perfetto_has_overlapping_spans_on_their_thread(perfetto, marked):
    query = perfetto(overlapping(marked))
    rows = query(
        f"""select ts - {EPOCH_NS}, dur, slice.name, tid,
                extract_arg(arg_set_id, 'debug.size')
            from slice join thread_track on track_id = thread_track.id
                join thread using (utid)
            where category = 'span' order by ts"""
    )
    assert [tuple(row) for row in rows] == [
        (0, 4 * MS, "drv:io", 1, 512),
        (1 * MS, 9 * MS, "drv:io", 1, 1024),
    ]
