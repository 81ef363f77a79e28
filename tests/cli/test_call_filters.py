# SPDX-License-Identifier: GPL-2.0-only
"""A system call is one thing to a filter: its arguments, result and duration."""

import errno
import json
import random
import subprocess

import pytest
from test_filters import holds, spell

from harness import read_trace

MS = 10**6
TESTS = [
    ("~", "filename", "/etc/*"),
    ("~", "filename", "*absent"),
    ("==", "filename", "/usr"),
    ("!=", "filename", "/etc/passwd"),
    ("==", "ret", -errno.ENOENT),
    ("<", "ret", 0),
    ("==", "ret", 0),
    (">", "dfd", 108),
    ("==", "mode", 2),
    ("&", "mode", 1),
    ("==", "comm", "whole_calls"),
]


def make_tree(rng, leaves):
    if rng.random() < 0.2:
        return ("!", make_tree(rng, leaves))
    if leaves == 1:
        return rng.choice(TESTS)
    left = rng.randint(1, leaves - 1)
    parts = [make_tree(rng, count) for count in (left, leaves - left)]
    return (rng.choice(["&&", "||"]), *parts)


def calls_in(trace, channel="default"):
    """Each entry with its exit, which must be the next event of its task."""
    alone = trace.with_name(f"{trace.name}-{channel}")
    alone.mkdir()
    for file in [trace / "metadata", *trace.glob(f"{channel}_*")]:
        (alone / file.name).symlink_to(file)
    recorded = read_trace(alone)
    assert not recorded.discarded
    calls, entries = [], {}
    for event in recorded.events:
        tid = event.context.get("tid")
        if event.plain_name.startswith("sys_"):
            assert tid not in entries
            entries[tid] = event
        elif event.name == "exit_syscall":
            calls.append((entries.pop(tid), event))
    assert not entries
    return calls


@pytest.mark.smoke
def test_random_filters_keep_whole_calls(guest, share, tracectl):
    rng = random.Random(1)
    trees = [("&&", TESTS[4], TESTS[0]), TESTS[0], TESTS[5]]
    while len(trees) < 15:
        tree = make_tree(rng, rng.randint(2, 5))
        # The tracer refuses a filter that nothing could pass.
        trees.append(("||", tree, ("==", "dfd", 100 + len(trees))))
    texts = [spell(rng, tree) for tree in trees]
    texts[0] = 'ret == -ENOENT && filename ~ "/etc/*"'
    (share / "session.ini").write_text(
        "".join(
            f"[channel c{i}]\nbuffer-size = 128k\nevents = syscalls:faccessat\n"
            f"filter = {text}\n"
            for i, text in enumerate(texts)
        )
    )
    lines = guest.run(
        "tracectl load session.ini -o trace >&2; tracectl start >&2\n"
        "tracectl record -o all -e syscalls:faccessat -- whole_calls paths\n"
        "tracectl destroy >&2"
    ).stdout.splitlines()
    made = [
        {"dfd": int(a), "filename": b, "mode": int(c), "ret": int(d)}
        | {"comm": "whole_calls"}
        for a, b, c, d in map(str.split, lines)
    ]
    assert len(made) == 18
    for i, tree in enumerate(trees):
        kept = [
            (entry["dfd"], exit_["ret"])
            for entry, exit_ in calls_in(share / "trace", f"c{i}")
            if entry["dfd"] >= 100
        ]
        assert kept == [(c["dfd"], c["ret"]) for c in made if holds(tree, c)], texts[i]

        # The same filter picks the same calls from a trace of all.
        command = [tracectl, "view", share / "all", "--json", "--filter", texts[i]]
        command += ["-e", "syscalls:faccessat"]
        shown = subprocess.run(command, capture_output=True, check=True).stdout
        fields = [json.loads(line)["fields"] for line in shown.splitlines()]
        pairs = zip(fields[::2], fields[1::2], strict=True)
        assert [(a["dfd"], b["ret"]) for a, b in pairs if a["dfd"] >= 100] == kept


@pytest.mark.parametrize("clock", ["tsc", "monotonic"])
def test_slow_calls_are_kept_with_their_durations(guest, share, clock):
    guest.run(
        f"""
        tracectl create all -o all -e syscalls:ppoll --clock {clock} --start
        tracectl record -o slow -e syscalls:ppoll --clock {clock} \
            --filter 'duration > 100 ms' -- whole_calls naps 0 150 0 1 300
        tracectl destroy all
        """
    )
    lasted = [
        (entry["sigsetsize"], exit_.time_ns - entry.time_ns)
        for entry, exit_ in calls_in(share / "all")
    ]
    slow = [(e["sigsetsize"], e["duration"]) for e, _ in calls_in(share / "slow")]
    assert {150, 300} <= {label for label, _ in slow}
    for label, duration in slow:
        # Each session reads the clock for itself, and the host may stall between.
        assert max(label, 100) * MS * 0.99 <= duration
        assert any(n == label and duration <= ns + 100 * MS for n, ns in lasted)


def test_an_entry_that_decides_is_recorded_before_the_call_returns(guest, share):
    guest.run(
        """
        tracectl create -o trace -e syscalls:ppoll --start \
            --filter 'sigsetsize == 600000 || ret < 0'
        whole_calls naps 600000 &
        until grep -qs poll /proc/$!/stack; do sleep 0.05; done
        tracectl destroy; kill $!
        """
    )
    (entry,) = read_trace(share / "trace").named("sys_ppoll", "compat_sys_ppoll")
    assert "duration" not in entry.fields


def test_a_call_outlasts_a_change_of_its_filter(guest, share):
    guest.run(
        """
        mkfifo /tmp/gate$$; exec 7<>/tmp/gate$$; rm /tmp/gate$$
        tracectl create -o trace -e syscalls:read --start \
            --filter 'count == 77 && ret == 1'
        dd bs=77 count=1 <&7 >/dev/null 2>&1 &
        until grep -qs pipe /proc/$!/stack; do sleep 0.05; done
        tracectl enable syscalls:read --filter 'ret == 3 && count == 77'
        echo ab >&7; wait; tracectl destroy
        """
    )
    ((entry, exit_),) = calls_in(share / "trace")
    assert (entry["count"], exit_["ret"]) == (77, 3)


def test_many_tasks_wait_in_calls_at_once(guest, share):
    guest.run(
        "tracectl record -o trace -e syscalls:read --filter 'count == 1 && ret == 1' "
        "-- whole_calls crowd"
    )
    assert len({e.context["tid"] for e, _ in calls_in(share / "trace")}) == 300


def test_a_call_stays_whole_through_a_new_name_number_and_tid(guest, share):
    guest.run(
        """
        tracectl record -o trace -e syscalls:execve,syscalls:execveat \
            --filter 'comm == whole_calls && ret == 0' -- whole_calls exec
        """
    )
    ((entry, exit_),) = calls_in(share / "trace")
    assert (entry.plain_name, entry["filename"]) == ("sys_execveat", "/usr/bin/true")
    assert exit_["ret"] == 0


@pytest.mark.parametrize(
    ("condition", "kept"), [("ret == -EPERM", 1), ("ret < 0 && fd != 77", 0)]
)
def test_an_exit_without_an_entry_passes_only_if_it_is_sure_to(
    guest, share, condition, kept
):
    guest.run(
        f"tracectl record -o trace -e syscalls:fchdir --filter '{condition}' "
        "-- whole_calls denied"
    )
    assert read_trace(share / "trace").values("exit_syscall", "ret") == [-1] * kept


def test_a_trigger_fires_once_for_a_slow_call(guest):
    status = guest.run(
        """
        tracectl create --mode flight -o /tmp/slow$$ -e sched_switch --start >&2
        tracectl trigger add --on syscalls:ppoll --do snapshot \
            --filter 'duration >= 50ms && sigsetsize > 10' >&2
        whole_calls naps 0 60 0; tracectl status --json
        """
    ).json()
    assert status["sessions"][0]["triggers"][0]["fired"] == 1


@pytest.mark.parametrize(
    ("events", "condition", "words"),
    [
        ("sys_enter_read", "duration > 1ms", "choose both of its ends"),
        ("syscalls:exit_group", "duration > 1ms", "choose both of its ends"),
        ("syscalls:read", "ret == 1 && duration < 0", "can never match"),
    ],
)
def test_what_no_call_can_pass_is_refused(guest, events, condition, words):
    result = guest.run(
        f"tracectl create -o trace -e {events} --filter '{condition}'", check=False
    )
    assert result.status and words in result.stderr
