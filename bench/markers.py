# SPDX-License-Identifier: GPL-2.0-only
"""What a marker costs with no session: disabled, in bytes, and with a probe."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import TOP
from harness.host import BUILD, link, run

from . import events
from .lab import LOAD, BenchError, Experiment, Figures, Lab, Load
from .tracers import Tracemark

KINDS = ("mark", "generic", "immediate")
HOOKS = ("marker", "optimised", "breakpoint")

# What a loaded module keeps of a site, besides its code
DATA_SECTIONS = re.compile(
    r"^(?:\.data|\.rodata|\.bss|__jump_table|__tracepoints|\.?_*tracemark)\S* +(\d+)",
    re.MULTILINE,
)


def _disabled(loop: str, kind: str, lab: Lab) -> Figures:
    # Few enough that the median run has no timer interrupt in it
    count = 200000 if loop == "empty" else 2000
    without, added = (
        lab.plain(Load(f"loop {loop}-{site}", count, runs=6)) for site in ("none", kind)
    )
    return {ending: added[ending] - without[ending] for ending in added}


def _compile_site(kind: str, lab: Lab) -> Path:
    folder = BUILD / "sites" / lab.platform.release / kind
    link(folder / "site.c", TOP / "bench" / "sites" / "site.c")
    (folder / "Kbuild").write_text(
        f"ccflags-y := -I{TOP}/include -I{TOP}/bench/sites -DSITE_{kind.upper()}\n"
        "obj-m := site.o\n"
    )
    run(*lab.platform.kernel.make, f"M={folder}", "site.o")
    return folder / "site.o"


def _weigh(path: Path) -> Figures:
    sections = run("size", "-A", path)
    code = sum(map(int, re.findall(r"^\.text\S* +(\d+)", sections, re.MULTILINE)))
    # The likely path ends at the first return, which is a jump to a thunk.
    listing = run("objdump", "-dr", "--disassemble=weighed", path)
    start = re.search(r"^([0-9a-f]+) <weighed>:", listing, re.MULTILINE)
    end = re.search(r"([0-9a-f]+):.*(\tret|\n.*__x86_return_thunk)", listing)
    if not start or not end:
        raise BenchError(f"cannot find the likely path in:\n{listing}")
    likely = int(end[1], 16) - int(start[1], 16)
    data = sum(map(int, DATA_SECTIONS.findall(sections)))
    return {".likely": likely, ".unlikely": code - likely, ".data": data}


def _site_bytes(kind: str, lab: Lab) -> Figures:
    without, added = (_weigh(_compile_site(site, lab)) for site in ("none", kind))
    return {part: added[part] - without[part] for part in added}


def _optimise(lab: Lab, hook: str) -> str:
    """Sets the kind of kprobes, and returns a script that awaits one of it."""
    optimised = hook != "breakpoint"
    lab.run(f"echo {optimised:d} >/proc/sys/debug/kprobes-optimization")
    if hook == "marker":
        return ":"
    state = "OPTIMIZED" if optimised else "tm_bench *$"
    look = f"grep -q 'tm_bench_probed.*{state}' /sys/kernel/debug/kprobes/list"
    return f"for _ in $(seq 50); do {look} || sleep 0.1; done; {look}"


def _probed(hook: str, copy: bool, lab: Lab) -> Figures:
    load = Load("loop empty-mark" if hook == "marker" else "loop empty-call")

    def trace() -> None:
        ready = _optimise(lab, hook)
        calls = lab.run(f"""
            modprobe tm_bench_probe kprobe={hook != "marker":d} copy={copy:d}
            {ready}
            {LOAD}
            cat /sys/module/tm_bench_probe/parameters/calls
            rmmod tm_bench_probe
        """)
        _optimise(lab, "optimised")
        if int(calls) != load.total:
            raise BenchError(f"the probe ran {int(calls)} times of {load.total}")

    return lab.added(load, trace)


def _recorded(hook: str, lab: Lab) -> Figures:
    if hook == "marker":
        return events.measure(events.MARKER, Tracemark(), "tracemark", lab)
    case = events.Case(Load("loop empty-call"), {"tracemark": "tm_bench_probe:*"})
    attach = f"modprobe tm_bench_probe kprobe=1 record=1; {_optimise(lab, hook)}"
    figures = events.measure(case, Tracemark(before_load=attach), "tracemark", lab)
    lab.run("rmmod tm_bench_probe")
    _optimise(lab, "optimised")
    return figures


def experiments() -> Iterator[Experiment]:
    for kind in KINDS:
        for loop in ("empty", "copy"):
            yield Experiment(f"disabled/{loop}", kind, partial(_disabled, loop, kind))
        yield Experiment("site", kind, partial(_site_bytes, kind))
    for hook in HOOKS:
        yield Experiment("probe/empty", hook, partial(_probed, hook, False))
        yield Experiment("probe/copy", hook, partial(_probed, hook, True))
        yield Experiment("probe/record", hook, partial(_recorded, hook))
