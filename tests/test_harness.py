# SPDX-License-Identifier: GPL-2.0-only
"""The other tests rely on the guests to behave like this."""

import pytest

from harness import PLATFORMS, GuestError, Result


@pytest.mark.smoke
def test_command_gives_status_and_both_outputs(guest):
    result = guest.run("uname -r; echo oh >&2; exit 3", check=False)
    assert result == Result(3, f"{guest.platform.release}\n", "oh\n")
    with pytest.raises(GuestError, match="status 1 from"):
        guest.run("false; true")


@pytest.mark.smoke
def test_programs_have_the_platforms_width(guest):
    elf_class = guest.run("od -An -j4 -N1 -tu1 /bin/bash").stdout
    assert int(elf_class) == {"i386": 1, "amd64": 2}[guest.platform.arch]


def test_emulator_keeps_the_flags_across_a_double_swap(guest):
    """QEMU 7.2 does not, and so now and then makes a kernel copy backwards."""
    assert guest.run("swap_flags").stdout == "0\n"


def test_share_has_one_path_on_both_sides(guest, share):
    (share / "in").write_text("there and back")
    guest.run(f"cp in {share}/out", user="member1")
    assert (share / "out").read_text() == "there and back"


def test_job_times_out_and_takes_signals(guest):
    job = guest.start("echo started; sleep 1000")
    job.wait_for_output("started")
    with pytest.raises(GuestError, match="no end after"):
        job.wait(timeout=0.1)
    job.kill("INT")
    assert job.wait(check=False).status == 130


def test_kernel_warning_is_a_failure(guest):
    guest.run("echo '<4>WARNING: only a drill' >/dev/kmsg")
    guest.wait_console("drill\n")
    with pytest.raises(GuestError, match="only a drill"):
        guest.check_kernel()


@pytest.mark.slow
@pytest.mark.kernel("6.1")
def test_ram_survives_a_reboot_into_another_kernel(boot):
    guest = boot(cpus=1, keep_ram=True, cmdline="memmap=1M$512M")
    guest.run("devmem 0x20000000 32 0x12345678")
    with pytest.raises(GuestError, match="the kernel panicked"):
        guest.run("echo c >/proc/sysrq-trigger")
    guest.expect_warning("sysrq triggered crash")
    guest.reboot(PLATFORMS["6.12"])
    assert guest.run("uname -r").stdout.startswith("6.12.")
    assert guest.run("devmem 0x20000000").stdout == "0x12345678\n"


@pytest.mark.slow
def test_linked_guests_reach_each_other(linked_guests):
    assert (
        "1 packets received" in linked_guests[0].run("busybox ping -c1 10.0.0.2").stdout
    )
