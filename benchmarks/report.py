"""The table that every benchmark prints."""

import platform
import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import psutil

from priorpad.core.arrays import Floats


class Row(NamedTuple):
    """Its median is to be at most `target`, or at `least` this. One with neither is for comparison."""

    name: str
    values: Sequence[float] | Floats
    target: float | None = None
    least: float | None = None

    @property
    def met(self) -> bool:
        median = statistics.median(self.values)
        return (self.target is None or median <= self.target) and (self.least is None or median >= self.least)


def report(rows: Iterable[Row]) -> bool:
    """Print the table as its rows come, and say whether every median meets its target."""
    print(f"{psutil.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Measure | Runs | Median | Worst | Target |\n|---|---|---|---|---|")
    met = True
    for row in rows:
        worst = max(row.values) if row.least is None else min(row.values)
        figures = [statistics.median(row.values), worst, row.target or row.least or None]
        cells = ["" if f is None else f"{f:,.0f}" if f >= 1_000 else f"{f:.3g}" for f in figures]
        print(
            f"| {row.name} | {len(row.values)} | {' | '.join(cells)} |{' MISSED' * (not row.met)}", flush=True
        )
        met &= row.met
    print()
    return met
