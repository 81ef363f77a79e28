# SPDX-License-Identifier: GPL-2.0-only
"""Sessions record on after the machine has slept, with the right times."""

import re

import pytest

from harness import read_trace

CLOCKS = ("tsc", "monotonic")
SLEEP_NS = 3 * 10**9
TOLERANCE_NS = SLEEP_NS // 10
# On each CPU, a marker between two readings of the wall clock
STAMP = """
for cpu in 0 1; do
    taskset -pc $cpu $$ >/dev/null
    echo values $cpu 0 0 ${EPOCHREALTIME/./}000 >/proc/tm_test_markers
    echo ${EPOCHREALTIME/./}000
done
"""


@pytest.mark.kernel("6.1", "6.12", "newest", "5.10", "i386", "debug")
def test_times_are_right_after_suspend_to_ram(boot, share):
    guest = boot()
    guest.run("modprobe tm_test_markers")
    for clock in CLOCKS:
        guest.run(
            f"tracectl create {clock} -o /tmp/{clock} --clock {clock} "
            "-e tm_test_markers:values; tracectl start"
        )
    latest = guest.run(STAMP).stdout.split()
    if not guest.suspend(SLEEP_NS / 1e9):
        pytest.skip("QEMU's firmware never returned to the kernel")
    latest += guest.run(STAMP).stdout.split()
    # The kernel learns the length of its sleep in whole seconds.
    assert int(latest[2]) - int(latest[1]) > SLEEP_NS - 10**9

    for clock in CLOCKS:
        guest.run(f"tracectl stop {clock}; cp -r /tmp/{clock} .")
        events = read_trace(share / clock).named("tm_test_markers:values")
        assert [event.cpu for event in events] == [0, 1, 0, 1]
        for event, after in zip(events, latest, strict=True):
            before = int(event["text"])
            assert before - TOLERANCE_NS < event.time_ns < int(after) + TOLERANCE_NS


@pytest.mark.kernel("6.1", "6.12")
def test_a_latency_leaves_out_pairs_that_span_a_suspend(boot):
    guest = boot()
    guest.run("""
        modprobe tm_test_markers; tracectl create --mode flight -o /tmp/slow --start
        tracectl trigger add --max --do snapshot \\
            --latency tm_test_markers:values,tm_test_markers:values,a
    """)
    hit = "echo values 7 0 0 hit >/proc/tm_test_markers"

    def pairs():
        status = guest.run("tracectl status --json").stdout
        return int(re.findall(r'"pairs": ?(\d+)', status)[0])

    guest.run(hit)
    if not guest.suspend(1):
        pytest.skip("QEMU's firmware never returned to the kernel")
    guest.run(hit)
    assert pairs() == 0
    guest.run(hit)
    assert pairs() == 1
