"""A posterior under way, with or without its beliefs, by any method.

Under "laplace" the rows are one Gaussian about the best fit that obeys the beliefs. The beliefs are not
approximated: they act on that Gaussian as they would on a prior, by rejection sampling or else by HMC.
"""

from collections.abc import Generator
from dataclasses import replace
from functools import partial

import jax.numpy as jnp
import numpy as np
import scipy
from jax import Array

from ..arrays import Floats
from ..inference.sampler import Sampler, SamplerSettings
from ..inference.target import in_batches
from ..steps import meanwhile
from .density import LogDensity, Terms
from .draws import Draws
from .laplace import Laplace, laplace_about
from .methods import Method, automatic
from .model import Model, Tilts
from .tempering import penalties
from .workers import Drawing, Worker, firm_posterior, held_firm, random_stream, with_stiffened, worker

_PROPOSALS = 256  # at a time
_LEAST_KEPT = 0.05  # of the proposals. With fewer, HMC is quicker
_DELTA = 0.3  # in standard deviations


def posterior(model: Model, method: Method, tilts: Tilts = None, without: int | None = None) -> Worker:
    """Starts on the posterior, in which firm beliefs hold.

    Args:
        model: What is fitted.
        method: The model's own, or one that stands in for it.
        tilts: Of the beliefs with odds.
        without: The index of a belief to leave out.
    """
    if method != "laplace":
        return firm_posterior(model, method, tilts, without)
    return Worker.of(_unstarted(model), _with_beliefs(model, tilts, without))


def data_alone(model: Model, method: Method) -> Worker:
    """Starts on the posterior without any belief."""
    if method != "laplace":
        return worker(model, "data_alone", method)
    return Worker.of(_unstarted(model), _approximated(worker(model, "data_alone", "map")))


def with_uncertainty(alone: Draws) -> Generator[None, None, Draws]:
    """A finished fit to the rows alone, or if that is by MAP or VI, one by the automatic method."""
    if alone.method in ("hmc", "laplace"):
        return alone
    model = alone.model
    return (yield from data_alone(model, automatic(model.scene, len(model.data)).method).steps())


def _unstarted(model: Model) -> Draws:
    return Draws(model, "map", phase="starting", has_data=True)


def _approximated(descent: Worker) -> Drawing:
    """Exact draws of the Gaussian about the fit that `descent` ends at. Until then that fit is shown."""
    while not (best := descent.draws()).done:
        yield replace(best, phase="tuning") if best.phase == "sampling" else best
        descent.advance()
    assert best.approximation is not None
    model = best.model
    found = yield from meanwhile(laplace_about(model, best.approximation.mean), replace(best, phase="tuning"))
    inference = model.scene.inference
    shape = -(-inference.draws // inference.chains), inference.chains, found.size
    positions = random_stream(model, "posterior").standard_normal(shape, dtype=np.float32)
    return replace(best, method="laplace", iterations=list(positions), laplace=found)


def _with_beliefs(model: Model, tilts: Tilts, without: int | None) -> Drawing:
    free = yield from _approximated(firm_posterior(model, "map", tilts, without))
    if not any(clause.index != without for clause in model.clauses):
        return replace(free, tilts=tilts)
    best = replace(free, method="map", phase="tuning", iterations=[], laplace=None)

    def start(varied: Model) -> Worker:
        return Worker.of(replace(best, phase="starting"), _within_beliefs(varied, free, tilts, without))

    sampling = held_firm(with_stiffened(model, free.stiffened), start, without)
    while True:
        sampling.advance()
        found = sampling.draws()
        found = replace(found, model=model, tilts=tilts, stiffened=free.stiffened | found.stiffened)
        if found.done:
            return found
        yield best if found.phase == "starting" else found


def _within_beliefs(model: Model, free: Draws, tilts: Tilts, without: int | None) -> Drawing:
    """By rejection from the Gaussian where the rows mostly agree with the beliefs, or else by HMC."""
    assert free.laplace is not None
    linear = free.laplace.as_prior(model)
    rng = random_stream(model, "posterior", 1)
    wanted = len(free.iterations) * len(free.iterations[0])
    waiting = replace(free, phase="starting")
    kept: list[Floats] = []
    proposed = 0
    floor = None
    while len(kept) < wanted:
        yield waiting
        positions = linear.free_positions(rng, _PROPOSALS)
        costs = penalties(linear, positions, tilts, without)
        floor = min(costs.min(), 0) if floor is None else floor  # a negative tilt gives a negative cost
        kept += list(positions[costs - floor <= rng.exponential(size=_PROPOSALS)])
        proposed += _PROPOSALS
        if len(kept) < _LEAST_KEPT * proposed:
            return (yield from _chains(model, waiting, tilts, without, rng))
    return replace(free, iterations=list(np.reshape(kept[:wanted], np.shape(free.iterations))))


def _chains(
    model: Model, free: Draws, tilts: Tilts, without: int | None, rng: np.random.Generator
) -> Drawing:
    """From the best fit, along the axes of the density's curvature there."""
    assert free.laplace is not None
    inference = model.scene.inference
    linear = free.laplace.as_prior(model)
    target = linear.target(beliefs=True, data=False, tilts=tilts, without=without)
    start = linear.architecture.starting_weights(linear.units, rng)
    size = linear.family.size
    slopes = []
    for nudges in np.array_split(_DELTA * np.eye(size, len(start)), -(-size // _PROPOSALS)):
        yield free
        ends = (in_batches(_gradient, linear.density, start + n, target.arguments) for n in (-nudges, nudges))
        slopes.append(np.subtract(*ends)[:, :size] / (2 * _DELTA))
    curvature = np.concatenate(slopes)
    stiffness, axes = scipy.linalg.eigh((curvature + curvature.T) / 2)
    yield free
    turned: Laplace = free.laplace.turned(axes)
    start[:size] = start[:size] @ axes
    target = turned.as_prior(model).target(beliefs=True, data=False, tilts=tilts, without=without)
    # The curvature itself would suit a level that is held, and no mass a wall that is open on one side.
    masses = np.append(np.sqrt(np.maximum(stiffness, 1)), np.ones(len(start) - size))
    sampler = Sampler(
        replace(target, mass=masses),
        np.tile(start, (inference.chains, 1)).astype(linear.family.dtype),
        partial(_at_probes, model, turned),
        SamplerSettings(inference.draws, inference.target_acceptance),
        rng,
    )
    while True:
        sampler.advance()
        found = replace(
            free,
            laplace=turned,
            iterations=sampler.iterations(),
            phase=sampler.phase,
            diagnostics=sampler.diagnostics,
            history=sampler.trace.history(),
            step_size=sampler.step_size,
            leapfrog_steps=sampler.leapfrog_steps,
        )
        if found.done:
            return found
        yield found


def _at_probes(model: Model, found: Laplace, positions: Floats) -> Floats:
    return found.functions(model, positions).values(model.probes)


def _gradient(density: LogDensity, position: Array, terms: Terms) -> Array:
    return density(position, terms, jnp.zeros((), position.dtype))[1]
