# SPDX-License-Identifier: GPL-2.0-only
"""Which memory reserved= takes, and what it means for hibernation."""

import pytest

OURS = 0x8000000
MIB = 1 << 20
# The firmware's own, just below 4 GiB
ROM = 0xFFFC0000
MACHINE = {
    "memory": 256,
    "cmdline": f"memmap=4M${OURS:#x},64K${ROM:#x} memmap=1M$0x40000000 nokaslr",
}


def load(guest, size, address):
    """Returns None if the module takes the range, or else its reason."""
    done = guest.run(
        f"dmesg --clear; modprobe tracemark reserved={size}@{address:#x} 2>&1"
        " && rmmod tracemark 2>&1 || dmesg"
    )
    return done.stdout or None


def test_only_memory_that_memmap_sets_aside_is_taken(boot):
    guest = boot(**MACHINE)
    assert load(guest, 4 * MIB, OURS) is None
    assert load(guest, MIB, OURS + MIB) is None
    for size, address in (
        (64 << 10, ROM + (64 << 10)),  # the firmware's, with no memmap=
        (2 * MIB, 0x40000000),  # half of it in a hole
        (8 * MIB, OURS),  # half of it the kernel's
    ):
        assert "not set aside" in (load(guest, size, address) or ""), hex(address)


def test_memmap_cannot_hand_over_what_is_not_ram(boot, platform):
    symbols = (platform.headers / "Module.symvers").read_text()
    if "e820__mapped_raw_any\tvmlinux\tEXPORT_SYMBOL_GPL\t\n" not in symbols:
        pytest.skip("this kernel keeps the firmware's memory map from modules")
    guest = boot(**MACHINE)
    for size, address in (64 << 10, ROM), (MIB, 0x40000000):
        assert "firmware" in (load(guest, size, address) or ""), hex(address)


def test_machine_does_not_hibernate_under_a_reserved_session(boot):
    guest = boot(**MACHINE)
    if "disk" not in guest.run("cat /sys/power/state").stdout:
        pytest.skip("this kernel cannot hibernate")
    # It goes as far as freezing all tasks, and comes back.
    hibernate = "echo freezer >/sys/power/pm_test; echo disk >/sys/power/state"
    guest.run(
        f"modprobe tracemark reserved=4M@{OURS:#x};"
        "echo 0 >/sys/module/suspend/parameters/pm_test_delay || true;"
        "tracectl create -o dumps --reserved --buffer-size 64k -e irq; tracectl start"
    )

    assert "busy" in guest.run(hibernate, check=False).stderr
    assert "destroy the sessions in reserved memory" in guest.take_console()
    guest.run(f"tracectl destroy; {hibernate}")
