"""Rotated boxes around the optima, in scaled parameters."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Mask
from . import kernels
from .problem import Problem
from .records import Records
from .seeds import Seeds

_SAME_OPTIMUM = 1e-6


@dataclass(frozen=True)
class Boxes(Records):
    owner: Floats  # (boxes,): the seed's place in its group
    optimum: Floats  # (boxes, parameters)
    centre: Floats  # (boxes, parameters)
    axes: Floats  # (boxes, parameters, parameters): a unit vector in each row
    half: Floats  # (boxes, parameters): half the side along each axis
    steepness: Floats  # (boxes, parameters): the simulator's slope along each axis, ascending

    @classmethod
    def none(cls, parameters: int) -> "Boxes":
        flat = np.zeros((0, parameters))
        return cls(np.zeros(0, dtype=int), flat, flat, np.zeros((0, parameters, parameters)), flat, flat)

    def owned_by(self, numbers: Floats) -> "Boxes":
        return replace(self, owner=numbers[self.owner])

    @property
    def volume(self) -> Floats:
        return np.asarray(np.prod(2 * self.half, axis=1))

    def widened(self, factor: float) -> "Boxes":
        """Cubes on the same centres, `factor` times as long as the longest side."""
        return replace(
            self, half=np.broadcast_to(factor * self.half.max(axis=1, keepdims=True), self.half.shape)
        )

    def contain(self, points: Floats) -> Mask:
        """(boxes, points)."""
        inside = np.ones((len(self), len(points)), dtype=bool)
        for axis, half in zip(self.axes.swapaxes(0, 1), self.half.T, strict=True):
            along = np.einsum("bp,np->bn", axis, points)
            middle = np.sum(axis * self.centre, axis=1)
            inside &= (along >= (middle - half)[:, None]) & (along <= (middle + half)[:, None])
        return inside

    def draw(self, rng: np.random.Generator, chosen: Floats) -> Floats:
        """One uniform point in each of the `chosen` boxes."""
        offsets = self.half[chosen] * rng.uniform(-1, 1, self.half[chosen].shape)
        return np.asarray(self.centre[chosen] + np.einsum("na,nap->np", offsets, self.axes[chosen]))


def boxes_of(problem: Problem, seeds: Seeds, epsilon: float, *, several: bool) -> tuple[Boxes, int]:
    """Boxes for accepted seeds (one each, or one for each separate optimum), and their simulator calls."""
    wanted = seeds.reached <= epsilon
    gaps = np.abs(seeds.optima[:, :, None] - seeds.optima[:, None]).max(axis=-1)
    repeats = gaps < (_SAME_OPTIMUM if several else np.inf)
    wanted &= ~np.tril(repeats & wanted[:, None], -1).any(axis=2)
    owner = np.nonzero(wanted)[0]
    optimum = seeds.optima[wanted]
    axes, reach, steepness = kernels.in_tiles(
        lambda noise, points: problem.call(kernels.bound, noise, points, epsilon),
        64,
        seeds.noise[owner],
        optimum,
    )
    reach = np.maximum(reach, 1e-12)
    centre = optimum + np.einsum("ba,bap->bp", (reach[:, 1] - reach[:, 0]) / 2, axes)
    boxes = Boxes(owner, optimum, centre, axes, reach.mean(axis=1), steepness)
    # An optimum inside an earlier box of its seed has found the same piece of the region.
    covered = np.triu(boxes.contain(optimum) & (owner[:, None] == owner), 1).any(axis=0)
    size = problem.prior.size
    return boxes[~covered], len(boxes) * (1 + size + 2 * size * kernels.SEARCH_STEPS)
