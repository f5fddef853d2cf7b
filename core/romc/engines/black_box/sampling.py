"""Have the workers sample the regions of accepted seeds, and weight what they find."""

from collections.abc import Generator
from dataclasses import replace
from time import monotonic

import numpy as np

from ....arrays import Floats
from ...boxes import Boxes
from ...prior import Prior
from ...result import SimulatorResult
from ...weighting import Group
from . import tasks
from .guard import Outcome
from .problem import BlackBox
from .solving import REPORT_SECONDS


def sample_seeds(
    problem: BlackBox, run: SimulatorResult, first: int
) -> Generator[SimulatorResult, None, SimulatorResult]:
    """Sample the accepted seeds from number `first` on.

    Yields:
        Snapshots that tell the progress.

    Returns:
        The run, with one more group if any seed was accepted.
    """
    epsilon = run.epsilon or 0.0
    numbers = first + np.flatnonzero(run.distances[first:] <= epsilon)
    if not len(numbers):
        return run
    prior = problem.prior
    inference = run.scene.inference
    seeds = run.seeds(numbers)
    count = inference.samples_per_region
    # A surrogate knows nothing far from its region.
    prior_count = 0 if inference.surrogate else int(tasks.PRIOR_SHARE * count)
    jobs = []
    for index, number in enumerate(numbers):
        rng = problem.rng("samples", int(number))
        optima = prior.scaling.to_user(seeds.optima[index, seeds.reached[index] <= epsilon])
        from_prior = prior.scaling.to_user(prior.draw(rng, prior_count))
        jobs.append((seeds.noise[index], optima, epsilon, count, from_prior, rng))
    outcomes = {}
    reported = monotonic()
    for index, outcome in problem.outcomes(tasks.sample, jobs):
        outcomes[index] = outcome
        if monotonic() - reported > REPORT_SECONDS:
            reported = monotonic()
            sampled = run.accepted + len(outcomes)
            yield replace(run, doing=f"sampled {sampled:,} of {run.accepted + len(jobs):,} regions")
    ordered = [outcomes[index] for index in range(len(jobs))]
    failed = {
        int(number): each.failure for number, each in zip(numbers, ordered, strict=True) if each.failure
    }
    run = run.with_group(_group(problem, numbers, ordered, prior_count))
    run = replace(run, failed=failed | run.failed)
    yield run
    return run


def _group(problem: BlackBox, numbers: Floats, outcomes: list[Outcome], prior_count: int) -> Group:
    """Each point is weighted by prior / (density of its regions' points + prior_count · prior)."""
    prior = problem.prior
    by_owner: dict[int, tasks.SeedSamples] = {
        owner: outcome.value for owner, outcome in enumerate(outcomes) if outcome.value is not None
    }
    found = by_owner.values()
    owners = np.repeat(np.array(list(by_owner), dtype=int), [len(samples.thetas) for samples in found])
    thetas = np.concatenate([np.zeros((0, prior.size)), *(samples.thetas for samples in found)])
    points = np.clip(prior.scaling.to_scaled(thetas), -1, 1)
    proposal = np.concatenate([np.zeros(0), *(samples.density for samples in found)])
    proposal *= prior.scaling.rate(points).prod(axis=1)
    density = prior.unrestricted(points)
    weights = density / np.maximum(proposal + prior_count * density, 1e-300)
    calls = sum(outcome.calls for outcome in outcomes)
    group = Group.of(problem, numbers, _boxes(prior, by_owner), points, weights, owners, calls)
    outside = np.concatenate([np.zeros(0, dtype=bool), *(samples.outside for samples in found)])
    return replace(
        group,
        undefined=sum(outcome.undefined for outcome in outcomes),
        weight_outside=float(weights @ (outside & prior.allows(points))),
    )


def _boxes(prior: Prior, by_owner: dict[int, tasks.SeedSamples]) -> Boxes:
    """The regions' frames in scaled units, for the figures."""
    frames = [(owner, *frame) for owner, samples in by_owner.items() for frame in samples.frames]
    if not frames:
        return Boxes.none(prior.size)
    owner, optimum, centre, sides = map(np.array, zip(*frames, strict=True))
    scaling = prior.scaling
    centre = scaling.to_scaled(centre)
    sides = sides / scaling.rate(centre)[:, None]
    half = np.maximum(np.linalg.norm(sides, axis=-1), 1e-300)
    axes = sides / half[..., None]
    return Boxes(owner, scaling.to_scaled(optimum), centre, axes, half, steepness=half)
