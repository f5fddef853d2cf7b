"""The share of a distribution that its beliefs leave:  E[exp(−U)],  with U their penalty.

Where that mean rests on few draws, the beliefs come in by degrees, as exp(−β·U). The mean is then the product
of those from each β to the next. This is waste-free sequential Monte Carlo (Dau and Chopin 2022).
A cosine's cost has a ceiling, on which no β would lead the draws anywhere, so its δ is wide until the end.
"""

from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from functools import cache

import jax.numpy as jnp
import numpy as np
import scipy
from jax import Array
from scipy.special import logsumexp, softmax

from ..arrays import Floats
from ..inference.batches import in_batches
from ..inference.chains import Chains
from ..inference.frame import Frame, framed_move
from ..inference.kernel import Moving, Pace
from ..inference.target import OUTSIDE, Target
from .density import LogDensity, Terms
from .model import Model, Tilts
from .shortcuts import PosteriorShortcuts

_CHAINS = 64
_ITERATIONS = 16
_EFFECTIVE = 200  # draws that each step keeps, so that its mean is known to about 7%
_FIRST_STEP_SIZE = 0.1
_TRAJECTORY = 1.5
_MOST_STEPS = 32
_ACCEPTANCE = 0.75
_WIDE_SMOOTHING = 3.0
_END = 2.0
_HALVINGS = 5


def penalties(model: Model, positions: Floats, tilts: Tilts) -> Floats:
    """U at each of the positions (count, size)."""
    return _penalties(model, positions, model.target(beliefs=True, data=False, tilts=tilts).arguments)


def _penalties(model: Model, positions: Floats, terms: Terms) -> Floats:
    return np.nan_to_num(in_batches(_penalty, model.density, positions, terms), nan=-OUTSIDE)


def _penalty(density: LogDensity, position: Array, terms: Terms) -> Array:
    zero = jnp.zeros((), position.dtype)
    return density(position, terms._replace(firmness=zero), zero)[0] - density(position, terms, zero)[0]


class Tempering:
    """Call `advance` until it is `done`. Until then `log_mean` is about an upper bound."""

    def __init__(
        self, model: Model, positions: Floats, tilts: Tilts, rng: np.random.Generator, *, data: bool
    ) -> None:
        """`positions` (count, size) are draws without the beliefs, given the rows if `data`."""
        self._model = model
        self._positions = positions
        self._tilts = tilts
        self._rng = rng
        self._data = data
        self._chances = np.full(len(positions), 1 / len(positions))  # of the positions, at the present point
        self._beliefs = model.target(beliefs=True, data=False, tilts=tilts).arguments
        self._point = 0.0 if model.has_beliefs else _END
        self._step_size = _FIRST_STEP_SIZE
        self._pace = Pace()
        self.log_mean = 0.0
        self.stages = 0

    @property
    def done(self) -> bool:
        return self._point == _END

    def advance(self) -> Iterator[None]:
        """To the next point of the path."""
        if self.stages or len(self._positions) < 2 * _EFFECTIVE:
            self._positions = yield from self._fresh_positions()
        costs = cache(self._costs)
        now = costs(self._point)
        self._point = self._next_point(costs)
        gains = now - costs(self._point)
        self.log_mean += float(logsumexp(gains, b=1 / len(gains)))
        self._chances = softmax(gains)
        self.stages += 1
        yield

    def _next_point(self, costs: Callable[[float], Floats]) -> float:
        """The furthest along the path that keeps enough effective draws."""
        point = self._point
        now = costs(point)
        if _surplus(costs(_END) - now) >= 0:
            return _END
        if point < 1:
            soft = costs(1.0)
            if _surplus(soft - now) < 0:
                least = np.log(0.1 / np.ptp(soft))  # where the weights are all but even
                bracket = least, np.log(1 - point)
                return point + float(
                    np.exp(scipy.optimize.brentq(lambda v: _surplus(np.exp(v) * soft), *bracket))
                )
        low, high = max(point, 1.0), _END
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            low, high = (middle, high) if _surplus(costs(middle) - now) >= 0 else (low, middle)
        return low if low > point else high

    def _costs(self, point: float) -> Floats:
        if not point:
            return np.zeros(len(self._positions))
        return _penalties(self._model, self._positions, self._tempered(self._beliefs, point))

    def _tempered(self, terms: Terms, point: float) -> Terms:
        """β rises from 0 to 1 at a wide δ, and then δ narrows to the scene's as the point goes on to 2."""
        own = self._model.scene.smoothing
        smoothing = own * max(_WIDE_SMOOTHING / own, 1) ** min(_END - point, 1)
        return terms._replace(
            firmness=np.float32(min(point, 1)), smoothing=self._model.family.dtype(smoothing)
        )

    def _fresh_positions(self) -> Generator[None, None, Floats]:
        """All that short chains visit, from resampled starts."""
        rng = self._rng
        resampled = self._positions[rng.choice(len(self._chances), _CHAINS * _ITERATIONS, p=self._chances)]
        positions = resampled[:_CHAINS]
        target = self._target(positions)
        chains = Chains(target, positions, rng, None)
        frame = Frame.bent(resampled) if self._model.low_dimensional else None

        def move(step_sizes: Floats, steps: int) -> Moving:
            if frame is None:
                return chains.exact_move(step_sizes, steps, 0.0)
            return framed_move(target, frame, rng, positions, step_sizes, steps, self._pace)

        visited: list[Floats] = []
        for _ in range(2 * _ITERATIONS):
            steps = min(int(np.ceil(_TRAJECTORY / self._step_size)), _MOST_STEPS)
            moved = yield from move(self._step_size * rng.uniform(0.5, 1.3, (1, _CHAINS)), steps)
            positions = moved.positions[-1]
            miss = float(moved.acceptance.mean()) - _ACCEPTANCE
            self._step_size = min(self._step_size * np.exp(miss), 1.0)
            # Moves whose steps were far too long leave only copies.
            visited += [positions] if miss > -_ACCEPTANCE / 2 else []
            if len(visited) == _ITERATIONS:
                break
            yield
        return np.concatenate(visited or [resampled])

    def _target(self, positions: Floats) -> Target:
        model = self._model
        target = model.target(beliefs=True, data=self._data, tilts=self._tilts)
        target = replace(target, arguments=self._tempered(target.arguments, self._point))
        if not (self._data and model.can_whiten):
            return target
        shortcuts = PosteriorShortcuts(model, target)
        return shortcuts.whitened(shortcuts.first, positions) or shortcuts.first


def _surplus(costs: Floats) -> float:
    """Of effective draws, once they are weighted by exp(−costs)."""
    return float(1 / np.sum(softmax(-costs) ** 2) - min(_EFFECTIVE, len(costs) / 2))
