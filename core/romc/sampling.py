"""Sampling and weighing: points in and around the regions of the seeds within ε. A point that matches weighs

    prior(θ) / (proposal of its seed · proposal of θ for that seed)

The proposal of θ is a defensive mixture of each region, two larger copies of it, and the prior. So a part
that no region holds costs precision, but no mass.
"""

from dataclasses import dataclass, replace

import numpy as np

from .. import thresholds
from ..arrays import Floats, Mask
from ..steps import Steps
from .black_box.parts import training_size
from .black_box.problem import BlackBox
from .importance import Records, draw_in_unit_ball
from .regions import Bends, Boxes, bound, is_bent
from .seeds import Batch, Solver

_VOLUMES = np.array([1, 1.3, 4])  # of a region, its rim and its halo
# Of those three and the prior:
_SPARING_SHARES = np.array([0.87, 0.08, 0.035, 0.015])
_CAREFUL_SHARES = np.array([0.68, 0.12, 0.12, 0.08])
_CLASSIC_SHARES = np.array([1.0, 0, 0, 0])
_CAREFUL_POINTS = 4
_POINTS_OF_STATED_SEEDS = 50
_OWN_REGION_POINTS = 16


@dataclass(frozen=True)
class Trials(Records):
    """Points that have been proposed for the seeds of a batch, in scaled units."""

    owner: Floats  # (points,): its seed
    region: Floats  # (points,): the index of the region that it was drawn for
    points: Floats  # (points, parameters)
    log_density: Floats  # (points,): the log of the number that its seed expects there, per unit of volume
    outside: Mask  # (points,): beyond the rim of all its seed's regions


@dataclass(frozen=True)
class Weighed:
    """What a batch gave. The arrays are by trial."""

    boxes: Boxes
    trials: Trials
    distances: Floats
    log_weights: Floats  # −∞ where it does not match
    features: Floats  # (points, features): all 0 at an exact match, and what a correction regresses on


def weigh(
    solver: Solver, batch: Batch, epsilon: float, bends: Bends, rng: np.random.Generator, *, careful: bool
) -> Steps[Weighed]:
    """Bound the regions of a batch's seeds, and try points in them.

    Args:
        careful: Whether weight has been found beyond the regions, so that more points should go there.
    """
    problem = solver.distance.problem
    inference = problem.scene.inference
    if not len(solver.solved) or inference.method == "omc":
        boxes, trials = yield from _optima_alone(solver, batch, epsilon, bends)
        distances = batch.seeds.distance[trials.owner]
        features = batch.optima.residuals[trials.owner]
    else:
        if callable(inference.region):
            boxes, trials, design = yield from _own_regions(solver, batch, epsilon, rng)
        else:
            boxes = yield from bound(solver, batch, epsilon, bends)
            design = _design(boxes, rng) if inference.surrogate else None
            trials = _proposed(solver, boxes, rng, careful=careful)
        trials = trials[np.all(np.abs(trials.points) <= 1, axis=1)]
        distances, features = yield from _tried(solver, batch, boxes, trials, design)
        near = boxes.is_round[trials.region] & ~trials.outside
        missed = near & is_bent(boxes, trials.region, trials.points, distances, epsilon)
        bends.note(boxes.optimum[trials.region[missed]], np.ones(missed.sum(), dtype=bool))
    drawn = batch.drawn
    log_weights = problem.prior.log_unrestricted(trials.points) - trials.log_density
    log_weights += (drawn.log_tilt - drawn.log_density)[trials.owner]
    return Weighed(boxes, trials, distances, np.where(distances <= epsilon, log_weights, -np.inf), features)


def _optima_alone(solver: Solver, batch: Batch, epsilon: float, bends: Bends) -> Steps[tuple[Boxes, Trials]]:
    """A seed with nothing to solve for is its own sample. Plain OMC lets its optimum stand for its region."""
    if len(solver.solved):
        boxes = yield from bound(solver, batch, epsilon, bends)
        owner, points = boxes.owner, boxes.optimum
        # The volume of a region as ε shrinks, up to a factor that all seeds share.
        log_density = np.log(np.maximum(boxes.slopes[:, : solver.distance.values], 1e-6 * epsilon)).sum(
            axis=1
        )
    else:
        boxes = Boxes.none(batch.drawn.points.shape[1])
        owner = np.flatnonzero(batch.seeds.distance <= epsilon)
        points, log_density = batch.drawn.points[owner], np.zeros(len(owner))
    return boxes, Trials(owner, np.arange(len(owner)), points, log_density, np.zeros(len(owner), dtype=bool))


def _points_a_seed(solver: Solver) -> int | None:
    """As the scene says, unless the budget would then buy few seeds."""
    inference = solver.distance.problem.scene.inference
    stated = inference.samples_per_region or (inference.seeds and _POINTS_OF_STATED_SEEDS)
    if stated and inference.max_calls and not inference.surrogate:
        return min(stated, inference.max_calls // (4 * (inference.seeds or thresholds.USUAL_ESS)))
    return stated


def _proposed(solver: Solver, boxes: Boxes, rng: np.random.Generator, *, careful: bool) -> Trials:
    problem = solver.distance.problem
    inference = problem.scene.inference
    size = len(solver.solved)
    siblings = np.bincount(boxes.owner)[boxes.owner]
    counts = np.where(boxes.is_round, _CAREFUL_POINTS if careful else 1, min(2 + 2**size, 32) - (size == 1))
    if stated := _points_a_seed(solver):
        counts = np.maximum(stated // siblings, 1)
    shares = np.where((counts > 1)[:, None], _CAREFUL_SHARES, _SPARING_SHARES)
    if inference.method == "classic":
        shares[:] = _CLASSIC_SHARES
    if inference.surrogate:  # it knows nothing far from its region
        shares[:, 0] += shares[:, 3]
        shares[:, 3] = 0
    region = np.repeat(np.arange(len(boxes)), counts)
    place = np.arange(len(region)) - np.repeat(np.cumsum(counts) - counts, counts)
    level = (place + rng.random(len(region))) / counts[region]
    part = np.sum(level[:, None] >= np.cumsum(shares, axis=1)[region, :3], axis=1)
    stretch = _VOLUMES ** (1 / size)
    z = _unit_points(boxes.is_round[region], size, rng) * stretch[np.minimum(part, 2), None]
    points = boxes.at(region, z)
    from_prior = np.flatnonzero(part == 3)
    points[from_prior[:, None], solver.solved] = problem.prior.draw_some(rng, len(from_prior), solver.solved)

    # A seed's regions may overlap, so each point is weighted by all of them.
    expected = counts[:, None] * shares
    owner = boxes.owner[region]
    eldest = np.searchsorted(boxes.owner, owner)
    log_volumes = boxes.log_volume
    outside = np.ones(len(region), dtype=bool)
    with np.errstate(divide="ignore"):
        log_density = np.log(np.bincount(boxes.owner, expected[:, 3])[owner])
        log_density += problem.prior.log_some(points[:, solver.solved], solver.solved)
        for sibling in range(siblings.max(initial=0)):
            some = np.flatnonzero(sibling < siblings[region])
            which = eldest[some] + sibling
            within = boxes.reach(which, points[some])[:, None] <= stretch * (1 + 1e-6)
            own = np.log(np.sum(within * expected[which, :3] / _VOLUMES, axis=1)) - log_volumes[which]
            log_density[some] = np.logaddexp(log_density[some], own)
            outside[some] &= ~within[:, 1]
    # In a region near the size of rounding, a point can fall out of the part that it was drawn from.
    return Trials(owner, region, points, log_density, outside)[
        ~(outside & (part < 2)) & (log_density > -np.inf)
    ]


def _unit_points(is_round: Mask, size: int, rng: np.random.Generator) -> Floats:
    in_ball = draw_in_unit_ball(rng, (len(is_round),), size)
    return np.where(is_round[:, None], in_ball, rng.uniform(-1, 1, in_ball.shape))


def _design(boxes: Boxes, rng: np.random.Generator) -> Floats:
    """Where a surrogate is fitted: (regions, points, parameters), half of them in the halo."""
    size = boxes.half.shape[1]
    count = training_size(size)
    region = np.repeat(np.arange(len(boxes)), count)
    stretch = np.resize([1, _VOLUMES[-1] ** (1 / size)], (len(region), 1))
    points = boxes.at(region, stretch * _unit_points(boxes.is_round[region], size, rng))
    return points.reshape(len(boxes), count, points.shape[1])


def _own_regions(
    solver: Solver, batch: Batch, epsilon: float, rng: np.random.Generator
) -> Steps[tuple[Boxes, Trials, Floats | None]]:
    """By the user's own builder, in the workers. The boxes are only frames for the figures."""
    problem = solver.distance.problem
    assert isinstance(problem, BlackBox)
    seeds = batch.seeds
    owners = np.flatnonzero(seeds.distance <= epsilon)
    optima = [seeds.optima[owner, seeds.reached[owner] <= epsilon] for owner in owners]
    count = _points_a_seed(solver) or _OWN_REGION_POINTS
    found = yield from problem.propose(
        solver.simulations, solver.distance, seeds.noise[owners], optima, epsilon, count, rng
    )
    owner = owners[found.owner]
    low, high = found.designs.min(axis=1), found.designs.max(axis=1)
    boxes = Boxes.framing(owner, found.designs[:, 0], (low + high) / 2, np.maximum(high - low, 1e-15) / 2)
    trials = Trials(owner[found.region], found.region, found.points, found.log_density, found.outside)
    return boxes, trials, found.designs[:, 1:] if problem.scene.inference.surrogate else None


def _tried(
    solver: Solver, batch: Batch, boxes: Boxes, trials: Trials, design: Floats | None
) -> Steps[tuple[Floats, Floats]]:
    """The trials' distances and features: simulated, or with a `design` predicted by the surrogate."""
    problem = solver.distance.problem
    noise = batch.seeds.noise
    # Along a flat axis, the middle of a region is no better a match than its ends.
    steep = replace(boxes, half=boxes.half * (boxes.half * boxes.slopes > np.sqrt(boxes.room)[:, None] / 2))
    offsets = (
        steep.at(trials.region, boxes.coordinates(trials.region, trials.points)) - boxes.centre[trials.region]
    )
    offsets = offsets[:, solver.solved]
    if design is None:
        outputs = yield from solver.simulations.outputs(noise[trials.owner], trials.points)
        return solver.distance(outputs), np.hstack([offsets, solver.distance.residuals(outputs)])
    assert isinstance(problem, BlackBox)
    design = np.clip(np.concatenate([boxes.optimum[:, None], design], axis=1), -1, 1)
    each = np.repeat(noise[boxes.owner], design.shape[1], axis=0)
    known = (yield from solver.distances(each, design.reshape(-1, design.shape[2]))).reshape(design.shape[:2])
    # No smooth stand-in can follow the edge of where the simulator is defined.
    smooth = np.isfinite(known).all(axis=1)[trials.region]
    distances = np.zeros(len(trials))
    distances[smooth] = yield from problem.predict(
        design, known, trials.region[smooth], trials.points[smooth]
    )
    distances[~smooth] = yield from solver.distances(noise[trials.owner[~smooth]], trials.points[~smooth])
    return distances, offsets
