# SPDX-License-Identifier: GPL-2.0-only
"""Snapshots on request: what they hold, and what they say that they cover."""

from crashing import (
    STEP,
    assert_leads_up_to,
    failure,
    set_steps,
    start_session,
    status,
    summary,
)

from harness import read_corrected, read_trace
from harness.ctf import check_trace

SEQ = "tm_test_markers:seq"


def steps(folder):
    return [(step.cpu, step["seq"]) for step in read_trace(folder).named(STEP)]


def test_snapshots_take_nothing_away_and_state_their_window(guest, share, tracectl):
    start_session(guest)
    guest.run(
        f"{set_steps(3)}; {failure('steps', cpu=0)}; {set_steps(5000)};"
        f"{failure('steps')}; tracectl snapshot -o first"
    )
    assert status(guest)["state"] == "running"
    second = guest.run(
        f"{set_steps(2)}; sleep 0.2; {failure('steps', cpu=0)};"
        "tracectl stop; tracectl snapshot -o second"
    )

    assert_leads_up_to(share / "first", "steps")
    assert steps(share / "second") == [*steps(share / "first"), (0, 0), (0, 1)]
    assert "every CPU covers" in second.stderr

    # CPU 0 goes back further, but CPU 1 has overwritten that time.
    trace = read_corrected(tracectl, share / "second")
    window = summary(share / "second")["window"]
    times = [step.time_ns for step in trace.named(STEP)]
    assert abs(window["begin_ns"] - times[3]) < 100
    assert times[-1] < window["end_ns"] < trace.events[-1].time_ns

    last = window["end_ns"] - (times[-3] + times[-2]) // 2
    guest.run(f"tracectl snapshot -o last --last {last // 1000}us")
    check_trace(share / "last")
    assert steps(share / "last") == [(0, 0), (0, 1)]


def test_snapshot_of_a_flood_is_unbroken_on_each_cpu(guest, share):
    guest.run("modprobe tm_test_markers")
    start_session(guest, events=SEQ, options="--mode flight --buffer-size 128k")
    guest.run(
        "flood() { echo all 20000 1000 >/proc/tm_test_markers; }; flood;"
        "until [ -e /tmp/flooded ]; do flood; done &"
        "tracectl snapshot -o trace; touch /tmp/flooded; wait; rm /tmp/flooded"
    )

    check_trace(share / "trace")
    events = read_trace(share / "trace").named(SEQ)
    for cpu in 0, 1:
        pairs = [(event["n"], event["check"]) for event in events if event.cpu == cpu]
        numbers = range(pairs[0][0], pairs[-1][0] + 1)
        assert pairs == [(n, (n * 2654435761 + cpu) % 2**32) for n in numbers]


def test_tasks_have_names_after_the_ring_has_wrapped(guest, share):
    start_session(guest, options="--mode flight --buffer-size 32k --context tid")
    tid = guest.run(
        "printf old-timer >/proc/$$/comm; exec 3>/sys/kernel/debug/tm_test_crash;"
        "echo steps >&3; tracectl snapshot -o trace >/dev/null; echo $$"
    ).stdout

    trace = read_trace(share / "trace")
    tasks = trace.named("lttng_statedump_process_state")
    names = {task["tid"]: task["name"] for task in tasks}
    assert trace.named(STEP)[0]["seq"] > 0
    assert {step.context["tid"] for step in trace.named(STEP)} == {int(tid)}
    assert names[int(tid)] == "old-timer"
