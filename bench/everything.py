# SPDX-License-Identifier: GPL-2.0-only
"""The mean cost of an event with all enabled, under file, network and fork load."""

import re
import shutil
from collections.abc import Callable, Iterator
from functools import partial

from harness.host import run

from .lab import LOAD, BenchError, Experiment, Figures, Lab, Load
from .tracers import TRACEFS

WORK = """
    dd if=/dev/zero of=/tmp/disk/file bs=4k count=500 conv=fsync status=none
    rm /tmp/disk/file
    bench_load 1 1000 tcp
    for i in $(seq 12); do /usr/bin/true; done
"""
WORKLOAD = Load("command /busybox/sh -e /tmp/work", 1, runs=2)
BUFFER_MIB = 64


def _prepare(lab: Lab) -> None:
    if lab.first("disk"):
        lab.run(f"""
            modprobe -a ext4 brd; mkdir /tmp/disk
            mkfs.ext4 -qF -E lazy_itable_init=0,lazy_journal_init=0 /dev/ram0 16M
            mount /dev/ram0 /tmp/disk
            echo '{WORK}' >/tmp/work
        """)


def _during_load(lines: list[str]) -> list[str]:
    """Leaves out the events of starting and stopping the tracer."""
    opening = re.compile("sys_openat: .*/proc/schedstat")
    marks = [i for i, line in enumerate(lines) if opening.search(line)]
    if len(marks) != 2 * WORKLOAD.runs:
        raise BenchError(f"the trace has {len(marks)} of the load's clock readings")
    return lines[marks[-2] : marks[-1]]


def _tracemark(lab: Lab) -> int:
    lab.run(f"""
        tracectl create -o /tmp/all --mode flight --buffer-size {BUFFER_MIB}M -e '*'
        tracectl start; {LOAD}; tracectl stop
        tracectl snapshot -o /tmp/snapshot; tracectl destroy; rm -rf /tmp/all
    """)
    folder = lab.fetch("/tmp/snapshot")
    with lab.paused():
        lines = run("babeltrace2", folder).splitlines()
    shutil.rmtree(folder)
    return len(_during_load(lines))


def _ftrace(lab: Lab) -> int:
    """Its count is a run's share of all, which flatters it by the load's start."""
    text = lab.run(f"""
        cd {TRACEFS}
        echo 0 >tracing_on; echo {BUFFER_MIB << 10} >buffer_size_kb; echo >trace
        echo 1 >events/enable
        echo 1 >tracing_on; {LOAD}; echo 0 >tracing_on
        cat per_cpu/cpu0/stats; echo 0 >events/enable; echo 8192 >buffer_size_kb
    """)
    stats = dict(re.findall(r"^(\w+): (\d+)$", text, re.MULTILINE))
    return (int(stats["entries"]) + int(stats["overrun"])) // WORKLOAD.runs


def measure(record: Callable[[Lab], int], lab: Lab) -> Figures:
    _prepare(lab)
    counts: list[int] = []
    added = lab.added(WORKLOAD, lambda: counts.append(record(lab)))[""]
    return {"": added / counts[0], ".events": counts[0]}


def experiments() -> Iterator[Experiment]:
    for column, record in (("tracemark", _tracemark), ("ftrace", _ftrace)):
        yield Experiment("everything", column, partial(measure, record))
