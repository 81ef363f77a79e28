# SPDX-License-Identifier: GPL-2.0-only
"""The bridge: every trace event of the kernel and of its modules."""

import re
from collections import Counter

import pytest

from harness import TOP, read_trace

FIRE = "/sys/module/tm_test_bridge/parameters/fire"
TRACEFS = "/sys/kernel/tracing"
AT_INIT, AT_EXIT = -1, -2


def record(guest, share, events, script):
    guest.run(f"tracectl create -o trace -e '{events}'; tracectl start")
    guest.run(f"{script}\ntracectl stop")
    return read_trace(share / "trace")


def assert_all_are_listed(guest):
    events = guest.run("tracectl list --json").json()["events"]
    listed = {event["name"] for event in events}
    names = guest.run(f"cat {TRACEFS}/available_events").stdout.split()
    available = {name for name in names if not name.startswith("syscalls:")}

    print(f"{len(available & listed)} of {len(available)} events")
    assert len(available) > 600
    assert available - listed == set()
    systems = {path.stem for path in TOP.glob("probes/generated/*.c")}
    generated = {event["name"] for event in events if event["source"] == "generated"}
    offered = {name for name in available if name.split(":")[0] in systems}
    assert generated <= offered
    # Some events of these need what the kernel keeps to itself.
    left = {name.split(":")[0] for name in offered - generated}
    assert left <= {"kmem", "net", "tcp", "workqueue"}
    assert {name.split(":")[0] for name in generated} >= left


def test_list_has_all_the_events_of_tracefs(guest):
    guest.run("modprobe -a ext4 tm_test_bridge")
    assert_all_are_listed(guest)


@pytest.mark.slow
def test_list_has_the_events_of_large_modules_too(boot):
    guest = boot()
    guest.run("modprobe -a xfs btrfs f2fs nfsv4 nfsd kvm mac80211 sctp")
    assert_all_are_listed(guest)


@pytest.mark.smoke
def test_fields_of_every_kind_arrive_without_stale_bytes(guest, share):
    guest.run("modprobe tm_test_bridge")
    events = "tm_test_bridge:*"
    guest.run(f"tracectl create dirt -o dirt -e '{events}'; tracectl start")
    trace = record(guest, share, f"{events},!tm_dirt", f"echo 0 >{FIRE}")

    fixed = {"tiny": -5, "large": 0xFEDCBA9876543210, "small": -300, "last": 1}
    fixed |= {"pointer": 0x1234, "pair": [-1, 2], "address": [2, 0, 0, 10, 0, 1]}
    found = [
        {name: value for name, value in event.fields.items() if name[0] != "_"}
        for event in trace.named("tm_kinds")
    ]
    assert found == [
        fixed | {"label": text, "roomy": text, "relative": text, "words": words}
        for text, words in (("hello", [1, 0x80000000, 3]), ("", []))
    ]
    [pointed] = trace.named("tm_pointed")
    assert pointed.fields == {"text": "constant", "after": 7}
    for stream in (share / "trace").glob("default*"):
        assert b"~~~~" not in stream.read_bytes()
    assert any((share / "trace").glob("default*"))


def test_module_joins_a_running_session_and_can_come_and_go(guest, share):
    visit = f"modprobe tm_test_bridge; echo 3 >{FIRE}; rmmod tm_test_bridge"
    trace = record(guest, share, "tm_test_bridge:*", f"{visit}; {visit}")
    assert trace.values("tm_numbered", "number") == [AT_INIT, 0, 1, 2, AT_EXIT] * 2


@pytest.mark.slow
def test_cpu_records_again_as_soon_as_it_is_back(guest, share):
    guest.run("modprobe tm_test_bridge")
    online = "/sys/devices/system/cpu/cpu1/online"
    cycle = f"echo 0 >{online}; echo 1 >{online}; taskset 2 sh -c 'echo 500 >{FIRE}'"
    trace = record(guest, share, "tm_numbered", f"{cycle}; {cycle}")
    found = [(event.cpu, event["number"]) for event in trace.named("tm_numbered")]
    assert found == [(1, n) for n in range(500)] * 2


@pytest.mark.slow
def test_ftrace_and_the_bridge_agree_on_kernel_events(guest, share):
    instance = f"{TRACEFS}/instances/bridge"
    event = "workqueue:workqueue_queue_work"
    assert "bridge" in guest.run(f"tracectl list --json {event}").stdout
    script = f"""
        mkdir {instance}; echo nohash-ptr >{instance}/trace_options
        echo {event} >{instance}/set_event
        for i in $(seq 20); do cat /proc/sys/vm/stat_refresh; done
        echo 0 >{instance}/events/enable
        cat {instance}/trace >/tmp/ftrace; rmdir {instance}
    """
    trace = record(guest, share, event, script)
    text = guest.run("cat /tmp/ftrace").stdout

    pattern = r"work struct=(\w+) .* req_cpu=(\d+) "
    theirs = Counter((int(w, 16), int(c)) for w, c in re.findall(pattern, text))
    queued = trace.named("workqueue_queue_work")
    ours = Counter((e["work"], e["req_cpu"]) for e in queued)
    assert theirs.total() > 10
    assert theirs <= ours


@pytest.mark.slow
def test_bridge_unloads_as_soon_as_its_session_is_gone(guest):
    guest.run("tracectl create -o trace -e 'workqueue:*'; tracectl start")
    assert guest.run("rmmod tracemark_probe_bridge", check=False).status != 0
    guest.run("tracectl destroy; rmmod tracemark_probe_bridge")
