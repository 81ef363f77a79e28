# SPDX-License-Identifier: GPL-2.0-only
"""Holds a trace's tables, in whichever engine, against its report."""

import json
import subprocess
from collections import Counter

# Every engine must understand these.
FIGURES = {
    "calls": "SELECT host, name, count(*) FROM syscalls GROUP BY host, name",
    "total_ns": "SELECT host, name, sum(duration_ns) FROM syscalls GROUP BY host, name",
    "max_ns": "SELECT host, name, max(duration_ns) FROM syscalls GROUP BY host, name",
    "busy_ns": "SELECT host, cpu, sum(duration_ns) FROM slices WHERE tid != 0"
    " GROUP BY host, cpu",
    "idle_ns": "SELECT host, cpu, sum(duration_ns) FROM slices WHERE tid = 0"
    " GROUP BY host, cpu",
    "switches": "SELECT host, cpu, count(*) FROM sched_switch GROUP BY host, cpu",
    "wakeups": "SELECT host, 0, count(*) FROM wakeups GROUP BY host",
    "worst_wakeup": "SELECT host, 0, max(latency_ns) FROM wakeups GROUP BY host",
}


def ask(reader, place, statement, *options):
    """Returns the rows, as tuples."""
    printed = reader.run("query", place, statement, "--json", *options).stdout
    return json.loads(printed, object_pairs_hook=lambda row: tuple(v for _, v in row))


def export_to_full_disk(reader, folder, form, disk):
    """Returns the errors of an export to a tiny tmpfs, and the files left there."""
    disk.mkdir()
    script = 'mount -t tmpfs -o size=16k none "$0"; ! "$@"; find "$0" -type f -size +0'
    export = [reader.path, "export", folder, "--format", form, "-o", disk / "out"]
    done = subprocess.run(
        ["unshare", "--map-root-user", "--mount", "sh", "-ec", script, disk, *export],
        capture_output=True,
        text=True,
        check=True,
    )
    return done.stderr, done.stdout.splitlines()


def sql_figures(run):
    """`run` returns the rows of a statement."""
    return +Counter(
        {
            (figure, host, key): int(value or 0)
            for figure, statement in FIGURES.items()
            for host, key, value in run(statement)
        }
    )


def report_figures(reader, folder, *options):
    report = json.loads(reader.run("report", folder, "--json", *options).stdout)
    found = Counter()
    for host in report["hosts"]:
        name = host["name"]
        for call in host["syscalls"]:
            for figure in ("calls", "total_ns", "max_ns"):
                found[figure, name, call["name"]] = call.get(figure) or 0
        for cpu in host["cpus"]:
            for figure in ("busy_ns", "idle_ns", "switches"):
                found[figure, name, cpu["cpu"]] = cpu.get(figure) or 0
        found["wakeups", name, 0] = host["wakeups"]["count"]
        found["worst_wakeup", name, 0] = host["wakeups"].get("max_ns") or 0
    return +found
