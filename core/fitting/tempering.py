"""The normalising constant that beliefs give a distribution:  E[exp(−U)],  with U their penalty.

Where that mean rests on few draws, the beliefs come in by degrees, as exp(−β·U). The mean is then the product
of those from each β to the next. This is waste-free sequential Monte Carlo (Dau and Chopin 2022).
A cosine's cost has a ceiling, on which no β would lead the draws anywhere, so its δ is wide until the end.
"""

from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
from scipy.special import logsumexp, softmax

from ..arrays import Floats
from ..inference.chains import Chains
from ..inference.hmc import DualAveraging
from ..inference.smc import PARTICLES, resample, tempering_step
from ..inference.target import OUTSIDE, Target, in_batches
from ..inference.transport import Frame, transported
from .density import WIDE_SMOOTHING, LogDensity, Terms
from .linear.of_a_model import distribution_of, is_linear
from .mixed.distribution import MixedDistribution
from .model import Model, Tilts
from .shortcuts import PosteriorShortcuts

_CHAINS = 64
_ITERATIONS = PARTICLES // _CHAINS
_EFFECTIVE = 200  # draws that each step keeps, so that its mean is known to about 7%
_FIRST_STEP_SIZE = 0.1
_TRAJECTORY = 1.5
_MOST_STEPS = 32
_ACCEPTANCE = 0.75
_END = 2.0
_HALVINGS = 5


def penalties(model: Model, positions: Floats, tilts: Tilts, without: int | None = None) -> Floats:
    """The beliefs' penalty U.

    Args:
        model: Gives the beliefs.
        positions: Shape (count, size).
        tilts: Of the beliefs with odds.
        without: The index of a belief to leave out.

    Returns:
        Shape (count,).
    """
    target = model.target(beliefs=True, data=False, tilts=tilts, without=without)
    return _penalties(model, positions, target.arguments)


def _penalties(model: Model, positions: Floats, terms: Terms) -> Floats:
    own = positions[:, : model.architecture.size]
    return np.nan_to_num(in_batches(LogDensity.penalty, model.density, own, terms), nan=-OUTSIDE)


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
        self._mixed = data and model.pooling is not None
        self._data = data and not self._mixed  # a mixed distribution brings the rows itself
        self._log_weights = np.zeros(len(positions))  # of the positions, at the present point
        self._linear = (
            distribution_of(model, beliefs=True, data=self._data, tilts=tilts) if is_linear(model) else None
        )
        self._point = 0.0 if model.has_beliefs else _END
        self._step_size = _FIRST_STEP_SIZE
        self.log_mean = 0.0
        self.stages = 0

    @property
    def done(self) -> bool:
        return self._point == _END

    def advance(self) -> Iterator[None]:
        """To the next point of the path."""
        if self.stages or len(self._positions) < 2 * _EFFECTIVE:
            self._positions = yield from self._mutated()
        costs = cache(self._costs)
        now = costs(self._point)
        self._point = self._next_point(costs)
        self._log_weights = now - costs(self._point)
        self.log_mean += float(logsumexp(self._log_weights, b=1 / len(now)))
        self.stages += 1
        yield

    def _next_point(self, costs: Callable[[float], Floats]) -> float:
        """The furthest along the path that keeps enough effective draws."""
        point = self._point
        now = costs(point)
        effective = min(_EFFECTIVE, len(now) / 2)

        def is_within_reach(further: float) -> bool:
            return bool(effective * np.sum(softmax(now - costs(further)) ** 2) <= 1)

        if is_within_reach(_END):
            return _END
        if point < 1 and not is_within_reach(1.0):
            return point + tempering_step(-costs(1.0), effective, 1 - point)
        low, high = max(point, 1.0), _END
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            low, high = (middle, high) if is_within_reach(middle) else (low, middle)
        return low if low > point else high

    def _costs(self, point: float) -> Floats:
        if not point:
            return np.zeros(len(self._positions))
        if self._linear:
            return self._linear.tempered(*self._path(point)).penalties(self._positions)
        return _penalties(self._model, self._positions, self._tempered(self._beliefs, point))

    @cached_property
    def _beliefs(self) -> Terms:
        terms: Terms = self._model.target(beliefs=True, data=False, tilts=self._tilts).arguments
        return terms

    def _path(self, point: float) -> tuple[float, float]:
        """β rises from 0 to 1 at a wide δ, and then δ narrows to the scene's as the point goes on to 2."""
        own = self._model.scene.smoothing
        return min(point, 1), own * max(WIDE_SMOOTHING / own, 1) ** min(_END - point, 1)

    def _tempered(self, terms: Terms, point: float) -> Terms:
        firmness, smoothing = self._path(point)
        return terms._replace(firmness=np.float32(firmness), smoothing=self._model.family.dtype(smoothing))

    def _mutated(self) -> Generator[None, None, Floats]:
        """All that short chains visit, from resampled starts."""
        rng = self._rng
        resampled = self._positions[resample(self._log_weights, rng)]
        chains = Chains(self._target(resampled), resampled[:_CHAINS], rng)
        adaptation = DualAveraging(self._step_size, _ACCEPTANCE)
        visited: list[Floats] = []
        for _ in range(2 * _ITERATIONS):
            steps = min(int(np.ceil(_TRAJECTORY / self._step_size)), _MOST_STEPS)
            moved = yield from chains.advance(self._step_size * rng.uniform(0.5, 1.3, (1, _CHAINS)), steps)
            adaptation.update(moved.acceptance.mean())
            self._step_size = adaptation.step_sizes.item()
            # Moves whose steps were far too long leave only copies.
            visited += [chains.positions] if moved.acceptance.mean() > _ACCEPTANCE / 2 else []
            if len(visited) == _ITERATIONS:
                break
            yield
        return np.concatenate(visited or [resampled])

    def _target(self, positions: Floats) -> Target:
        model = self._model
        if self._linear:
            linear = self._linear.tempered(*self._path(self._point))
            return (MixedDistribution(model, linear) if self._mixed else linear).target(
                positions[: 4 * _CHAINS]
            )
        target = model.target(beliefs=True, data=self._data, tilts=self._tilts)
        target = replace(target, arguments=self._tempered(target.arguments, self._point))
        if self._mixed:
            return MixedDistribution(model, target).target(positions[: 4 * _CHAINS])
        if model.low_dimensional:
            return transported(target, Frame.bent(positions))
        if not (self._data and model.can_whiten):
            return target
        shortcuts = PosteriorShortcuts(model, target)
        return shortcuts.whitened(shortcuts.first, positions) or shortcuts.first
