"""What a worker does with one seed. Each task brings its own random stream, so no worker changes a result.

Every task takes the run's `Work` and a fresh `CountedSimulator` first. All is in the user's units.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ....arrays import Floats, Mask
from ....errors import InputError, quote, users_code
from .objective import CountedSimulator, Objective, SimulatorCode
from .parts import Optimiser, Region, RegionBuilder, Surrogate
from .regions import REGIONS, AffineRegion
from .surrogates import training_size

# As in the pooled proposal: the regions, the same made larger, and the prior.
_HALO_SHARE = 0.25
PRIOR_SHARE = 0.1
_HALO_VOLUME = 6.0


class Pilot(NamedTuple):
    """What a run's first simulations settle, after its code has been sent."""

    heeded: Mask
    divisors: Floats
    shape: str


@dataclass(frozen=True)
class Work:
    """The code that is sent to the workers."""

    model: SimulatorCode
    optimiser: Optimiser
    region: RegionBuilder | None  # the user's own; otherwise the pilot's shape says which
    surrogate: Surrogate | None

    def after(self, pilot: Pilot) -> "Work":
        model = replace(self.model, heeded=pilot.heeded, divisors=pilot.divisors)
        return replace(self, model=model, region=self.region or REGIONS[pilot.shape])


class SeedSamples(NamedTuple):
    """What one seed's regions gave."""

    thetas: Floats  # (points, parameters): those within ε
    density: Floats  # (points,): the expected number of the regions' points per unit of volume there
    outside: Mask  # (points,): those in none of the regions themselves
    frames: list[tuple[Floats, Floats, Floats]]  # each region's optimum, centre and half sides as rows


def simulate(work: Work, simulator: CountedSimulator, seeds: Floats, thetas: Floats) -> Floats:
    """The outputs for pairs of a seed and parameters: (pairs, outputs)."""
    return np.array([simulator.outputs(theta, seed) for seed, theta in zip(seeds, thetas, strict=True)])


def has_labels(work: Work, simulator: CountedSimulator, theta: Floats) -> bool:
    """Whether the outputs at `theta` come with names. A call that fails gets the benefit of the doubt."""
    simulator.outputs(theta, 0)
    return simulator.labels is not None or simulator.failure is not None


def solve(
    work: Work, simulator: CountedSimulator, noise: Floats, starts: Floats, rng: np.random.Generator
) -> Floats:
    """Minimise one seed's distance from `starts` (starts, parameters).

    Returns:
        (optima, parameters + 1): each optimum, and then its distance.
    """
    objective = Objective(simulator, noise)
    size = starts.shape[1]
    with users_code("the optimiser"):
        found = np.asarray(work.optimiser(objective, starts, rng), float)
    if not found.size or found.size % size or np.isnan(found).all():
        raise InputError(f"the optimiser must give points of {size} number(s), not {quote(found)}.")
    optima = np.clip(found.reshape(-1, size), *objective.bounds.T)
    return np.column_stack([optima, [objective(optimum) for optimum in optima]])


# The builder runs in this, and so do its regions' own methods.
@users_code("the region")
def sample(
    work: Work,
    simulator: CountedSimulator,
    noise: Floats,
    optima: Floats,
    epsilon: float,
    count: int,
    from_prior: Floats,
    rng: np.random.Generator,
) -> SeedSamples:
    """Build a region around each separate optimum of one seed, and try points in and around them.

    Args:
        optima: (optima, parameters), all within ε.
        count: About how many points to try, those from the prior included.
        from_prior: (points, parameters), drawn by the caller, who has the prior.
    """
    assert work.region is not None
    objective = Objective(simulator, noise)
    low, high = objective.bounds.T
    size = optima.shape[1]
    regions: list[tuple[Floats, Region]] = []
    for optimum in optima:
        if not any(region.density(optimum[None])[0] > 0 for _, region in regions):
            regions.append((optimum, work.region(objective, optimum, epsilon)))
    per_region = max(2, (count - len(from_prior)) // len(regions))
    in_halo = max(1, round(_HALO_SHARE * per_region))
    stretch = min(3, _HALO_VOLUME ** (1 / size))
    matches = [from_prior[[objective(theta) <= epsilon for theta in from_prior]]]
    for optimum, region in regions:
        points = _with_halo(optimum, region.draw(rng, per_region), in_halo, stretch)
        points = points[np.all((points >= low) & (points <= high), axis=1)]
        if work.surrogate is None or not len(points):
            distances = np.array([objective(theta) for theta in points])
        else:
            design = region.draw(rng, training_size(size))
            design = _with_halo(optimum, design, training_size(size) // 2, stretch)
            distances = _predicted(work.surrogate, objective, np.vstack([optimum, design]), points, rng)
        matches.append(points[distances <= epsilon])
    thetas = np.concatenate(matches)
    within = sum(region.density(thetas) for _, region in regions)
    around = sum(region.density(optimum + (thetas - optimum) / stretch) for optimum, region in regions)
    density = (per_region - in_halo) * within + in_halo * around / stretch**size
    frames = [(optimum, *_frame(region, rng)) for optimum, region in regions]
    return SeedSamples(thetas, np.asarray(density), np.asarray(within == 0), frames)


def _with_halo(optimum: Floats, points: Floats, in_halo: int, stretch: float) -> Floats:
    """The first `in_halo` points are moved away from the optimum, for where the region bends."""
    return np.concatenate([optimum + stretch * (points[:in_halo] - optimum), points[in_halo:]])


def _predicted(
    surrogate: Surrogate, objective: Objective, design: Floats, points: Floats, rng: np.random.Generator
) -> Floats:
    """The distances at `points`, from a surrogate that is fitted to those at the `design`."""
    design = np.clip(design, *objective.bounds.T)
    distances = np.array([objective(theta) for theta in design])
    if not np.isfinite(distances).all():  # no smooth stand-in can follow an edge
        return np.array([objective(theta) for theta in points])
    with users_code("the surrogate"):
        predict = surrogate(design, distances, rng)
        return np.reshape(predict(points), len(points))


def _frame(region: Region, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Its centre and half sides, for the figures."""
    if isinstance(region, AffineRegion):
        return region.centre, region.sides
    points = region.draw(rng, 200)
    return (points.max(axis=0) + points.min(axis=0)) / 2, np.diag(np.ptp(points, axis=0) / 2)
