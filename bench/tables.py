# SPDX-License-Identifier: GPL-2.0-only
"""The tables of docs/performance.md, as Markdown."""

from collections.abc import Iterable, Iterator
from itertools import product

from .lab import PEERS
from .results import KERNELS, Results

MISSING = "-"

TRACERS = {
    "tracemark": "Tracemark",
    "tracemark-monotonic": "`--clock monotonic`",
    "ftrace": "ftrace",
    "lttng": "LTTng",
    "perf": "perf",
    "bpftrace": "bpftrace",
}
EVENTS = {
    "marker": "An int and a pointer",
    "string": "An int and a string of 31 letters",
    "filter": "Rejected by a filter",
    "sched_switch": "`sched_switch`",
    "getuid": "`getuid`, entry or exit",
    "openat": "`openat` with a path of 31 letters, entry or exit",
    "connect": "`connect` to an IPv4 address, entry or exit",
    "execve": "`execve` with its path and four words, entry or exit",
    "generated": "`signal_generate`, a generated probe",
    "bridge": "A module's `TRACE_EVENT`, by the bridge",
    "kprobe": "A kprobe with two arguments",
    "kretprobe": "A kretprobe",
    "function": "A traced call (`function_graph`)",
    "usdt": "A `MARK` in a program",
}
# We aim to take at most 1/N of the best peer's instructions.
SHARES = {"marker": 8, "sched_switch": 10, "getuid": 6, "generated": 5, "bridge": 1}
SHARES |= {"usdt": 1}
SHARES |= {"connect": 3, "execve": 3}
# For a getuid entry or exit: the title, and the most instructions on Linux 6.1
SETUPS = {
    "getuid": ("One plain channel", 79),
    "setup/record": ("`record -- COMMAND`", 135),
    "setup/cgroup": ("`record --cgroup PATH`", 135),
    "setup/context": ("`--context tid,comm`", 125),
    "setup/accepted": ("A filter of one comparison, accepted", 140),
    "setup/rejected": ("A filter on `comm`, rejected", 80),
    "setup/call-kept": ("A filter on the call's result, accepted", 320),
    "setup/call-dropped": ("A filter on the call's duration, rejected", 270),
    "setup/unfollowed": ("A task that is not followed", 80),
    "setup/two": ("Two sessions", 170),
    "setup/monotonic": ("`--clock monotonic`", 175),
    "setup/latency": ("Recorded, and timed by a latency trigger", 220),
    "setup/other": ("Only another call is enabled", 55),
}
LIMITS = {row: limit for row, (_, limit) in SETUPS.items()} | {"string": 130}
# Linux 6.12 may take this much more.
LATER_KERNEL = 1.1
# A hit on a table is to take at most a third of the best peer's instructions.
COUNTS = {
    "table/count": "A marker, counted",
    "table/comm": "A marker, by `comm`",
    "table/histogram": "A marker, by `comm` and with a histogram",
    "table/sched_switch": "`sched_switch`, by `next_pid`",
    "table/getuid": "`getuid`, by `comm`",
}
# The most bytes that a record may take
BYTES = {"marker": 18, "sched_switch": 52}
SITES = {"mark": "`MARK`", "generic": "`MARK_GENERIC`", "immediate": "Immediate value"}
HOOKS = {
    "marker": "Marker",
    "optimised": "Optimised kprobe",
    "breakpoint": "Breakpoint kprobe",
}
DRAINS = {
    "tracemark": "Tracemark",
    "splice": "`--drain splice`",
    "mmap": "`--drain mmap`",
    "read": "`--drain read`",
    "tracemark-monotonic": "`--clock monotonic`",
    "ftrace": "`trace-cmd record`",
    "lttng": "LTTng",
}

DRAIN_FIGURES = ("an event", "rate")

Row = list[str]


def _number(value: float | None, digits: int = 0, unit: str = "") -> str:
    # Adding 0 turns -0.0 into 0.0.
    return MISSING if value is None else f"{round(value, digits) + 0:,.{digits}f}{unit}"


def _less(value: float | None, other: float | None) -> float | None:
    return None if value is None or other is None else value - other


def _over(value: float | None, other: float | None) -> float | None:
    return None if value is None or not other else value / other


def _table(heading: Row, rows: Iterable[Row]) -> str:
    rule = ["---"] + ["--:"] * (len(heading) - 1)
    lines = [heading, rule, *(row for row in rows if set(row[1:]) != {MISSING})]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _grid(
    results: Results,
    rows: dict[str, str],
    columns: dict[str, str],
    digits: int = 0,
    unit: str = "",
) -> str:
    def cells(row: str) -> Row:
        return [_number(results.get(row, column), digits, unit) for column in columns]

    lines = [[title, *cells(row)] for row, title in rows.items()]
    return _table(["", *columns.values()], lines)


def _pick(*columns: str) -> dict[str, str]:
    return {column: TRACERS[column] for column in columns}


def best_peer(results: Results, row: str) -> float | None:
    return min(filter(None, (results.get(row, peer) for peer in PEERS)), default=None)


def _target(title: str, limit: float, unit: str, *values: float | None) -> Row:
    """Takes a value for each suite."""
    digits = {"%": 1, "x": 2, " bytes": 0}[unit]
    cells = ["" if value is None else _number(value, digits, unit) for value in values]
    known = [value for value in values if value is not None]
    verdict = "**missed**" if any(value > limit for value in known) else "met"
    return [title, f"{limit:.3g}{unit}", *cells, verdict if known else "not measured"]


def _samples(suites: dict[str, Results]) -> Iterator[Row]:
    def cells(kernel: str, row: str) -> Row:
        return [_number(suites[kernel].get(row, who)) for who in ("tracemark", "perf")]

    methods = {"sample/fp": "With frame pointers", "sample/dwarf": "With `dwarf`"}
    for row, title in methods.items():
        for kernel in KERNELS:
            yield [f"{title}: instructions on {kernel}", *cells(kernel, row)]
        yield [f"{title}: bytes", *cells("6.1", f"{row}.bytes")]


def _targets(suites: dict[str, Results]) -> Iterator[Row]:
    def shares(row: str, theirs: str = "") -> Iterator[float | None]:
        for results in suites.values():
            ratio = _over(results.get(row), best_peer(results, theirs or row))
            yield ratio and 100 * ratio

    def figures(row: str, column: str = "tracemark") -> list[float | None]:
        return [results.get(row, column) for results in suites.values()]

    titles = EVENTS | {
        "everything": "The mean of `-e '*'`",
        "drain/file": "Recorded and stored in a file",
        "drain/mib": "Draining a MiB",
    }
    others = {"everything": 3, "drain/file": 4, "drain/mib": 1}
    for row, parts in (SHARES | others).items():
        title = titles[row]
        yield _target(f"{title}: of the best peer", 100 / parts, "%", *shares(row))
    yield _target(
        "`connect` with `--no-fd-names`, which is the peers' detail: of the best peer",
        100 / SHARES["connect"],
        "%",
        *shares("setup/connect/unnamed", "connect"),
    )
    for row, title in COUNTS.items():
        yield _target(
            f"{title}, in a table: of the best peer", 100 / 3, "%", *shares(row)
        )
    for row, limit in BYTES.items():
        # Rounding takes off the packets' headers.
        sizes = [size and round(size) for size in figures(f"{row}.bytes")]
        yield _target(f"{EVENTS[row]}: a record", limit, " bytes", *sizes)
    for title, column, percent in (
        ("throughput lost", "tracemark", 4),
        ("lost with a `record` beside the flight recorder", "tracemark-both", 9),
        ("lost with `--clock monotonic`", "tracemark-monotonic", 10),
    ):
        yield _target(f"tbench: {title}", percent, "%", *figures("tbench", column))
    idle = figures("tbench", "tracemark-idle")
    yield _target("tbench: lost while loaded but idle", 0.1, "%", *idle)
    for title, case, base, most in (
        ("A write's time, over the bare clock read's", "alone", "clock", 1.25),
        ("With a reader, over without", "reader", "alone", 1.1),
        ("On two cores, over one", "two-cores", "alone", 1.1),
    ):
        times = figures(f"native/ring.{case}"), figures(f"native/ring.{base}")
        yield _target(title, most, "x", *map(_over, *times))


def _setups(suites: dict[str, Results]) -> Iterator[Row]:
    main, later = suites["6.1"], suites["6.12"]
    for row, (title, limit) in SETUPS.items():
        figures: list[float | None] = [limit, main.get(row), later.get(row)]
        figures += [main.get(row, "ftrace"), main.get(row, "lttng")]
        yield [title, *map(_number, figures)]


def _newest(stable: Results, newest: Results) -> Iterator[Row]:
    for row, title in EVENTS.items():
        costs = stable.get(row), newest.get(row)
        floors = stable.get(row, "floor"), newest.get(row, "floor")
        ratio = _over(costs[1], costs[0])
        more = _number(ratio and 100 * ratio - 100, 0, "%")
        yield [title, *map(_number, costs), more, *map(_number, floors)]


def _other_setups(results: Results) -> Iterator[Row]:
    for event in ("marker", "sched_switch"):
        rows = [event, *(f"setup/{event}/{n}" for n in ("record", "context", "two"))]
        yield [EVENTS[event], *(_number(results.get(row)) for row in rows)]


def _routes(native: Results) -> Iterator[Row]:
    for row, (title, _) in SETUPS.items():
        name = row.removeprefix("setup/")
        clock = "monotonic-clock" if name == "monotonic" else "clock"
        time = native.get(f"native/routes.{name}")
        ratio = _over(time, native.get(f"native/routes.{clock}"))
        most = 2 if name == "two" else 1.5
        if ratio:
            verdict = "met" if ratio <= most else "**missed**"
            yield [title, _number(time, 2), _number(ratio, 2, "x"), f"{most}x", verdict]


def _behind(suites: dict[str, Results]) -> Iterator[Row]:
    """Lists each figure of an event in which a peer does better."""
    cases = [
        ("", "tracemark", "instructions"),
        ("", "tracemark-monotonic", "instructions with `--clock monotonic`"),
        (".bytes", "tracemark", "bytes"),
    ]
    for (ending, column, what), (row, title) in product(cases, EVENTS.items()):
        cells = []
        for results in (suites["6.1"], suites["6.12"]):
            best = best_peer(results, row + ending)
            ratio = _over(results.get(row + ending, column), best)
            if ratio and ratio > 1:
                peer = next(p for p in PEERS if results.get(row + ending, p) == best)
                cells.append(f"{ratio:.2f}x {TRACERS[peer]}'s")
            else:
                cells.append(MISSING)
        yield [f"{title}: {what}", *cells]


def _disabled(guest: Results, native: Results) -> Iterator[Row]:
    for loop, title in (("empty", "an empty loop"), ("copy", "a 4,096-byte copy")):
        counts = [_number(guest.get(f"disabled/{loop}", kind)) for kind in SITES]
        yield [f"Instructions added to {title}", *counts]
        times = [native.get(f"native/disabled.{loop}-{k}") for k in ("none", *SITES)]
        added = [_number(_less(time, times[0]), 2) for time in times[1:]]
        yield [f"Nanoseconds added to its {_number(times[0], 2)}, natively", *added]
    for part, title in {
        "likely": "on the likely path",
        "unlikely": "on the unlikely path",
        "data": "of data",
    }.items():
        yield [
            f"Bytes {title}",
            *(_number(guest.get(f"site.{part}", k)) for k in SITES),
        ]


def _drains(results: Results) -> Iterator[Row]:
    for column, title in DRAINS.items():
        cells = [title]
        for row in ("drain/file", "drain/socket"):
            cells += [
                _number(results.get(row, column), 1),
                _number(results.get(f"{row}.rate", column)),
            ]
        yield cells


def _versions(suites: dict[str, Results]) -> str:
    """Says what was measured, and on what."""
    names = sorted({name for results in suites.values() for name in results.versions})
    rows = [
        [name, *(results.versions.get(name, MISSING) for results in suites.values())]
        for name in names
    ]
    return _table(["", *suites], rows)


def tables(suites: dict[str, Results]) -> dict[str, str]:
    main, native = suites["6.1"], suites["native"]
    sizes = {f"{row}.bytes": title for row, title in EVENTS.items()}
    probes = {
        "probe/empty": "A probe that only counts",
        "probe/copy": "A probe that copies the arguments",
        "probe/record": "Recorded",
    }
    workloads = {
        "tbench": "tbench, core set",
        "ping": "Ping flood, default set",
        "compile": "Compiling, default set",
    }
    setups = {"tracemark-idle": "Idle", "tracemark": "Tracemark"}
    setups |= {"tracemark-both": "With `record`"}
    setups |= _pick("tracemark-monotonic", "ftrace", "lttng")
    ring = {
        "native/ring.clock": "The bare clock read",
        "native/ring.alone": "A write, with no reader",
        "native/ring.reader": "A write, with a reader on another core",
        "native/ring.two-cores": "A write, on each of two cores",
    }
    growth = {
        "growth/events": "Events",
        "growth/buffer": "Buffer size",
        "growth/enabled": "Enabled events",
        "growth/sessions": "Sessions that each record the hit",
    }
    drains = [f"{to}: {what}" for to in ("File", "Socket") for what in DRAIN_FIGURES]
    judged = {name: suites[name] for name in suites if name != "newest"}
    kernels = ["", "6.12", "Newest", "More", "Floor on 6.12", "Floor on the newest"]
    return {
        "targets": _table(["Target", "At most", *judged, ""], _targets(judged)),
        "newest": _table(kernels, _newest(suites["6.12"], suites["newest"])),
        "behind": _table(["", "6.1", "6.12"], _behind(suites)),
        "events-6.1": _grid(main, EVENTS, TRACERS),
        "events-6.12": _grid(suites["6.12"], EVENTS, TRACERS),
        "setups": _table(
            ["", "At most", "Tracemark", "On 6.12", "ftrace", "LTTng"], _setups(suites)
        ),
        "other-setups": _table(
            ["", "Plain", "`record`", "`tid,comm`", "Two sessions"], _other_setups(main)
        ),
        "counts": _grid(main, COUNTS, _pick("tracemark", "ftrace", "bpftrace")),
        "everything": _grid(
            main,
            {"everything": "Instructions an event", "everything.events": "Events"},
            _pick("tracemark", "ftrace"),
        ),
        "routes": _table(
            ["", "Nanoseconds", "Of the clock read", "At most", ""], _routes(native)
        ),
        "mib": _grid(
            main,
            {"drain/mib": "Instructions a MiB"},
            {"write": "A bare `write`"}
            | {c: DRAINS[c] for c in ("tracemark", "mmap", "ftrace", "lttng")},
        ),
        "samples": _table(["", "Tracemark", "perf"], _samples(suites)),
        "bytes": _grid(main, sizes, _pick("tracemark", "ftrace", "lttng")),
        "disabled": _table(["", *SITES.values()], _disabled(main, native)),
        "probes": _grid(main, probes, HOOKS),
        "workloads": _grid(main, workloads, setups, 1, "%"),
        "ring": _grid(native, ring, {"tracemark": "Nanoseconds"}, 2),
        "drain": _table(["", *drains], _drains(main)),
        "growth": _grid(main, growth, {"tracemark": "Instructions a hit"}),
        "versions": _versions(suites),
    }
