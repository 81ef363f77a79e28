# SPDX-License-Identifier: GPL-2.0-only
"""Writes traces whose every event and time a test chooses, and reads them back."""

import json
import re
import struct
import subprocess
import zlib
from collections import defaultdict
from pathlib import Path

FORMAT_H = Path(__file__).parents[2] / "include" / "tracemark" / "format.h"
EPOCH_S = 1_900_000_000
EPOCH_NS = EPOCH_S * 10**9
US, MS = 10**3, 10**6
STATE = "state"

# A task name or a marker string can be any of these.
HOSTILE = [b'"q\\" \'', b"</script><b>", b"\x1b[31m\x9b\n", b"bad\xff\xc3", b"<!--"]

# The struct code and the CTF type of each kind of field
INTEGER = "integer {{ size = {}; align = 8; signed = {}; base = {}; }}"
KINDS = {
    "u8": ("B", INTEGER.format(8, 0, 10)),
    "u16": ("H", INTEGER.format(16, 0, 10)),
    "u32": ("I", INTEGER.format(32, 0, 10)),
    "u64": ("Q", INTEGER.format(64, 0, 10)),
    "i32": ("i", INTEGER.format(32, 1, 10)),
    "i64": ("q", INTEGER.format(64, 1, 10)),
    "x32": ("I", INTEGER.format(32, 0, 16)),
    "x64": ("Q", INTEGER.format(64, 0, 16)),
}

WAKE = "comm:text tid:i32 prio:i32 target_cpu:i32"
EVENTS = {
    "sched_switch": (
        "sched:sched_switch",
        "prev_comm:text prev_tid:i32 prev_prio:i32 prev_state:i32 "
        "next_comm:text next_tid:i32 next_prio:i32",
    ),
    "sched_waking": ("sched:sched_waking", WAKE),
    "sched_process_fork": (
        "sched:sched_process_fork",
        "parent_pid:i32 child_comm:text child_tid:i32 child_pid:i32",
    ),
    "sched_process_exec": ("sched:sched_process_exec", "filename:text tid:i32"),
    "irq_handler_entry": ("irq:irq_handler_entry", "irq:i32 name:text"),
    "irq_handler_exit": ("irq:irq_handler_exit", "irq:i32 ret:i32"),
    "softirq_entry": ("irq:softirq_entry", "vec:u32"),
    "softirq_exit": ("irq:softirq_exit", "vec:u32"),
    "sys_read": ("syscalls:sys_enter_read", "fd:u32 buf:x64"),
    "sys_openat": ("syscalls:sys_enter_openat", "dfd:i32 filename:text"),
    "exit_syscall": ("syscalls:sys_exit_unknown", "ret:i64"),
    "drv:tick": ("drv:tick", "n:u64"),
    "tracemark:mark": ("tracemark:mark", "text:text"),
    "lttng_statedump_process_state": (
        "statedump:process_state",
        "tid:i32 pid:i32 name:text",
    ),
}


def _header_members():
    """The (name, kind) of each member of struct tm_packet_header."""
    body = re.search(r"struct tm_packet_header \{(.*?)\};", FORMAT_H.read_text(), re.S)
    found = re.findall(r"__(?:aligned_)?(u\d+) (\w+)", body[1])
    return [(name, kind) for kind, name in found]


HEADER = _header_members()
PACKER = struct.Struct(
    "<" + "".join("16s" if name == "uuid" else KINDS[kind][0] for name, kind in HEADER)
)


def _members(spec):
    return [word.split(":") for word in spec.split()]


def _declare(spec):
    lines = []
    for name, kind in _members(spec):
        if kind == "text":
            lines.append(f"string _{name};")
        elif kind.endswith("[]"):
            lines.append(f"{KINDS['u16'][1]} __{name}_length;")
            lines.append(f"{KINDS[kind[:-2]][1]} _{name}[__{name}_length];")
        else:
            lines.append(f"{KINDS[kind][1]} _{name};")
    return f"struct {{ {' '.join(lines)} }}"


def _pack(spec, values):
    out = b""
    for (_, kind), value in zip(_members(spec), values, strict=True):
        if kind == "text":
            out += (value if isinstance(value, bytes) else value.encode()) + b"\0"
        elif kind.endswith("[]"):
            code = KINDS[kind[:-2]][0]
            out += struct.pack(f"<H{len(value)}{code}", len(value), *value)
        else:
            out += struct.pack(f"<{KINDS[kind][0]}", value)
    return out


def _declare_header():
    """The CTF packet header and packet context, which together are ours."""
    names = [name for name, _ in HEADER]
    lines = []
    for name, kind in HEADER:
        if name == "uuid":
            lines.append(f"{KINDS['u8'][1]} session_uuid[16];")
        else:
            lines.append(f"{'t64' if 'timestamp' in name else KINDS[kind][1]} {name};")
    split = min(names.index("timestamp_begin"), names.index("cpu_id"))
    return " ".join(lines[:split]), " ".join(lines[split:])


class Stream:
    """One CPU's stream, of which the last packet is still open."""

    def __init__(self):
        self.records = []
        self.packets = []
        self.begin = self.end = None
        self.sequence = self.discarded = 0


class Trace:
    """A trace in the making. Times are nanoseconds after EPOCH_NS."""

    def __init__(self, folder, host="alpha", session=1, context="", skew_ns=0):
        self.folder = Path(folder)
        self.host, self.session = host, session
        self.context, self.skew_ns = context, skew_ns
        self.followed, self.mode = "", "flight"
        self.events = dict(EVENTS)
        self.streams = defaultdict(Stream)

    def add(self, time, cpu, name, *values, context=()):
        stream = self.streams[cpu]
        number = list(self.events).index(name)
        stream.records.append(
            struct.pack("<HI", number, time % 2**32)
            + (_pack(self.context, context) if cpu != STATE else b"")
            + _pack(self.events[name][1], values)
        )
        stream.begin = time if stream.begin is None else stream.begin
        stream.end = time

    def switch(self, time, cpu, prev, next_task, state=1):
        """`prev` and `next_task` are pairs of a name and a tid."""
        self.add(time, cpu, "sched_switch", *prev, 20, state, *next_task, 20)

    def function(self, time, side, name, tid):
        """The "entry" or "exit" of a function, on CPU 0."""
        key = f"function_{side}/{name}"
        self.events[key] = (f"function:{name}", "ip:x64 tid:i32")
        self.add(time, 0, key, zlib.crc32(name.encode()), tid)

    def packet(self, cpu, begin, end, records=b""):
        """Appends a finished packet."""
        stream = self.streams[cpu]
        bits = 8 * (PACKER.size + len(records))
        number = 0 if cpu == STATE else cpu
        values = {
            "magic": 0xC1FC1FC1,
            "uuid": bytes([self.session]) * 16,
            "stream_id": 255 if cpu == STATE else 0,
            "stream_instance_id": number,
            "timestamp_begin": begin,
            "timestamp_end": end,
            "content_size": bits,
            "packet_size": bits,
            "packet_seq_num": stream.sequence,
            "events_discarded": stream.discarded,
            "cpu_id": number,
            "format_version": 1,
            "wall_begin": EPOCH_NS + begin,
        }
        stream.packets += [PACKER.pack(*(values[name] for name, _ in HEADER)), records]
        stream.sequence += 1

    def close(self, cpu, lose_events=0, lose_packets=0):
        """Closes the open packet; the losses come before the next one."""
        stream = self.streams[cpu]
        if stream.records:
            self.packet(cpu, stream.begin, stream.end, b"".join(stream.records))
        stream.records, stream.begin = [], None
        stream.discarded += lose_events
        stream.sequence += lose_packets

    def resume(self, cpu, time, sequence):
        """Begins a stream in its middle, with the packet numbered `sequence`."""
        self.streams[cpu].sequence = sequence - 1
        self.packet(cpu, time, time)

    def repeat(self, times):
        """Copies each CPU's one packet, to every following 2^32 ns."""
        for cpu, stream in self.streams.items():
            records, stream.records = b"".join(stream.records), []
            for shift in range(0, times << 32, 1 << 32):
                self.packet(cpu, stream.begin + shift, stream.end + shift, records)

    def _metadata(self):
        header, context = _declare_header()
        mapped = "typealias integer {{ size = {0}; map = clock.c.value; }} := t{0};"
        seconds, rest = divmod(EPOCH_NS + self.skew_ns, 10**9)
        lines = [
            "/* CTF 1.8 */",
            "trace { major = 1; minor = 8; byte_order = le;",
            f"packet.header := struct {{ {header} }}; }};",
            f'env {{ tracer_name = "tracemark"; hostname = "{self.host}";',
            f'followed_pids = "{self.followed}";' if self.followed else "",
            f'session_mode = "{self.mode}";',
            'kernel_release = "6.12.0"; };',
            f"clock {{ name = c; freq = 1000000000; offset_s = {seconds};",
            f"offset = {rest}; absolute = TRUE; }};",
            mapped.format(32),
            mapped.format(64),
        ]
        for stream in (0, 255):
            lines += [
                f"stream {{ id = {stream}; packet.context := struct {{ {context} }};",
                f"event.header := struct {{ {KINDS['u16'][1]} id; t32 timestamp; }};",
                f"event.context := {_declare(self.context)}; }};"
                if self.context and not stream
                else "};",
            ]
        for number, (key, (full_name, spec)) in enumerate(self.events.items()):
            name = key.partition("/")[0]
            lines += [
                f'event {{ name = "{name}"; id = {number};',
                f"stream_id = {255 if re.search('dump|:missed', name) else 0};",
                f'model.emf.uri = "tracemark:{full_name}";',
                f"fields := {_declare(spec)}; }};",
            ]
        return "\n".join(lines) + "\n"

    def extra(self, name, text):
        path = self.folder / "extra" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def write(self):
        """Appends the new packets to the files, and returns the folder."""
        self.folder.mkdir(parents=True, exist_ok=True)
        if not (self.folder / "metadata").exists():
            (self.folder / "metadata").write_text(self._metadata())
        for cpu, stream in self.streams.items():
            self.close(cpu)
            name = "state_0" if cpu == STATE else f"default_{cpu}"
            with open(self.folder / name, "ab") as file:
                file.writelines(stream.packets)
            stream.packets = []
        return self.folder


class Reader:
    """Runs the reading verbs."""

    def __init__(self, tracectl):
        self.path = tracectl

    def run(self, *arguments, status=0, **options):
        done = subprocess.run(
            [self.path, *map(str, arguments)], capture_output=True, text=True, **options
        )
        assert status in (None, done.returncode), done.stderr
        return done

    def lines(self, *arguments):
        """What view shows from the task's column on, with single spaces."""
        lines = self.run("view", *arguments).stdout.splitlines()
        return [" ".join(line.split("] ", 1)[-1].split()) for line in lines]

    def events(self, *arguments):
        lines = self.run("view", "--json", *arguments).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def report(self, folder):
        return json.loads(self.run("report", folder, "--json").stdout)


def by(key, rows):
    return {row[key]: row for row in rows}


def hostile_trace(folder):
    """Each of HOSTILE as a task that runs, is woken, and writes its name."""
    trace = Trace(folder, host="<i>host</i>")
    before = ("swapper/0", 0)
    for tid, name in enumerate(HOSTILE, 1):
        trace.add(tid * MS, 0, "sched_waking", name, tid, 20, 0)
        trace.switch(tid * MS + 1, 0, before, (name, tid))
        trace.add(tid * MS + 2, 0, "irq_handler_entry", tid, name)
        trace.add(tid * MS + 3, 0, "irq_handler_exit", tid, 1)
        trace.add(tid * MS + 900 * US, 0, "tracemark:mark", name)
        before = (name, tid)
    return trace.write()


def as_text(name):
    """How JSON and protobuf spell a name."""
    return name.decode(errors="backslashreplace")


def busy_trace(folder, thousands, cpus=2):
    """So many thousand events: two tasks on each CPU take turns to read."""
    trace = Trace(folder)
    for cpu in range(cpus):
        tasks = [("ping", 100 + 2 * cpu), ("pong", 101 + 2 * cpu)]
        for turn in range(1000):
            now, (task, other) = turn * 4 * MS + cpu, tasks
            trace.add(now, cpu, "exit_syscall", 1)
            trace.add(now + 1 * US, cpu, "drv:tick", turn)
            trace.add(now + 2 * US, cpu, "sched_waking", *other, 20, cpu)
            trace.add(now + 3 * US + turn, cpu, "sys_read", 3, 0x7F0000001000)
            trace.switch(now + 3 * MS, cpu, task, other)
            tasks.reverse()
    trace.repeat(thousands // (5 * cpus))
    return trace.write()
