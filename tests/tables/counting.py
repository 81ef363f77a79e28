# SPDX-License-Identifier: GPL-2.0-only
"""What known_reads does, and ways to compare a table with that."""

from collections import Counter, defaultdict
from typing import NamedTuple

EBADF = 9
READERS = "--filter 'comm ~ \"reader*\"'"
PREAD = "syscalls:pread64"


class Call(NamedTuple):
    cpu: int
    comm: str
    count: int
    ret: int


def known_reads(count, cpus=2):
    return [
        Call(cpu, f"reader{cpu % 2}", size, -EBADF if i % 10 == 9 else size)
        for cpu in range(cpus)
        for i in range(count)
        for size in [i % 50 * (cpu + 1)]
    ]


def bucket(value):
    """Where the bucket of a value begins"""
    return None if value < 0 else value and 1 << value.bit_length() - 1


def expected(calls, by, total=None, hist=None):
    """Maps each key to its count, sum and histogram."""
    groups = defaultdict(list)
    for call in calls:
        groups[tuple(getattr(call, name) for name in by)].append(call)
    return {
        key: (
            len(group),
            total and sum(getattr(call, total) for call in group),
            hist and Counter(bucket(getattr(call, hist)) for call in group),
        )
        for key, group in groups.items()
    }


def found(table):
    """The same of a table's JSON"""
    rows = {
        tuple(row["key"].values()): (
            row["count"],
            row["sum"],
            row["histogram"] and {b["from"]: b["count"] for b in row["histogram"]},
        )
        for row in table["rows"]
    }
    assert len(rows) == len(table["rows"]), "a key is there twice"
    return rows


def counts(table):
    return {key: count for key, (count, _, _) in found(table).items()}


def by_name(document):
    return {table["name"]: table for table in document["tables"]}


def shown(guest, options=""):
    return by_name(guest.run(f"tracectl table show --json {options}").json())
