# SPDX-License-Identifier: GPL-2.0-only
"""What one recorded event costs under each tracer, and how that grows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from .lab import BenchError, Experiment, Figures, Lab, Load
from .tracers import PROGRAM, TRACERS, Recording, Tracemark, Tracer

# Starting the load and stopping the tracer cause a few events of their own.
STRAY_EVENTS = 1500

# getuid calls it once, it has two arguments, and little else calls it.
FUNCTION = "from_kuid_munged"


@dataclass(frozen=True)
class Case:
    load: Load
    events: dict[str, str]  # by tracer
    # The load of the other tracers, if theirs differs
    peer_load: Load | None = None
    records: int = 1  # for each operation of the load
    extra: int = 0  # records of ours beside those, whose cost they bear
    per_record: bool = True  # else the cost is that of an operation
    condition: str = ""  # a filter
    # The events that each run leaves, if the tracer is to turn the rest down
    kept: int | None = None


def _print(probe: str, formats: str, fields: str) -> str:
    arguments = "".join(f", args->{field}" for field in fields.split())
    return f'tracepoint:{probe} {{ printf("%lu {formats}\\n", nsecs{arguments}); }}'


def _kernel(event: str, **others: str) -> dict[str, str]:
    """Names an event that we, ftrace and perf spell alike."""
    return {"tracemark": event, "ftrace": event, "perf": event} | others


# The family, the port and the address of a struct sockaddr_in
BPF_CONNECT = """tracepoint:syscalls:sys_enter_connect {
    $peer = *(uint64 *)args->uservaddr;
    printf("%lu %d %lx %d\\n", nsecs, args->fd, $peer, args->addrlen);
}"""
# It knows how many words there are, which costs it less than join() would.
BPF_EXECVE = """tracepoint:syscalls:sys_enter_execve {
    printf("%lu %s %s %s %s %s\\n", nsecs, str(args->filename),
        str(args->argv[0]), str(args->argv[1]), str(args->argv[2]), str(args->argv[3]));
}"""

MARKER = Case(
    Load("loop empty-mark", 20000),
    _kernel(
        "tm_bench:bench_pair",
        tracemark="tm_bench:pair",
        lttng="tm_bench_pair",
        bpftrace=_print("tm_bench:bench_pair", "%d %p", "number address"),
    ),
    peer_load=Load("loop empty-event"),
)

CASES = {
    "marker": MARKER,
    "string": Case(
        Load("loop empty-text", 20000),
        _kernel(
            "tm_bench:bench_text", tracemark="tm_bench:text", lttng="tm_bench_text"
        ),
        peer_load=Load("loop empty-text-event"),
    ),
    "filter": replace(
        MARKER,
        events={k: v for k, v in MARKER.events.items() if k != "bpftrace"},
        condition="number == 0",
        kept=1,
    ),
    "sched_switch": Case(
        Load("switch", 10000),
        _kernel(
            "sched:sched_switch",
            lttng="sched_switch",
            bpftrace=_print(
                "sched:sched_switch",
                "%s %d %d %ld %s %d",
                "prev_comm prev_pid prev_prio prev_state next_comm next_pid",
            ),
        ),
    ),
    "getuid": Case(
        Load("getuid", 100000, runs=2),
        {
            "tracemark": "syscalls:getuid",
            "ftrace": "syscalls:sys_enter_getuid syscalls:sys_exit_getuid",
            "perf": "syscalls:sys_enter_getuid,syscalls:sys_exit_getuid",
            "lttng": "--syscall getuid",
            "bpftrace": _print("syscalls:sys_enter_getuid", "", "")
            + _print("syscalls:sys_exit_getuid", "%ld", "ret"),
        },
        peer_load=Load("getuid", 10000),  # as many as perf's buffer holds
        records=2,
    ),
    "openat": Case(
        Load("open"),
        {
            "tracemark": "syscalls:openat",
            "ftrace": "syscalls:sys_enter_openat syscalls:sys_exit_openat",
            "lttng": "--syscall openat",
        },
        records=2,
    ),
    "connect": Case(
        Load("connect"),
        {
            "tracemark": "syscalls:connect",
            "lttng": "--syscall connect",
            "bpftrace": BPF_CONNECT + _print("syscalls:sys_exit_connect", "%ld", "ret"),
        },
        records=2,
        extra=1,  # names the socket's two ends
    ),
    # LTTng and ftrace record only the address of argv.
    "execve": Case(
        Load("execve"),
        {
            "tracemark": "syscalls:execve",
            "bpftrace": BPF_EXECVE + _print("syscalls:sys_exit_execve", "%ld", "ret"),
        },
        peer_load=Load("execve", 2000),  # as many as bpftrace's buffer holds
        records=2,
    ),
    "generated": Case(Load("signal"), _kernel("signal:signal_generate")),
    "bridge": Case(Load("loop empty-event"), _kernel("tm_bench:bench_pair")),
    "kprobe": Case(
        Load("getuid"),
        {
            "tracemark": f"kprobe:{FUNCTION}",
            "ftrace": f"p:bench {FUNCTION} targ=$arg1 kuid=$arg2:u32",
        },
    ),
    "kretprobe": Case(
        Load("getuid"),
        {
            "tracemark": f"kretprobe:{FUNCTION}",
            "ftrace": f"r:bench {FUNCTION} ret=$retval:u32",
        },
    ),
    "function": Case(
        Load("getuid"),
        {"tracemark": f"function:{FUNCTION}", "ftrace": f"graph:{FUNCTION}"},
        records=2,
        per_record=False,
    ),
    "usdt": Case(
        Load("mark"),
        {
            "tracemark": "usdt:bench_load:pair",
            "perf": "sdt_tracemark:pair",
            "bpftrace": f"usdt:{PROGRAM}:tracemark:pair "
            '{ printf("%lu %d %p\\n", nsecs, arg0, arg1); }',
        },
    ),
}

# The marker again, with ten times as much of one thing
GROWTH = {
    "events": (Tracemark(), replace(MARKER, load=Load("loop empty-mark", 200000, 2))),
    "buffer": (Tracemark(buffer_size="80M"), MARKER),
    "enabled": (
        Tracemark(),
        replace(MARKER, events={"tracemark": "tm_bench:pair block:* sock:*"}),
    ),
    "sessions": (Tracemark(sessions=10), MARKER),
}


def measure(case: Case, tracer: Tracer, family: str, lab: Lab) -> Figures:
    """Returns the cost of an event, having checked that all were recorded."""
    load = case.load if family == "tracemark" else case.peer_load or case.load
    recording = Recording(0)

    def trace() -> None:
        nonlocal recording
        recording = tracer.record(lab, case.events[family], case.condition)

    added = lab.added(load, trace)
    takes_all = case.kept is None
    records = case.records + (case.extra if family == "tracemark" else 0)
    expected = load.total * records if takes_all else load.runs * (case.kept or 0)
    if not 0 <= recording.events - expected <= (STRAY_EVENTS if takes_all else 0):
        raise BenchError(f"{family} recorded {recording.events} of {expected} events")
    shares = case.records if case.per_record else 1
    figures = {ending: cost / shares for ending, cost in added.items()}
    if recording.size and takes_all:
        figures[".bytes"] = recording.size / recording.events * records / shares
    return figures


def experiments() -> Iterator[Experiment]:
    for row, case in CASES.items():
        for column, tracer in TRACERS.items():
            family = column.partition("-")[0]
            if family in case.events:
                yield Experiment(row, column, partial(measure, case, tracer, family))
    for row, (tracer, case) in GROWTH.items():
        run = partial(measure, case, tracer, "tracemark")
        yield Experiment(f"growth/{row}", "tracemark", run)
