"""Draws for what one best fit cannot tell: answers to questions, and an expert's evidence.

They are HMC's on the posterior itself where that is cheap, as it is for few rows. Many rows make it nearly
Gaussian but for the beliefs, so there Laplace's approximation stands in for the rows, and beliefs act on it.
"""

import threading
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeAlias
from weakref import WeakKeyDictionary

import jax.numpy as jnp
import numpy as np
import scipy
from cachetools import cached
from jax import Array

from ..arrays import Floats
from ..inference.sampler import Sampler, SamplerSettings
from ..inference.target import in_batches
from ..programs import on_device
from ..scene import Belief
from .density import LogDensity, Terms
from .draws import Draws
from .laplace import Linearised, laplace
from .methods import Choice, answers_by_hmc
from .model import Model, Tilts
from .tempering import penalties
from .workers import Worker, firm_posterior, free_draws, held_firm, random_stream, with_stiffened, worker

# None between its steps, so that a run can pause or stop there.
Drawing: TypeAlias = Generator[None, None, Draws]

_PROPOSALS = 8  # for each draw that is wanted
_PREVIEW_ITERATIONS = 8  # iterations, by which beliefs are judged on the way
_DELTA = 0.3  # in standard deviations


class Sampling:
    """Draws on their way. Any thread may work on them."""

    def __init__(self, start: Callable[[], Drawing]) -> None:
        self._start = start
        self._steps = start()
        self._lock = threading.Lock()
        self.draws: Draws | None = None

    def steps(self) -> Iterator[None]:
        while self.draws is None:
            with self._lock:
                try:
                    next(self._steps)
                except StopIteration as end:
                    self.draws = self.draws or end.value
                    # Steps that were interrupted, as by Ctrl-C, end without draws.
                    self._steps = self._steps if self.draws else self._start()
            yield

    def finish(self) -> Draws:
        for _ in self.steps():
            pass
        assert self.draws is not None
        return self.draws


@cached(WeakKeyDictionary(), key=lambda fitted, _: fitted, lock=threading.Lock())
def sampling_of(fitted: Draws, tilts: Tilts) -> Sampling:
    """The posterior draws, with the beliefs, that stand in for a finished fit by MAP. They are made once."""
    return Sampling(partial(_with_beliefs, fitted.model, _best_weights(fitted), fitted.stiffened, tilts))


def without_beliefs(alone: Draws) -> Drawing:
    """Draws of the posterior without beliefs, from a finished fit to the rows alone by any method.

    If the draws do not have `has_data`, the rows are in their model's family, whose prior they are.
    """
    model = alone.model
    if alone.method == "hmc":
        return alone
    if answers_by_hmc(model.scene, model.data, model.family):
        return (yield from worker(model, "data_alone", "hmc").steps())
    return free_draws(of_family(model, laplace(model, model.with_weights(_best_weights(alone)))))


def of_family(model: Model, family: Linearised) -> Model:
    return Model(model.scene, family, model.data, Choice("hmc", model.method_reason))


def _best_weights(fitted: Draws) -> Floats:
    assert fitted.approximation is not None
    return fitted.approximation.mean[None]


def _with_beliefs(model: Model, best: Floats, stiffened: dict[int, Belief], tilts: Tilts) -> Drawing:
    model = with_stiffened(model, stiffened)
    if answers_by_hmc(model.scene, model.data, model.family):
        return (yield from firm_posterior(model, "hmc", tilts).steps())
    linear = of_family(model, laplace(model, model.with_weights(best)))
    yield
    if not model.has_beliefs:
        return free_draws(linear)
    return (yield from held_firm(linear, lambda varied: _within_beliefs(varied, tilts)).steps())


def _within_beliefs(linear: Model, tilts: Tilts) -> Worker:
    """Exact draws by rejection where the rows mostly agree with the beliefs, and otherwise HMC's."""
    inference = linear.scene.inference
    rng = random_stream(linear, "posterior")
    wanted = -(-inference.draws // inference.chains) * inference.chains
    positions = linear.free_positions(rng, _PROPOSALS * wanted)
    costs = penalties(linear, positions, tilts)
    kept = positions[costs - min(costs.min(), 0) <= rng.exponential(size=len(costs))]
    if len(kept) < wanted:
        return _chains(linear, tilts, rng)
    exact = Draws(linear, "exact", list(kept[:wanted].reshape(-1, inference.chains, kept.shape[1])))
    return Worker(lambda: None, lambda: exact)


def _chains(linear: Model, tilts: Tilts, rng: np.random.Generator) -> Worker:
    """From the best fit, along the axes of the density's curvature there."""
    inference = linear.scene.inference
    size = linear.family.size
    target = linear.target(beliefs=True, data=False, tilts=tilts)
    terms = target.arguments
    start = linear.architecture.starting_weights(linear.units, rng)
    nudges = _DELTA * np.eye(size, len(start))
    below, above = (in_batches(_gradient, linear.density, start + each, terms) for each in (-nudges, nudges))
    curvature = (below - above)[:, :size] / (2 * _DELTA)
    stiffness, axes = scipy.linalg.eigh((curvature + curvature.T) / 2)
    turned = terms.family._replace(basis=np.asarray(terms.family.basis) @ axes)
    terms = terms._replace(family=on_device(turned, linear.family.dtype))
    # The curvature itself would suit a level that is held, and no mass a wall that is open on one side.
    masses = np.append(np.sqrt(np.maximum(stiffness, 1)), np.ones(len(start) - size))
    axes = scipy.linalg.block_diag(axes, np.eye(len(start) - size)).astype(linear.family.dtype)
    sampler = Sampler(
        replace(target, arguments=terms, mass=masses, walls=linear.density.walls(terms)),
        np.tile(start @ axes, (inference.chains, 1)),
        lambda coordinates: linear.watched(coordinates @ axes.T),
        SamplerSettings(inference.draws, inference.target_acceptance),
        rng,
    )

    def draws() -> Draws:
        shown = sampler.iterations()[0 if sampler.phase == "done" else -_PREVIEW_ITERATIONS :]
        positions = [coordinates @ axes.T for coordinates in shown]
        return Draws(linear, "hmc", positions, sampler.phase, sampler.diagnostics, sampler.trace.history())

    return Worker(sampler.advance, draws)


def _gradient(density: LogDensity, position: Array, terms: Terms) -> Array:
    return density(position, terms, jnp.zeros((), position.dtype))[1]
