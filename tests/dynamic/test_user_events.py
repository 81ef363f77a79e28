# SPDX-License-Identifier: GPL-2.0-only
"""Events that the kernel frees with no notice, as it does a program's."""

import pytest

TRACING = "/sys/kernel/tracing"


@pytest.mark.kernel("debug")
def test_bridge_keeps_no_event_that_can_be_deleted(guest):
    guest.run(f"echo 'u:softirq_own u32 n' >>{TRACING}/dynamic_events")
    try:
        refusal = guest.run(
            "tracectl create -o a -e user_events:softirq_own", check=False
        )
        guest.run("tracectl create wide -o b -e '*:softirq_*'")
    finally:
        guest.run(f"echo '-:softirq_own u32 n' >>{TRACING}/dynamic_events")
    guest.run("tracectl start wide; tracectl stop wide")

    assert refusal.status == 1
    assert "deleted at any moment" in refusal.stderr
