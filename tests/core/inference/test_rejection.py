"""Chains on relaxed walls give the draws of the true density, in fewer steps where that can be had."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from priorpad.core.inference.chains import Chains, RejectionCorrection
from priorpad.core.inference.hmc import Iterations
from priorpad.core.inference.sampler import Sampler, SamplerSettings
from priorpad.core.inference.target import Target, Walls
from priorpad.core.run import prepare
from tests.monte_carlo import SIGMAS, chain_mean, z_scores
from tests.scenes import flat, line, plane, rises

WIDEST = 15
SIZE = 3
# What each coordinate costs below 0 and above it.
WALLS = {"one-sided": (20_000, 0), "two-sided": (200, 200), "attracting": (-0.25, 0)}


def cost(x, steepness, relaxation):
    return (steepness[0] * (x < 0) + steepness[1] * (x > 0)) * x**2 / np.e ** (2 * relaxation)


def walled(position, steepness, relaxation):
    return jax.value_and_grad(lambda x: -jnp.sum(x**2 / 2 + cost(x, steepness, relaxation)))(position)


def target_of(steepness):
    def excess(positions, relaxation):
        return (cost(positions, steepness, 0) - cost(positions, steepness, relaxation)).sum(axis=1)

    return Target(walled, np.float32(steepness), np.ones(SIZE), walls=Walls(WIDEST, excess))


def sampled(target):
    settings = SamplerSettings(draws=8_000)
    sampler = Sampler(target, np.full((8, SIZE), 0.1), lambda x: x, settings, np.random.default_rng(0))
    while sampler.phase != "done":
        sampler.advance()
    return sampler


def statistics(x):
    return np.stack([x, x**2, x < 0], axis=-1)


def misses(sampler, steepness):
    grid = np.linspace(-10, 10, 400_000)
    weights = np.exp(-(grid**2) / 2 - cost(grid, steepness, 0))
    draws = np.stack(sampler.iterations(), axis=1).reshape(-1, SIZE)
    found = chain_mean(statistics(draws).mean(axis=1), chains=8)
    return z_scores(found, (weights @ statistics(grid) / weights.sum(), 0))


@pytest.mark.parametrize("steepness", WALLS.values(), ids=WALLS)
def test_the_draws_are_those_of_the_true_density(steepness):
    sampler = sampled(target_of(steepness))
    assert sampler.diagnostics.converged
    assert misses(sampler, steepness).max() < SIGMAS


def test_a_steep_wall_takes_far_fewer_steps_and_without_the_correction_is_wrong():
    steepness = WALLS["one-sided"]
    target = target_of(steepness)
    assert 3 * sampled(target).leapfrog_steps < sampled(replace(target, walls=None)).leapfrog_steps
    uncorrected = replace(target, walls=Walls(WIDEST, lambda positions, relaxation: np.zeros(len(positions))))
    assert misses(sampled(uncorrected), steepness).max() > 2 * SIGMAS


def test_a_divergence_counts_though_its_position_is_dropped():
    inside = np.ones((2, SIZE))
    rng = np.random.default_rng(0)
    rejection = RejectionCorrection(Chains(target_of(WALLS["one-sided"]), inside, rng), rng)
    rejection.relax()
    counted = np.ones((1, 2), dtype=bool)
    list(
        rejection.add(
            Iterations(inside[None] * [[-1], [2]], 1.0 * counted, np.array([[True, False]]), counted)
        )
    )
    assert rejection.take() is None and rejection.kept[:, 0].tolist() == [1, 2]
    list(rejection.add(Iterations(3 * inside[None], 1.0 * counted, ~counted, counted)))
    taken = rejection.take()
    assert taken.positions[:, 0].tolist() == [3, 2] and taken.divergent.tolist() == [True, False]


@pytest.mark.parametrize(
    "scene",
    [
        line(rises(span=[0, 4]), flat(span=[6, 9]), {"type": "convex"}, {"type": "range", "high": 6}),
        line(rises(form="push"), rises("-x", probability=0.8)),
        plane(rises(), flat("y")),
    ],
)
def test_the_excess_is_what_the_relaxation_adds_to_the_density_and_is_never_negative(scene):
    model = prepare(scene)
    target = model.target(beliefs=True, data=False)
    positions = 0.3 * model.free_positions(np.random.default_rng(0), 24)
    density = jax.jit(
        jax.vmap(lambda x, relaxation: target.density(x, target.arguments, relaxation)[0], (0, None))
    )
    excess = target.walls.excess(positions, 0.5)
    assert excess.min() >= 0 and excess.max() > 1
    np.testing.assert_allclose(
        excess, density(positions, 0.5) - density(positions, 0.0), rtol=1e-3, atol=1e-2
    )
