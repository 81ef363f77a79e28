# SPDX-License-Identifier: GPL-2.0-only
"""What the kernel and the daemon record so that readers can name every task."""

import re

from synthetic import by

SPIN = "i=0; while ((i++ < 3000)); do :; done"


def test_a_child_is_measured_without_its_fork(guest, share, reader):
    guest.run(
        "tracectl record -o trace -e sched_switch --"
        f" taskset 1 chrt -f 1 bash -c '(printf burner >/proc/self/comm; {SPIN}); :'"
    )
    (host,) = reader.report(share / "trace")["hosts"]
    assert set(by("comm", host["tasks"])) == {"bash", "burner"}
    switches = [e for e in reader.events(share / "trace") if "next_tid" in e["fields"]]
    burner = by("comm", host["tasks"])["burner"]
    assert burner["cpu_ns"] == sum(
        event["time_ns"] * ((event["fields"]["prev_tid"] == burner["tid"]) * 2 - 1)
        for event in switches
        if burner["tid"] in (event["fields"]["prev_tid"], event["fields"]["next_tid"])
    )


def test_a_stranger_who_wakes_the_command_has_a_name(guest, share, reader):
    waker = guest.run(
        """
        mkfifo /tmp/wake; exec 3<>/tmp/wake; rm /tmp/wake
        tracectl record -o trace -- head -c 1 <&3 >/dev/null &
        until grep -qs pipe_read /proc/$(pgrep -x head)/stack; do sleep 0.1; done
        env echo >&3 & echo $!; wait
        """
    ).stdout
    wakes = reader.events(share / "trace", "-e", "sched_waking")
    assert all("tid" in wake for wake in wakes)
    assert (int(waker), "echo") in [(wake["tid"], wake["comm"]) for wake in wakes]
    assert "tracemark:running" not in reader.run("view", share / "trace").stdout
    assert "echo" not in by("comm", reader.report(share / "trace")["hosts"][0]["tasks"])


def test_a_mark_belongs_to_its_caller(guest, share, reader):
    caller = guest.run(
        "tracectl record -o trace --context tid,comm --"
        " sh -c 'echo $$; exec tracectl mark hello'"
    ).stdout
    assert reader.lines(share / "trace", "-e", "tracemark:mark") == [
        f'tracectl-{int(caller)} tracemark:mark text="hello"'
    ]


def test_the_sessions_of_one_host_share_their_clocks_uuid(guest, share):
    """Trace Compass would otherwise take each folder for a host."""
    guest.run("for out in a b; do tracectl record -o $out -e markers -- true; done")
    a, b = (
        re.search(r'^clock {[^}]*\suuid = "([-0-9a-f]{36})"', path.read_text(), re.M)[1]
        for path in share.glob("*/metadata")
    )
    assert a == b
    assert a.strip("0-")


def test_record_adds_the_task_to_other_contexts(guest, share, reader):
    guest.run(
        "tracectl record -o one -e syscalls:chdir --context stack,tid -- env -C / true;"
        "tracectl record -o all -a -e syscalls:chdir -- env -C / true"
    )
    for folder in ("one", "all"):
        last = reader.events(share / folder, "-e", "syscalls")[-1]
        assert (last["comm"], "duration_ns" in last) == ("env", True)


def test_a_wrapped_ring_has_its_tasks(guest, share, reader):
    guest.run(
        """
        tracectl create -o dumps --mode flight --buffer-size 64K --start \
            -e sched_switch,sched_process_fork,syscalls:umask
        chrt -f 50 taskset 1 bash -c 'for ((i = 0; i < 4000; i++)); do umask 22; done'
        tracectl snapshot -o trace
        """
    )
    calls = reader.events(share / "trace", "-e", "syscalls", "--cpu=0")
    assert 1000 < len(calls) < 16_000
    assert {call.get("comm") for call in calls} == {"bash"}


def test_hits_that_a_probe_missed_are_lost_events(guest, share, reader):
    """The second function runs within the handler of the first one's probe."""
    missed = guest.run(
        """
        tracectl create -o trace --context stack --start \
            -e kprobe:do_sys_openat2,kprobe:stack_trace_save >&2
        cat /dev/null; tracectl stop >&2; tracectl status --json
        """
    ).json()["sessions"][0]["missed_events"]
    assert reader.report(share / "trace")["lost_events"] == missed > 0
