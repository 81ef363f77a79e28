# SPDX-License-Identifier: GPL-2.0-only
"""What would leave the machine short of memory is refused before it hurts."""

import re

import pytest

FORK_LOOP = "while :; do /bin/true; done"


def meminfo(guest, key):
    """Returns a figure of /proc/meminfo, in MiB."""
    text = guest.run("cat /proc/meminfo").stdout
    return int(re.search(rf"{key}: +(\d+)", text)[1]) >> 10


def assert_nothing_was_killed(guest):
    assert not re.search("oom-kill|Out of memory", guest.run("dmesg").stdout)


@pytest.mark.kernel("6.1", "6.12", "rt", "debug")
def test_movable_memory_is_not_counted_as_ours_to_take(boot, platform):
    core = 256 + platform.kernel.extra_memory
    guest = boot(memory=2048, cmdline=f"kernelcore={core}M")
    guest.run("tracectl status")
    forks = guest.start(FORK_LOOP)
    size = "256M" if core == 256 else "512M"
    refusal = guest.run(f"tracectl create -o a --buffer-size {size}", check=False)

    assert "than the machine can spare" in refusal.stderr
    guest.run("tracectl create -o b --buffer-size 8M; tracectl start")
    assert forks.running
    assert_nothing_was_killed(guest)


@pytest.mark.slow
def test_sessions_are_refused_while_the_machine_still_has_room(boot):
    guest = boot(memory=512)
    total = meminfo(guest, "MemTotal")
    made = guest.run(
        "for size in 32M 8M 1M; do"
        "  while tracectl create --mode flight -o /tmp/$((++n)) -e irq:softirq_entry"
        "    --buffer-size $size >/dev/null; do :; done;"
        "done"
    )

    assert made.stderr.count("than the machine can spare") == 3, made.stderr
    assert meminfo(guest, "MemFree") + meminfo(guest, "Cached") > total / 10
    assert_nothing_was_killed(guest)


def test_cpu_that_comes_late_takes_no_ring_that_cannot_be_spared(boot):
    guest = boot(memory=512)
    online = "echo {} >/sys/devices/system/cpu/cpu1/online"
    guest.run(online.format(0))
    guest.run(
        "for size in 128M 32M; do"
        "  while tracectl create --mode flight -o /tmp/$((++n)) -e irq:softirq_entry"
        "    --buffer-size $size >/dev/null; do :; done;"
        "done"
    )
    guest.run(online.format(1))

    assert "no memory for a ring on CPU 1" in guest.take_console()
    room = meminfo(guest, "MemFree") + meminfo(guest, "Cached")
    assert room > meminfo(guest, "MemTotal") / 10
    assert_nothing_was_killed(guest)
