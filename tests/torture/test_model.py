# SPDX-License-Identifier: GPL-2.0-only
"""Has Spin search every state of ring.pml, whole and with planted faults."""

import re
import subprocess
from pathlib import Path

import pytest

MODEL = Path(__file__).with_name("ring.pml")


def search(folder, overwrite, fault, events, path="inlined"):
    """Returns the verifier's report."""
    options = [f"-DOVERWRITE={overwrite}", f"-DFAULT={fault}", f"-DEVENTS={events}"]
    options += [f"-DPATH={path}"]
    subprocess.run(["spin", *options, "-a", MODEL], cwd=folder, check=True)
    # Partial order reduction is not valid beside a provided clause.
    level = "-O1" if fault == "none" else "-O0"
    build = ["gcc", level, "-w", "-DSAFETY", "-DNOREDUCE", "-o", "pan", "pan.c"]
    subprocess.run(build, cwd=folder, check=True)
    return subprocess.run(["./pan"], cwd=folder, capture_output=True, text=True).stdout


# Four events and a flush take a ring round, and so do five events.
@pytest.mark.parametrize(
    ("overwrite", "events", "path"),
    [(0, 4, "inlined"), (1, 5, "inlined"), (1, 4, "timed"), (1, 4, "beside")]
    + [
        pytest.param(*case, marks=pytest.mark.slow)
        for case in [(0, 5, "inlined"), (0, 4, "timed"), (0, 4, "beside")]
    ],
)
def test_the_model_holds_in_every_state(tmp_path, overwrite, events, path):
    report = search(tmp_path, overwrite, "none", events, path)
    print(re.findall(r"\S+ states, stored", report))
    assert "errors: 0" in report, report
    assert not re.search("not completed|too small|out of memory", report), report


@pytest.mark.parametrize(
    ("fault", "overwrite"),
    [
        ("no_compare", 0),
        ("stale_time", 0),
        ("nested_publishes", 1),
        ("no_catch_up", 0),
        ("laps", 1),
        ("clears_header", 0),
        ("no_swap", 0),
        ("no_recheck", 1),
    ],
)
def test_the_model_catches_a_planted_fault(tmp_path, fault, overwrite):
    assert "assertion violated" in search(tmp_path, overwrite, fault, 4 + overwrite)


@pytest.mark.parametrize(
    ("fault", "path"), [("no_latest", "timed"), ("late_position", "beside")]
)
def test_the_model_catches_a_stale_time_from_the_caller(tmp_path, fault, path):
    assert "assertion violated" in search(tmp_path, 1, fault, 4, path)
