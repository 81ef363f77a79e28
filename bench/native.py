# SPDX-License-Identifier: GPL-2.0-only
"""Times the programs of bench/native on this machine, which must be idle."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import TOP
from harness.host import run

from .lab import Experiment, Figures, Lab

FLAGS = ["-O2", "-D_GNU_SOURCE", "-pthread", "-Itests/unit/shim", "-Iinclude", "-I."]
# Else a loop's time depends on where the linker happens to put it.
ALIGNMENT = ["-falign-functions=64", "-falign-loops=64"]


def processor() -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return str(names[0])


def _time(name: str, lab: Lab) -> Figures:
    program = lab.new_folder() / name
    run("gcc", *FLAGS, *ALIGNMENT, "-o", program, f"bench/native/{name}.c", cwd=TOP)
    return {f".{key}": value for key, value in json.loads(run(program)).items()}


def experiments() -> Iterator[Experiment]:
    for name in ("disabled", "ring", "routes"):
        yield Experiment(f"native/{name}", "tracemark", partial(_time, name))
