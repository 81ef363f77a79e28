# SPDX-License-Identifier: GPL-2.0-only
"""Each tracer as a flight recorder with 8 MiB a CPU, and what it then holds."""

import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from harness.host import run

from . import lttng_build
from .lab import LOAD, Lab

TRACEFS = "/sys/kernel/tracing"
PROGRAM = "/usr/bin/bench_load"
CGROUP = "/sys/fs/cgroup/bench"


@dataclass(frozen=True)
class Recording:
    events: int  # read back from the tracer
    size: int = 0  # bytes that they take, where the tracer tells
    names: frozenset[str] = frozenset()  # of the events, where it tells


class Tracer(Protocol):
    def record(self, lab: Lab, events: str, condition: str = "") -> Recording:
        """Runs LOAD with `events`, in the tracer's own words, enabled."""


def read_ctf(lab: Lab, path: str) -> Recording:
    """Reads back and removes the CTF traces under a folder of the guest."""
    lab.run(f"find {path} -name state_0 -delete")  # Our state dump is no load.
    folder = lab.fetch(path)
    size = sum(
        stream.stat().st_size
        for metadata in folder.rglob("metadata")
        for stream in metadata.parent.iterdir()
        if stream.is_file() and stream != metadata
    )
    sample = 'babeltrace2 --no-delta --fields=emf "$0" | head -5000 | cut -d" " -f2'
    with lab.paused():
        names = frozenset(run("sh", "-c", sample, folder).split())
        events = count_events(folder)
    shutil.rmtree(folder)
    return Recording(events, size, names)


def count_events(folder: Path) -> int:
    counts = run("babeltrace2", folder, "-c", "sink.utils.counter", "-p", "step=+0")
    return int(re.findall(r"(\d+) Event message", counts)[0])


def _filter(condition: str) -> str:
    return f"--filter {shlex.quote(condition)}" if condition else ""


@dataclass(frozen=True)
class Tracemark:
    options: str = ""  # of tracectl create
    buffer_size: str = "8M"
    sessions: int = 1
    before_load: str = ":"

    def record(self, lab: Lab, events: str, condition: str = "") -> Recording:
        enable = f"tracectl enable {events} {_filter(condition)}" if events else ""
        lab.run(f"""
            set -f
            for name in $(seq -f bench%g {self.sessions}); do
                tracectl create $name --mode flight -o /tmp/$name \\
                    --buffer-size {self.buffer_size} {self.options}
                {enable}
                tracectl start
            done
            {self.before_load}
            {LOAD}
            tracectl stop
            tracectl snapshot -o /tmp/snapshot
            for name in $(seq -f bench%g {self.sessions}); do
                tracectl destroy $name
                rm -rf /tmp/$name
            done
        """)
        return read_ctf(lab, "/tmp/snapshot")


@dataclass(frozen=True)
class Record:
    """`tracectl record -- LOAD`, perhaps while a flight recorder is left on."""

    flight: bool = False  # with the same events
    by_cgroup: bool = False  # it follows a cgroup that the command enters

    def record(self, lab: Lab, events: str, condition: str = "") -> Recording:
        chosen = f"-e {','.join(events.split())} --mode flight --buffer-size 8M"
        beside = f"tracectl create beside -o /tmp/beside {chosen} --start"
        command = f"-- {LOAD}"
        if self.by_cgroup:
            lab.run(f"mkdir -p {CGROUP}")
            enter = f"echo $$ >{CGROUP}/cgroup.procs"
            command = f"--cgroup {CGROUP} -- sh -c '{enter}; exec {LOAD}'"
        lab.run(f"""
            set -f
            {beside if self.flight else ""}
            tracectl record -o /tmp/recorded {chosen} {_filter(condition)} {command}
            {"tracectl destroy beside; rm -rf /tmp/beside" if self.flight else ""}
        """)
        return read_ctf(lab, "/tmp/recorded")


@dataclass(frozen=True)
class Ftrace:
    """`events` is for set_event, or a kprobe's definition, or graph:FUNCTION."""

    before_load: str = ":"  # runs in tracefs, in the shell that starts the load

    def record(self, lab: Lab, events: str, condition: str = "") -> Recording:
        if events.startswith(("p:", "r:")):
            enable = f"echo '{events}' >kprobe_events; echo 'kprobes:*' >set_event"
        elif events.startswith("graph:"):
            function = events.removeprefix("graph:")
            enable = f"echo {function} >set_ftrace_filter"
            enable += "; echo function_graph >current_tracer"
        else:
            enable = f"echo '{events}' | tr ' ' '\\n' >set_event"
        if condition:
            for event in events.replace(":", "/").split():
                enable += f"; echo '{condition}' >events/{event}/filter"
        text = lab.run(f"""
            cd {TRACEFS}
            echo 0 >tracing_on; echo 8192 >buffer_size_kb; echo >trace
            {enable}
            {self.before_load}
            echo 1 >tracing_on
            {LOAD}
            echo 0 >tracing_on
            cat per_cpu/cpu0/stats
            echo >set_event; echo nop >current_tracer; echo >set_ftrace_filter
            echo >kprobe_events; echo 0 >events/tm_bench/filter
            echo 0 >events/syscalls/filter; echo local >trace_clock
            # Writing even a newline would leave the filter on for all events.
            : >set_event_pid; echo 0 >options/event-fork
            find instances -mindepth 1 -maxdepth 1 -exec rmdir {{}} +
        """)
        stats = dict(re.findall(r"^(\w+): (\d+)$", text, re.MULTILINE))
        return Recording(int(stats["entries"]), int(stats["bytes"]))


@dataclass(frozen=True)
class Lttng:
    """`events` holds arguments of enable-event, separated by semicolons."""

    before_start: str = ":"
    sessions: int = 1
    prefix: str = ""  # of the load's command

    @staticmethod
    def start(lab: Lab) -> None:
        if not lab.first("lttng"):
            return
        lttng_build.install_tools(lab.guest)
        folder = lab.new_folder()
        with lab.paused():
            run("cp", "-rT", lttng_build.modules(lab.platform.kernel), folder)
        lab.versions["lttng-modules"] = lttng_build.version(lab.platform.kernel)
        lab.run(f"""
            mkdir -p /var/run
            unshare --mount sh -ec '
                mount --bind {folder} /lib/modules/$(uname -r)
                lttng-sessiond --daemonize --kmod-probes=sched,irq,tm-bench'
        """)

    def record(self, lab: Lab, events: str, condition: str = "") -> Recording:
        self.start(lab)
        enable = "\n".join(
            f"lttng enable-event -k -c bench {arguments} {_filter(condition)}"
            for arguments in events.split(";")
        )
        lab.run(f"""
            set -f
            for name in $(seq -f bench%g {self.sessions}); do
                lttng create $name --snapshot --output /tmp/lttng
                lttng enable-channel -k bench --subbuf-size 1M --num-subbuf 8 \\
                    --overwrite
                {enable}
                {self.before_start}
                lttng start
            done
            {self.prefix} {LOAD}
            lttng stop
            lttng snapshot record
            lttng destroy --all
        """)
        return read_ctf(lab, "/tmp/lttng")


class Perf:
    def record(self, lab: Lab, events: str, condition: str = "") -> Recording:
        if events.startswith("sdt_") and lab.first(events):
            cache = "perf --buildid-dir /tmp/perf-cache"
            lab.run(f"{cache} buildid-cache --add {PROGRAM}; {cache} probe %{events}")
        lab.run(f"""
            perf record --all-cpus --overwrite --mmap-pages 8M --synth no \\
                --no-bpf-event --no-buildid --output /tmp/perf.data \\
                --event {events} {_filter(condition)} -- {LOAD}
        """)
        data = lab.fetch("/tmp/perf.data")
        names = run("perf", "script", "--force", "-i", data, "-F", "event").split()
        return Recording(len(names))


class Bpftrace:
    """`events` is a program that prints a line for each event.

    It has no flight recorder, but formats nothing until the load has ended,
    because the load has the higher priority.
    """

    def record(self, lab: Lab, events: str, condition: str = "") -> Recording:
        options = f"-c '{LOAD}'"
        # With -c, it would seek a program's probe in the shell that starts the load.
        if events.startswith("usdt:"):
            options = "--unsafe"
            events += f' BEGIN {{ system("{LOAD}"); }}'
            events += ' t:sched:sched_process_exit /comm == "bench_load"/ { exit(); }'
        count = lab.run(
            "BPFTRACE_KERNEL_SOURCE= BPFTRACE_PERF_RB_PAGES=2048 "
            "bpftrace -q -B full -o /tmp/bpftrace "
            f"-e {shlex.quote(events)} {options}; grep -c '^[0-9]' /tmp/bpftrace"
        )
        return Recording(int(count))


TRACERS: dict[str, Tracer] = {
    "tracemark": Tracemark(),
    "tracemark-monotonic": Tracemark("--clock monotonic"),
    "ftrace": Ftrace(),
    "lttng": Lttng(),
    "perf": Perf(),
    "bpftrace": Bpftrace(),
}
