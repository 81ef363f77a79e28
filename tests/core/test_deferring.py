# SPDX-License-Identifier: GPL-2.0-only
"""A trigger acts even if it fires where the CPU will take no further interrupt."""

import pytest

ONLINE = "echo {} >/sys/devices/system/cpu/cpu1/online;"


def halt_after(guest, function):
    guest.run(
        f"tracectl create {function} -o /tmp/{function}$$ --mode flight"
        " --buffer-size 64k -e tm_test_markers:seq;"
        f"tracectl trigger add --on kprobe:{function} --do stop --after 1ms;"
        "tracectl start"
    )


def await_halt(guest, function):
    guest.wait_for(f"tracectl status {function} --json | grep -q '\"halted\"'", 60)
    guest.run(f"tracectl destroy {function}")


@pytest.mark.smoke
def test_a_trigger_acts_from_a_cpu_that_goes_or_comes(guest):
    # The first runs once the CPU's threads have stopped, the others offline.
    going, coming = ["take_cpu_down", "smpcfd_dying_cpu"], "sched_cpu_starting"
    guest.run("modprobe tm_test_markers")
    for function in [*going, coming]:
        halt_after(guest, function)
    guest.run(ONLINE.format(0))
    for function in going:
        await_halt(guest, function)
    guest.run(ONLINE.format(1))
    await_halt(guest, coming)


@pytest.mark.kernel("6.12", "newest", "debug")
def test_a_trigger_acts_from_the_last_moments_before_a_suspend(boot):
    guest = boot()
    guest.run("modprobe tm_test_markers")
    halt_after(guest, "lapic_suspend")
    if not guest.suspend(0):
        pytest.skip("QEMU's firmware never returned to the kernel")
    await_halt(guest, "lapic_suspend")
