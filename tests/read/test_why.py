# SPDX-License-Identifier: GPL-2.0-only
"""tracectl why, on traces whose every event a test chooses."""

import json
import random
import re

import pytest
from stage import DISK, IDLE, NET_RX, TASKLET, Stage, convoy
from synthetic import EPOCH_NS, HOSTILE, MS, STATE, US, Trace, as_text

A, B, C, D = ("a", 7), ("b", 8), ("c", 9), ("d", 10)
FUTEX_WAIT, FUTEX_WAIT_BITSET = 128, 137


@pytest.fixture
def stage(trace):
    return Stage(trace)


@pytest.fixture
def why(reader):
    def ask(folder, *options):
        answer = json.loads(reader.run("why", folder, "--json", *options).stdout)
        total = sum(cause["duration_ns"] for cause in answer["causes"])
        assert total == (answer["duration_ns"] or 0)
        return answer

    return ask


def causes(answer):
    rows = [c for c in answer["causes"] if c["duration_ns"] > US]
    return {c["cause"]: round(c["duration_ns"] / MS, 3) for c in rows}


def chain(answer):
    return [(step["comm"], step["state"]) for step in answer["chain"]]


def test_says_each_step_and_divides_the_wait(stage, reader):
    assert reader.run("why", convoy(stage), "--tid", 207).stdout == (
        "srv-207 waited 255 ms in futex, from 0.010 s\n"
        "└ woken by flusher-208, which waited 241 ms in fsync\n"
        "  └ woken by jbd2/vda1-8-131, which waited 240 ms for I/O\n"
        "    └ woken by the completion of a 4 KiB write to vda\n"
        "of the 255 ms: 240 ms disk (vda), 9 ms waiting for a CPU (behind make-880),"
        " 6 ms running (flusher-208 and others)\n"
    )


def test_json_has_the_promised_keys(stage, why):
    answer = why(convoy(stage), "--tid", "srv-207")
    keys = ["tid", "comm", "state", "begin_ns", "duration_ns", "syscall"]
    assert [answer[key] for key in ("tid", "comm", "begin_ns", "duration_ns")] == [
        *(207, "srv", EPOCH_NS + 10 * MS, 255 * MS)
    ]
    assert [[step[key] for key in keys] for step in answer["chain"]] == [
        [207, "srv", "sleeping", EPOCH_NS + 10 * MS, 255 * MS, "futex"],
        [208, "flusher", "blocked", EPOCH_NS + 12 * MS, 241 * MS, "fsync"],
        [131, "jbd2/vda1-8", "blocked", EPOCH_NS + 12 * MS, 240 * MS, None],
        [None, None, "disk", EPOCH_NS + 12 * MS, 240 * MS, None],
    ]
    assert all(step["path"] is step["stack"] is None for step in answer["chain"])


@pytest.mark.parametrize(
    "call",
    [
        ("nanosleep",),
        ("epoll_wait",),
        ("read", 3),
        ("wait4",),
        ("futex", FUTEX_WAIT_BITSET, 0),
        (None,),
    ],
)
def test_an_idle_wait_is_not_the_worst_stall(stage, why, call):
    stage.run(0, 0, A).run(0, 1, B)
    if call[0]:
        stage.enter(1, 0, *call)
    stage.run(1, 0, C).enter(2, 0, "futex", FUTEX_WAIT, 2).run(2, 0, IDLE)
    stage.wake(22, 1, C).run(22, 0, C).leave(22, 0).run(23, 0, IDLE)
    stage.wake(900, 1, A).run(900, 0, A)
    if call[0]:
        stage.leave(900, 0)
    answer = why(stage.run(901, 1, IDLE).write())
    assert (answer["comm"], causes(answer)) == ("c", {"running": 20})


def test_a_trace_of_idle_tasks_has_no_stall(stage, reader, why):
    stage.run(0, 0, A).enter(1, 0, "nanosleep").run(1, 0, IDLE)
    folder = stage.wake(500, 0, A, irq=2).run(500, 0, A).leave(500, 0).write()
    assert reader.run("why", folder).stdout == "no task is known to have been held up\n"
    assert why(folder)["chain"] == []
    assert causes(why(folder, "--tid", "a")) == {"timer": 499}


@pytest.mark.parametrize(
    ("call", "result", "cause"),
    [("nanosleep", 0, "timer"), ("futex", -110, "timer"), ("read", 1, "device")],
)
def test_the_task_that_an_interrupt_lands_on_is_not_blamed(
    stage, why, call, result, cause
):
    stage.run(0, 0, A).enter(1, 0, call).run(1, 0, B)
    stage.wake(101, 0, A, irq=2).run(101, 0, A).leave(101, 0, result)
    assert causes(why(stage.write(), "--tid", 7)) == {cause: 100}


def test_an_older_trace_says_that_its_wakers_may_be_timers(trace, why):
    trace.switch(0, 0, IDLE, A)
    trace.add(1 * MS, 0, "sys_read", 3, 0)
    trace.switch(1 * MS, 0, A, B)
    trace.add(101 * MS, 0, "sched_waking", *A, 20, 0)
    trace.switch(101 * MS, 0, B, A)
    trace.add(101 * MS, 0, "exit_syscall", 1)
    answer = why(trace.write(), "--tid", 7)
    assert chain(answer) == [("a", "sleeping"), ("b", "running")]
    assert "cannot tell a task's wake-up from that of a timer" in answer["notes"][0]


@pytest.mark.parametrize("from_card", [False, True])
def test_a_packet_has_a_sender_only_if_it_alone_raised_the_softirq(
    stage, why, from_card
):
    stage.run(0, 0, A).enter(1, 0, "read", 3).run(1, 0, B).enter(100, 0, "write", 4)
    if from_card:
        stage.add(100, 0, "irq_handler_entry", 30, "eth0")
        stage.add(100, 0, "softirq_raise", NET_RX)
        stage.add(100, 0, "irq_handler_exit", 30, 1)
    stage.add(100, 0, "softirq_raise", NET_RX).add(100, 0, "softirq_entry", NET_RX)
    stage.wake(101, 0, A, irq=1).add(101, 0, "softirq_exit", NET_RX)
    answer = why(stage.leave(101, 0).run(101, 0, A).leave(101, 0).write(), "-t", 7)
    assert causes(answer) == (
        {"network": 100} if from_card else {"running": 99, "network": 1}
    )


def test_a_packet_can_wait_for_its_softirqs_thread(stage, why):
    server = ("ksoftirqd/0", 14)
    stage.run(0, 0, server).run(0, 0, A).enter(1, 0, "read", 3).run(1, 0, B)
    stage.add(11, 0, "softirq_raise", NET_RX).wake(11, 0, server)
    stage.run(101, 0, server).add(101, 0, "softirq_entry", NET_RX)
    stage.wake(101, 0, A, irq=1).add(101, 0, "softirq_exit", NET_RX)
    answer = why(stage.run(101, 0, A).leave(101, 0).write(), "-t", 7)
    assert causes(answer) == {"cpu": 90, "network": 10}


@pytest.mark.parametrize(
    ("name", "cause"), [("virtio1-req.0", "disk"), ("i915", "io"), ("nvme0q1", "disk")]
)
def test_only_a_disks_interrupt_makes_io_the_disks(stage, why, name, cause):
    stage.run(0, 0, A).run(1, 0, IDLE, "D").add(51, 0, "irq_handler_entry", 30, name)
    stage.wake(51, 0, A, irq=2, io=1).add(51, 0, "irq_handler_exit", 30, 1)
    assert causes(why(stage.run(51, 0, A).write())) == {cause: 50}


def test_reclaim_is_memory_both_running_and_asleep(stage, why):
    stage.run(0, 0, A).enter(1, 0, "write", 3)
    stage.add(2, 0, "mm_vmscan_direct_reclaim_begin", 0).run(30, 0, IDLE, "D")
    stage.wake(60, 0, A, irq=2).run(60, 0, A)
    stage.add(70, 0, "mm_vmscan_direct_reclaim_end", 0).run(71, 0, IDLE, "D")
    stage.wake(91, 0, A, irq=2, memory=1).run(91, 0, A).leave(91, 0)
    assert causes(why(stage.write())) == {"memory": 88, "running": 2}


def test_a_wait_follows_its_task_from_one_cpus_queue_to_anothers(stage, why):
    stage.run(0, 0, A).run(0, 1, C).run(10, 0, B, "R")
    stage.add(20, 0, "softirq_entry", TASKLET).add(25, 0, "softirq_exit", TASKLET)
    stage.add(70, 1, "sched_migrate_task", *A, 20, 0, 1).run(100, 1, A)
    answer = why(stage.run(101, 0, IDLE).write())
    culprits = [(c["comm"], c["duration_ns"]) for c in answer["causes"][0]["culprits"]]
    assert culprits == [("b", 55 * MS), ("c", 30 * MS)]
    assert causes(answer) == {"cpu": 85, "interrupts": 5}
    assert answer["chain"][0]["branches"][0][0]["comm"] == "c"


def test_a_cpu_that_is_slow_to_wake_is_no_proof_of_throttling(stage, why):
    stage.run(0, 0, A).run(0, 1, B).run(1, 0, C).wake(10, 1, A).run(11, 0, IDLE)
    answer = why(stage.run(60, 0, A).run(61, 1, IDLE).write())
    assert causes(answer) == {"idle_cpu": 49, "cpu": 1}


def test_a_wait_that_never_ends_is_for_the_cpu_that_it_was_woken_for(stage, why):
    stage.run(0, 0, B).run(0, 1, C).add(10, 0, "sched_waking", *A, 20, 1, 0, 0, 0)
    answer = why(stage.run(11, 0, IDLE).run(90, 0, B).write())
    assert chain(answer) == [("a", "runnable"), ("c", "running")]


def test_a_child_is_followed_back_to_its_parent(stage, why):
    stage.run(0, 0, A).enter(1, 0, "read", 3).run(1, 0, B)
    stage.add(81, 0, "sched_process_fork", 8, *C, 9)
    stage.add(81, 0, "sched_wakeup_new", *C, 20, 0).run(81, 0, C).wake(101, 0, A)
    answer = why(stage.run(101, 0, A).leave(101, 0).write(), "-t", 7)
    assert chain(answer) == [("a", "sleeping"), ("c", "unborn"), ("b", "running")]


def fire(trace, tid, begin_ms, ms, latency="syscall"):
    trigger = {"id": 3, "latency": latency, "tid": tid}
    trigger |= {"begin_ns": EPOCH_NS + int(begin_ms * MS), "duration_ns": ms * MS}
    trace.extra("snapshot.json", json.dumps({"cause": "latency", "trigger": trigger}))


def test_a_dump_is_about_what_fired_it_and_not_its_worst(stage, why):
    folder = convoy(stage)
    fire(stage.trace, 208, 253.01, 9, "wakeup")
    answer = why(folder)
    assert (answer["trigger"], answer["begin_ns"]) == (3, EPOCH_NS + 253 * MS)
    assert chain(answer) == [("flusher", "runnable"), ("make", "running")]
    assert "trigger" not in why(folder, "--tid", 207)


def test_a_loss_makes_its_time_unknown_and_no_more(stage, why):
    stage.run(0, 0, A).run(0, 1, B).enter(1, 0, "read", 3).run(1, 0, IDLE)
    stage.run(20, 1, C)
    stage.trace.close(1, lose_events=9)
    stage.trace.streams[1].begin = 20 * MS
    stage.run(61, 1, B).wake(101, 1, A).run(101, 0, A).leave(101, 0).run(102, 1, IDLE)
    fire(stage.trace, 7, 1, 100)
    answer = why(stage.write())
    assert causes(answer) == {"unknown": 60, "running": 40}
    assert answer["notes"] == [
        "events were lost then; raise --buffer-size, or record fewer events"
    ]


def test_a_loss_before_the_wait_can_hide_what_its_waker_does(stage, why):
    stage.run(0, 0, A).run(0, 1, B).run(5, 1, C, "R").run(20, 1, D)
    stage.trace.close(1, lose_events=9)
    stage.trace.streams[1].begin = 20 * MS
    stage.run(30, 1, C).trace.close(1)
    stage.enter(40, 0, "read", 3).run(40, 0, IDLE).run(61, 1, B)
    stage.wake(101, 1, A).run(101, 0, A).leave(101, 0).run(102, 1, IDLE)
    answer = why(stage.write(), "--tid", 7)
    assert causes(answer) == {"running": 40, "unknown": 21}
    assert answer["notes"][0].startswith("events were lost then")


def test_a_wrapped_ring_explains_the_part_that_it_has(stage, why):
    stage.run(0, 0, A).enter(1, 0, "read", 3).run(1, 0, IDLE)
    stage.trace.resume(1, 71 * MS, 50)
    stage.run(71, 1, B).wake(101, 1, A).run(101, 0, A).leave(101, 0).run(102, 1, IDLE)
    fire(stage.trace, 7, 1, 100)
    answer = why(stage.write())
    assert causes(answer) == {"unknown": 70, "running": 30}
    assert "overwritten" in answer["notes"][0]


def test_a_wait_that_outlasts_the_trace_has_no_known_cause(stage, reader):
    stage.run(0, 0, A).enter(1, 0, "fsync", 3).run(1, 0, B, "D").run(901, 0, IDLE)
    assert reader.run("why", stage.write()).stdout.splitlines()[:3] == [
        "a-7 waited 900 ms in fsync, from 0.001 s to the trace's end",
        "└ the cause of 900 ms is unknown: nothing had woken it when the trace ended",
        "of the 900 ms: 900 ms unknown",
    ]


def test_a_span_is_followed_back_from_the_task_that_ends_it(stage, why, reader):
    stage.run(0, 0, B).run(0, 0, A)
    for number, ms in (1, 1), (2, 10):
        stage.add(ms, 0, "srv:request_begin", number)
    stage.add(12, 0, "srv:request_end", 1).wake(40, 0, B).run(40, 0, B)
    folder = stage.add(110, 0, "srv:request_end", 2).run(111, 0, IDLE).write()
    for name in "request", "srv:request", "srv:request_begin", "req*":
        answer = why(folder, "--span", name)
        assert (answer["span"], answer["key"]) == ("srv:request", "id=2")
    assert [c["comm"] for c in answer["causes"][0]["culprits"]] == ["b", "a"]
    assert why(folder, "--span", "request", "--at", "5ms")["key"] == "id=1"
    assert "no such span" in reader.run("why", folder, "--span", "x", status=1).stderr


def test_a_recovered_trace_says_who_was_where(stage, reader):
    stage.run(0, 0, A).run(0, 1, B).enter(1, 0, "fsync", 3).run(2, 0, C, "D")
    stage.enter(3, 0, "nanosleep").run(3, 0, D).enter(100, 1, "write", 1)
    stage.run(500, 0, IDLE, "R").add(2100, 0, "softirq_entry", 1)
    stage.trace.extra("snapshot.json", '{"cause": "recover"}')
    assert reader.run("why", stage.write()).stdout.splitlines() == [
        "b-8 held CPU 1 for 2 s in write, with no event of any kind,"
        " from 0.100 s to the trace's end",
        "of the 2 s: 2 s running (b-8)",
        "",
        "at the trace's end:",
        "  CPU 0 was idle, in the handler TIMER;"
        " its last event was softirq_entry at the very end",
        "  CPU 1 ran b-8 in write; its last event was sys_write at 0.100 s,"
        " 2 s before the end",
        "  a-7 was blocked in fsync since 0.002 s, 2.1 s before the end",
        "  d-10 waited for a CPU since 0.500 s, 1.6 s before the end",
        "  1 seen asleep and idle",
    ]


def test_a_session_folder_means_its_newest_snapshot(tmp_path, why):
    for name, task in (
        ("20300101-000009-latency-000009", A),
        (
            "20300101-000001-worst1-000010",
            B,
        ),
    ):
        stage = Stage(Trace(tmp_path / name))
        stage.run(0, 0, task).run(1, 0, C, "R").run(task[1], 0, task).write()
        stage.trace.extra("snapshot.json", "{}")
    assert why(tmp_path)["comm"] == "b"


def test_every_printed_time_can_be_typed_back(stage, reader, why):
    stage.run(0, 0, A).run(0, 1, C).run(1.2345, 0, B, "R").run(2.0007, 1, D, "R")
    folder = stage.run(2.9, 1, C).run(7, 0, A).write()
    text = reader.run("why", folder).stdout
    assert why(folder, "--at", re.search(r"from (\S+) s", text)[1])["comm"] == "a"
    assert why(folder, *re.search(r"--tid .*", text)[0].split())["comm"] == "c"


def test_the_selection_chooses_among_the_waits(stage, why):
    folder = convoy(stage)
    assert why(folder, "-e", "syscalls:fsync")["comm"] == "flusher"
    assert why(folder, "--filter", "fd == 3 && ret == 0")["comm"] == "flusher"
    assert why(folder, "--pid", 131)["chain"][0]["io"]
    assert why(folder, "--tid", 880, "--at", "255ms")["chain"][0]["state"] == "running"
    assert why(folder, "--begin", "264.5ms")["comm"] == "srv"


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--tid 999", 1, "'tracectl report --top 0' lists its tasks"),
        ("--tid nobody", 1, "'tracectl report --top 0' lists its tasks"),
        ("--tid 0", 2, "--tid"),
        ("--tid -3", 2, "--tid"),
        ("--at 9s", 1, "outside the trace"),
        ("--at soon", 2, "--at"),
    ],
)
def test_a_wrong_question_gets_its_remedy(stage, reader, options, status, words):
    done = reader.run("why", convoy(stage), *options.split(), status=status)
    assert words in done.stderr
    assert not done.stdout


@pytest.mark.parametrize("name", HOSTILE)
def test_names_stay_text(stage, reader, why, name):
    stage.run(0, 0, (name, 7)).run(1, 0, (name, 8), "R").run(9, 0, (name, 7))
    stage.trace.add(9 * MS, STATE, "lttng_statedump_block_device", DISK, name)
    folder = stage.write()
    text = reader.run("why", folder).stdout
    assert text.count("\n") == 3
    assert text.replace("\n", "").isprintable()
    assert [step["comm"] for step in why(folder)["chain"]] == [as_text(name)] * 2


def test_an_endless_chain_is_cut_and_says_so(stage, why):
    tasks = [(f"t{n}", 100 + n) for n in range(400)]
    for task in tasks:
        stage.run(0, 0, task, "D")
    for number, task in enumerate(reversed(tasks[:-1])):
        stage.wake(100 + number / 1000, 0, task).run(100 + number / 1000, 0, task, "X")
    answer = why(stage.write(), "--tid", 100)
    assert len(answer["chain"]) < 300
    assert "too long to follow" in answer["notes"][0]


@pytest.mark.parametrize("seed", range(20))
def test_causes_add_up_in_any_schedule(stage, why, seed):
    """And with every event there, none is unknown; but all may be lost at any time."""
    dice, lossy = random.Random(seed), seed % 2
    ready, asleep, ms = [A, B, C, D], [], 1.0
    for task in ready:
        stage.run(0, 0, task, "R")
    stage.run(0, 0, IDLE, "R").add(0, 1, "softirq_raise", 1)
    while ready or asleep:
        cpu, ms = dice.randrange(2), ms + dice.randrange(1, 3000) * US / MS
        if asleep and dice.random() < 0.4:
            ready.append(asleep.pop(dice.randrange(len(asleep))))
            stage.wake(ms, cpu, ready[-1], irq=dice.choice([0, 0, 2]))
            continue
        prev, state = stage.current[cpu], dice.choice("RSD" if ms < 300 else "X")
        stage.run(ms, cpu, ready.pop(0) if ready else IDLE, state)
        if prev != IDLE and state != "X":
            (ready if state == "R" else asleep).append(prev)
        if lossy and dice.random() < 0.02:
            stage.trace.close(cpu, lose_events=1)
    folder = stage.write()
    for tid in range(7, 11):
        answer = why(folder, "--tid", tid, "--at", f"{dice.randrange(20, 280)}ms")
        assert answer["duration_ns"]
        assert lossy or "unknown" not in causes(answer)
