"""The share of a distribution that its beliefs leave:  E[exp(−U)],  with U their penalty.

Where that mean rests on few draws, the beliefs come in by degrees, as exp(−β·U). The mean is then the product
of those from each β to the next. This is waste-free sequential Monte Carlo (Dau and Chopin 2022).
"""

from collections.abc import Generator, Iterator
from dataclasses import replace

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
from ..inference.target import Target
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


def penalties(model: Model, positions: Floats, tilts: Tilts) -> Floats:
    """U at each of the positions (count, size)."""
    terms = model.target(beliefs=True, data=False, tilts=tilts).arguments
    return np.nan_to_num(in_batches(_penalty, model.density, positions, terms), nan=np.finfo(np.float32).max)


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
        self._chances = np.full(len(positions), 1 / len(positions))  # of the positions, at the present β
        self._beta = 0.0 if model.has_beliefs else 1.0
        self._step_size = _FIRST_STEP_SIZE
        self._pace = Pace()
        self.log_mean = 0.0
        self.stages = 0

    @property
    def done(self) -> bool:
        return self._beta == 1

    def advance(self) -> Iterator[None]:
        """To the next β."""
        if self.stages or len(self._positions) < 2 * _EFFECTIVE:
            self._positions = yield from self._fresh_positions()
        costs = penalties(self._model, self._positions, self._tilts)
        left = 1 - self._beta
        step = _largest_step(costs, left)
        self.log_mean += float(logsumexp(-step * costs, b=1 / len(costs)))
        self._chances = softmax(-step * costs)
        self._beta = 1.0 if step == left else self._beta + step
        self.stages += 1
        yield

    def _fresh_positions(self) -> Generator[None, None, Floats]:
        """All that short chains visit, from resampled starts."""
        rng = self._rng
        resampled = self._positions[rng.choice(len(self._chances), _CHAINS * _ITERATIONS, p=self._chances)]
        positions = resampled[:_CHAINS]
        target = self._target(positions)
        chains = Chains(target, positions, rng, None)
        frame = Frame.bent(resampled) if self._model.formula else None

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
        firmness = np.float32(self._beta)
        target = replace(target, arguments=target.arguments._replace(firmness=firmness))
        if not (self._data and model.can_whiten):
            return target
        shortcuts = PosteriorShortcuts(model, target)
        return shortcuts.whitened(shortcuts.first, positions) or shortcuts.first


def _largest_step(costs: Floats, most: float) -> float:
    """The rise of β, up to `most`, that keeps enough effective draws."""
    wanted = min(_EFFECTIVE, len(costs) / 2)

    def surplus(log_step: float) -> float:
        return float(1 / np.sum(softmax(-np.exp(log_step) * costs) ** 2) - wanted)

    if surplus(np.log(most)) >= 0:
        return most
    least = np.log(0.1 / np.ptp(costs))  # where the weights are all but even
    return float(np.exp(scipy.optimize.brentq(surplus, least, np.log(most), xtol=1e-3)))
