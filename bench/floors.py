# SPDX-License-Identifier: GPL-2.0-only
"""The kernel's own share of an event: what a hook costs that records nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from . import events
from .lab import LOAD, Experiment, Lab
from .tracers import Recording

COLUMN = "floor"
# The parameter of bench/modules/tm_bench_floor.c for each row
HOOKS = {
    "sched_switch": "tracepoints=sched_switch",
    "getuid": "tracepoints=sys_enter,sys_exit",
    "generated": "tracepoints=signal_generate",
    "kprobe": f"kprobe={events.FUNCTION}",
    "kretprobe": f"kretprobe={events.FUNCTION}",
    "function": f"fprobe={events.FUNCTION}",
}


@dataclass(frozen=True)
class Floor:
    hook: str

    def record(self, lab: Lab, events: str, condition: str = "") -> Recording:
        calls = lab.run(f"""
            modprobe tm_bench_floor {self.hook}
            read -r before </sys/module/tm_bench_floor/parameters/calls
            {LOAD}
            read -r after </sys/module/tm_bench_floor/parameters/calls
            rmmod tm_bench_floor
            echo $((after - before))
        """)
        return Recording(int(calls))


def experiments() -> Iterator[Experiment]:
    for row, hook in HOOKS.items():
        run = partial(events.measure, events.CASES[row], Floor(hook), "tracemark")
        yield Experiment(row, COLUMN, run)
