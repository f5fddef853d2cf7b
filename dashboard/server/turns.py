"""Runs take turns on the cores: first frames before refinement, then whichever has had the least.

First frames go in order of arrival, as a crowd of them that shared the cores evenly would all be late.
"""

import itertools
import threading
from collections import defaultdict
from collections.abc import Callable
from time import monotonic
from typing import NamedTuple

# A turn that lasts longer, as a compilation or a huge network's iteration does, gives up its seat.
_LONG_TURN = 0.25
_PATIENCE = 0.5


class Claim(NamedTuple):
    """A place in the queue. The least goes first."""

    refining: bool  # it has a picture on the screen already
    used: float  # seconds of refinement so far
    arrival: int
    slow: bool  # its last turn was long, so it waits until no other long one is under way


class Turns:
    """Lets `seats` runs compute at once."""

    def __init__(self, seats: int) -> None:
        self._seats = seats
        self._changed = threading.Condition()
        self._queue: list[Claim] = []
        self._seated: dict[object, tuple[float, bool]] = {}  # since when, and whether slow
        self._arrivals: dict[object, int] = defaultdict(itertools.count().__next__)

    def take(self, who: object, *, refining: bool, used: float, on_wait: Callable[[], bool]) -> None:
        """Ends the turn of `who`, and waits for its next. In a long wait, `on_wait` says whether to go on."""
        with self._changed:
            since = monotonic()
            slow = since - self._seated.pop(who, (since, False))[0] > _LONG_TURN
            claim = Claim(refining, used * refining, self._arrivals[who], slow and refining)
            self._queue.append(claim)
            if self._next() != claim:
                self._changed.notify_all()
            while self._next() != claim and (monotonic() - since < _PATIENCE or on_wait()):
                self._changed.wait(_LONG_TURN / 3)
            self._queue.remove(claim)
            self._seated[who] = monotonic(), claim.slow

    def leave(self, who: object) -> None:
        with self._changed:
            self._seated.pop(who, None)
            self._arrivals.pop(who, None)
            self._changed.notify_all()

    def _next(self) -> Claim | None:
        long = sum(slow or monotonic() - since > _LONG_TURN for since, slow in self._seated.values())
        if len(self._seated) - long >= self._seats:
            return None
        return min((claim for claim in self._queue if not (claim.slow and long >= self._seats)), default=None)
