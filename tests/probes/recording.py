# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of the probes share."""

from harness import read_trace


def record(guest, share, events, script):
    """Runs a script in a session without contexts, which takes the fast path."""
    guest.run(
        f"""
        tracectl create -o trace --buffer-size 16M -e '{events}'
        tracectl start
        {script}
        tracectl stop
        """
    )
    trace = read_trace(share / "trace")
    assert trace.discarded == 0
    return trace


def sources(guest, patterns):
    """Returns the tier that serves each of the matching events."""
    listed = guest.run(f"tracectl list --json '{patterns}'").json()["events"]
    return {event["name"]: event["source"] for event in listed}


def with_tids(trace):
    """Yields each event with the task that sched_switch says was running."""
    running = {}
    for event in trace.named("sched_switch"):
        running.setdefault(event.cpu, event["prev_tid"])
    for event in trace.events:
        yield running.get(event.cpu), event
        if event.name == "sched_switch":
            running[event.cpu] = event["next_tid"]


def calls_of(trace, tid):
    """Returns a task's system calls as [entry, exit or None]."""
    calls = []
    for running, event in with_tids(trace):
        if running != tid:
            continue
        if event.plain_name.startswith("sys_"):
            calls.append([event, None])
        elif event.name == "exit_syscall" and calls:
            assert calls[-1][1] is None, f"{event} follows no entry"
            calls[-1][1] = event
    return calls
