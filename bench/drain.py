# SPDX-License-Identifier: GPL-2.0-only
"""What an event costs the whole machine, from its marker to its file."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from harness.host import run

from . import lttng_build
from .lab import LOAD, BenchError, Experiment, Figures, Lab, Load
from .tracers import Lttng, Recording, read_ctf

OUTPUT = "/tmp/drained"
URL = "net://127.0.0.1"
RELAY = lttng_build.relay_command(OUTPUT)
# The guest has no network but its loopback.
LISTENER = f"mkdir {OUTPUT}; exec trace-cmd listen -p 5342 -d {OUTPUT} -o trace"

BUFFER_KIB = 8192
# So small that it cannot hide a reader that falls behind
RATE_BUFFER_KIB = 1024
RATE_EVENTS = 400000
RATE_STEP = 0.97
RATE_ATTEMPTS = 12


@dataclass(frozen=True)
class Pipeline:
    # Takes a buffer size in KiB, and runs LOAD
    record: Callable[[int, Lab], Recording]
    loop: str  # of bench/modules/tm_bench.c
    count: int  # enough to fill the buffer
    collector: str = ""  # a command that listens on port 5342

    @property
    def load(self) -> Load:
        return Load(f"paced {self.loop}", self.count, runs=2)

    def __call__(self, kib: int, lab: Lab) -> Recording:
        if not self.collector:
            return self.record(kib, lab)
        lttng_build.install_tools(lab.guest)
        collector = lab.guest.start(self.collector)
        lab.guest.wait_for("ss -Hltn | grep -q ':5342 '")
        recording = self.record(kib, lab)
        collector.kill("KILL")
        collector.wait(check=False)
        return recording


def _tracemark(method: str, options: str, kib: int, lab: Lab) -> Recording:
    lab.guest.stop_daemon()
    lab.run(f"""
        modprobe tracemark
        tracectld --daemonize {f"--drain {method}" if method else ""}
        tracectl create --buffer-size {kib}k -e tm_bench:pair {options}
        tracectl start
        {LOAD}
        tracectl stop
        grep /dev/tracemark /proc/$(cat /run/tracemark/tracectld.pid)/maps >/tmp/maps ||
            [ '{method}' != mmap ]
        tracectl destroy
    """)
    lab.guest.stop_daemon()
    return read_ctf(lab, OUTPUT)


def _lttng(options: str, kib: int, lab: Lab) -> Recording:
    Lttng.start(lab)
    # By default it looks for full packets only five times a second.
    lab.run(f"""
        lttng create bench {options}
        lttng enable-channel -k bench --subbuf-size {kib // 8}k --num-subbuf 8 \\
            --discard --read-timer 4000
        lttng enable-event -k -c bench tm_bench_pair
        lttng start; {LOAD}; lttng stop; lttng destroy
    """)
    return read_ctf(lab, OUTPUT)


def _trace_cmd(options: str, kib: int, lab: Lab) -> Recording:
    # It joins its files after the load has ended, which is not counted.
    lab.run(f"""
        mkdir -p {OUTPUT}; cd /tmp
        trace-cmd record -b {kib} --compression none -e tm_bench:bench_pair \\
            {options} {LOAD}
        while [ $(pgrep -cx trace-cmd) -gt 1 ]; do sleep 0.1; done
    """)
    (data,) = lab.fetch(OUTPUT).glob("*.dat")
    with lab.paused():
        text = run("trace-cmd", "report", "-R", "--stat", "-i", data)
        events = run("trace-cmd", "report", "-R", "-i", data).count(" bench_pair: ")
    data.unlink()
    sizes = re.findall(r"(\d+) bytes in size", text)
    return Recording(events, sum(map(int, sizes)))


def cost(pipeline: Pipeline, lab: Lab) -> Figures:
    """Returns the cost of an event, having checked that all were stored."""
    load = pipeline.load
    recording = Recording(0)

    def trace() -> None:
        nonlocal recording
        recording = pipeline(BUFFER_KIB, lab)

    figures = lab.added(load, trace)
    if recording.events != load.total:
        raise BenchError(f"{recording.events} of {load.total} events were stored")
    return figures | {".bytes": recording.size / recording.events}


def _per_mib(pipeline: Pipeline, lab: Lab) -> Figures:
    """Returns what a MiB that reaches the file adds to all tasks but the load."""

    def others() -> int:
        return int(json.loads(lab.output().splitlines()[-1])["others"])

    lab.plain(pipeline.load)
    untraced = others()
    size = cost(pipeline, lab)[".bytes"] * pipeline.count
    return {"": (others() - untraced) / size * (1 << 20)}


def _bare_write(lab: Lab) -> Figures:
    return lab.plain(Load("store", 8, runs=2))


def _cost_and_rate(pipeline: Pipeline, lab: Lab) -> Figures:
    """Adds the highest rate, in events a millisecond, that loses nothing."""
    figures = cost(pipeline, lab)
    # At this rate the CPU would have no time to spare.
    rate = 1e6 / figures[""]
    for _ in range(RATE_ATTEMPTS):
        load = Load(f"steady {pipeline.loop} {rate:.0f}", RATE_EVENTS // 2, runs=2)
        lab.set_load(load)
        if pipeline(RATE_BUFFER_KIB, lab).events == load.total:
            return figures | {".rate": 1e6 / lab.cost(load)[""]}
        rate *= RATE_STEP
    raise BenchError(f"it loses events even at {rate:.0f} a millisecond")


def _ours(method: str, options: str, collector: str = "") -> Pipeline:
    record = partial(_tracemark, method, options)
    return Pipeline(record, "empty-mark", 500000, collector)


def _peer(
    record: Callable[[str, int, Lab], Recording], options: str, collector: str = ""
) -> Pipeline:
    return Pipeline(partial(record, options), "empty-event", 500000, collector)


PIPELINES = {
    "drain/file": {
        "tracemark": _ours("", f"-o {OUTPUT}"),
        "tracemark-monotonic": _ours("", f"-o {OUTPUT} --clock monotonic"),
        "ftrace": _peer(_trace_cmd, f"-o {OUTPUT}/trace.dat"),
        "lttng": _peer(_lttng, f"--output {OUTPUT}"),
    },
    "drain/socket": {
        "tracemark": _ours("", f"--url {URL}", RELAY),
        "ftrace": _peer(_trace_cmd, "-t -N 127.0.0.1:5342", LISTENER),
        "lttng": _peer(_lttng, f"--set-url {URL}", RELAY),
    },
}
for _method in ("splice", "mmap", "read"):
    PIPELINES["drain/file"][_method] = _ours(_method, f"-o {OUTPUT}")
    PIPELINES["drain/socket"][_method] = _ours(_method, f"--url {URL}", RELAY)


def experiments() -> Iterator[Experiment]:
    for row, columns in PIPELINES.items():
        for column, pipeline in columns.items():
            yield Experiment(row, column, partial(_cost_and_rate, pipeline))
    for column in ("tracemark", "mmap", "ftrace", "lttng"):
        pipeline = PIPELINES["drain/file"][column]
        yield Experiment("drain/mib", column, partial(_per_mib, pipeline))
    yield Experiment("drain/mib", "write", _bare_write)
