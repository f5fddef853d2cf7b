"""The table that every benchmark prints."""

import platform
import statistics
from collections.abc import Sequence
from typing import NamedTuple

import psutil


class Row(NamedTuple):
    """Smaller is better. A row without a target is there for comparison."""

    name: str
    values: Sequence[float]
    target: float | None = None

    @property
    def met(self) -> bool:
        return self.target is None or statistics.median(self.values) <= self.target


def report(rows: Sequence[Row]) -> bool:
    """Print the table, and say whether every median meets its target."""
    print(f"{psutil.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Measure | Runs | Median | Worst | Target |\n|---|---|---|---|---|")
    for name, values, target in rows:
        figures = [statistics.median(values), max(values), target]
        cells = ["" if f is None else f"{f:,.0f}" if f >= 1_000 else f"{f:.3g}" for f in figures]
        print(f"| {name} | {len(values)} | {' | '.join(cells)} |")
    print()
    return all(row.met for row in rows)
