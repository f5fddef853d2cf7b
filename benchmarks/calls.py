"""Counting all of a run's simulator calls, also those that `simulator_calls` leaves out."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import Any

_CALLS = count()


def all_calls(simulator: Any, fit: Callable[..., Any]) -> int:
    """`fit` takes a simulator and an `executor`."""

    def counting(theta: Any, rng: Any) -> Any:
        _count()
        return simulator(theta, rng)

    before = _count()
    with ThreadPoolExecutor(1) as thread:
        fit(counting, executor=thread)
    return _count() - before - 1


def _count() -> int:
    """Pickled by its name, so that a copy of the simulator counts here too."""
    return next(_CALLS)
