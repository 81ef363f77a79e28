# SPDX-License-Identifier: GPL-2.0-only
"""How much whole workloads slow down, in per cent: tbench, ping and gcc."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness import TOP

from .lab import LOAD, BenchError, Experiment, Figures, Lab, Load
from .tracers import TRACERS, Record, Recording, Tracemark

# The scheduler's two hot events, interrupts, softirqs and every system call
CORE_SET = {
    "tracemark": "sched:sched_switch sched:sched_waking irq:* syscalls:*",
    "ftrace": "sched:sched_switch sched:sched_waking irq:* raw_syscalls:*",
    "lttng": "sched_switch,sched_waking,irq_*;--syscall --all",
}

# tbench's script is far longer than our run, and its start is not typical. An
# even sample of it keeps the mix of requests, and repeats many times in a run.
# The run ends with tbench's first report, after a second.
# Every page that a timed run touches is in memory first: while the guest waits
# for the host, its clock runs on.
TBENCH = """
    cat /usr/bin/tbench /usr/bin/tbench_srv /usr/lib/*/libpopt.so.0 >/dev/null
    tbench_srv >/dev/null &
    server=$!
    until grep -q :1B5B /proc/net/tcp; do sleep 0.01; done
    [ -p /tmp/reports ] || mkfifo /tmp/reports
    setsid /usr/bin/tbench -c /tmp/client.txt -t 2 1 127.0.0.1 >/tmp/reports &
    grep -m1 execute /tmp/reports
    kill -KILL $server -$!
"""
TBENCH_SCRIPT = Path("/usr/share/dbench/client.txt")
TBENCH_STRIDE = 331

COMMANDS = {
    "ping": Load("command /usr/bin/ping -q -f -c 2000 127.0.0.1", 1, runs=8),
    "compile": Load(
        f"command gcc -O2 -D_GNU_SOURCE -S -o /tmp/out.s {TOP}/bench/native/disabled.c",
        1,
        runs=5,
    ),
}


def _check(recording: Recording, *wanted: str) -> None:
    """The ring has wrapped, so there is no exact count to compare with."""
    missing = [
        word
        for word in wanted
        if recording.names and not any(word in name for name in recording.names)
    ]
    if missing or recording.events < 1000:
        raise BenchError(f"only {recording.events} events, and none of {missing}")


def _idle(lab: Lab) -> None:
    """Runs LOAD with the daemon and the default set's modules there, unused."""
    lab.run(f"""
        tracectl create idle --mode flight -o /tmp/idle
        tracectl start; tracectl destroy; rm -rf /tmp/idle
        grep -q ^tracemark_probe_sched /proc/modules
        {LOAD}
    """)


def _core_set(column: str, lab: Lab) -> None:
    events = CORE_SET[column.partition("-")[0]]
    _check(TRACERS[column].record(lab, events), "sched_switch", "softirq", "sys")


def _beside_record(lab: Lab) -> None:
    recording = Record(flight=True).record(lab, CORE_SET["tracemark"])
    _check(recording, "sched_switch", "softirq", "sys")


def _default_set(lab: Lab) -> None:
    _check(Tracemark().record(lab, ""), "sys_")


def _remove_tracemark(lab: Lab) -> None:
    lab.guest.stop_daemon()
    lab.run("""
        for name in $(grep -o '^tracemark[a-z_0-9]*' /proc/modules); do
            rmmod $name
        done
    """)


def _throughput(lab: Lab, trace: Callable[[Lab], object]) -> float:
    sample = lab.new_folder() / "client.txt"
    requests = TBENCH_SCRIPT.read_text().splitlines(keepends=True)
    sample.write_text("".join(requests[TBENCH_STRIDE - 1 :: TBENCH_STRIDE]))
    lab.run(f"cp {sample} /tmp")
    lab.set_script(TBENCH.strip())
    trace(lab)
    found = re.search(r"([\d.]+) MB/sec +execute", lab.output())
    if not found or not float(found[1]):
        raise BenchError(f"tbench printed no throughput:\n{lab.output()}")
    return float(found[1])


def _tbench(trace: Callable[[Lab], object], lab: Lab) -> Figures:
    if "tbench" not in lab.untraced:
        _remove_tracemark(lab)
        lab.untraced["tbench"] = {"": _throughput(lab, lambda lab: lab.run(LOAD))}
    return {"": 100 * (1 - _throughput(lab, trace) / lab.untraced["tbench"][""])}


def _command(load: Load, trace: Callable[[Lab], object], lab: Lab) -> Figures:
    if load not in lab.untraced:
        _remove_tracemark(lab)
    added = lab.added(load, lambda: trace(lab))[""]
    return {"": 100 * added / lab.untraced[load][""]}


def experiments() -> Iterator[Experiment]:
    setups: dict[str, Callable[[Lab], object]] = {
        column: partial(_core_set, column)
        for column in ("tracemark", "tracemark-monotonic", "ftrace", "lttng")
    }
    setups |= {"tracemark-idle": _idle}
    setups |= {"tracemark-both": _beside_record}
    for column, trace in setups.items():
        yield Experiment("tbench", column, partial(_tbench, trace))
    for row, load in COMMANDS.items():
        yield Experiment(row, "tracemark-idle", partial(_command, load, _idle))
        yield Experiment(row, "tracemark", partial(_command, load, _default_set))
