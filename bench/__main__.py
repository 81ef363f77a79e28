# SPDX-License-Identifier: GPL-2.0-only
"""The command line of scripts/bench."""

import argparse
import sys
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path

from harness import PLATFORMS, TOP, GuestError, emulator
from harness.host import CommandError, run
from harness.machine import _has_kvm

from . import (
    counts,
    drain,
    events,
    everything,
    floors,
    markers,
    native,
    report,
    samples,
    setups,
    workloads,
)
from .lab import BenchError, Experiment, Lab
from .results import COMMITTED, KERNELS, SUITES, Results

OUTPUT = TOP / "build" / "bench"
IN_GUEST = [
    experiment
    for part in (
        events,
        floors,
        setups,
        counts,
        everything,
        markers,
        drain,
        workloads,
        samples,
    )
    for experiment in part.experiments()
]
NATIVE = list(native.experiments())
PACKAGES = "linux-perf trace-cmd bpftrace dbench"


def _parse() -> argparse.Namespace:
    rows = dict.fromkeys(experiment.row for experiment in IN_GUEST + NATIVE)
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Measures Tracemark and other tracers in one QEMU guest.",
        epilog=f"rows: {' '.join(rows)}",
    )
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help="a name or a glob (default: all)")
    add("-c", "--column", action="append", help="only this one, such as tracemark")
    add("-K", "--kernel", action="append", choices=KERNELS, help="only this one")
    add("--ours", action="store_true", help="leave out the other tracers")
    add("--time", action="store_true", help="report ns and cycles; needs KVM")
    add("--save", action="store_true", help="rewrite the committed figures and docs")
    add("--docs", action="store_true", help="only rewrite the docs from those figures")
    arguments = parser.parse_args()
    if arguments.time and not _has_kvm():
        parser.error("--time needs KVM, since emulated time says nothing of speed")
    if arguments.save and arguments.time:
        parser.error("the committed figures are instruction counts; drop --time")
    for patterns, part in ((arguments.rows, "row"), (arguments.column, "column")):
        names = sorted({getattr(each, part) for each in IN_GUEST + NATIVE})
        for pattern in patterns or []:
            if not any(_matches(name, [pattern]) for name in names):
                parser.error(f"no {part} is {pattern}; choose from {' '.join(names)}")
    if not any(_chosen(suite, arguments) for suite in SUITES):
        parser.error("those rows have no such column; see docs/performance.md")
    return arguments


def _matches(name: str, patterns: list[str] | None) -> bool:
    return not patterns or any(
        fnmatchcase(name, pattern) or name.startswith(f"{pattern}/")
        for pattern in patterns
    )


def _chosen(suite: str, arguments: argparse.Namespace) -> list[Experiment]:
    if arguments.kernel and suite not in arguments.kernel:
        return []
    offered = NATIVE if suite == "native" else IN_GUEST
    # Only the cost of single events is worth having for a second kernel.
    if suite == "6.12" and not (arguments.kernel and arguments.rows):
        offered = [
            e for e in offered if e.row in (*events.CASES, *setups.ROWS, *samples.ROWS)
        ]
    # The newest is held against 6.12 alone, which has the fprobes that 6.1 lacks.
    if suite == "newest":
        columns = ("tracemark", floors.COLUMN)
        # What a program's marker or a sample costs is mostly the kernel's doing.
        ranked = ("usdt", *samples.ROWS)
        offered = [
            each
            for each in offered
            if each.row in ranked
            or (each.row in events.CASES and each.column in columns)
        ]
    elif suite == "6.1":
        offered = [each for each in offered if each.column != floors.COLUMN]
    return [
        each
        for each in offered
        if _matches(each.row, arguments.rows)
        and _matches(each.column, arguments.column)
        and (each.ours or not arguments.ours)
    ]


def _versions(suite: str, lab: Lab) -> dict[str, str]:
    if suite == "native":
        return {"processor": native.processor()}
    listing = run("dpkg-query", "-Wf", "${Package} ${Version}\n", *PACKAGES.split())
    versions = dict(line.split() for line in listing.splitlines())
    return versions | {"qemu-system-x86": emulator.version()} | lab.versions


def _measure(lab: Lab, experiment: Experiment, results: Results) -> bool:
    """Adds one experiment's figures, and prints them beside those known."""
    row, column = experiment.row, experiment.column
    print(f"{row:16} {column:20}", end=" ", flush=True)
    try:
        figures = experiment.measure(lab)
    except (BenchError, CommandError, GuestError, TimeoutError) as error:
        print(f"FAILED: {error}", flush=True)
        results.forget(experiment)
        lab.close()  # A tracer may still be running in it.
        return False
    known = results.figures.get(row, {})
    beside = ", ".join(f"{name} {value:g}" for name, value in sorted(known.items()))
    shown = ", ".join(f"{v:.2f} {k[1:]}".strip() for k, v in figures.items())
    print(shown, f"  (on record: {beside})" if beside else "", flush=True)
    results.add(experiment, figures)
    return True


def _run(suite: str, chosen: list[Experiment], arguments: argparse.Namespace) -> int:
    """Measures and saves, and returns the number of failures."""
    results = Results("ns") if arguments.time else Results.committed(suite)
    path = (COMMITTED if arguments.save else OUTPUT) / f"{suite}.json"
    print(f"== {suite}, in {results.unit}; figures go to {path.relative_to(TOP)}")
    failures = 0
    with tempfile.TemporaryDirectory(prefix="tracemark-bench-") as folder:
        platform = PLATFORMS.get(suite, PLATFORMS[SUITES[0]])
        lab = Lab(platform, Path(folder), counting=not arguments.time)
        try:
            for experiment in chosen:
                failures += not _measure(lab, experiment, results)
                results.versions |= _versions(suite, lab)
                results.save(path)
        finally:
            lab.close()
    return failures


def main() -> int:
    arguments = _parse()
    failures = 0
    for suite in SUITES:
        if not arguments.docs and (chosen := _chosen(suite, arguments)):
            failures += _run(suite, chosen, arguments)
    if arguments.save or arguments.docs:
        for path, text in report.files().items():
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
