# SPDX-License-Identifier: GPL-2.0-only
"""What a CPU sample costs the program that it interrupts, the interrupt included."""

from collections.abc import Iterator
from functools import partial

from harness import read_trace
from harness.host import run

from .lab import LOAD, BenchError, Experiment, Figures, Lab, Load

HZ = 4999
SPIN = Load("spin", 10**7, runs=3)
FRAMES = 10
ROWS = {"sample/fp": "fp", "sample/dwarf": "dwarf"}


def _tracemark(method: str, lab: Lab) -> tuple[int, int]:
    """Returns the number of samples, and the bytes that they take."""
    lab.run(
        f"tracectl record -e '!*' --stacks={method} --sample {HZ} -o /tmp/trace {LOAD}"
    )
    folder = lab.fetch("/tmp/trace")
    trace = read_trace(folder)
    deep = [s for s in trace.named("stack_sample") if len(s["ustack"]) >= FRAMES]
    if trace.discarded:
        raise BenchError(f"{trace.discarded} samples were lost")
    return len(deep), sum(path.stat().st_size for path in folder.glob("default_*"))


def _perf(method: str, lab: Lab) -> tuple[int, int]:
    lab.run(
        f"perf record --call-graph {method} -e cpu-clock -F {HZ} -m 16M --no-bpf-event"
        f" --no-buildid -o /tmp/perf.data {LOAD}"
    )
    data = lab.fetch("/tmp/perf.data")
    names = run("perf", "script", "--force", "-G", "-i", data, "-F", "comm").split()
    return names.count("bench_spin"), data.stat().st_size


def measure(method: str, tracer: str, lab: Lab) -> Figures:
    # Like the other loads it runs in real time, so no reader takes turns with it.
    lab.set_script(f"exec chrt -f 1 bench_spin {SPIN.runs} {SPIN.count}")
    lab.run(LOAD)
    plain = lab.cost(SPIN)[""]
    taken, size = (_perf if tracer == "perf" else _tracemark)(method, lab)
    sampled = lab.cost(SPIN)[""]
    expected = sampled * SPIN.count * HZ / 10**9
    if taken < 0.95 * expected * SPIN.runs:
        raise BenchError(f"{taken} samples, not {expected * SPIN.runs:.0f}")
    return {"": (sampled - plain) * SPIN.count / expected, ".bytes": size / taken}


def experiments() -> Iterator[Experiment]:
    for row, method in ROWS.items():
        for tracer in ("tracemark", "perf"):
            yield Experiment(row, tracer, partial(measure, method, tracer))
