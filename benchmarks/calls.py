"""Counting all of a run's simulator calls, also those that `simulator_calls` leaves out."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any


def all_calls(simulator: Any, fit: Callable[[Any], Any]) -> int:
    """`fit` takes a simulator. The tally is a file, as workers get copies of anything in memory."""
    with TemporaryDirectory() as folder:
        tally = Path(folder, "tally")

        def counting(theta: Any, rng: Any) -> Any:
            with tally.open("ab") as marks:
                marks.write(b".")
            return simulator(theta, rng)

        fit(counting)
        return tally.stat().st_size
