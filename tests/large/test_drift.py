# SPDX-License-Identifier: GPL-2.0-only
"""Times by the TSC, while NTP slews the kernel's clock or someone steps it."""

import json
import subprocess

import pytest

from harness import read_corrected, read_trace
from harness.ctf import check_trace

VALUES = "tm_test_markers:values"
MS = 10**6
STEP_NS = 100 * 10**9
# A marker between two readings of the wall clock.
STAMP = """
stamp() {
    echo values 0 0 0 ${EPOCHREALTIME/./}000 >&3
    echo ${EPOCHREALTIME/./}000
}
exec 3>/proc/tm_test_markers
stamps() { for _ in 1 2 3 4; do sleep $1; stamp; done; }
"""


def viewed(tracectl, folder):
    command = [tracectl, "view", folder, "--json", "-e", VALUES]
    return [json.loads(line) for line in subprocess.check_output(command).splitlines()]


def errors(events, afters):
    """Returns how far each event lies outside its two readings."""
    return [
        max(
            int(event["fields"]["text"]) - event["time_ns"], event["time_ns"] - after, 0
        )
        for event, after in zip(events, afters, strict=True)
    ]


@pytest.mark.parametrize("mode", ["stream", "flight"])
def test_wall_times_follow_slews_and_ignore_a_step(boot, share, tracectl, mode):
    guest = boot()
    finish = "stop" if mode == "stream" else "snapshot -o snapshot"
    done = guest.run(
        f"""
        modprobe tm_test_markers; {STAMP}
        tracectl create -o trace --mode {mode} --clock tsc -e {VALUES} >&2
        tracectl start >&2; pkill -STOP tracectld
        clock_slew 50000; stamps 0.3; clock_slew -80000; stamps 0.1
        clock_slew 450; stamps 0.3
        clock_slew --step {STEP_NS // 10**9}
        clock_slew 30000; stamps 0.1
        pkill -CONT tracectld; tracectl {finish} >&2
        """
    )
    folder = share / ("trace" if mode == "stream" else "snapshot")
    afters = [int(word) for word in done.stdout.split()]
    events = viewed(tracectl, folder)
    check_trace(folder)

    # A trace keeps the wall time of its anchor: a stream's start, a snapshot's end.
    stepped, shift = (
        (range(12, 16), -STEP_NS) if mode == "stream" else (range(12), STEP_NS)
    )
    for i in stepped:
        afters[i] += shift
        events[i]["fields"]["text"] = int(events[i]["fields"]["text"]) + shift
    assert max(errors(events, afters)) < MS, errors(events, afters)

    # Other readers get the counter's nominal rate.
    plain = [event.time_ns for event in read_trace(folder).named(VALUES)]
    ours = [event["time_ns"] for event in events]
    assert (ours[3] - ours[0]) / (plain[3] - plain[0]) == pytest.approx(1.05, abs=0.002)
    corrected = read_corrected(tracectl, folder).named(VALUES)
    assert [event.time_ns for event in corrected] == ours
