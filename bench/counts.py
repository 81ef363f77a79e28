# SPDX-License-Identifier: GPL-2.0-only
"""What a hit costs in a table, in ftrace's hist trigger and in a bpftrace map."""

import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from .events import CASES, MARKER, Case, measure
from .lab import LOAD, Experiment, Lab, Load
from .tracers import TRACEFS, Recording, Tracer


class Table:
    """`events` holds the arguments of `tracectl top`."""

    def record(self, lab: Lab, events: str, condition: str = "") -> Recording:
        table = json.loads(lab.run(f"tracectl top {events} --json -a -- {LOAD}"))
        return Recording(sum(row["count"] for row in table["rows"]))


class Hist:
    """`events` is SYSTEM/EVENT and a trigger."""

    def record(self, lab: Lab, events: str, condition: str = "") -> Recording:
        event, trigger = events.split()
        text = lab.run(f"""
            cd {TRACEFS}/events/{event}
            echo 'hist:{trigger}' >trigger
            {LOAD}
            cat hist; echo '!hist:{trigger}' >trigger
        """)
        return Recording(sum(map(int, re.findall(r"} hitcount: +(\d+)", text))))


class Map:
    """`events` is a program that fills one map."""

    def record(self, lab: Lab, events: str, condition: str = "") -> Recording:
        text = lab.run(
            "BPFTRACE_KERNEL_SOURCE= "
            f"bpftrace -q -e {shlex.quote(f'tracepoint:{events}')} -c '{LOAD}'"
        )
        counts = re.findall(r"(?m)(?:^@.*: |^\[.*[])] +)(\d+)(?: \|.*)?$", text)
        return Recording(sum(map(int, counts)))


COUNTERS: dict[str, Tracer] = {
    "tracemark": Table(),
    "ftrace": Hist(),
    "bpftrace": Map(),
}


def _case(case: Case, table: str, hist: str, program: str) -> Case:
    events = {"tracemark": table, "ftrace": hist, "bpftrace": program}
    return replace(case, events=events, records=1)


# ftrace must have a key, and is spared the task's name: it looks that up later.
ROWS = {
    "table/count": _case(
        MARKER,
        "tm_bench:pair",
        "tm_bench/bench_pair keys=common_cpu",
        "tm_bench:bench_pair { @ = count(); }",
    ),
    "table/comm": _case(
        MARKER,
        "tm_bench:pair --by comm",
        "tm_bench/bench_pair keys=common_pid.execname",
        "tm_bench:bench_pair { @[comm] = count(); }",
    ),
    "table/histogram": _case(
        MARKER,
        "tm_bench:pair --by comm --hist number",
        "tm_bench/bench_pair keys=common_pid.execname,number.log2",
        "tm_bench:bench_pair { @[comm] = hist(args->number); }",
    ),
    "table/sched_switch": _case(
        CASES["sched_switch"],
        "sched:sched_switch --by next_pid",
        "sched/sched_switch keys=next_pid",
        "sched:sched_switch { @[args->next_pid] = count(); }",
    ),
    "table/getuid": _case(
        replace(CASES["getuid"], load=Load("getuid", 10000)),
        "syscalls:getuid --by comm",
        "syscalls/sys_enter_getuid keys=common_pid.execname",
        "syscalls:sys_enter_getuid { @[comm] = count(); }",
    ),
}


def experiments() -> Iterator[Experiment]:
    for row, case in ROWS.items():
        for family, counter in COUNTERS.items():
            yield Experiment(row, family, partial(measure, case, counter, family))
