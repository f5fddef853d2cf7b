"""What a worker does with one seed. Each task brings its own random stream, so no worker changes a result."""

from dataclasses import dataclass

import numpy as np

from ....arrays import Floats
from ....errors import InputError, quote, users_code
from .objective import Objective, SimulatorCode, Tally
from .parts import Optimiser, Region, RegionBuilder, Surrogate
from .regions import Frame
from .surrogates import training_size

# As in the pooled proposal: the regions, the same made larger, and the prior.
_HALO_SHARE = 0.25
PRIOR_SHARE = 0.1
_HALO_VOLUME = 6.0


@dataclass(frozen=True)
class Work:
    model: SimulatorCode
    optimiser: Optimiser
    region: RegionBuilder
    surrogate: Surrogate | None


def simulate(work: Work, tally: Tally, seeds: Floats, thetas: Floats) -> Floats:
    return np.array([tally.outputs(theta, seed) for seed, theta in zip(seeds, thetas, strict=True)])


def has_labels(work: Work, tally: Tally, theta: Floats) -> bool:
    tally.outputs(theta, 0)
    return tally.labels is not None or tally.failure is not None


def solve(work: Work, tally: Tally, noise: Floats, starts: Floats, rng: np.random.Generator) -> Floats:
    """A row for each optimum: the parameters, then the distance."""
    objective = Objective(tally, noise)
    with users_code("the optimiser"):
        found = np.asarray(work.optimiser(objective, starts, rng), float)
    if not found.size or found.size % starts.shape[1] or np.isnan(found).all():
        raise InputError(
            f"the optimiser must give points of {starts.shape[1]} number(s), not {quote(found)}."
        )
    optima = np.clip(found.reshape(-1, starts.shape[1]), *objective.bounds.T)
    return np.column_stack([optima, [objective(optimum) for optimum in optima]])


# The builder runs in this, and so do its regions' own methods.
@users_code("the region")
def sample(
    work: Work,
    tally: Tally,
    noise: Floats,
    optima: Floats,
    epsilon: float,
    count: int,
    from_prior: Floats,
    rng: np.random.Generator,
) -> tuple[Floats, Floats, list[tuple[Floats, Floats, Floats]]]:
    """The points within ε, the density of the regions' points at them, and each region's frame."""
    objective = Objective(tally, noise)
    size = optima.shape[1]
    regions: list[tuple[Floats, Region]] = []
    for optimum in optima:
        if not any(region.density(optimum[None])[0] > 0 for _, region in regions):
            regions.append((optimum, work.region(objective, optimum, epsilon)))
    each = max(2, (count - len(from_prior)) // len(regions))
    wide = max(1, round(_HALO_SHARE * each))
    factor = min(3, _HALO_VOLUME ** (1 / size))
    found = [from_prior[[objective(theta) <= epsilon for theta in from_prior]]]
    for optimum, region in regions:
        points = _around(optimum, region.draw(rng, each), wide, factor)
        points = points[
            np.all((points >= objective.bounds[:, 0]) & (points <= objective.bounds[:, 1]), axis=1)
        ]
        if work.surrogate is None or not len(points):
            distances = np.array([objective(theta) for theta in points])
        else:
            known = _around(optimum, region.draw(rng, training_size(size)), training_size(size) // 2, factor)
            distances = _predicted(work.surrogate, objective, np.vstack([optimum, known]), points, rng)
        found.append(points[distances <= epsilon])
    points = np.concatenate(found)
    density = sum(
        (each - wide) * region.density(points)
        + wide * region.density(optimum + (points - optimum) / factor) / factor**size
        for optimum, region in regions
    )
    return points, np.asarray(density), [(optimum, *_frame(region, rng)) for optimum, region in regions]


def _around(optimum: Floats, points: Floats, wide: int, factor: float) -> Floats:
    return np.concatenate([optimum + factor * (points[:wide] - optimum), points[wide:]])


def _predicted(
    surrogate: Surrogate, objective: Objective, known: Floats, points: Floats, rng: np.random.Generator
) -> Floats:
    known = np.clip(known, *objective.bounds.T)
    distances = np.array([objective(theta) for theta in known])
    if not np.isfinite(distances).all():  # no smooth stand-in can follow an edge
        return np.array([objective(theta) for theta in points])
    with users_code("the surrogate"):
        return np.reshape(surrogate(known, distances, rng)(points), len(points))


def _frame(region: Region, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Its centre and half sides, for the figures."""
    if isinstance(region, Frame):
        return region.centre, region.sides
    points = region.draw(rng, 200)
    return (points.max(axis=0) + points.min(axis=0)) / 2, np.diag(np.ptp(points, axis=0) / 2)
