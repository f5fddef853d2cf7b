"""Runs take turns on the cores: first frames before refinement, then whichever has had the least."""

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

# A turn that lasts longer, as a compilation does, no longer keeps the others out.
_LONG_TURN = 0.3


class Turns:
    def __init__(self, seats: int) -> None:
        self._seats = seats
        self._changed = threading.Condition()
        self._queue: list[tuple[bool, float, int]] = []
        self._seated: dict[int, float] = {}
        self._tickets = itertools.count()

    @contextmanager
    def take(self, *, refining: bool, used: float) -> Iterator[None]:
        place = refining, used, (ticket := next(self._tickets))
        with self._changed:
            self._queue.append(place)
            while place != min(self._queue) or self._taken() >= self._seats:
                self._changed.wait(_LONG_TURN / 3)
            self._queue.remove(place)
            self._seated[ticket] = monotonic()
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                del self._seated[ticket]
                self._changed.notify_all()

    def _taken(self) -> float:
        """Long turns count a little, so that they cannot pile up without end."""
        now = monotonic()
        return sum(1 if now - since < _LONG_TURN else 0.25 for since in self._seated.values())
