# SPDX-License-Identifier: GPL-2.0-only
"""CPUs that run a real-time task and nothing else, or that are kept idle."""

import re

import pytest

from harness import read_trace, wait_until

SEQ = "tm_test_markers:seq"
EMIT = "echo {} >/proc/tm_test_markers"
PATIENCE = 300
ISOLATED = "isolcpus=1 irqaffinity=0"


@pytest.fixture
def isolated(boot):
    guest = boot(cmdline=ISOLATED)
    guest.run("modprobe tm_test_markers; echo -1 >/proc/sys/kernel/sched_rt_runtime_us")
    # Newer kernels would otherwise lend the CPU to ordinary tasks now and then.
    guest.run("echo 0 >/sys/kernel/debug/sched/fair_server/cpu1/runtime", check=False)
    # The scheduler of Linux 6.12 warns of its own accounting at that write.
    guest.take_console()
    return guest


def occupy(guest, first=":"):
    """Starts a task that never lets another run on CPU 1."""
    script = f"{first}; : >/tmp/spinning; while :; do :; done"
    job = guest.start(f"exec taskset -c 1 chrt -f 50 bash -c '{script}'")
    guest.wait_for("[ -e /tmp/spinning ]")
    return job


def test_sessions_need_no_task_on_a_busy_cpu(isolated, share):
    guest = isolated
    guest.run(
        "tracectl create calls -o /tmp/calls --pid 1"
        " -e sched_process_fork,syscalls:getpid;"
        f"tracectl start; tracectl create stream -o stream -e {SEQ};"
        "tracectl enable sched:sched_process_fork,sched:sched_process_wait;"
        f"tracectl start; tracectl create flight --mode flight -o flight -e {SEQ};"
        f"tracectl trigger add --on {SEQ} --do snapshot --after 10ms --count 1;"
        "tracectl start"
    )
    spinner = occupy(guest, EMIT.format("seq 10"))
    wait_until(lambda: any((share / "flight").glob("*-event-*")), "a dump", PATIENCE)
    guest.run(
        "tracectl snapshot flight -o snapshot; tracectl stop stream; tracectl status;"
        "tracectl stop calls; tracectl start calls; tracectl destroy calls;"
        "tracectl stop flight; tracectl destroy stream; tracectl destroy flight;"
        f"tracectl create -o again -e {SEQ} --context page-faults; tracectl start;"
        "tracectl stop; modprobe mydrv",
        timeout=PATIENCE,
    )

    assert spinner.running
    for trace in share / "stream", share / "snapshot", *share.glob("flight/*"):
        assert read_trace(trace).values(SEQ, "n") == list(range(10))


def test_hooks_that_the_kernel_is_slow_to_release_hold_up_nobody(isolated, share):
    guest = isolated
    events = "function:vfs_read,kprobe:vfs_write,kretprobe:vfs_write"
    guest.run(f"tracectl create -o trace -e {events}; tracectl start")
    spinner = occupy(guest)
    guest.run(
        "tracectl stop; tracectl status; modprobe mydrv; tracectl start;"
        "tracectl mark again; cat /proc/version; tracectl stop; tracectl destroy",
        timeout=PATIENCE,
    )
    assert spinner.running
    names = [event.name for event in read_trace(share / "trace").events]
    assert {"function_entry", "kprobe_vfs_write", "kretprobe_vfs_write"} <= set(
        names[names.index("tracemark:mark") :]
    )

    spinner.kill("KILL")
    guest.wait_for("! grep -q vfs_ /sys/kernel/tracing/enabled_functions")


def calls_to_cpu1(guest):
    text = guest.run("cat /proc/interrupts").stdout
    return int(re.search(r"CAL: +\d+ +(\d+)", text)[1])


def test_following_a_trace_leaves_an_idle_cpu_alone(isolated):
    guest = isolated
    if not guest.run("cat /sys/devices/system/cpu/isolated").stdout.strip():
        pytest.skip("without CONFIG_CPU_ISOLATION, this kernel keeps no CPU idle")
    guest.run(f"tracectl create -o /tmp/trace -e {SEQ}; tracectl start")
    viewer = guest.start("tracectl view --follow /tmp/trace")

    def show(n, cpu=0):
        guest.run(f"taskset -c {cpu} sh -c '{EMIT.format('seq 1')}'")
        wait_until(lambda: viewer.output().count(SEQ) == n, f"event {n}")

    show(1)
    before = calls_to_cpu1(guest)
    for n in range(2, 12):
        show(n)
    # Each of the ten took a flush. The kernel has a rare reason of its own.
    assert calls_to_cpu1(guest) - before < 5
    show(12, cpu=1)
