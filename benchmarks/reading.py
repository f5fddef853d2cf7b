"""Time the reading of clean CSV files beside `pandas.read_csv`: `python -m benchmarks.reading`."""

import io
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.report import Row, report
from priorpad.core.tables import read_table

ROWS = 200_000
REPEATS = 3
TARGET = 20


def files() -> Iterator[tuple[str, str, dict[str, Any]]]:
    """The kind of each file, its text, and what pandas has to be told to read it."""
    random = np.random.default_rng(0)
    floats = pd.DataFrame(random.normal(size=(ROWS, 2)), columns=["x", "y"])
    rounded = (100 * floats).round(3)
    integers = pd.DataFrame(random.integers(1_000_000, size=(ROWS, 2)), columns=["x", "y"])
    mixed = rounded.assign(
        x=rounded["x"].mask(random.random(ROWS) < 0.02),
        group=random.choice(["control", "low", "high", "NA"], ROWS),
        place=random.choice(["Paris, Texas", "Zürich", 'The "Loop"', ""], ROWS),
    )
    days = pd.Timestamp("2000-01-01") + pd.to_timedelta(random.integers(9_000, size=ROWS), unit="D")
    times = days + pd.to_timedelta(random.integers(86_400, size=ROWS), unit="s")
    german: dict[str, Any] = {"sep": ";", "decimal": ","}

    def written(frame: pd.DataFrame, end: str = "\n", **options: Any) -> str:
        return str(frame.to_csv(index=False, lineterminator=end, **options))

    yield "Floats in full", written(floats), {}
    yield "Rounded floats", written(rounded), {}
    yield "Integers", written(integers), {}
    yield "Categories, quotes and gaps", written(mixed), {}
    yield "CRLF line ends", written(floats, "\r\n"), {}
    yield "ISO dates", written(rounded.assign(x=days)), {}
    yield "ISO dates with times", written(rounded.assign(x=times)), {}
    yield "Semicolons and decimal commas", written(rounded, **german), german


def seconds(read: Callable[[], object]) -> float:
    """Of the processor, which other programs disturb less than the clock. Both readers use one thread."""
    started = time.process_time()
    read()
    return time.process_time() - started


def ratio(text: str, options: dict[str, Any]) -> float:
    read_table.cache_clear()
    return seconds(lambda: read_table(text)) / seconds(lambda: pd.read_csv(io.StringIO(text), **options))


def main() -> None:
    rows = (
        Row(f"{kind} (times pandas.read_csv)", [ratio(text, options) for _ in range(REPEATS)], TARGET)
        for kind, text, options in files()
    )
    sys.exit(not report(rows))


if __name__ == "__main__":
    main()
