"""A first look at a simulator: which outputs count, and which parameters can be solved for.

An output that says nothing about the parameters only adds to each distance, so it is screened out. A
parameter is solved for where the outputs follow it smoothly and pin it down. The others are free: they are
drawn with the noise, as a part of the seed. That is always right, and only takes more seeds.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from ..arrays import Floats, Mask
from ..errors import InputError
from ..steps import Steps
from .calls import Simulations
from .distance import Distance, quantiles, robust_sd
from .simulators import OWN_RANDOMNESS, FormulaSimulator, FunctionSimulator

NUDGE = 1e-5  # of the prior's interquartile range, for finite differences
_RUNS = 64
_LEAST_RUNS = 8
_SURE = 4.5  # standard errors of a rank correlation
_RARELY = 0.2
_WIDER_SEARCH = 16
_WARM_STARTS = 4
_PROBES = 8
_LONGER = 10  # a second difference, over the first
_ROUGH = 0.01  # of the noise
_LEAST_SLOPE = 0.2  # in units of the noise, over the prior's interquartile range


class Survey(NamedTuple):
    """What the first look has shown."""

    distance: Distance
    # Where an output that is level on most of the prior comes closest to the observation, as (starts,
    # parameters). An optimiser would find no slope that leads there.
    warm_starts: Floats


class Slopes(NamedTuple):
    """How the outputs follow the parameters."""

    solved: Floats  # the indices of those that can be solved for
    stepwise: Mask  # (parameters,): those that some output follows in steps, or wildly
    constant: Floats | None  # the Jacobian of all outputs, (values, parameters), if it is the same everywhere


def survey(simulations: Simulations) -> Steps[Survey]:
    """Keep the outputs that move under frozen noise, and those whose noise is tied to theirs."""
    problem = simulations.problem
    prior = problem.prior
    rng = problem.rng("pilot", 2)
    distance = Distance.plain(problem)
    count = simulations.affordable(_RUNS, 0.03)
    points = prior.draw(rng, count)
    if count < _LEAST_RUNS:
        return Survey(distance, points[:0])
    noise = problem.draw_noise(rng, count, 1)
    here = yield from simulations.outputs(noise, points)
    if not problem.drawable:  # JAX code has shown this in its trace
        again = yield from simulations.outputs(noise[:3], points[:3])
        if np.any(np.isfinite(here[:3] + again) & ~np.isclose(here[:3], again, rtol=1e-6, atol=0)):
            raise InputError(OWN_RANDOMNESS)
    moves = differ(here, (yield from simulations.outputs(noise, np.roll(points, 1, axis=0))))
    informative = np.asarray(moves.any(axis=0))
    warm_starts = points[:0]
    if (rare := moves.mean(axis=0) < _RARELY).any():
        # Thresholds lie in the tails as often as not, so this search leans towards them.
        wider = simulations.affordable(_WIDER_SEARCH * problem.pilot_simulations, 0.05)
        further = prior.from_uniform(rng.beta(0.5, 0.5, (wider, prior.size)))
        there = yield from simulations.outputs(noise[np.arange(wider) % count], further)
        moves = differ(there, here[np.arange(wider) % count])
        informative |= moves.any(axis=0)
        gaps = np.where(moves & np.isfinite(there), np.abs(there - problem.observed[0]), np.inf)
        closest = np.unique(gaps[:, rare & np.isfinite(gaps).any(axis=0)].argsort(axis=0)[:_WARM_STARTS])
        warm_starts = further[closest[np.isfinite(gaps[closest][:, rare]).any(axis=1)]]
    simulator = problem.simulator
    if isinstance(simulator, FormulaSimulator):  # formulas show what they depend on
        informative = np.array(simulator.informative)
    elif problem.own_distance or not isinstance(simulator, FunctionSimulator):
        informative[:] = True
    elif informative.any() and not informative.all():
        noise = problem.draw_noise(rng, simulations.affordable(problem.pilot_simulations, 0.03), 1)
        usable = np.tile(points[np.isfinite(here).all(axis=1).argmax()], (len(noise), 1))
        informative = _with_tied(informative, (yield from simulations.outputs(noise, usable)))
    with np.errstate(all="ignore"):
        spread = np.resize(robust_sd(here - quantiles(here, 0.5)), problem.observed.shape)
    distance = replace(distance, informative=informative | ~informative.any(), prior_spread=spread)
    return Survey(distance, warm_starts)


def slopes_of(simulations: Simulations, distance: Distance) -> Steps[Slopes]:
    """From finite differences at a few points of the prior, and at another value of each parameter."""
    problem = simulations.problem
    prior = problem.prior
    size = prior.size
    rng = problem.rng("pilot", 3)
    count = max(3, simulations.affordable(_PROBES, 0.05, (1 + 4 * size) * problem.calls_a_seed))
    here = prior.draw(rng, count)[:, None]
    each = np.eye(size, dtype=bool)
    there = np.where(each, prior.draw(rng, count)[:, None], here)
    nudges = [-NUDGE * prior.scaled_iqr * np.where(end < 0, -1, 1) * each for end in (here, there)]
    parts = [here, there, here + nudges[0], there + nudges[1], here + _LONGER * nudges[0]]
    points = np.concatenate(parts, axis=1)
    noise = np.repeat(problem.draw_noise(rng, count), points.shape[1], axis=0)
    outputs = yield from simulations.outputs(noise, points.reshape(-1, size))
    by_part = np.split(outputs.reshape(count, 1 + 4 * size, -1), 1 + size * np.arange(4), axis=1)
    at_here, at_there, near_here, near_there, further = by_part
    moves = differ(at_here, at_there) & np.isfinite(at_here) & np.isfinite(at_there)
    level = ~differ(at_here, near_here) & ~differ(at_there, near_there)
    with np.errstate(all="ignore"):  # a chaotic simulator has a slope, but none that holds
        short, long = _LONGER * (near_here - at_here), further - at_here
        rough = np.abs(long - short) > np.abs(long) / 2 + _ROUGH * distance.units.ravel()
    stepwise = np.any(np.sum(moves & level | rough, axis=0) > np.sum(moves, axis=0) / 2, axis=1)
    if prior.scaling.discrete is not None:
        stepwise |= prior.scaling.discrete
    with np.errstate(all="ignore"):
        jacobians = ((near_here - at_here) / nudges[0].sum(axis=2, keepdims=True)).swapaxes(1, 2)
        is_constant = np.abs(jacobians - jacobians[0]) <= 1e-3 * np.abs(jacobians[0]).max(
            axis=1, keepdims=True
        )
        in_noise_units = jacobians * prior.scaled_iqr / distance.units.reshape(-1, 1)
    usable = np.where(np.isfinite(in_noise_units), in_noise_units, 0)[:, distance.counted] * ~stepwise
    usable = (
        usable[np.isfinite(at_here).all(axis=(1, 2))] if np.isfinite(at_here).all(axis=2).any() else usable
    )
    return Slopes(_pinned_down(usable), stepwise, jacobians[0] if is_constant.all() else None)


def _pinned_down(jacobians: Floats) -> Floats:
    """Gram–Schmidt with pivoting. A seed weighs 1 / |det J|, so the slope that is never small goes first."""
    solved: list[int] = []
    jacobians = np.clip(jacobians, -1e100, 1e100)
    first = np.linalg.norm(jacobians, axis=1)
    while True:
        slopes = np.linalg.norm(jacobians, axis=1)
        # Neither flat places nor an odd one decide, and nor does the error of the differences.
        steep = np.mean(slopes > np.maximum(_LEAST_SLOPE, 1e-3 * first), axis=0) > 0.3
        if not steep.any():
            return np.array(sorted(solved), dtype=int)
        evenness = np.mean(np.log(slopes + _LEAST_SLOPE**2), axis=0)
        solved.append(best := int(np.where(steep, evenness, -np.inf).argmax()))
        direction = jacobians[:, :, best] / np.maximum(slopes[:, best, None], 1e-300)
        jacobians = jacobians - direction[:, :, None] * (direction[:, None] @ jacobians)


def differ(one: Floats, other: Floats) -> Mask:
    """Where two arrays differ, element by element. Two NaNs count as the same."""
    return np.asarray((one != other) & ~(np.isnan(one) & np.isnan(other)))


def _with_tied(informative: Mask, runs: Floats) -> Mask:
    """`runs` differ in their noise alone. A tie can be between the values, or between their sizes."""
    runs = np.nan_to_num(runs)
    sizes = np.abs(runs - np.median(runs, axis=0))
    # Spearman's correlation, which for a constant output is 0 here and would be NaN from SciPy.
    ranks = scipy.stats.rankdata(np.hstack([runs, sizes]).T, axis=1)
    ranks -= ranks.mean(axis=1, keepdims=True)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-9)
    correlated = np.abs(ranks @ ranks.T) > _SURE / np.sqrt(len(runs))
    tied = correlated.reshape(2, len(informative), 2, -1).any(axis=(0, 2))
    while True:
        with_neighbours = informative | tied[informative].any(axis=0)
        if np.array_equal(with_neighbours, informative):
            return informative
        informative = with_neighbours
