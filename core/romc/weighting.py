"""Weighted samples from a group of accepted seeds, by each of the three methods.

All aim at prior(θ) · Σ_i 1[d_i(θ) ≤ ε] over the group's seeds, so groups simply add up.
"""

from dataclasses import dataclass
from typing import TypeAlias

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

# Points, the density of their number, and the distance of each seed at each point.
Trials: TypeAlias = tuple[Floats, Floats, Floats]


@dataclass(frozen=True)
class Group:
    numbers: Floats  # (seeds,): their places among all solved seeds
    boxes: Boxes
    points: Floats  # (samples, parameters): those with weight
    weights: Floats
    free_weights: Floats  # the same, without the beliefs
    seed_weights: Floats  # (seeds,)
    missed: Floats  # a few of the points that got no weight
    hits: int  # points within ε, wherever the prior's region lies
    calls: int
    undefined: int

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
        """Where each point stands for one seed. `weights` have the unrestricted prior in them."""
        hit = weights > 0
        kept = hit & problem.prior.allows(points)
        weighted = weights[kept] * problem.beliefs.factor(points[kept])
        by_seed = np.bincount(owners[kept], weighted, len(numbers))
        calls += problem.beliefs.calls(int(kept.sum()))
        return cls(
            numbers,
            boxes,
            points[kept],
            weighted,
            weights[kept],
            by_seed,
            points[~kept][:200],
            int(hit.sum()),
            calls,
            0,
        )


def weigh(problem: Problem, seeds: Seeds, numbers: Floats, epsilon: float, rng: np.random.Generator) -> Group:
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
        try_out = _pooled if inference.method == "romc" else _each_alone
        points, proposal, distances = try_out(problem, seeds, boxes, count, rng)
        tried = distances != _UNTRIED
        matches = tried & (distances <= epsilon)
        calls = calls + int(tried.sum())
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
        points[kept],
        free_weights * factor,
        free_weights,
        matched @ (ratio[kept] * factor),
        points[~kept][rng.permutation(np.sum(~kept))[:200]],
        int(hit.sum()),
        calls + problem.beliefs.calls(int(kept.sum())),
        undefined,
    )


def _each_alone(problem: Problem, seeds: Seeds, boxes: Boxes, count: int, rng: np.random.Generator) -> Trials:
    """The classic proposal: a box's points are tried on its own seed alone."""
    each = count // len(boxes)
    chosen = np.repeat(np.arange(len(boxes)), each)
    points = boxes.draw(rng, chosen)
    possible = np.all(np.abs(points) <= 1, axis=1)
    points = points[possible]
    owner = boxes.owner[chosen[possible]]
    distances = np.full((len(seeds), len(points)), _UNTRIED)
    distances[owner, np.arange(len(points))] = np.linalg.norm(
        problem.residuals(seeds.noise[owner], points), axis=1
    )
    return points, each / boxes.volume[chosen[possible]], distances


def _pooled(problem: Problem, seeds: Seeds, boxes: Boxes, count: int, rng: np.random.Generator) -> Trials:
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
    kind, chosen = np.divmod(component, len(boxes))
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
    return points, count * density, problem.distances(seeds.noise, points)
