# SPDX-License-Identifier: GPL-2.0-only
"""What an event costs in each of the usual ways to set a tracer up."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from .events import CASES, Case, measure
from .lab import Experiment, Figures, Lab, Load
from .tracers import Ftrace, Lttng, Record, Tracemark, Tracer


@dataclass(frozen=True)
class Setup:
    tracers: dict[str, Tracer]
    filters: dict[str, str] = field(default_factory=dict)  # by tracer
    rejects: bool = False  # every event of the load
    events: dict[str, str] = field(default_factory=dict)  # in place of the load's

    def measure(self, case: Case, family: str, lab: Lab) -> Figures:
        case = replace(
            case,
            events=case.events | self.events,
            condition=self.filters.get(family, ""),
            kept=0 if self.rejects else None,
        )
        return measure(case, self.tracers[family], family, lab)


def _tracers(**own: Tracer) -> dict[str, Tracer]:
    return {"tracemark": Tracemark(), "ftrace": Ftrace(), "lttng": Lttng(), **own}


SECOND_INSTANCE = """
    mkdir instances/second; echo 8192 >instances/second/buffer_size_kb
    cat set_event >instances/second/set_event
"""
LTTNG_TASK = "lttng add-context -k -t tid -t procname"
# LTTng cannot follow children, so the shell that becomes the load tracks itself.
LTTNG_FOLLOW = Lttng(
    f"{LTTNG_TASK}; lttng untrack -k --all --pid",
    prefix="""sh -c 'lttng track -k --pid $$; exec "$@"' -""",
)
LATENCY = "tracectl trigger add --latency syscall --over 1000s --do snapshot"
# Process 2 starts only kernel threads.
STRANGER = 2

SETUPS = {
    "record": Setup(
        {
            "tracemark": Record(),
            "ftrace": Ftrace("echo 1 >options/event-fork; echo $$ >set_event_pid"),
            "lttng": LTTNG_FOLLOW,
        }
    ),
    "cgroup": Setup({"tracemark": Record(by_cgroup=True)}),
    # ftrace always has the task, so its figure is that of a plain channel.
    "context": Setup(
        {"tracemark": Tracemark("--context tid,comm"), "lttng": Lttng(LTTNG_TASK)}
    ),
    "accepted": Setup(
        _tracers(),
        {
            "tracemark": "common_pid > 1",
            "ftrace": "common_pid > 1",
            "lttng": "$ctx.tid > 1",
        },
    ),
    "rejected": Setup(
        _tracers(),
        {
            "tracemark": 'comm == "nginx"',
            "ftrace": 'comm == "nginx"',
            "lttng": '$ctx.procname == "nginx"',
        },
        rejects=True,
    ),
    # Each entry is held until its exit decides. The others filter the ends apart.
    "call-kept": Setup({"tracemark": Tracemark()}, {"tracemark": "ret == 0"}),
    "call-dropped": Setup(
        {"tracemark": Tracemark()}, {"tracemark": "duration > 100s"}, rejects=True
    ),
    "unfollowed": Setup(
        {
            "tracemark": Tracemark(f"--pid {STRANGER}"),
            "ftrace": Ftrace(f"echo {STRANGER} >set_event_pid"),
            "lttng": Lttng(f"lttng track -k --pid {STRANGER}"),
        },
        rejects=True,
    ),
    "two": Setup(
        {
            "tracemark": Tracemark(sessions=2),
            "ftrace": Ftrace(SECOND_INSTANCE),
            "lttng": Lttng(sessions=2),
        }
    ),
    # It is LTTng's only clock.
    "monotonic": Setup(
        _tracers(
            tracemark=Tracemark("--clock monotonic"),
            ftrace=Ftrace("echo boot >trace_clock"),
        )
    ),
    # The call is both recorded and timed. Debian's ftrace has no synthetic events.
    "latency": Setup({"tracemark": Tracemark(before_load=LATENCY)}),
    "other": Setup(
        _tracers(),
        rejects=True,
        events={
            # One with a path would have us record the machine's descriptors.
            "tracemark": "syscalls:vhangup",
            "ftrace": "syscalls:sys_enter_swapoff syscalls:sys_exit_swapoff",
            "lttng": "--syscall swapoff",
        },
    ),
}

# With contexts, the buffer holds no more.
GETUID = replace(CASES["getuid"], load=Load("getuid", 50000, runs=2))

# Each is a row, with the event that it measures and the set-up.
ROWS = {f"setup/{name}": (GETUID, setup) for name, setup in SETUPS.items()}
ROWS |= {
    f"setup/{event}/{name}": (
        CASES[event],
        replace(SETUPS[name], tracers={"tracemark": SETUPS[name].tracers["tracemark"]}),
    )
    for event in ("marker", "sched_switch")
    for name in ("record", "context", "two")
}
# The peers record the address, and not what has become of the socket.
ROWS["setup/connect/unnamed"] = (
    replace(CASES["connect"], extra=0),
    Setup({"tracemark": Tracemark("--no-fd-names")}),
)


def experiments() -> Iterator[Experiment]:
    for row, (case, setup) in ROWS.items():
        for family in setup.tracers:
            yield Experiment(row, family, partial(setup.measure, case, family))
