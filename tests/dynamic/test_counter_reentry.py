# SPDX-License-Identifier: GPL-2.0-only
"""A counter whose PMU fires an event while it is being read."""

import pytest

from harness import read_trace

SEQ = "tm_test_markers:seq"
PMU = "/sys/module/tm_test_pmu/parameters"


@pytest.mark.parametrize(
    "cause",
    [
        "echo seq 10 >/proc/tm_test_markers",
        f"echo 1 >{PMU}/overflow",
        f"echo 1 >{PMU}/restart",
    ],
    ids=["context", "overflow", "restart"],
)
def test_event_inside_a_counters_update_does_not_restart_it(guest, share, cause):
    if guest.run("ls -d /sys/bus/event_source/devices/cpu*", check=False).stdout:
        pytest.skip("this guest has a real PMU, whose place the test's would take")
    spins = guest.run(
        "modprobe -a tm_test_markers tm_test_pmu; taskset -pc 1 $$ >&2;"
        f"tracectl create -o trace -e {SEQ},tm_test_pmu:rdpmc --context cycles >&2;"
        f"tracectl start >&2; {cause}; cat {PMU}/spins;"
        "echo seq 10 >/proc/tm_test_markers; tracectl stop >&2"
    )

    assert int(spins.stdout) == 0
    trace = read_trace(share / "trace")
    counts = [event.context["counter_cycles"] for event in trace.named(SEQ)]
    assert counts == sorted(set(counts))
    assert len(trace.named("tm_test_pmu:rdpmc")) >= len(counts) >= 10
    assert trace.discarded == 0
