# SPDX-License-Identifier: GPL-2.0-only
"""Failures that kill the kernel: the trace comes out of its memory."""

import os
import re
import subprocess

import pytest
from crashing import (
    PAIR,
    SMALL,
    STEP,
    STEPS,
    assert_ends_before_tear,
    assert_leads_up_to,
    dumps,
    failure,
    printed_steps,
    recover,
    start_session,
    summary,
)

from harness import PLATFORMS, read_trace
from harness.ctf import check_trace
from harness.initramfs import initramfs

SAVED = "/var/lib/tracemark/recovered"
# At a random address, the kernel may leave no 160 MiB in one piece.
SMALL_MACHINE = {"memory": 384, "cmdline": "crashkernel=160M nokaslr"}
BY_ADDRESS = ("memmap=4M$0x8000000", "4M@0x8000000")
BY_NAME = ("reserve_mem=4M:4096:trace nokaslr", "trace")


def panic_into_reserved_memory(boot, cmdline, reserved, then):
    """Returns the guest after its reboot, with the module loaded again."""
    guest = boot(memory=256, cmdline=cmdline, keep_ram=True)
    load = f"modprobe tracemark reserved={reserved} console_events=20"
    guest.run(load)
    start_session(guest, options=f"{SMALL} --reserved")
    guest.start(failure("irq_panic"))
    console = guest.expect_warning("tm_test_crash: in an interrupt")

    last = [(1, seq, "irq_panic") for seq in range(STEPS - 20, STEPS)]
    assert printed_steps(console, "flight") == last
    guest.reboot(then)
    guest.run(load)
    return guest


def assert_shows_the_panic(folder):
    assert_leads_up_to(folder, "irq_panic")
    assert "in an interrupt" in (folder / "extra/kmsg").read_text()
    assert summary(folder)["missing"] == []


@pytest.mark.kernel("6.1")
def test_daemon_of_another_kernel_saves_reserved_memory(boot, share):
    guest = panic_into_reserved_memory(boot, *BY_ADDRESS, PLATFORMS["6.12"])
    guest.run("tracectl status")
    done = guest.run(f"tracectl recover --reserved -o copy; cp -r {SAVED}/* saved")

    assert "The daemon had saved" in done.stdout
    assert_shows_the_panic(share / "saved")
    assert_shows_the_panic(share / "copy")
    start_session(guest, "again", options=f"{SMALL} --reserved")


@pytest.mark.kernel("6.12", "newest", "5.10", "rt", "i386", "compat", "debug")
@pytest.mark.parametrize(
    "region",
    [BY_ADDRESS, pytest.param(BY_NAME, marks=pytest.mark.slow)],
    ids=["address", "name"],
)
def test_reserved_memory_is_kept_until_it_is_saved(boot, share, platform, region):
    if region is BY_NAME and platform.name in ("i386", "5.10"):
        pytest.skip("this kernel has no reserve_mem=")
    guest = panic_into_reserved_memory(boot, *region, platform)
    guest.run(f"mkdir -p {SAVED} /tmp/full")
    guest.run(f"for at in {SAVED} /tmp/full; do mount -t tmpfs -o size=8k x $at; done")

    refusal = guest.run(f"tracectl create {SMALL} --reserved -o new", check=False)
    assert refusal.status == 1
    assert "recover" in refusal.stderr
    full = guest.run("tracectl recover --reserved -o /tmp/full/trace", check=False)
    assert "No space left" in full.stderr
    guest.run("tracectl recover --reserved -o trace")
    assert_shows_the_panic(share / "trace")

    again = guest.run("tracectl recover --reserved -o again", check=False)
    assert "holds no earlier session" in again.stderr
    start_session(guest, "new", options=f"{SMALL} --reserved")


def assert_cut_images_say_so(tracectl, image, folder):
    size = image.stat().st_size
    for cut in size - 5000, size // 2, 50_000:
        os.truncate(image, cut)
        argv = [tracectl, "recover", image, "-o", folder / str(cut)]
        done = subprocess.run(argv, capture_output=True, text=True)
        assert done.returncode in (0, 1)
        assert re.search("cut short|damaged|cannot be read", done.stderr)
        for trace in dumps(folder / str(cut)):
            check_trace(trace, gaps=True)
            pairs = read_trace(trace).named(PAIR)
            assert all(pair["seq"] + pair["inverse"] == 2**32 - 1 for pair in pairs)


def test_kdump_keeps_all_before_a_torn_record(boot, share, platform, tracectl):
    guest = boot(**SMALL_MACHINE)
    # The debug kernel is too large to be the one that takes over.
    second = PLATFORMS["6.12"].kernel if platform.name == "debug" else platform.kernel
    guest.run(
        f"kexec -p {second.image} --initrd={initramfs(second)} --append="
        "'console=ttyS0 loglevel=5 mitigations=off cryptomgr.notests "
        "no_timer_check nr_cpus=1 irqpoll reset_devices'"
    )
    start_session(guest, "pairs", "tm_test_crash:pair")
    start_session(guest, "steps", STEP)
    guest.start(failure("torn_panic"))
    guest.wait_boot()
    console = guest.take_console()
    guest.run("tracectl recover /proc/vmcore -o elf.traces")
    compress = "makedumpfile -c -d 31 {} compressed"
    # A 32-bit makedumpfile cannot read a 64-bit kernel's memory.
    if platform.name == "compat":
        guest.run("cp /proc/vmcore vmcore")
        subprocess.run(compress.format("vmcore"), shell=True, cwd=share, check=True)
    else:
        guest.run(compress.format("/proc/vmcore"))
    # The host is quicker, but makedumpfile cannot read its own dump of i386.
    flatten = "makedumpfile -F -l -d 31 {} >flattened 2>/dev/null"
    if platform.name == "i386":
        guest.run(flatten.format("/proc/vmcore"))
    else:
        guest.qmp("stop")
        subprocess.run(flatten.format("compressed"), shell=True, cwd=share, check=True)
        # A cut does not spoil a page that is stored as it is.
        plain = "makedumpfile -d 31 compressed plain >/dev/null"
        subprocess.run(plain, shell=True, cwd=share, check=True)
        assert_cut_images_say_so(tracectl, share / "plain", share / "plain.cut")
    for form in "compressed", "flattened":
        recover(tracectl, share / form, share / f"{form}.traces")

    assert "tracemark: [" not in console, "a panic notifier has run"
    for form in "elf", "compressed", "flattened":
        traces = share / f"{form}.traces"
        assert_leads_up_to(traces / "steps", "torn_panic")
        assert_ends_before_tear(traces / "pairs", console)
        assert summary(traces / "pairs")["unfinished"] == ["default_1"]
    assert_cut_images_say_so(tracectl, share / "compressed", share / "cut")


@pytest.mark.smoke
def test_hypervisor_dump_shows_why_a_cpu_spins(boot, share, tracectl):
    guest = boot(**SMALL_MACHINE)
    start_session(guest, "destroyed")
    guest.run(f"{failure('steps')}; tracectl destroy destroyed")
    start_session(guest)
    start_session(guest, "stream", options="--buffer-size 1M")
    guest.start(failure("spin"))
    guest.wait_console("tm_test_crash: spinning")
    guest.qmp("stop")

    for form in "elf", "kdump-zlib":
        image, traces = share / form, share / f"{form}.traces"
        guest.qmp(
            "dump-guest-memory", paging=False, protocol=f"file:{image}", format=form
        )
        recover(tracectl, image, traces)
        assert sorted(os.listdir(traces)) == ["flight", "stream"]
        assert_leads_up_to(traces / "flight", "spin")
        assert_leads_up_to(traces / "stream", "spin", at_least=1)
        image.unlink()


@pytest.mark.slow
def test_hung_boot_outlasts_a_reset_and_is_not_mixed_in(boot, share, tracectl):
    cmdline, reserved = BY_ADDRESS
    guest = boot(memory=256, cmdline=cmdline, keep_ram=True)
    load = (
        f"modprobe tracemark reserved={reserved} boot_reserved=1 "
        "boot_events=tm_test_crash boot_buffer_size=64k; modprobe tm_test_crash"
    )
    guest.run(load)
    guest.start(failure("spin"))
    guest.wait_console("tm_test_crash: spinning")
    guest.reboot()
    guest.run(f"{load}; {failure('steps')}")
    guest.qmp("dump-guest-memory", paging=False, protocol=f"file:{share}/core")
    argv = [tracectl, "recover", share / "core", "-o", share / "new"]
    done = subprocess.run(argv, capture_output=True, text=True, check=True)
    (share / "core").unlink()
    guest.run("tracectl recover --reserved -o old")

    assert "earlier boots, which --all-boots adds: 1" in done.stderr
    for folder, how in ("old", "spin"), ("new", "steps"):
        assert_leads_up_to(share / folder, how)
        assert set(read_trace(share / folder).values(STEP, "how")) == {how}


@pytest.mark.slow
def test_console_and_dump_agree_on_the_default_events(boot, share, tracectl):
    guest = boot(**SMALL_MACHINE)
    guest.run(
        "modprobe tm_test_markers; tracectl create --mode flight -o flight "
        "--clock monotonic --context tid,comm,stack; tracectl start"
    )
    guest.start(
        "exec 3>/proc/tm_test_markers 4>/proc/sysrq-trigger;"
        r"printf 'values -1 2 3 \033[2J\n' >&3; echo c >&4"
    )
    console = guest.expect_warning("sysrq triggered crash")
    guest.qmp("dump-guest-memory", paging=False, protocol=f"file:{share}/core")
    recover(tracectl, share / "core", share / "trace")
    (share / "core").unlink()

    lines = re.findall(r"tracemark: \[\S+\] (\d+)\.(\d+) cpu(\d) (\S+)", console)
    events = read_trace(share / "trace").events[-50:]
    offset = events[-1].time_ns - int(lines[-1][0] + lines[-1][1])
    assert sorted(
        (int(seconds + ns) + offset, int(cpu)) for seconds, ns, cpu, _ in lines
    ) == sorted((event.time_ns, event.cpu) for event in events)
    assert "syscalls:sys_enter_write" in {line[3] for line in lines}
    (values,) = (event for event in events if event.name == "tm_test_markers:values")
    assert rf'a=-1 b=2 c=3 text="\e[2J" tid={values.context["tid"]} ' in console


def test_module_refuses_memory_that_is_not_set_aside(boot):
    guest = boot()
    for reserved, remedy in (
        ("4M@0x8000000", "boot with memmap=4096K$0x8000000"),
        ("4M", "give SIZE@ADDRESS"),
        ("unheard", "reserve_mem="),
    ):
        assert guest.run(f"modprobe tracemark reserved={reserved}", check=False).status
        assert remedy in guest.run("dmesg | grep reserved= | tail -1").stdout
