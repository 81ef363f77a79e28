# SPDX-License-Identifier: GPL-2.0-only
"""Allocations that fail, memory that leaks, and memory that was never written."""

import re

import pytest

from harness import read_trace

FAULTS = "/sys/module/tm_test_faults/parameters"
# Fail-nth then counts the allocations with a module on the stack. Modules lie
# beyond the kernel's image, which has its gigabyte to move in.
FAIL_OURS = """
cd /sys/kernel/debug
for kind in failslab fail_page_alloc; do
    echo N >$kind/ignore-gfp-wait
    echo 0 >$kind/verbose
    echo 0xffffffffc0000000 >$kind/require-start
    echo 0xffffffffff000000 >$kind/require-end
done
echo N >fail_page_alloc/ignore-gfp-highmem
echo 0 >fail_page_alloc/min-order
"""
# The allocator's own report of a failure that its caller then handles
ALLOCATOR_REPORT = re.compile(
    r"(vmalloc error|percpu: allocation failed).*?</TASK>", re.DOTALL
)
# Free pages, and the heap's objects when free and when new
POISON = re.compile(rb"\xaa{4}|\x6b{4}|\x5a{4}")


def fail_each(guest, program):
    """Returns the number of allocations that were made to fail."""
    guest.run(FAIL_OURS)
    failures = int(guest.run(program, timeout=3600).stdout)
    guest.check_kernel(excused=ALLOCATOR_REPORT)
    print(failures, "allocations failed in turn")
    return failures


@pytest.mark.kernel("debug")
def test_session_survives_each_allocation_failing(guest):
    guest.unload()
    guest.run("modprobe -a tm_test_markers tracemark-probe-irq")
    assert fail_each(guest, "abi_fail_session") > 40


def file_and_name(guest, module):
    return f"{guest.platform.module(module)} {module.replace('-', '_')}"


@pytest.mark.kernel("debug")
@pytest.mark.parametrize(
    ("module", "loaded"),
    [
        ("tracemark", "mydrv"),
        ("mydrv", "tracemark"),
        ("tm_test_bridge", "tracemark-probe-bridge"),
        ("tracemark-probe-bridge", "tm_test_bridge tracemark"),
        ("tracemark-probe-function", "tracemark"),
        ("tracemark-probe-sched", "tracemark"),
        ("tracemark-probe-signal", "tracemark"),
        ("tracemark-probe-syscalls", "tracemark"),
    ],
)
def test_module_survives_each_allocation_failing(guest, module, loaded):
    guest.unload()
    guest.run(f"modprobe -a {loaded}")
    at_boot = "boot_events=mydrv:* boot_buffer_size=64k"
    parameters = at_boot if module == "tracemark" else ""
    arguments = f"{file_and_name(guest, module)} '{parameters}'"
    assert fail_each(guest, f"abi_fail_module {arguments}")
    guest.unload()


@pytest.mark.kernel("debug")
@pytest.mark.parametrize("kind", ["bridge", "kprobe", "function", "profile"])
def test_dynamic_source_survives_each_allocation_failing(guest, kind):
    guest.unload()
    guest.run("modprobe -a tracemark tm_test_calls")
    module = f"tracemark-probe-{kind.replace('profile', 'function')}"
    address = "$(grep -w known_leaf /proc/kallsyms | cut -d' ' -f1)"
    arguments = f"{kind} {file_and_name(guest, module)} {address}"
    assert fail_each(guest, f"abi_fail_dynamic {arguments}") > 3


@pytest.mark.kernel("debug")
def test_kmemleak_finds_a_planted_leak_and_no_other(guest):
    guest.run(f"modprobe tm_test_faults; echo 10 >{FAULTS}/leak")
    report = guest.leaks()
    guest.check_kernel(excused=re.compile(".*suspected memory leaks"))
    assert set(re.findall(r"object \w+ \(size (\d+)\)", report)) == {"2048"}, report


def poisoned(trace):
    return [
        f"{path.name} at {found.start()}: {found.string[found.start() - 40 :][:80]}"
        for path in trace.iterdir()
        if path.is_file() and (found := POISON.search(path.read_bytes()))
    ]


@pytest.mark.kernel("6.12")
def test_no_uninitialised_memory_reaches_a_trace(boot, share):
    guest = boot(
        cpus=1,
        memory=256,
        cmdline="init_on_alloc=0 page_poison=1 slub_debug=P,kmalloc-*",
    )
    events = (
        "sched,irq,syscalls,signal,task,timer,kmem:kmalloc,workqueue,"
        "tm_test_markers:*,kprobe:do_sys_openat2,function:vfs_write"
    )
    contexts = "tid,pid,comm,uid,cgroup,pidns,irq_state,stack"
    guest.run(
        f"""
        modprobe -a tm_test_markers tm_test_faults
        tracectl create plain -o /tmp/plain -e '{events}'
        tracectl create rich --mode flight --buffer-size 64k --context {contexts} \\
            -o /tmp/rich -e 'sched,tm_test_markers:*'
        tracectl start rich; tracectl start plain
        echo types >/proc/tm_test_markers; cat /etc/passwd /absent || true
        tracectl stop plain; tracectl snapshot rich -o snapshot; cp -r /tmp/plain .
        tracectl create control -o control -e tm_test_faults:bulk; tracectl start
        echo 0 >{FAULTS}/expose; echo 1 >{FAULTS}/expose; tracectl stop
        """
    )
    control = b"".join(path.read_bytes() for path in share.glob("control/*_0"))
    assert {b"\xaa" * 4, b"\x6b" * 4} <= set(POISON.findall(control))
    names = {event.name for event in read_trace(share / "plain").events}
    assert {"sched_switch", "sys_openat", "kmalloc", "tm_test_markers:cut"} <= names
    assert poisoned(share / "plain") + poisoned(share / "snapshot") == []
