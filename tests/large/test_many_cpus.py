# SPDX-License-Identifier: GPL-2.0-only
"""Machines with many CPUs, be they online or only possible."""

import mmap
import re
import struct

import pytest

from harness import read_trace

SEQ = "tm_test_markers:seq"
MIB = 1 << 20
# As a cloud's virtual machines are: room for many CPUs, and two that run
SPARSE = {"cpus": 128, "cmdline": "maxcpus=2"}
BLOCK = struct.Struct("<8sIHHQQ16sIII")
RING_BLOCK = 4


def available(guest):
    text = guest.run("cat /proc/meminfo").stdout
    return int(re.search(r"MemAvailable: +(\d+)", text)[1]) << 10


@pytest.mark.slow
@pytest.mark.kernel("6.1", "6.12")
def test_cpus_that_are_only_possible_cost_nothing(boot, share):
    guest = boot(**SPARSE)
    assert guest.run("cat /sys/devices/system/cpu/possible").stdout == "0-127\n"
    guest.run(
        f"modprobe tm_test_markers; tracectl create all -o trace -e {SEQ};"
        "tracectl start; echo seq 200000 >/proc/tm_test_markers; tracectl stop"
    )
    (session,) = guest.run("tracectl status all --json").json()["sessions"]
    assert session["channels"][0]["buffer_size"] == 8 * MIB
    assert session["lost_events"] == 0
    guest.run(f"tracectl create -o /tmp/m -e {SEQ} --buffer-size 4M", user="member1")


@pytest.mark.slow
@pytest.mark.kernel("6.12")
def test_return_probes_stay_small_with_many_possible_cpus(boot):
    guest = boot(**SPARSE)
    listed = guest.run(
        "grep -E '^__x64_sys_[a-z]+$' /sys/kernel/tracing/available_filter_functions"
    )
    functions = sorted(set(listed.stdout.split()))[:12]
    events = ",".join(f"kretprobe:{name}" for name in functions)
    guest.run(f"tracectl create all -o /tmp/trace -e {events}")
    before = available(guest)
    guest.run("tracectl start")

    hooked = guest.run("grep -c ' r ' /sys/kernel/debug/kprobes/list").stdout
    assert int(hooked) == len(functions) == 12
    # A page on each possible CPU is the least that the kernel gives a probe.
    assert before - available(guest) < 12 * MIB


def test_all_modules_share_one_hotplug_state_of_each_kind(guest):
    guest.run("modprobe -a tracemark tracemark-probe-bridge")
    states = guest.run("grep tracemark /sys/devices/system/cpu/hotplug/states").stdout
    assert re.findall(r": (\S+)", states) == ["tracemark:prepare", "tracemark:online"]


def test_daemon_outgrows_the_descriptor_limit_that_it_inherits(guest, share):
    guest.stop_daemon()
    try:
        guest.run(
            "modprobe tm_test_markers; (ulimit -n 32; tracectld --daemonize);"
            f"tracectl create -o trace -e {SEQ} --buffer-size 64k;"
            "for i in {1..8}; do tracectl channel add c$i --buffer-size 64k; done;"
            "tracectl start; echo all 10 >/proc/tm_test_markers; tracectl stop"
        )
    finally:
        guest.stop_daemon()
    assert len(list((share / "trace").glob("c?_[01]"))) == 16
    assert len(read_trace(share / "trace").named(SEQ)) == 20


def ring_pages(image):
    """Returns, by CPU, the physical addresses of its ring and its sub-buffers."""
    found = {}
    with image.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=1) as memory:
        for at in range(0, len(memory), 4096):
            magic, _, _, kind, address, cpu, _, _, count, table = BLOCK.unpack_from(
                memory, at
            )
            if (magic, kind, address) == (b"\x89TRCMRK\n", RING_BLOCK, at):
                found[cpu] = [at, *struct.unpack_from(f"<{count}Q", memory, at + table)]
    return found


@pytest.mark.slow
@pytest.mark.kernel("6.1", "6.12")
def test_64_cpus_record_each_into_its_own_node(boot, share):
    node_size = 512 * MIB
    nodes = [
        f"-object memory-backend-ram,id=m{node},size={node_size} "
        f"-numa node,memdev=m{node},cpus={32 * node}-{32 * node + 31}"
        for node in (0, 1)
    ]
    layout = f"-smp 64,sockets=2,cores=32 {' '.join(nodes)}"
    guest = boot(cpus=64, qemu=tuple(layout.split()))
    guest.run(
        f"modprobe tm_test_markers; tracectl create -o trace -e {SEQ} --buffer-size 1M;"
        "tracectl start; echo all 1000 >/proc/tm_test_markers; tracectl stop",
        timeout=900,
    )
    guest.qmp("pmemsave", val=0, size=2 * node_size, filename=str(share / "memory"))
    rings = ring_pages(share / "memory")
    (share / "memory").unlink()

    trace = read_trace(share / "trace")
    recorded = sorted((event.cpu, event["n"]) for event in trace.named(SEQ))
    assert recorded == [(cpu, n) for cpu in range(64) for n in range(1000)]
    homes = {cpu: {at // node_size for at in pages} for cpu, pages in rings.items()}
    assert homes == {cpu: {cpu // 32} for cpu in range(64)}
