# SPDX-License-Identifier: GPL-2.0-only
"""Which task an event belongs to, and which entry an exit."""

import pytest
from synthetic import MS, STATE, Trace, by

IDLE, A, B, C = ("swapper/0", 0), ("a", 7), ("b", 8), ("c", 9)


def tasks(reader, folder, events="drv"):
    return [line.split()[0] for line in reader.lines(folder, "-e", events)]


def call(trace, time, cpu, name, *values, fields="", **options):
    trace.events[f"sys_{name}"] = (f"syscalls:sys_enter_{name}", fields)
    trace.add(time, cpu, f"sys_{name}", *values, **options)


def leave(trace, time, cpu, name, ret, **options):
    trace.events[f"exit_syscall/{name}"] = (f"syscalls:sys_exit_{name}", "ret:i64")
    trace.add(time, cpu, f"exit_syscall/{name}", ret, **options)


def host_of(reader, trace):
    (host,) = reader.report(trace.write())["hosts"]
    return host


def test_a_wrapped_ring_takes_its_task_from_the_next_switch(reader, trace):
    """CPU 0 has lost the switch to b, and more events follow than fit a queue."""
    trace.add(0, 1, "sched_process_fork", 7, "a", 8, 8)
    trace.resume(0, 5 * MS, 40)
    for n in range(70_000):
        trace.add(5 * MS + n, 0, "drv:tick", n)
    trace.switch(9 * MS, 0, B, IDLE)
    assert set(tasks(reader, trace.write())) == {"b-8"}
    host = host_of(reader, trace)
    (b,) = host["tasks"]
    assert (b["cpu_ns"], b["unknown_ns"], host["complete"]) == (4 * MS, 5 * MS, False)


def test_after_a_loss_the_next_switch_names_the_task(reader, trace):
    trace.switch(0, 0, IDLE, A)
    trace.add(1, 0, "drv:tick", 1)
    trace.close(0, lose_events=5)
    trace.add(50, 0, "drv:tick", 2)
    trace.switch(51, 0, B, IDLE)
    assert tasks(reader, trace.write()) == ["a-7", "tracemark:lost", "b-8"]


def test_events_between_switches_that_disagree_have_no_task(reader, trace):
    trace.switch(0, 0, IDLE, A)
    trace.add(1, 0, "drv:tick", 1)
    trace.switch(9, 0, B, C)
    trace.add(10, 0, "drv:tick", 2)
    assert tasks(reader, trace.write()) == ["?", "c-9"]
    assert [task["cpu_ns"] for task in host_of(reader, trace)["tasks"]] == [1, 0]


def test_a_name_that_changed_with_no_event_is_unknown(reader, trace):
    trace.switch(0, 0, IDLE, A)
    trace.add(1, 0, "drv:tick", 1)
    trace.switch(2, 0, ("new", 7), IDLE)
    trace.switch(3, 0, IDLE, ("new", 7))
    trace.add(4, 0, "drv:tick", 2)
    assert tasks(reader, trace.write()) == ["?-7", "new-7"]


@pytest.mark.parametrize("way", ["prctl", "execve", "task_rename"])
def test_a_name_changes_where_an_event_says_so(reader, trace, way):
    trace.switch(0, 0, IDLE, A)
    trace.add(1, 0, "drv:tick", 1)
    if way == "prctl":
        call(trace, 2, 0, "prctl", 15, fields="option:i32")
    elif way == "execve":
        trace.events = {
            key.replace("sched_process_exec", "absent"): value
            for key, value in trace.events.items()
        }
        call(trace, 2, 0, "execve", "/bin/new", fields="filename:text")
    else:
        trace.events[way] = ("task:task_rename", "pid:i32 newcomm:text")
        trace.add(2, 0, way, 7, "new")
    if way != "task_rename":
        leave(trace, 3, 0, way, 0)
    trace.add(4, 0, "drv:tick", 2)
    trace.switch(5, 0, ("new", 7), IDLE)
    assert tasks(reader, trace.write()) == ["a-7", "new-7"]


def test_a_stranger_gets_only_the_events_that_name_it(reader, trace):
    """b took the CPU from a, but c may have it by now."""
    trace.followed = "7"
    trace.events["tracemark:running"] = ("tracemark:running", "tid:i32 comm:text")
    trace.events["kfree"] = ("kmem:kfree", "")
    trace.switch(0, 0, IDLE, A)
    trace.switch(1, 0, A, B)
    trace.add(2, 0, "tracemark:mark", "by the daemon")
    trace.add(3, 0, "kfree")
    trace.add(4, 0, "tracemark:running", 9, "c")
    trace.add(5, 0, "sched_waking", *A, 20, 0)
    shown = [line.split()[:2] for line in reader.lines(trace.write())[2:]]
    assert shown == [["?", "tracemark:mark"], ["?", "kfree"], ["c-9", "sched_waking"]]
    assert [task["comm"] for task in host_of(reader, trace)["tasks"]] == ["a"]


def test_a_stranger_is_named_for_one_event_only(reader, trace):
    """With no switches, a followed task may have the CPU by the next."""
    trace.followed = "7"
    trace.events["tracemark:running"] = ("tracemark:running", "tid:i32 comm:text")
    trace.events["kfree"] = ("kmem:kfree", "")
    trace.add(0, 0, "tracemark:running", 9, "c")
    trace.add(1, 0, "sched_waking", *A, 20, 0)
    trace.add(2, 0, "kfree")
    assert tasks(reader, trace.write(), "sched,kmem") == ["c-9", "?"]


def test_a_child_is_told_from_a_stranger_without_its_fork(reader, trace):
    trace.followed = "7"
    trace.events["tracemark:running"] = ("tracemark:running", "tid:i32 comm:text")
    trace.switch(0, 0, IDLE, A)
    trace.switch(1, 0, A, B)
    trace.add(5, 0, "tracemark:running", 8, "b")
    trace.switch(5, 0, B, A)
    trace.switch(6, 0, A, C)
    trace.switch(16, 0, C, A)
    times = {t["comm"]: t["cpu_ns"] for t in host_of(reader, trace)["tasks"]}
    assert times == {"a": 2, "c": 10}


def test_an_older_trace_admits_that_it_cannot_tell(reader, trace):
    trace.followed = "7"
    del trace.events["sched_process_fork"]
    trace.switch(0, 0, A, C)
    trace.switch(9, 0, C, A)
    assert "may be their children" in host_of(reader, trace)["notes"][1]


def test_denied_calls_count_and_a_childs_return_does_not(reader, trace):
    trace.switch(0, 0, IDLE, A)
    for time in (1, 2):
        leave(trace, time, 0, "mkdir", -1)
    call(trace, 3, 0, "clone")
    leave(trace, 4, 0, "clone", 8)
    call(trace, 5, 0, "pause")
    trace.switch(6, 0, A, B)
    leave(trace, 7, 0, "clone", 0)
    assert {
        name: [row[key] for key in ("calls", "errors", "count", "unfinished")]
        for name, row in by("name", host_of(reader, trace)["syscalls"]).items()
    } == {"mkdir": [2, 2, 0, 0], "clone": [1, 0, 1, 0], "pause": [1, 0, 0, 1]}


@pytest.mark.parametrize("told_by", ["switch", "context"])
def test_execve_returns_to_a_thread_under_its_leaders_tid(reader, tmp_path, told_by):
    trace = Trace(tmp_path, context="tid:i32" * (told_by == "context"))
    thread, leader = ({"context": [tid] if trace.context else ()} for tid in (8, 7))
    if told_by == "switch":
        trace.switch(0, 0, IDLE, ("a", 8))
    call(trace, 1, 0, "execve", "/bin/a", fields="filename:text", **thread)
    if told_by == "switch":
        trace.switch(2, 0, A, IDLE)
        trace.switch(3, 1, IDLE, A)
    leave(trace, 9, 1, "execve", 0, **leader)
    exit_event = reader.events(trace.write())[-1]
    assert (exit_event["tid"], exit_event["duration_ns"]) == (7, 8)


def test_commands_are_listed_as_they_began(reader, tmp_path):
    trace = Trace(tmp_path, context="tid:i32")
    fields = "filename:text cmdline:text arg_lengths:u16[]"
    for tid, name in ((1, "slow"), (2, "fast")):
        call(trace, tid, 0, "execve", name, name, [4], fields=fields, context=[tid])
    for time, tid in ((3, 2), (4, 1)):
        leave(trace, time, 0, "execve", 0, context=[tid])
    commands = host_of(reader, trace)["commands"]
    assert [row["command"] for row in commands] == ["slow", "fast"]


def test_calls_are_not_paired_by_guess(reader, trace):
    """Without switches or contexts, the exit may be that of a task that slept."""
    del trace.events["sched_switch"]
    call(trace, 0, 0, "read")
    leave(trace, 5, 0, "read", 1)
    assert reader.lines(trace.write()) == ["? sys_read ()", "? exit_syscall read = 1"]
    (row,) = host_of(reader, trace)["syscalls"]
    assert (row["calls"], row["count"]) == (1, 0)


def test_a_gap_on_another_cpu_hides_only_what_may_have_moved_there(reader, trace):
    """CPU 1 is blind from 2 to 50. a stays on CPU 0; b sleeps meanwhile."""
    trace.switch(0, 1, IDLE, C)
    trace.add(2, 1, "drv:tick", 0)
    trace.close(1, lose_events=4)
    trace.add(50, 1, "drv:tick", 0)
    trace.switch(3, 0, IDLE, B)
    call(trace, 4, 0, "poll")
    trace.switch(5, 0, B, A)
    call(trace, 6, 0, "read")
    leave(trace, 60, 0, "read", 0)
    trace.switch(61, 0, A, B)
    leave(trace, 62, 0, "poll", 0)
    host = host_of(reader, trace)
    assert {r["name"]: r["total_ns"] for r in host["syscalls"]} == {
        "read": 54,
        "poll": 0,
    }
    assert by("comm", host["tasks"])["b"]["sleep_ns"] == 0


def test_nothing_is_measured_across_a_stop(reader, trace):
    trace.events["lttng_statedump_start"] = ("tracemark:lttng_statedump_start", "")
    trace.add(0, STATE, "lttng_statedump_start")
    trace.switch(1, 0, IDLE, A)
    call(trace, 2, 0, "read")
    trace.add(90, STATE, "lttng_statedump_start")
    leave(trace, 95, 0, "read", 0)
    trace.switch(99, 0, A, IDLE)
    host = host_of(reader, trace)
    assert (host["tasks"][0]["cpu_ns"], host["tasks"][0]["unknown_ns"]) == (5, 93)
    assert host["syscalls"][0]["count"] == 0


def test_a_quiet_cpu_of_a_stream_session_is_no_gap(reader, trace):
    """CPU 1 was last flushed long before the end, and CPU 2 begins late."""
    trace.mode = "stream"
    trace.add(0, STATE, "lttng_statedump_process_state", 7, 7, "a")
    trace.packet(1, 0, 0)
    trace.resume(2, 50, 9)
    trace.switch(1, 0, IDLE, A)
    call(trace, 2, 0, "read")
    trace.switch(3, 0, A, IDLE)
    trace.switch(50, 2, IDLE, A)
    leave(trace, 52, 2, "read", 0)
    host = host_of(reader, trace)
    assert (host["complete"], host["syscalls"][0]["total_ns"]) == (True, 50)


def test_without_wake_ups_sleep_is_not_told_from_waiting(reader, trace):
    del trace.events["sched_waking"]
    trace.switch(0, 0, A, IDLE)
    trace.switch(9, 0, IDLE, A)
    (task,) = host_of(reader, trace)["tasks"]
    assert (task["sleep_ns"], task["wait_ns"], task["off_cpu_ns"]) == (0, 0, 9)
