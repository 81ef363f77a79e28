# SPDX-License-Identifier: GPL-2.0-only
"""What needs exact times, in one guest where a nanosecond is an instruction."""

import pytest

from harness import Guest, Options, read_trace

MS = 1_000_000
STALLED = 61_803


@pytest.fixture(scope="module")
def counting_guest(platform, workspace):
    folder = workspace / f"{platform.name}-counting"
    # The benchmark's machine, which saves a boot
    options = Options(cpus=1, memory=2048, icount=True)
    running = Guest(platform, folder, workspace / "share", options)
    yield running
    running.close()


@pytest.fixture
def guest(counting_guest, share):
    counting_guest.directory = share
    yield counting_guest
    counting_guest.tidy()
    counting_guest.check_kernel()


def leave_out_costs_on_debug(guest):
    if guest.platform.name == "debug":
        pytest.skip("it ran, but the debug kernel's checks add instructions to it all")


def test_self_times_are_within_3_percent_of_the_instructions(guest):
    guest.run("modprobe tm_test_calls")
    run = "/sys/module/tm_test_calls/parameters/run"
    command = f"sh -c 'echo compute 1000 >{run}; echo wait 10 >{run}'"
    result = guest.run(f"tracectl profile --json -f 'known_*' -- {command}").json()
    found = {function["name"]: function for function in result["functions"]}
    calls = {name: function["calls"] for name, function in found.items()}

    assert result["missed_calls"] == 0
    expected = {  # calls, and instructions in each
        "known_leaf": (1000, 1000),
        "known_long_leaf": (1000, 3000),
        "known_caller": (1000, 1000),
        "known_recursive": (5000, 1000),
        "known_sleeper": (10, 1000),
        "known_long_sleeper": (10, 1_000_000),
        "known_interrupted": (10, 100_000),
    }
    assert calls == {"known_nap": 10} | {k: v[0] for k, v in expected.items()}
    leave_out_costs_on_debug(guest)
    lengths = {name: found[name]["self_ns"] / calls[name] for name in expected}
    print(lengths, "hooks:", result["hook_ns"] / sum(calls.values()))
    assert lengths == pytest.approx({k: v[1] for k, v in expected.items()}, rel=0.03)

    for name in "known_caller", "known_recursive":
        assert found[name]["total_ns"] == pytest.approx(5000 * 1000, rel=0.03)
    for name in "known_nap", "known_long_sleeper":
        assert 10 * 19 * MS < found[name]["switched_out_ns"] < 10 * 30 * MS
    interrupted = found["known_interrupted"]["interrupted_ns"]
    assert interrupted == pytest.approx(10 * MS, rel=0.03)
    callees = [(arc["name"], arc["calls"]) for arc in found["known_caller"]["callees"]]
    assert callees == [("known_long_leaf", 1000), ("known_leaf", 1000)]


@pytest.mark.slow
def test_table_for_dd_as_in_the_manual(guest):
    functions = "ksys_read,vfs_read,read_zero,ksys_write,vfs_write,write_null"
    dd = "dd if=/dev/zero of=/dev/null bs=1 count=100000"
    table = guest.run(f"tracectl profile -f {functions} -- {dd}").stdout
    print(f"\n{table}")
    *rows, _, missed = [row.split() for row in table.splitlines()[1:]]
    calls = {row[-1]: row[1] for row in rows}
    assert calls["read_zero"] == calls["write_null"] == "100,000"
    assert missed == ["0", "calls", "missed"]


def bridge_and_ftrace(guest, event):
    """Returns the instructions that each adds to an event."""
    count = 5000
    fire = "/sys/module/tm_test_bridge/parameters/fire"
    switch = f"/sys/kernel/tracing/events/tm_test_bridge/{event}/enable"

    def cost():
        clock = "echo ${EPOCHREALTIME/./}"
        script = f"{clock}; for _ in 1 2 3; do echo {count} >{fire}; {clock}; done"
        us = [int(word) for word in guest.run(script).stdout.split()]
        return min(us[i + 1] - us[i] for i in range(3)) * 1000 / count

    guest.run("modprobe tm_test_bridge")
    idle = cost()
    guest.run(f"tracectl create -o cost --mode flight -e {event}")
    guest.run("tracectl start")
    ours = cost() - idle
    [channel] = guest.run("tracectl status --json").json()["sessions"][0]["channels"]
    guest.run(f"tracectl destroy; echo 1 >{switch}")
    theirs = cost() - idle
    guest.run(f"echo 0 >{switch}")

    print(f"instructions: bridge {ours:.0f}, ftrace {theirs:.0f}")
    assert channel["bytes"] >= 3 * count * 10
    leave_out_costs_on_debug(guest)
    return ours, theirs


def test_bridged_event_costs_no_more_than_ftrace(guest):
    ours, theirs = bridge_and_ftrace(guest, "tm_numbered")
    assert ours <= theirs


@pytest.mark.slow
def test_bridged_strings_cost_at_most_a_fifth_more_than_ftrace(guest):
    ours, theirs = bridge_and_ftrace(guest, "tm_named")
    assert ours <= 1.2 * theirs


def test_one_stall_in_100000_is_caught_with_what_led_to_it(guest, share):
    guest.run("modprobe tm_test_latency")
    pair = "tm_test_latency:begin,tm_test_latency:end,key"
    guest.run(
        "tracectl create -o dumps --mode flight -e 'tm_test_latency:*'\n"
        f"tracectl trigger add --latency {pair} --over 10ms --do snapshot\n"
        f"tracectl trigger add --latency {pair} --max --do snapshot\n"
        "tracectl start"
    )
    guest.run(
        f"echo stall 100000 {STALLED} >/sys/module/tm_test_latency/parameters/run"
    )
    guest.run("tracectl stop")

    [session] = guest.run("tracectl status --json").json()["sessions"]
    over, worst = session["triggers"]
    assert over["fired"] == 1
    assert worst["fired"] > 1
    for trigger in over, worst:
        assert (trigger["pairs"], trigger["unpaired"]) == (100_000, 0)
        assert trigger["max_ns"] == pytest.approx(20 * MS, rel=0.01)
        *fast, slow = trigger["histogram"]
        assert slow == {"from_ns": 2**24, "count": 1}
        assert sum(row["count"] for row in fast) == 99_999
    assert "count 100,000, maximum 20" in guest.run("tracectl status").stdout

    for cause in "latency", f"worst{worst['id']}":
        [snapshot] = (share / "dumps").glob(f"*-{cause}-*")
        events = read_trace(snapshot).named(*pair.split(",")[:2])[: 2 * STALLED + 2]
        keys = [event["key"] for event in events]
        assert keys == [n // 2 for n in range(2 * STALLED + 2)]
        assert events[-1].time_ns - events[-2].time_ns == pytest.approx(20 * MS, 0.01)


LOAD = """
for round in $(seq {rounds}); do
    echo data >/tmp/disk.d/file; cat /tmp/disk.d/file; sync /tmp/disk.d/file
    rm /tmp/disk.d/file
    (exec 3<>/dev/tcp/127.0.0.1/9) 2>/dev/null || echo ping >/dev/udp/127.0.0.1/9
done >/dev/null
"""


# The long form has two CPUs, and its seconds are the host's.
@pytest.mark.parametrize("rounds", [1, pytest.param(20, marks=pytest.mark.slow)])
def test_everything_at_once_leaves_the_kernel_clean_and_stops_quickly(
    request, boot, share, rounds
):
    guest = request.getfixturevalue("guest") if rounds == 1 else boot()
    guest.run(
        """
        modprobe -a ext4 brd; ip link set lo up
        mkfs.ext4 -qF /dev/ram0 2M; mkdir /tmp/disk.d; mount /dev/ram0 /tmp/disk.d
        tracectl create -o /tmp/all -e '*' --buffer-size 16M
        """
    )
    script = f"""
        cd /tmp; tracectl start
        {LOAD.format(rounds=rounds)}
        TIMEFORMAT=%R; time tracectl stop
    """
    seconds = float(guest.run(script).stderr.split()[-1])
    [status] = guest.run("tracectl status --json").json()["sessions"]
    guest.run("mkdir trace; find /tmp/all -maxdepth 1 -type f | xargs cp -t trace")
    guest.run("tracectl destroy; umount /tmp/disk.d; rm -r /tmp/all /tmp/disk.d")

    trace = read_trace(share / "trace")
    print(f"{len(trace.events)} records, {trace.discarded} lost; stop: {seconds} s")
    assert status["channels"][0]["failed_events"] == []
    assert seconds < 10
    expected = """
        ext4_sync_file_enter block_bio_queue sys_fsync kmem_cache_alloc net_dev_xmit
        inet_sock_set_state sched_process_fork mm_page_alloc sched_switch
    """
    names = {event.plain_name for event in trace.events}
    assert set(expected.split()) - names == set()
