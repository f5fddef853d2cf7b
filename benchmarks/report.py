"""The table that every benchmark prints."""

import platform
import statistics
from collections.abc import Sequence
from typing import NamedTuple

import psutil


class Row(NamedTuple):
    """Its median is to be at most `target`, or at `least` this. One with neither is for comparison."""

    name: str
    values: Sequence[float]
    target: float | None = None
    least: float | None = None

    @property
    def met(self) -> bool:
        median = statistics.median(self.values)
        return (self.target is None or median <= self.target) and (self.least is None or median >= self.least)


def report(rows: Sequence[Row]) -> bool:
    """Print the table, and say whether every median meets its target."""
    print(f"{psutil.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Measure | Runs | Median | Worst | Target |\n|---|---|---|---|---|")
    for name, values, target, least in rows:
        figures = [statistics.median(values), max(values) if least is None else min(values), target or least]
        cells = ["" if f is None else f"{f:,.0f}" if f >= 1_000 else f"{f:.3g}" for f in figures]
        print(f"| {name} | {len(values)} | {' | '.join(cells)} |")
    print()
    return all(row.met for row in rows)
