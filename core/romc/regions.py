"""Bounding: a region around each separate optimum of a seed, in the parameters that are solved for.

Where the simulator is linear, with J = UΣVᵀ, the region is exactly an ellipsoid along V, and takes no calls:

    |ΣVᵀ(θ − centre)|² ≤ room = ε² − (least distance)²

Calls are spent on a line search only where it is flat or bent, and on a test of that only near where it was.
"""

from dataclasses import dataclass, replace
from math import lgamma, log, pi
from typing import Literal

import numpy as np
import scipy

from .. import limits
from ..arrays import Floats, Mask
from ..steps import Steps
from .distance import norms
from .importance import Records
from .optimise import Optima, differentiate
from .seeds import Batch, Solver

_BENT = 0.2  # of the room: the most by which a linear simulator's squared distance may be missed
_NEIGHBOURS = 12
_LEAST_TESTS = 48
_MOST_TESTS = 2_000
_SEARCH_STEPS = 16
_SEARCH_PRECISION = 0.35  # of a box's side


@dataclass(frozen=True)
class Boxes(Records):
    """Each is the set of centre + Σ_a z_a · half_a · axes_a, for z in the unit cube, or if round the ball."""

    owner: Floats  # (boxes,): its seed
    optimum: Floats  # (boxes, parameters)
    centre: Floats  # (boxes, parameters)
    axes: Floats  # (boxes, solved, parameters): a unit vector in each row
    half: Floats  # (boxes, solved): half the side along each axis
    slopes: Floats  # (boxes, solved): of the residuals along each axis, descending
    room: Floats  # (boxes,)
    is_round: Mask  # (boxes,)

    @classmethod
    def framing(cls, owner: Floats, optimum: Floats, centre: Floats, half: Floats) -> "Boxes":
        """Along the parameters' own axes."""
        axes = np.tile(np.eye(half.shape[1]), (len(owner), 1, 1))
        return cls(owner, optimum, centre, axes, half, half, np.ones(len(owner)), np.zeros(len(owner), bool))

    @classmethod
    def none(cls, parameters: int) -> "Boxes":
        empty = np.zeros((0, parameters))
        return cls.framing(np.zeros(0, dtype=int), empty, empty, empty)

    @property
    def log_volume(self) -> Floats:
        """(boxes,)."""
        size = self.half.shape[1]
        of_unit = np.where(self.is_round, size / 2 * log(pi) - lgamma(size / 2 + 1), size * log(2))
        return np.asarray(of_unit + np.log(self.half).sum(axis=1))

    def coordinates(self, which: Floats, points: Floats) -> Floats:
        """The z of each point in the box of that index: (points, solved)."""
        return np.asarray(np.matvec(self.axes[which], points - self.centre[which]) / self.half[which])

    def reach(self, which: Floats, points: Floats) -> Floats:
        """By how much each of those boxes would have to grow to hold its point: (points,)."""
        z = self.coordinates(which, points)
        return np.where(self.is_round[which], norms(z), np.abs(z).max(axis=1))

    def at(self, which: Floats, z: Floats) -> Floats:
        """The inverse of `coordinates`."""
        return np.asarray(self.centre[which] + np.vecmat(z * self.half[which], self.axes[which]))


class Bends:
    """Where the simulator has been found to be linear across a region, and where not."""

    def __init__(self, parameters: int) -> None:
        self._places = np.zeros((0, parameters))
        self._bent = np.zeros(0, dtype=bool)

    def note(self, places: Floats, bent: Mask) -> None:
        self._places = np.concatenate([self._places, places])[-_MOST_TESTS:]
        self._bent = np.concatenate([self._bent, bent])[-_MOST_TESTS:]

    def likely(self, places: Floats) -> Mask:
        """Whether a region at each place is worth a test."""
        if len(self._bent) < _LEAST_TESTS or not self._bent.any():
            return np.full(len(places), len(self._bent) < _LEAST_TESTS)
        scale = self._places.std(axis=0) + 1e-300
        _, nearest = scipy.spatial.KDTree(self._places / scale).query(places / scale, _NEIGHBOURS)
        return np.asarray(self._bent[nearest].any(axis=1))


def shape_of(solver: Solver) -> Literal["box", "ellipsoid"]:
    """Regions that may be searched are drawn as boxes. In many dimensions a box is mostly corners."""
    inference = solver.distance.problem.scene.inference
    if inference.region or not inference.is_sound:
        return "ellipsoid" if inference.region == "ellipsoid" and inference.is_sound else "box"
    is_few = len(solver.solved) <= limits.FEW_PARAMETERS
    return "box" if is_few or solver.distance.problem.own_distance else "ellipsoid"


def bound(solver: Solver, batch: Batch, epsilon: float, bends: Bends) -> Steps[Boxes]:
    """The regions of the seeds within ε, in their order. The unsound methods have one for each seed."""
    seeds = batch.seeds
    starts = seeds.reached.shape[1]
    several = solver.distance.problem.scene.inference.is_sound
    residuals = solver.residuals(np.repeat(seeds.noise, starts, axis=0))
    parts: list[Boxes] = []
    for start in range(starts):
        wanted = seeds.reached[:, start] <= epsilon
        for earlier in parts:
            reach = earlier.reach(np.arange(len(earlier)), seeds.optima[earlier.owner, start])
            wanted[earlier.owner[(reach <= 1) | (not several)]] = False
        owners = np.flatnonzero(wanted)
        if parts and not len(owners):
            continue
        places = owners * starts + start
        optima = batch.optima
        unknown = places[np.isnan(optima.residuals[places, 0])]
        optima.residuals[unknown] = yield from residuals(unknown, optima.points[unknown])
        yield from differentiate(
            residuals, optima, places[~optima.exact[places]], solver.solved, solver.nudges
        )
        parts.append((yield from _around(solver, seeds.noise, owners, optima[places], epsilon, bends)))
    boxes = Boxes.join(parts)
    return boxes[np.argsort(boxes.owner, kind="stable")]


def is_bent(boxes: Boxes, which: Floats, points: Floats, distances: Floats, epsilon: float) -> Mask:
    """Whether each distance is far from that of the linear simulator."""
    room = boxes.room[which]
    reach = norms(boxes.coordinates(which, points)) ** 2
    with np.errstate(over="ignore"):
        return np.asarray(
            np.abs(distances**2 - epsilon**2 + room * (1 - reach)) > _BENT * room * np.maximum(reach, 1)
        )


def _around(
    solver: Solver, noise: Floats, owners: Floats, optima: Optima, epsilon: float, bends: Bends
) -> Steps[Boxes]:
    problem = solver.distance.problem
    inference = problem.scene.inference
    boxes, is_flat = _linearised(solver, owners, optima, epsilon)
    if shape_of(solver) == "ellipsoid" or inference.method == "omc":
        return boxes
    searched = is_flat | bool(inference.region or not inference.is_sound or problem.own_distance)
    # A bend shows most at the two ends of the longest axis.
    tested = np.flatnonzero(~searched & bends.likely(boxes.optimum))
    both = np.repeat(tested, 2)
    z = np.zeros((len(both), len(solver.solved)))
    z[:, -1] = np.resize([-1, 1], len(both))
    ends = np.clip(boxes.at(both, z), -1, 1)
    distances = yield from solver.distances(noise[owners[both]], ends)
    searched[tested] = is_bent(boxes, both, ends, distances, epsilon).reshape(-1, 2).any(axis=1)
    bends.note(boxes.optimum[tested], searched[tested])
    chosen = boxes[searched]
    reach = yield from _line_search(solver, noise[chosen.owner], chosen, epsilon)
    boxes.centre[searched] = chosen.optimum + np.vecmat((reach[..., 1] - reach[..., 0]) / 2, chosen.axes)
    boxes.half[searched] = reach.mean(axis=2)
    return replace(boxes, is_round=~searched)


def _linearised(solver: Solver, owners: Floats, optima: Optima, epsilon: float) -> tuple[Boxes, Mask]:
    """The ellipsoids, and which of them are cut short along an axis because they would outgrow the prior."""
    size = len(solver.solved)
    lacking = max(size - solver.distance.values, 0)
    left, slopes, right = np.linalg.svd(np.pad(optima.jacobians, ((0, 0), (0, lacking), (0, 0))), False)
    residuals = np.pad(np.nan_to_num(optima.residuals), ((0, 0), (0, lacking)))
    along = np.vecmat(residuals, left)
    is_flat = slopes < np.maximum(np.abs(along), epsilon / 2)
    along[is_flat] = 0
    if solver.distance.problem.own_distance:  # the residuals give no more than the axes
        along, residuals = 0 * along, 0 * residuals
    room = np.maximum(epsilon**2 - norms(residuals) ** 2 + norms(along) ** 2, 1e-6 * epsilon**2)
    axes = np.zeros((len(owners), size, optima.points.shape[1]))
    axes[:, :, solver.solved] = right
    steep = np.maximum(slopes, 1e-300)
    centre = optima.points - np.vecmat(along / steep, axes)
    half = np.clip(np.sqrt(room)[:, None] / steep, 1e-15, 2)
    boxes = Boxes(owners, optima.points, centre, axes, half, slopes, room, np.ones(len(owners), dtype=bool))
    return boxes, np.asarray(is_flat.any(axis=1))


def _line_search(solver: Solver, noise: Floats, boxes: Boxes, epsilon: float) -> Steps[Floats]:
    """A little beyond where the distance passes ε, back and forth on each axis: (boxes, solved, 2)."""
    rays = boxes.axes[:, :, None] * np.array([[-1], [1]])
    origins = np.broadcast_to(boxes.optimum[:, None, None], rays.shape)
    # No point of the prior's support lies further that way.
    furthest = np.maximum(np.sum(np.abs(rays) - origins * rays, axis=3), 1e-12)
    guess = boxes.half[..., None] + np.sum((boxes.centre - boxes.optimum)[:, None, None] * rays, axis=3)
    inner = np.zeros_like(furthest)
    outer = furthest.copy()
    length = np.minimum(1.15 * np.maximum(guess, 0.3 * boxes.half[..., None]), furthest / 4)
    is_bracketed = np.zeros(furthest.shape, dtype=bool)
    going = furthest > 1e-12
    for _ in range(_SEARCH_STEPS):
        if not going.any():
            break
        points = np.clip(origins[going] + length[going, None] * rays[going], -1, 1)
        within = np.zeros_like(going)
        within[going] = (yield from solver.distances(noise[np.nonzero(going)[0]], points)) <= epsilon
        inner = np.where(within, length, inner)
        outer = np.where(going & ~within, length, outer)
        is_bracketed |= going & ~within
        length = np.where(is_bracketed, (inner + outer) / 2, np.minimum(2.5 * inner, furthest))
        going &= outer - inner > _SEARCH_PRECISION * inner.sum(axis=2, keepdims=True)
    return np.asarray(outer)
