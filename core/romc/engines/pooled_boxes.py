"""ROMC with gradients for a few parameters: a box around every optimum, and samples that seeds share.

The methods `classic` and `omc` differ only in their proposal, so they are here too.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ... import limits
from ...arrays import Floats
from ..boxes import Boxes, boxes_of
from ..driver import Budget, Preparation, Progress
from ..importance import effective_sample_size, systematic
from ..problem import SEED_TILE, Problem
from ..result import SimulatorResult
from ..seeds import BATCH, Seeds, choose_epsilon, noise_sd, pilot_size, solved_batch, solver_calls
from ..state import MISSES_KEPT, Group

_PILOT_SEEDS = 1_024
_BUDGET = Budget(wanted_ess=1_500, most_seeds=65_536, hopeless_seeds=8_192)
# The samples' ESS takes a pass over all their weights, so it is looked at only once in so many groups.
_GROUPS_BETWEEN_CHECKS = 8
# The pooled proposal: the boxes, cubes around them for where a region bends away, and the prior itself.
_BOX_SHARE = 0.7
_HALO_SHARE = 0.22
_PRIOR_SHARE = 0.08
_HALO = 2.0
_CHUNK = 1_600
_UNTRIED = -1.0


def prepare(problem: Problem) -> Preparation:
    """Solve the pilot's seeds, and choose ε from them."""
    budget = _budget(problem)
    run = SimulatorResult(problem, ())
    while run.kept < pilot_size(problem, _PILOT_SEEDS, budget.most_seeds):
        run = _with_next_batch(run, budget)
        yield run
    pilot = Seeds.join(list(run.batches))
    spread = noise_sd(problem, pilot)
    epsilon = choose_epsilon(problem, pilot, spread)
    return PooledEngine(replace(run, epsilon=epsilon, noise_sd=spread), budget, pilot, epsilon)


class PooledEngine:
    """Accepted seeds wait until they fill a group. A round weighs one group, or else solves one batch."""

    def __init__(self, run: SimulatorResult, budget: Budget, pilot: Seeds, epsilon: float) -> None:
        self.run = run
        self.budget = budget
        self._epsilon = epsilon
        self._solved = len(pilot)
        self._waiting_numbers = np.flatnonzero(pilot.distance <= epsilon)
        self._waiting = pilot[self._waiting_numbers]
        self._seed_weights = np.zeros(0)

    def progress(self) -> Progress:
        seed_ess = effective_sample_size(self._seed_weights)
        check_due = seed_ess >= self.budget.wanted_ess and len(self.run.groups) % _GROUPS_BETWEEN_CHECKS == 0
        ess = min(seed_ess, self.run.sample_ess) if check_due else 0.0
        promising = seed_ess > 0 or len(self._waiting) > 0
        return Progress(ess, promising, self._solved, share_done=min(seed_ess / self.budget.wanted_ess, 1))

    def grow(self) -> Iterator[SimulatorResult]:
        if len(self._waiting) >= SEED_TILE:
            self._weigh_group()
        else:
            self._solve_batch()
        yield self.run

    def finish(self) -> Iterator[SimulatorResult]:
        while len(self._waiting):
            self._weigh_group()
            yield self.run

    def _solve_batch(self) -> None:
        self.run = _with_next_batch(self.run, self.budget)
        batch = self.run.batches[-1]
        accepted = np.flatnonzero(batch.distance <= self._epsilon)
        self._waiting = Seeds.join([self._waiting, batch[accepted]])
        self._waiting_numbers = np.concatenate([self._waiting_numbers, self._solved + accepted])
        self._solved += len(batch)

    def _weigh_group(self) -> None:
        problem = self.run.problem
        rng = problem.rng("samples", len(self.run.groups))
        seeds = self._waiting[:SEED_TILE]
        group = weigh(problem, seeds, self._waiting_numbers[:SEED_TILE], self._epsilon, rng)
        self.run = self.run.with_group(group)
        self._waiting = self._waiting[SEED_TILE:]
        self._waiting_numbers = self._waiting_numbers[SEED_TILE:]
        self._seed_weights = np.concatenate([self._seed_weights, group.seed_weights])


def _budget(problem: Problem) -> Budget:
    inference = problem.scene.inference
    if inference.seeds:
        return Budget.exactly(inference.seeds)
    within_limit = limits.ROMC_SAMPLES // inference.samples_per_region
    return replace(_BUDGET, most_seeds=min(_BUDGET.most_seeds, within_limit))


def _with_next_batch(run: SimulatorResult, budget: Budget) -> SimulatorResult:
    number = len(run.batches)
    batch = solved_batch(run.problem, number)[: budget.most_seeds - BATCH * number]
    calls = run.solver_calls + solver_calls(run.problem, len(batch))
    return replace(run, batches=(*run.batches, batch), solver_calls=calls)


class _Trials(NamedTuple):
    points: Floats  # (points, parameters)
    proposal: Floats  # (points,): the expected number of points per unit of volume there
    distances: Floats  # (seeds, points): _UNTRIED where a seed was not run


def weigh(problem: Problem, seeds: Seeds, numbers: Floats, epsilon: float, rng: np.random.Generator) -> Group:
    """Bound the regions of accepted seeds and sample them, by the scene's method. A point's weight is

        prior(θ) / proposal(θ) · Σ_i 1[d_i(θ) ≤ ε]

    Args:
        seeds: All within ε.
        numbers: (seeds,): their places among all that were solved.
    """
    inference = problem.scene.inference
    prior = problem.prior
    boxes, calls = boxes_of(problem, seeds, epsilon, several=inference.method == "romc")
    count = len(seeds) * inference.samples_per_region
    undefined = 0
    if inference.method == "omc":
        points = boxes.optimum
        matches = np.eye(len(seeds), dtype=bool)
        # The volume of a region as ε shrinks, up to a factor that all seeds share.
        steepest = boxes.singular_values[:, -problem.values :]
        proposal = np.prod(np.maximum(steepest, 1e-6 * epsilon), axis=1)
    else:
        propose = _pooled_trials if inference.method == "romc" else _classic_trials
        points, proposal, distances = propose(problem, seeds, boxes, count, rng)
        tried = distances != _UNTRIED
        matches = tried & (distances <= epsilon)
        calls += int(tried.sum())
        undefined = int(np.sum(~np.isfinite(distances)))
    hit = matches.any(axis=0)
    ratio = prior.density(points) / proposal * hit
    kept = ratio > 0
    factor = problem.beliefs.factor(points[kept])
    matched = matches[:, kept]
    free_weights = ratio[kept] * matched.sum(axis=0)
    return Group(
        numbers,
        boxes,
        points=points[kept],
        weights=free_weights * factor,
        free_weights=free_weights,
        seed_weights=matched @ (ratio[kept] * factor),
        missed=points[~kept][rng.permutation(np.sum(~kept))[:MISSES_KEPT]],
        hits=int(hit.sum()),
        calls=calls + problem.beliefs.calls(int(kept.sum())),
        undefined=undefined,
    )


def _classic_trials(
    problem: Problem, seeds: Seeds, boxes: Boxes, count: int, rng: np.random.Generator
) -> _Trials:
    """The classic proposal: a box's points are tried on its own seed alone."""
    per_box = count // len(boxes)
    chosen = np.repeat(np.arange(len(boxes)), per_box)
    points = boxes.draw(rng, chosen)
    possible = np.all(np.abs(points) <= 1, axis=1)
    points = points[possible]
    owner = boxes.owner[chosen[possible]]
    distances = np.full((len(seeds), len(points)), _UNTRIED)
    distances[owner, np.arange(len(points))] = np.linalg.norm(
        problem.residuals(seeds.noise[owner], points), axis=1
    )
    return _Trials(points, per_box / boxes.volume[chosen[possible]], distances)


def _pooled_trials(
    problem: Problem, seeds: Seeds, boxes: Boxes, count: int, rng: np.random.Generator
) -> _Trials:
    """One defensive mixture for the whole group, every point of which is tried on every seed.

    It covers the whole prior, so a piece of a region that no box holds costs precision but no mass.
    """
    prior = problem.prior
    halos = boxes.widened(_HALO)
    by_seed = 1 / np.bincount(boxes.owner)[boxes.owner]
    by_mass = boxes.volume * prior.density(boxes.optimum) + 1e-300
    shares = 0.3 * by_seed / by_seed.sum() + 0.7 * by_mass / by_mass.sum()
    component = systematic(np.concatenate([_BOX_SHARE * shares, _HALO_SHARE * shares]), count, rng)
    kind, chosen = np.divmod(component, len(boxes))  # of kind 0 a box, 1 a halo, 2 the prior
    points = np.concatenate(
        [
            boxes.draw(rng, chosen[kind == 0]),
            halos.draw(rng, chosen[kind == 1]),
            prior.draw(rng, int(np.sum(kind == 2))),
        ]
    )
    points = points[np.all(np.abs(points) <= 1, axis=1)]
    density = _PRIOR_SHARE * prior.unrestricted(points)
    for first in range(0, len(points), _CHUNK):
        chunk = slice(first, first + _CHUNK)
        for share, parts in [(_BOX_SHARE, boxes), (_HALO_SHARE, halos)]:
            density[chunk] += np.einsum(
                "b,bn->n", share * shares / parts.volume, parts.contain(points[chunk])
            )
    return _Trials(points, count * density, problem.distances(seeds.noise, points))
