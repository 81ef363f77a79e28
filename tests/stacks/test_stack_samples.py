# SPDX-License-Identifier: GPL-2.0-only
"""CPU samples show where a program spends its time."""

import re
from collections import Counter

import pytest
from stack_tools import (
    MISSING,
    RECORD,
    WITH_POINTERS,
    WITHOUT_POINTERS,
    compile_for,
    figures,
    folded,
    having,
    read,
)

from harness import read_trace

SHARES = {"half": 50, "third": 30, "fifth": 20}
CALLERS = {"half": ["spin"], "third": ["spin", "branch"], "fifth": ["spin", "branch"]}
# So many put 5 points beyond four standard deviations.
ENOUGH = 1700
SPIN = "/tmp/work spin 600"


def assert_shares(counts, name):
    found = {f: round(100 * counts[f] / sum(counts.values()), 1) for f in SHARES}
    print(name, found, "of", sum(counts.values()))
    assert found == pytest.approx(SHARES, abs=5)


def until_enough(measure):
    """A busy host delays the guest's timer, so one run may have too few samples."""
    counts = Counter()
    for attempt in range(20):
        counts += measure(attempt)
        if sum(counts.values()) >= ENOUGH:
            return counts
    raise AssertionError(f"too few samples: {counts}")


@pytest.mark.parametrize(
    ("option", "flag"),
    [("--stacks", WITH_POINTERS), ("--stacks=dwarf", WITHOUT_POINTERS)],
    ids=["fp", "dwarf"],
)
def test_a_deleted_program_has_its_known_shares(
    guest, share, platform, tracectl, option, flag
):
    compile_for(platform, share / "work", flag)

    def measure(attempt):
        trace = share / f"trace{attempt}"
        guest.run(
            f"cp work /tmp/work; {RECORD} {option} --sample 1999 -o {trace} --"
            f" sh -c '{SPIN}; rm /tmp/work'"
        )
        stacks = folded(tracectl, trace, "cpu")
        for stack in stacks:
            if stack[-1] in SHARES:
                assert having([stack], "main", *CALLERS[stack[-1]], stack[-1])
                assert MISSING not in stack
        # Time in an interrupt is not that of the function beneath it.
        own = figures(tracectl, trace)["functions"]
        return Counter(
            {f["name"]: f["self_samples"] for f in own if f["path"] == "/tmp/work"}
        )

    assert_shares(until_enough(measure), "tracemark")


@pytest.mark.slow
@pytest.mark.kernel("6.1", "6.12", "newest")
@pytest.mark.parametrize("flag", [WITH_POINTERS, WITHOUT_POINTERS])
def test_perf_finds_the_same_shares(guest, share, platform, flag):
    compile_for(platform, share / "work", flag)

    def measure(_):
        text = guest.run(
            f"cp work /tmp/work; cd /tmp; perf record -q -g -F 1999 -N {SPIN};"
            "perf script -G -F ip,sym,dso; rm work perf.data"
        ).stdout
        return Counter(re.findall(r" (\w+) \(/tmp/work\)", text))

    assert_shares(until_enough(measure), "perf")


def test_the_report_splits_time_and_says_why_stacks_end_early(
    guest, share, platform, tracectl
):
    compile_for(platform, share / "work", WITHOUT_POINTERS)
    guest.run(
        "cp work /tmp/work; tracectl record -e '!*' --sample '999 Hz' -o trace -- sh -c"
        " '/tmp/work spin 200; dd if=/dev/urandom of=/dev/null bs=1M count=8;"
        " rm /tmp/work'"
    )
    host = figures(tracectl, share / "trace")
    tasks = {task["comm"]: task for task in host["tasks"]}
    for comm in ("work", "dd"):
        # Until its execve, each had the shell's name.
        tid = str(tasks[comm]["tid"])
        stacks = folded(tracectl, share / "trace", "cpu", "--pid", tid)
        own = [stack for stack in stacks if not stack[-1].endswith("_[k]")]
        assert tasks[comm]["user_ns"] == sum(map(stacks.get, own)) * (10**9 // 999)
    assert tasks["work"]["user_ns"] > 3 * tasks["dd"]["user_ns"]
    assert tasks["dd"]["kernel_ns"] > 3 * tasks["dd"]["user_ns"]
    assert host["user_ns"] + host["kernel_ns"] == host["samples"] * (10**9 // 999)
    assert sum(f["self_samples"] for f in host["functions"]) == host["samples"]
    assert any(f["kernel"] and "random" in f["name"] for f in host["functions"])
    assert any("end early" in n and "--stacks=dwarf" in n for n in host["notes"])

    text = read(tracectl, "report", share / "trace", "--top", "0").stdout
    assert re.search(r"Hottest functions\n(.+\n)+.* [\d.]+% +work +half", text)
    done = read(tracectl, "report", share / "trace", "--folded", "cpu")
    assert f";{MISSING};" in done.stdout
    assert "--stacks=dwarf" in done.stderr

    trace = read_trace(share / "trace")
    assert len(trace.named("stack_sample")) == host["samples"]
    assert not trace.named("stack_block")


@pytest.mark.kernel("6.1", "debug", "rt")
def test_sampling_goes_on_after_a_restart_and_on_a_cpu_that_returns(
    guest, share, platform, tracectl
):
    compile_for(platform, share / "work", WITH_POINTERS)
    guest.run("""
        cpu=/sys/devices/system/cpu/cpu1/online
        tracectl create -e '!*' --sample 999 -o trace
        tracectl start; tracectl stop; tracectl start
        echo 0 >$cpu; echo 1 >$cpu
    """)
    guest.stop_daemon()
    guest.run("taskset -c 1 ./work spin 100; tracectl destroy")
    (share / "work").unlink()
    stacks = folded(tracectl, share / "trace", "cpu", "--cpu", "1")
    assert having(stacks, "main", "spin", "half")
    assert not list((share / "trace").glob(".symbols*"))


@pytest.mark.kernel("6.1")
def test_bad_options_name_their_remedy(guest):
    guest.run("tracectl record -e sched_switch -o plain true")
    limit = "/proc/sys/kernel/perf_event_max_sample_rate"
    for command, words in {
        "tracectl record --stacks=lbr true": "use fp or dwarf",
        "tracectl record --sample 10001 true": "10,?000",
        "tracectl record --sample fast true": "--sample",
        "tracectl report plain --folded wall": "use cpu or off-cpu",
        "tracectl report plain --folded cpu": "record with --stacks",
        f"was=$(<{limit}); trap 'echo $was >{limit}' EXIT; echo 500 >{limit};"
        "tracectl record --sample 999 true": "perf_event_max_sample_rate",
    }.items():
        done = guest.run(command, check=False)
        assert done.status, command
        assert re.search(words, done.stderr), command
