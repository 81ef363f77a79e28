# SPDX-License-Identifier: GPL-2.0-only
"""Runs the linters, the host's tests and each platform's tests, side by side."""

import argparse
import os
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

from .host import BUILD, TOP
from .platforms import PLATFORMS

LOGS = BUILD / "logs"
SMOKE_PLATFORMS = ("newest", "5.10", "rt", "i386", "compat")


def summary(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[key]} {key}" for key in ("passed", "failed", "skipped"))


def count(report: Path) -> Counter[str]:
    """Counts the tests in a JUnit report; an error in a fixture is a failure."""
    outcomes = {}
    for case in ElementTree.parse(report).iterfind(".//testcase[@name]"):
        test = (case.get("classname"), case.get("name"))
        if {child.tag for child in case} & {"failure", "error"}:
            outcomes[test] = "failed"
        else:
            skipped = case.find("skipped") is not None
            outcomes.setdefault(test, "skipped" if skipped else "passed")
    return Counter(outcomes.values())


def run_part(name: str, argv: list[str]) -> Counter[str]:
    log, report = LOGS / f"{name}.log", LOGS / f"{name}.xml"
    report.unlink(missing_ok=True)
    started = time.monotonic()
    with log.open("w") as output:
        process = subprocess.Popen(
            argv,
            cwd=TOP,
            env=os.environ | {"PYTEST_ADDOPTS": f"--junitxml={report} --durations=15"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    counts = count(report) if report.exists() else Counter(passed=int(not status))
    # A broken build, for one, ends a part before any test has failed.
    if status and not counts["failed"]:
        counts["failed"] = 1
    details = log.read_text(errors="replace") if status else ""
    seconds, cpu = time.monotonic() - started, usage.ru_utime + usage.ru_stime
    times = f"{seconds:.0f} s ({cpu:.0f} s of CPU)"
    print(f"{details}{name}: {summary(counts)} in {times}", flush=True)
    return counts


def parts(arguments: argparse.Namespace) -> dict[str, list[str]]:
    """Returns the commands to run, the longest first."""
    check = ["scripts/check", *(["--slow"] if arguments.slow else [])]

    def guests(names: tuple[str, ...], marker: str) -> dict[str, list[str]]:
        return {name: [*check, "-K", name, "-m", marker] for name in names}

    if arguments.kernel:
        return guests(tuple(arguments.kernel), "guest")

    def unless_full(marker: str) -> str:
        return "guest" if arguments.full else f"guest and ({marker})"

    return {
        **guests(("debug",) if arguments.debug else (), "guest"),
        **guests(("6.1",), unless_full("smoke or not tools")),
        **guests(("6.12",), "guest and not tools"),
        "6.12-tools": [*check, "-K", "6.12", "-m", "guest and tools"],
        "host": [*check, "-m", "not guest"],
        "lint": ["scripts/lint"],
        **guests(SMOKE_PLATFORMS, unless_full("smoke")),
    }


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/test", description=__doc__)
    for flag, text in {
        "--full": "run all guest tests on every stock kernel",
        "--slow": "run the slow tests too",
        "--debug": "build the debug kernel and run the guest tests on it too",
    }.items():
        parser.add_argument(flag, action="store_true", help=text)
    parser.add_argument(
        "-K",
        "--kernel",
        action="append",
        choices=list(PLATFORMS),
        help="run only this platform's guest tests; repeatable",
    )
    todo = parts(parser.parse_args())

    LOGS.mkdir(parents=True, exist_ok=True)
    print(f"Running {', '.join(todo)}; the logs are in {LOGS}", flush=True)
    # One more than there are CPUs, since a guest often sleeps
    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)) + 1, 4)) as pool:
        total = sum(pool.map(run_part, todo, todo.values()), Counter[str]())
    print(summary(total))
    return bool(total["failed"])


if __name__ == "__main__":
    sys.exit(main())
