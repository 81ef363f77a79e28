# SPDX-License-Identifier: GPL-2.0-only
"""Tables stay exact under writers in every context, while all else changes."""

import os
from collections import Counter

import pytest

from harness import Options
from torture import CPUS, EVENTS, LETTERS, Round

SEED = int(os.environ.get("TRACEMARK_SEED", "1"))
TABLES = {
    "quick": f"{EVENTS} --by cpu,context --sum n --hist n",
    "general": f"{EVENTS} --by uid,cpu,context --sum n --hist n",
    "texts": "tm_test_torture:text --by text",
    # These two insert at nearly every hit, and the first soon has no room.
    "full": f"{EVENTS} --by n --rows 500",
    "checks": f"{EVENTS} --by check --sum check --rows 30000 --filter 'n < 2000'",
}


class TableRound(Round):
    def toggle_table(self):
        by = self.random.choice(["n", "comm", "stack", "event,irq_state"])
        return (
            "tracectl table remove -s counts extra ||"
            f" tracectl table add -s counts extra {EVENTS} --by {by} --rows 64"
        )

    def changes(self, count):
        for number, change in enumerate(super().changes(count)):
            yield change
            if number % 2:
                yield self.toggle_table()
        yield "tracectl table show -s counts quick >/dev/null"


def check_of(cpu, context, n):
    return (n + ((cpu * 4 + context) << 24)) * 2654435761 % 2**32


def check(tables, emitted):
    """Each source numbers its markers from 0, so its count implies the rest."""
    sources = {}
    for row in tables["quick"]:
        count = sources[row["key"]["cpu"], row["key"]["context"]] = row["count"]
        buckets = Counter(n and 1 << n.bit_length() - 1 for n in range(count))
        assert row["sum"] == count * (count - 1) // 2
        assert {b["from"]: b["count"] for b in row["histogram"]} == buckets
    assert sum(sources.values()) == emitted
    assert {context for _, context in sources} == {0, 1, 2, 3}
    general = [row | {"key": None} for row in tables["general"]]
    assert general == [row | {"key": None} for row in tables["quick"]]

    every = [(n, check_of(*s, n)) for s, count in sources.items() for n in range(count)]
    texts = Counter(LETTERS[value >> 27 :] for n, value in every if n % 8 == 0)
    assert {row["key"]["text"]: row["count"] for row in tables["texts"]} == texts
    checks = {
        row["key"]["check"]: (row["count"], row["sum"]) for row in tables["checks"]
    }
    assert checks == {value: (1, value) for n, value in every if n < 2000}


@pytest.mark.parametrize("count", [1, pytest.param(12, marks=pytest.mark.slow)])
def test_tables_are_exact_under_torture(boot, count):
    guest = boot(cpus=CPUS, parallel=count > 1 or Options.parallel)
    script = [
        f"modprobe tm_test_torture seed={SEED}",
        "tracectl create counts -o counts --mode flight -e mydrv:none --buffer-size 8k",
        *(f"tracectl table add {name} {words}" for name, words in TABLES.items()),
        "tracectl start",
    ]
    guest.run("\n".join(script))
    figures = TableRound(guest, SEED, "flight", "tsc").run(count=count, bursts=2)
    print(figures)

    tables = guest.run("tracectl table show -s counts --json").json()["tables"]
    dropped = {table["name"]: table["dropped"] for table in tables}
    rows = {table["name"]: table["rows"] for table in tables}
    held = sum(row["count"] for row in rows["full"])
    assert held + dropped.pop("full") == figures["emitted"] > held
    dropped.pop("extra", None)
    assert not any(dropped.values())
    check(rows, figures["emitted"])
