"""Weighted samples from a group of accepted seeds, by each of the three methods.

All aim at prior(θ) · Σ_i 1[d_i(θ) ≤ ε] over the group's seeds, so groups simply add up.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .boxes import Boxes, boxes_of
from .problem import Problem
from .seeds import Seeds

# The pooled proposal: the boxes, cubes around them for where a region bends away, and the prior itself.
_BOX_SHARE = 0.7
_HALO_SHARE = 0.22
_PRIOR_SHARE = 0.08
_HALO = 2.0
_CHUNK = 1_600
_UNTRIED = -1.0
_MISSES_KEPT = 200


class _Trials(NamedTuple):
    points: Floats  # (points, parameters)
    proposal: Floats  # (points,): the expected number of points per unit of volume there
    distances: Floats  # (seeds, points): _UNTRIED where a seed was not run


@dataclass(frozen=True)
class Group:
    """Some accepted seeds and their weighted samples, in scaled units. Weights are not normalised."""

    numbers: Floats  # (seeds,): their places among all solved seeds
    boxes: Boxes
    points: Floats  # (samples, parameters): those with weight
    weights: Floats  # (samples,)
    free_weights: Floats  # the same, without the beliefs
    seed_weights: Floats  # (seeds,): the total that each has contributed
    missed: Floats  # a few of the points that got no weight
    hits: int  # points within ε, wherever the prior's region lies
    calls: int  # of the simulator
    undefined: int  # simulations that were not finite
    weight_outside: float = 0.0  # found beyond a seed's own regions, where only few points go

    @classmethod
    def of(
        cls,
        problem: Problem,
        numbers: Floats,
        boxes: Boxes,
        points: Floats,
        weights: Floats,
        owners: Floats,
        calls: int,
    ) -> "Group":
        """Where each point stands for one seed. This applies the prior's region and the beliefs.

        Args:
            weights: (points,): the unrestricted prior over the proposal, or 0 where a point is not within ε.
            owners: (points,): each point's seed, by its place in `numbers`.
            calls: Of the simulator, so far.
        """
        hit = weights > 0
        kept = hit & problem.prior.allows(points)
        weighted = weights[kept] * problem.beliefs.factor(points[kept])
        return cls(
            numbers,
            boxes,
            points=points[kept],
            weights=weighted,
            free_weights=weights[kept],
            seed_weights=np.bincount(owners[kept], weighted, len(numbers)),
            missed=points[~kept][:_MISSES_KEPT],
            hits=int(hit.sum()),
            calls=calls + problem.beliefs.calls(int(kept.sum())),
            undefined=0,
        )


def weigh(problem: Problem, seeds: Seeds, numbers: Floats, epsilon: float, rng: np.random.Generator) -> Group:
    """Bound the regions of accepted seeds and sample them, by the scene's method. A point's weight is

        prior(θ) / proposal(θ) · Σ_i 1[d_i(θ) ≤ ε]

    Args:
        numbers: The seeds' places among all that were solved.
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
        steepest = boxes.steepness[:, -problem.values :]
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
        missed=points[~kept][rng.permutation(np.sum(~kept))[:_MISSES_KEPT]],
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
    """One mixture for the whole group, every point of which is tried on every seed.

    It covers the whole prior, so a piece of a region that no box holds costs precision but no mass.
    """
    prior = problem.prior
    halos = boxes.widened(_HALO)
    by_seed = 1 / np.bincount(boxes.owner)[boxes.owner]
    by_mass = boxes.volume * prior.density(boxes.optimum) + 1e-300
    shares = 0.3 * by_seed / by_seed.sum() + 0.7 * by_mass / by_mass.sum()
    # Systematic sampling of the components: each gets its expected number of points, give or take one.
    edges = np.cumsum([*(_BOX_SHARE * shares), *(_HALO_SHARE * shares)])
    component = np.searchsorted(edges, (np.arange(count) + rng.random()) / count)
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
