"""Several independent observations, each matched by seeds of its own:

    posterior(θ) ∝ prior(θ) · Π_n Σ_i 1[d_ni(θ) ≤ ε]

One seed could hardly match them all. The optima of a few start a proposal, which then follows the weights.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...scene.simulator import Quantile
from ..boxes import Boxes
from ..epsilon import noise_spread
from ..importance_tilt import tempered
from ..mixture import Mixture
from ..posterior import Weighted
from ..problem import ROW_POINTS, Problem
from ..result import SimulatorResult
from ..weighting import Group
from .black_box.fit import solving
from .black_box.problem import BlackBox
from .ellipsoids.solving import Solver

_ROUNDS = 12
_NOISE_SHARE = 0.03
# The variance that counting matches may add to a log weight.
_COUNTING_NOISE = 0.6


class _Budget(NamedTuple):
    pilot: int  # seeds that are solved
    points: int  # in each round
    seeds: int  # the most for each row and point
    ess: int
    calls: float


_COMPILED = _Budget(512, 8_192, 32_768, 5_000, 8e9)
_PLAIN = _Budget(32, 256, 1_024, 300, 3e6)


def apart(problem: Problem) -> Iterator[SimulatorResult]:
    budget = _PLAIN if isinstance(problem, BlackBox) else _COMPILED
    prior = problem.prior
    for run in _pilot(problem, problem.scene.inference.seeds or budget.pilot):
        yield (run := replace(run, engine="apart"))
    seeds = run.batches[0]
    run = replace(run, noise_spread=noise_spread(problem, seeds))
    points = seeds.optima[np.arange(len(seeds)), seeds.reached.argmin(axis=1)]
    weights = 1.0 * (seeds.distance <= np.quantile(seeds.distance, 0.3, method="lower"))
    settled = 0
    for number in range(_ROUNDS):
        rng = problem.rng("adapt", number)
        # These rounds only steer, so they count with fewer seeds and a wider ε.
        epsilon, count, calls = _tolerance(run, Weighted.of(points, weights), budget.seeds // 16, rng)
        points, log_ratio = Mixture(prior, points, weights, rng).draw(rng, budget.points)
        matches = problem.row_matches(rng, points, count, epsilon)
        log_weights = log_ratio + np.log(matches + 0.02).sum(axis=1)
        weights = _levelled(log_weights)
        calls += run.solver_calls + problem.row_calls(len(points), count)
        yield (run := replace(run, solver_calls=calls, doing=f"adapting the proposal, round {number + 1}"))
        settled += tempered(log_weights, 0.1)[1] == 1
        if settled == 3:
            break
    rng = problem.rng("adapt", _ROUNDS)
    epsilon, count, calls = _tolerance(run, Weighted.of(points, weights), budget.seeds, rng)
    proposal = Mixture(prior, points, weights, rng)
    run = replace(run, epsilon=epsilon, doing=None, solver_calls=run.solver_calls + calls)
    offset = None
    first = run.simulator_calls
    while run.ess < budget.ess and run.simulator_calls - first < budget.calls and len(run.groups) < 200:
        rng = problem.rng("samples", len(run.groups))
        points, log_ratio = proposal.draw(rng, budget.points // 8)
        matches = problem.row_matches(rng, points, count, epsilon)
        log_weights = log_ratio + np.log(np.maximum(matches, 1)).sum(axis=1)
        offset = log_weights.max(initial=-1e300) if offset is None else offset
        weights = np.exp(np.minimum(log_weights - offset, 300)) * matches.all(axis=1)
        none = np.zeros(0, dtype=int)
        calls = problem.row_calls(len(points), count)
        group = Group.of(
            problem, none, Boxes.none(prior.size), points, weights, np.arange(len(points)), calls
        )
        yield (run := replace(run, groups=(*run.groups, group)))
        if len(run.groups) == 8 and not run.ess:
            break
    yield replace(run, done=True)


def _levelled(log_weights: Floats) -> Floats:
    """The largest are cut to one level. Raising all to a power would starve a mode that has few points."""
    level = np.quantile(log_weights, 0.93, method="lower")
    return np.asarray(np.exp(np.minimum(log_weights - level, 0)))


def _pilot(problem: Problem, count: int) -> Iterator[SimulatorResult]:
    if isinstance(problem, BlackBox):
        yield from solving(SimulatorResult(problem, ()), count, 1)
        return
    solver = replace(Solver.of(problem), starts=2)
    run = SimulatorResult(problem, ())
    for first in range(0, count, 512):
        solved = solver.solve(problem.rng("seeds", first), min(512, count - first))
        yield (run := run.with_solved(solved.seeds, solved.calls))


def _tolerance(
    run: SimulatorResult, cloud: Weighted, most: int, rng: np.random.Generator
) -> tuple[float, int, int]:
    """ε, the seeds for each row that give steady counts within it, and the calls that it took to tell."""
    problem = run.problem
    inference = run.scene.inference
    most = inference.seeds or most
    asked = inference.epsilon
    places = cloud.resample(ROW_POINTS if problem.drawable else 6, rng)
    distances = np.nan_to_num(problem.row_distances(rng, places, most), nan=np.inf, posinf=np.inf)
    finite = distances[np.isfinite(distances)]
    calls = problem.row_calls(len(places), most)

    def needed(epsilon: float) -> float:
        shares = np.mean(distances <= epsilon, axis=-1) + 0.3 / most
        return float(np.median(np.sum((1 - shares) / shares, axis=1)) / _COUNTING_NOISE)

    if not len(finite):
        return 1.0, 1, calls
    if asked is not None:
        epsilon = float(np.quantile(finite, asked.quantile)) if isinstance(asked, Quantile) else asked
    else:
        floor = max(_NOISE_SHARE * run.noise_spread * (1 if problem.drawable else 5), 1e-12)
        ladder: Floats = np.maximum(np.quantile(finite, np.geomspace(1e-3, 1, 60)), floor)
        epsilon = next((float(each) for each in ladder if needed(each) <= most), float(ladder[-1]))
    tile = problem.row_tile
    return epsilon, inference.seeds or min(most, tile * max(1, int(np.ceil(needed(epsilon) / tile)))), calls
