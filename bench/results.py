# SPDX-License-Identifier: GPL-2.0-only
"""A table of figures, and the JSON file that holds it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from harness import TOP

from .lab import BenchError, Experiment, Figures

VERSION = 1
COMMITTED = TOP / "bench" / "results"
# Each has a file of results: a guest's kernel, or this machine itself.
KERNELS = ("6.1", "6.12", "newest")
SUITES = (*KERNELS, "native")


@dataclass
class Results:
    unit: str = "instructions"  # or "ns"
    versions: dict[str, str] = field(default_factory=dict)
    figures: dict[str, dict[str, float]] = field(default_factory=dict)  # by row

    @classmethod
    def committed(cls, suite: str) -> "Results":
        path = COMMITTED / f"{suite}.json"
        if not path.exists():
            return cls("ns" if suite == "native" else "instructions")
        stored = json.loads(path.read_text())
        if stored.pop("version") != VERSION:
            raise BenchError(f"{path} has an unknown version; remove it")
        return cls(**stored)

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        stored = {"version": VERSION} | asdict(self)
        path.write_text(json.dumps(stored, indent=1, sort_keys=True) + "\n")

    def get(self, row: str, column: str = "tracemark") -> float | None:
        return self.figures.get(row, {}).get(column)

    def forget(self, experiment: Experiment) -> None:
        for row, columns in self.figures.items():
            if row.partition(".")[0] == experiment.row:
                columns.pop(experiment.column, None)

    def add(self, experiment: Experiment, figures: Figures) -> None:
        self.forget(experiment)
        for ending, value in figures.items():
            row = self.figures.setdefault(experiment.row + ending, {})
            row[experiment.column] = round(value, 3 if self.unit == "ns" else 2)
