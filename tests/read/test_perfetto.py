# SPDX-License-Identifier: GPL-2.0-only
"""tracectl export, as Perfetto's own definitions and its trace processor read it."""

import signal
import subprocess
import time
import zlib

import pytest
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace as Message
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import TrackEvent
from synthetic import EPOCH_NS, HOSTILE, Trace, as_text, busy_trace, hostile_trace

BEGIN, END = TrackEvent.TYPE_SLICE_BEGIN, TrackEvent.TYPE_SLICE_END
INSTANT = TrackEvent.TYPE_INSTANT
IDLE = ("swapper/0", 0)


@pytest.fixture
def export(reader, tmp_path):
    def packets(folder):
        path = tmp_path / "out.pftrace"
        reader.run("export", folder, "--format", "perfetto", "-o", path)
        message = Message.FromString(path.read_bytes())
        size = message.ByteSize()
        message.DiscardUnknownFields()
        assert message.ByteSize() == size, "a field that Perfetto does not know"
        return message.packet

    return packets


def ftrace(packets):
    """The time, CPU, pid, name and fields of each ftrace event."""
    found = []
    for bundle in (packet.ftrace_events for packet in packets):
        for event in bundle.event:
            name = event.WhichOneof("event")
            fields = {f.name: value for f, value in getattr(event, name).ListFields()}
            when = event.timestamp - EPOCH_NS
            found.append((when, bundle.cpu, event.pid, name, fields))
    return sorted(found, key=lambda event: event[0])


def value(annotation):
    kind = annotation.WhichOneof("value")
    if kind:
        return getattr(annotation, kind)
    return [value(element) for element in annotation.array_values]


def slices(packets):
    """The time, track, type, name and arguments of each track event."""
    tracks, found = {}, []
    for packet in packets:
        track, event = packet.track_descriptor, packet.track_event
        if track.uuid:
            tracks[track.uuid] = track.name or track.thread.tid
        if event.type:
            assert packet.trusted_packet_sequence_id
            arguments = {note.name: value(note) for note in event.debug_annotations}
            when = packet.timestamp - EPOCH_NS
            found.append(
                (when, tracks[event.track_uuid], event.type, event.name, arguments)
            )
    return sorted(found, key=lambda event: event[0])


def test_scheduling_and_interrupts_are_ftrace_events(export, trace):
    trace.add(1, 2, "sched_waking", "b", 8, -100, 3)
    trace.add(2, 2, "irq_handler_entry", 11, "eth0")
    trace.add(3, 2, "irq_handler_exit", 11, 1)
    trace.add(4, 2, "softirq_entry", 3)
    trace.add(5, 2, "softirq_exit", 3)
    trace.switch(6, 2, ("a", 7), ("b", 8), state=64)
    trace.add(7, 2, "drv:tick", 1)

    def switch(prev, state, next_task):
        fields = {"prev_state": state, "prev_prio": 120, "next_prio": 120}
        for side, (comm, tid) in {"prev": prev, "next": next_task}.items():
            fields |= {f"{side}_comm": comm, f"{side}_pid": tid}
        return prev[1], "sched_switch", fields

    idle, dead, parked = ("swapper", 0), 0x10, 0x40
    assert ftrace(export(trace.write())) == [
        (1, 2, 7, "sched_waking", {"comm": "b", "pid": 8, "prio": 0, "target_cpu": 3}),
        (1, 2, *switch(idle, 0, ("a", 7))),
        (2, 2, 7, "irq_handler_entry", {"irq": 11, "name": "eth0"}),
        (3, 2, 7, "irq_handler_exit", {"irq": 11, "ret": 1}),
        (4, 2, 7, "softirq_entry", {"vec": 3}),
        (5, 2, 7, "softirq_exit", {"vec": 3}),
        (6, 2, *switch(("a", 7), dead, ("b", 8))),
        (7, 2, *switch(("b", 8), parked, idle)),
    ]


def test_calls_are_balanced_slices_and_markers_instants(export, trace):
    trace.events["drv:rx"] = ("drv:rx", "data:u8[] note:text")
    trace.switch(0, 0, ("swapper/0", 0), ("a", 7))
    trace.add(1, 0, "exit_syscall", 0)
    trace.add(2, 0, "sys_read", 3, 2**63)
    trace.function(3, "entry", "vfs_read", 7)
    trace.add(4, 0, "drv:rx", [1, 2], "x" * 20_000)
    trace.function(5, "exit", "vfs_read", 7)
    trace.add(6, 0, "exit_syscall", -4)
    trace.close(0, lose_events=3)
    trace.add(7, 0, "drv:tick", 1)
    function = {"ip": zlib.crc32(b"vfs_read"), "tid": 7}
    cpu = "alpha CPU 0"
    assert slices(export(trace.write())) == [
        (1, 7, INSTANT, "exit_unknown", {"ret": 0}),
        (2, 7, BEGIN, "sys_read", {"fd": 3, "buf": 2**63}),
        (3, 7, BEGIN, "vfs_read", function),
        (4, 7, INSTANT, "drv:rx", {"data": [1, 2], "note": "x" * 20_000}),
        (5, 7, END, "", function),
        (6, 7, END, "", {"ret": -4}),
        (6, f"{cpu} losses", BEGIN, "tracemark:lost", {"events": 3, "packets": 0}),
        (7, f"{cpu} losses", END, "", {}),
        (7, f"{cpu} events", INSTANT, "drv:tick", {"n": 1}),
    ]


def test_tasks_that_were_not_traced_show_as_idle(export, trace):
    trace.followed = "7"
    trace.switch(1, 0, ("other", 5), ("a", 7))
    trace.add(2, 0, "sched_waking", "other", 5, 20, 0)
    trace.switch(3, 0, ("a", 7), ("other", 5))
    assert [
        (pid, fields["prev_pid"], fields["next_pid"])
        for _, _, pid, _, fields in ftrace(export(trace.write()))
    ] == [(0, 0, 7), (7, 7, 0)]


def test_each_host_is_a_machine(export, tmp_path):
    for when, host in enumerate(["alpha", "beta"]):
        trace = Trace(tmp_path / "fleet" / host, host=host)
        trace.switch(when, 0, ("swapper/0", 0), (host, 7))
        trace.write()
    packets = export(tmp_path / "fleet")
    assert [(p.machine_id, p.system_info.machine_name) for p in packets[:2]] == [
        (0, "alpha"),
        (1, "beta"),
    ]
    assert [
        (p.machine_id, p.ftrace_events.event[0].sched_switch.next_comm)
        for p in packets
        if p.ftrace_events.event and p.ftrace_events.event[0].sched_switch.next_pid
    ] == [(0, "alpha"), (1, "beta")]


def test_hostile_names_stay_text(export, tmp_path):
    packets = export(hostile_trace(tmp_path / "trace"))
    expected = [as_text(name) for name in HOSTILE]
    switches = [event[4] for event in ftrace(packets) if event[3] == "sched_switch"]
    assert [fields["next_comm"] for fields in switches] == [*expected, "swapper"]
    assert [event[4]["text"] for event in slices(packets)] == expected


THREADS = """
select tid, t.name, pid, p.name, (select sum(dur) from sched where utid = t.utid)
from thread t left join process p using (upid) where tid order by tid, utid
"""
SLICES = f"""
select ts - {EPOCH_NS}, dur, s.name, t.name from slice s
join thread_track on track_id = thread_track.id join thread t using (utid)
where category = 'syscall' order by ts
"""


def test_threads_and_processes_have_their_last_names(perfetto, trace):
    """Tid 8 is first tar, and then another process; 9 is a thread of that one."""
    trace.switch(0, 0, IDLE, ("sh", 7))
    trace.add(1, 0, "sched_process_fork", 7, "sh", 8, 8)
    trace.switch(10, 0, ("sh", 7), ("sh", 8))
    trace.add(11, 0, "sys_read", 0, 0)
    trace.add(12, 0, "exit_syscall", 0)
    trace.add(13, 0, "sched_process_exec", "/bin/tar", 8)
    trace.switch(30, 0, ("tar", 8), ("sh", 7), state=64)
    trace.add(31, 0, "sched_process_fork", 7, "sh", 8, 8)
    trace.switch(40, 0, ("sh", 7), ("sh", 8))
    trace.add(41, 0, "sched_process_exec", "/bin/xz", 8)
    trace.add(42, 0, "sched_process_fork", 8, "xz", 9, 8)
    trace.add(43, 0, "sys_read", 0, 0)
    trace.switch(45, 0, ("xz", 8), ("xz", 9))
    trace.switch(52, 0, ("worker", 9), IDLE)
    query = perfetto(trace.write())
    assert query(THREADS) == [
        (7, "sh", 7, "sh", 20),
        (8, "tar", 8, "tar", 20),
        (8, "xz", 8, "xz", 5),
        (9, "worker", 8, "xz", 7),
    ]
    assert query(SLICES) == [(11, 1, "sys_read", "tar"), (43, -1, "sys_read", "xz")]


def test_nothing_lasts_across_a_loss(perfetto, trace):
    trace.switch(0, 0, IDLE, ("a", 7))
    trace.add(2, 0, "sys_read", 0, 0)
    trace.close(0, lose_events=9)
    trace.add(90, 0, "exit_syscall", 0)
    trace.switch(91, 0, ("a", 7), IDLE)
    query = perfetto(trace.write())
    assert query(THREADS) == [(7, "a", 7, "a", 3)]
    assert query(SLICES) == [(2, 0, "sys_read", "a"), (90, 0, "exit_unknown", "a")]
    assert query("select dur from slice where name = 'tracemark:lost'") == [(88,)]


def test_the_export_takes_a_selection(perfetto, trace):
    trace.switch(0, 0, IDLE, ("a", 7))
    trace.switch(10, 0, ("a", 7), ("b", 8))
    trace.switch(20, 0, ("b", 8), IDLE)
    folder = trace.write()
    assert perfetto(folder, "--begin=4ns", "--end=13ns")(THREADS) == [
        (7, "a", 7, "a", 6),
        (8, "b", 8, "b", 3),
    ]
    assert perfetto(folder, "--pid=8")(THREADS) == [(8, "b", 8, "b", 10)]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_export_leaves_the_earlier_file(reader, tmp_path, number):
    folder, out = busy_trace(tmp_path / "trace", 2000), tmp_path / "out"
    out.mkdir()
    (out / "file").write_text("precious")
    with subprocess.Popen(
        [reader.path, "export", folder, "-o", out / "file"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and len(list(out.iterdir())) == 1:
            time.sleep(0.001)
        process.send_signal(number)
    assert process.returncode == -number
    assert (out / "file").read_text() == "precious"
    assert len(list(out.iterdir())) == 1 + (number == signal.SIGKILL)


def test_wrong_usage_is_named(reader, trace):
    folder = trace.write()
    assert "-o" in reader.run("export", folder, status=2).stderr
    done = reader.run("export", folder, "--format", "json", "-o", "x", status=2)
    assert "--format perfetto" in done.stderr
    done = reader.run("export", folder, "-o", folder / "absent" / "x", status=1)
    assert "cannot write" in done.stderr
