# SPDX-License-Identifier: GPL-2.0-only
"""What the daemon writes: streams, state dumps, notes, extras and snapshots."""

import json
import re

import pytest
from numbered import DAEMON, LOAD, SEQ, assert_run, assert_whole, emit, numbers

from harness import read_corrected, read_trace
from harness.ctf import check_trace

SENDS = ("sys_sendto", "sys_socketcall", "compat_sys_socketcall")
NOTE = 'a "note" with \\ and é'


@pytest.mark.smoke
def test_default_trace_has_the_state_and_notes_but_not_the_daemon(guest, share):
    guest.run("modprobe brd rd_nr=1; cp /usr/bin/sleep '/tmp/odd) name'")
    sleeper = guest.start("exec '/tmp/odd) name' 1000").pid
    guest.wait_for(f"grep -q 'odd.*) S' /proc/{sleeper}/stat")
    daemon, parent = guest.run(f"""
        exec 3>&1 >&2
        tracectl create plain -o /tmp/plain --context pid
        tracectl create all -o /tmp/all --context pid --all-calls \
            -e syscalls:sendto,syscalls:socketcall
        tracectl start all; tracectl start plain
        tracectl mark '{NOTE}'
        tracectl stop plain; tracectl stop all
        mv /tmp/plain /tmp/all .
        echo {DAEMON} $(awk '/^PPid/ {{print $2}}' /proc/{sleeper}/status) >&3
    """).stdout.split()
    check_trace(share / "plain")
    plain, everything = read_trace(share / "plain"), read_trace(share / "all")

    def state(kind):
        return [event.fields for event in plain.named(f"lttng_statedump_{kind}")]

    names = [event.name for event in plain.events]
    assert names.index("lttng_statedump_end") < names.index("sched_switch")
    assert {
        "tid": sleeper,
        "pid": sleeper,
        "ppid": int(parent),
        "status": 5,
        "name": "odd) name",
    } in state("process_state")
    assert sum(task["pid"] == int(daemon) for task in state("process_state")) > 2
    assert {"irq": 0, "name": "IO-APIC", "action": "timer"} in state("interrupt")
    assert {"dev": 1 << 20, "diskname": "ram0"} in state("block_device")
    assert any(m["name"] == "tracemark" and m["address"] for m in state("module"))
    assert "prev_comm" in (share / "plain/extra/formats/sched/sched_switch").read_text()
    assert not (share / "plain/extra/kallsyms").exists()

    for trace in plain, everything:
        assert trace.values("tracemark:mark", "text") == [NOTE]
    callers = [
        {event.context["pid"] for event in trace.named(*SENDS)}
        for trace in (plain, everything)
    ]
    assert callers[0] and int(daemon) not in callers[0]
    assert int(daemon) in callers[1]


def test_a_finished_trace_keeps_only_the_symbols_that_it_needs(guest, share):
    said = guest.run(f"""
        {LOAD}; tracectl create -o /tmp/few -e {SEQ} --context stack --start >&2
        {emit("seq 1")}; tracectl stop >&2; cp -r /tmp/few first
        tracectl enable syscalls:chdir >&2; tracectl start >&2; cd .; tracectl destroy
        cp -r /tmp/few second; tracectl view second >needed
        cp /proc/kallsyms /tmp/few/extra; tracectl view /tmp/few >all; rm -r /tmp/few
    """).stdout
    shown = (share / "needed").read_text()
    assert shown == (share / "all").read_text()
    # Each stack begins with the traced code, and not with the probe.
    tops = re.findall(r"^ +\d.*\n +=> (\w+)", shown, re.MULTILINE)
    assert tops[0].startswith(("emit", "on_write", "command")), shown
    assert len(tops) == 3 and all("syscall" in top for top in tops[1:]), shown

    first, second = (share / name / "extra/kallsyms" for name in ("first", "second"))
    assert 0 < first.stat().st_size < second.stat().st_size < 50_000
    size = sum(f.stat().st_size for f in (share / "second").rglob("*") if f.is_file())
    kib = float(re.search(r": ([\d.]+) KiB in ", said)[1])
    assert kib == pytest.approx(size / 1024, rel=0.01)


def test_an_output_whose_path_is_not_utf8_is_found_by_its_session(guest):
    shown = guest.run(r"""
        tracectl create odd -o $'/tmp/caf\xe9' -e markers --start >&2
        tracectl mark hello; tracectl view odd; tracectl status odd --json
        tracectl destroy >&2; rm -r $'/tmp/caf\xe9'
    """).stdout
    assert 'text="hello"' in shown
    assert b"/tmp/caf\xe9".hex() in shown


@pytest.mark.slow
@pytest.mark.parametrize("method", ["splice", "read", "mmap"])
def test_each_way_of_draining_gives_every_event(guest, share, method):
    guest.stop_daemon()
    maps, bytes_read = guest.run(f"""
        exec 3>&1 >&2
        {LOAD}; tracectld --daemonize --drain {method}
        tracectl create -o t -e {SEQ} --buffer-size 1M; tracectl start
        count() {{ awk '/^rchar/ {{print $2}}' /proc/{DAEMON}/io; }}
        before=$(count); {emit("all 20000")}; tracectl stop
        echo $(grep -c /dev/tracemark /proc/{DAEMON}/maps) $(($(count) - before)) >&3
        tracectl destroy
    """).stdout.split()
    guest.stop_daemon()
    assert_whole(20000, share / "t")
    assert int(maps) == (2 if method == "mmap" else 0)
    assert (int(bytes_read) > 40000 * 18) == (method == "read")


@pytest.mark.kernel("6.1", "6.12")
@pytest.mark.slow
def test_file_system_that_refuses_splice_is_written_to(guest, share):
    bytes_read = guest.run(f"""
        exec 3>&1 >&2
        {LOAD}; modprobe -a loop minix; mkdir /tmp/minix
        truncate -s 8M /tmp/minix.img; mkfs.minix -3 /tmp/minix.img
        mount -t minix -o loop /tmp/minix.img /tmp/minix
        tracectl create -o /tmp/minix/t -e {SEQ} --buffer-size 1M; tracectl start
        count() {{ awk '/^rchar/ {{print $2}}' /proc/{DAEMON}/io; }}
        before=$(count); {emit("all 20000")}; tracectl destroy
        echo $(($(count) - before)) >&3
        cp -r /tmp/minix/t .; umount /tmp/minix; rm /tmp/minix.img
    """).stdout
    assert_whole(20000, share / "t")
    assert int(bytes_read) > 40000 * 18


@pytest.mark.slow
def test_snapshots_name_tasks_state_their_window_and_leave_the_rings(
    guest, share, tracectl
):
    guest.run(f"""
        {LOAD}
        tracectl create -o own --mode flight -e {SEQ} --buffer-size 64k
        tracectl start; {emit("all 20000")}
        tracectl snapshot -o first
        sleep 1; {emit("all 100")}; tracectl stop; tracectl snapshot
    """)
    (second,) = (share / "own").iterdir()
    (before, _), (after, _) = numbers(share / "first"), numbers(second)
    for cpu in 0, 1:
        assert 0 < before[cpu][0] <= after[cpu][0] < 18000
        assert_run(before[cpu], before[cpu][0], 20000)
        assert_run(after[cpu], after[cpu][0], 20100)

    trace = read_corrected(tracectl, second)
    assert "kthreadd" in trace.values("lttng_statedump_process_state", "name")
    window = json.loads((second / "extra/snapshot.json").read_text())["window"]
    markers = trace.named(SEQ)
    covered = max(next(e.time_ns for e in markers if e.cpu == cpu) for cpu in (0, 1))
    assert window["begin_ns"] == pytest.approx(covered, abs=1000)
    assert window["end_ns"] >= markers[-1].time_ns

    # Back to the middle of the pause
    span = window["end_ns"] - markers[-200].time_ns + 500_000_000
    guest.run(f"tracectl snapshot -o last --last {span // 1000}us")
    for run in numbers(share / "last")[0].values():
        assert_run(run, 20000, 20100)
    assert len(read_trace(share / "last").named(SEQ)) == 200


def test_triggers_start_and_stop_a_stream_with_no_request(guest, share):
    guest.run(f"""
        {LOAD}; tracectl create -o t -e {SEQ}
        tracectl trigger add --on tm_test_markers:values --filter 'a == 1' --do start
        tracectl trigger add --on tm_test_markers:values --filter 'a == 2' --do stop
        for line in 'all 10' 'values 1 0 0 x' 'all 10' 'values 2 0 0 x' 'all 10'; do
            echo $line >/proc/tm_test_markers
        done
        until (($(cat t/default_? | wc -c) >= 20 * 18 + 4 * 96)); do sleep 0.2; done
        tracectl destroy
    """)
    found, _ = numbers(share / "t")
    assert found == {cpu: list(range(10, 20)) for cpu in (0, 1)}
    assert read_trace(share / "t").named("lttng_statedump_process_state")
