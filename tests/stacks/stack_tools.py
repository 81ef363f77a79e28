# SPDX-License-Identifier: GPL-2.0-only
"""Builds workload.c, and reads the stacks of a trace on the host."""

import json
import subprocess
from collections import Counter
from pathlib import Path

from harness.host import run

SOURCE = Path(__file__).with_name("workload.c")
WITH_POINTERS = "-fno-omit-frame-pointer"
WITHOUT_POINTERS = "-fomit-frame-pointer"
MISSING = "[missing callers]"
# A trace with stacks and no more than they need is quick to make.
RECORD = "tracectl record -e sched_switch,sched_waking"


def compile_for(platform, output, *options, text=None):
    """Builds the workload, or the source `text`, for the platform's programs."""
    source = SOURCE
    if text:
        source = output.with_suffix(".cc" if "namespace" in text else ".c")
        source.write_text(text)
    bits = "-m32" if platform.arch == "i386" else "-m64"
    run("gcc", bits, "-O1", "-g", "-pthread", *options, source, "-o", output)


def at(function, comment):
    """A frame as --folded off-cpu has it, by the comment that ends its line."""
    lines = SOURCE.read_text().splitlines()
    (line,) = [
        n for n, text in enumerate(lines, 1) if text.endswith(f"/* {comment} */")
    ]
    return f"{function} (workload.c:{line})"


def read(tracectl, *words):
    done = subprocess.run([tracectl, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def folded(tracectl, trace, graph, *options):
    """Returns the weight of each stack, which is a tuple from the task inwards."""
    stacks = Counter()
    done = read(tracectl, "report", trace, "--folded", graph, *options)
    for line in done.stdout.splitlines():
        frames, weight = line.rsplit(" ", 1)
        stacks[tuple(frames.split(";"))] += int(weight)
    return stacks


def functions(stacks):
    """The same stacks without their lines."""
    return {tuple(frame.split(" (")[0] for frame in stack) for stack in stacks}


def having(stacks, *frames):
    """Those in which the frames call one another directly."""
    return [
        stack
        for stack in stacks
        if any(stack[i : i + len(frames)] == frames for i in range(len(stack)))
    ]


def figures(tracectl, trace):
    return json.loads(read(tracectl, "report", trace, "--json").stdout)["hosts"][0]


def events(tracectl, trace, *options):
    lines = read(tracectl, "view", trace, "--json", *options).stdout.splitlines()
    return [json.loads(line) for line in lines]
