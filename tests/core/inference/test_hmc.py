import time
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from priorpad.core.inference.diagnostics import Diagnostics, diagnose, with_kept
from priorpad.core.inference.hmc import DualAveraging, Pace, iterate
from priorpad.core.inference.sampler import Sampler, SamplerSettings
from priorpad.core.inference.target import Target
from tests.monte_carlo import SIGMAS, chain_mean, z_scores


def two_modes(position, heavier, relaxation):
    """Narrow modes at x = ±3, which no trajectory can cross between, and a standard normal y."""

    def log_density(p):
        modes = jnp.log(jnp.array([1 - heavier, heavier])) - (p[0] - jnp.array([-3, 3])) ** 2 / 0.02
        return jax.nn.logsumexp(modes) - p[1] ** 2 / 2

    return jax.value_and_grad(log_density)(position)


def sample(mirror, budget=1_500):
    starts = np.array([[-3.0, 0], [3, 0]] * 3)
    settings = SamplerSettings(draws=3_000, max_iterations=budget)
    sampler = Sampler(
        Target(two_modes, 0.75, np.array(mirror)), starts, lambda p: p, settings, np.random.default_rng(0)
    )
    while sampler.phase != "done":
        sampler.advance()
    return sampler


def test_the_reflection_gives_each_mode_its_true_mass():
    sampler = sample([-1, 1])
    x, y = np.stack(sampler.iterations(), axis=1).reshape(-1, 2).T
    estimate = chain_mean(np.column_stack([x > 0, (np.abs(x) - 3) ** 2, y, y**2]), chains=6)
    assert sampler.diagnostics.converged
    assert z_scores(estimate, (np.array([0.75, 0.01, 0, 1]), 0)).max() < SIGMAS
    assert sampler.diagnostics.acceptance == pytest.approx(0.8, abs=0.17)


def test_chains_stuck_in_different_modes_spend_the_budget_and_fail():
    found = sample([1, 1]).diagnostics
    assert (found.converged, found.worst_probe, found.stopped) == (False, 0, None)


def test_a_raised_budget_is_not_spent_on_hopeless_chains():
    sampler = sample([1, 1], budget=24_000)
    assert sampler.diagnostics.stopped == "hopeless" and len(sampler.trace) < 1_500


def test_chains_that_differ_only_in_spread_fail():
    values = np.random.default_rng(0).normal(size=(8, 200, 2))
    assert diagnose(values, 0.8, 0).converged
    assert not diagnose(values, 0.8, divergent=0.0005).converged
    values[:4, :, 1] *= 3
    assert not diagnose(values, 0.8, 0).converged


@pytest.mark.parametrize(("length", "memory"), [(11, 0), (50, -0.6), (101, 0.5), (300, 0.97)])
def test_the_diagnostics_are_arvizs_of_the_worst_probe(length, memory):
    rng = np.random.default_rng(length)
    # Rounding makes ties, as rejected proposals do.
    values = lfilter([1], [1, -memory], rng.standard_t(4, (6, length, 7)), axis=1).round(1)
    axes = {"chain_axis": 0, "draw_axis": 1}
    found = diagnose(values, 0.8, 0)
    rhats = array_stats.rhat(values, method="rank", **axes)
    assert (found.rhat, found.worst_probe) == (pytest.approx(rhats.max()), rhats.argmax())
    assert found.ess == pytest.approx(array_stats.ess(values, method="bulk", **axes).min())
    tails = array_stats.ess(values, method="tail", prob=(0.05, 0.95), **axes)
    assert found.tail_ess == pytest.approx(tails.min())


@pytest.mark.parametrize("spoilt", [1.0, np.nan, np.inf])
def test_a_probe_that_never_moves_or_is_not_finite_fails(spoilt):
    values = np.random.default_rng(0).normal(size=(8, 200, 3))
    values[..., 1] = spoilt
    found = diagnose(values, 0.8, 0)
    assert (found.rhat, found.ess, found.worst_probe, found.jump) == (99, 0, 1, 0)


def test_dual_averaging_finds_each_chains_step_size_from_far_off():
    wanted = np.array([1e-4, 0.01, 0.5])
    adaptation = DualAveraging(0.05, 0.8, chains=3)
    for _ in range(60):
        adaptation.update(0.8 ** ((adaptation.step_sizes / wanted) ** 2))
    np.testing.assert_allclose(np.log(adaptation.averaged / wanted), 0, atol=0.35)


def test_settled_is_stans_standard_and_usable_comes_sooner():
    good = Diagnostics(1.009, 400, 0.8, 0, 0, tail_ess=400)
    assert good.converged and good.usable
    for worse in (replace(good, rhat=1.01), replace(good, ess=399), replace(good, tail_ess=399)):
        assert worse.usable and not worse.converged
    assert not replace(good, rhat=1.05).usable


@pytest.mark.parametrize("iterations", [24, 50, 200, 1_000])
def test_only_chains_that_the_budget_cannot_save_are_hopeless(iterations):
    def chains(memory, seed):
        noise = np.random.default_rng(seed).normal(size=(8, iterations, 25)) * np.sqrt(1 - memory**2)
        noise[:, 0] /= np.sqrt(1 - memory**2)
        return diagnose(lfilter([1], [1, -memory], noise, axis=1), 0.8, 0)

    # An ESS of 8 · 6,000 · (1 − ρ) / (1 + ρ) at the end: 980 and 2.
    assert not any(chains(0.96, seed).is_hopeless(iterations, 6_000, 8) for seed in range(4))
    # Only trajectories of 1,024 steps are judged as early as after 24, and their budget is smaller.
    budget = 1_300 if iterations == 24 else 6_000
    assert all(chains(0.9999, seed).is_hopeless(iterations, budget, 8) for seed in range(4))


def test_where_a_trajectory_pauses_changes_no_number():
    class Stepwise(Pace):
        def note(self, steps, seconds):
            time.sleep(0.03)

    def moved(pace):
        target = Target(two_modes, 0.75, np.array([-1, 1]))
        starts = np.array([[-3.0, 0], [3, 0]] * 5)
        moving = iterate(target, np.random.default_rng(0), starts, np.full((2, 10), 0.05), 4, 0, pace)
        ends = []

        def to_its_end():
            ends.append((yield from moving))

        pauses = len(list(to_its_end()))
        return ends[0], pauses

    whole, _ = moved(Pace())
    parted, pauses = moved(Stepwise())
    assert pauses >= 10
    for one, other in zip(whole, parted, strict=True):
        np.testing.assert_array_equal(one, other)


def test_moves_that_are_made_ahead_of_their_corrections_have_the_true_density():
    """The chains move on N(0, I). The truth is N(0.1, I), so about one move in twelve is refused."""

    def rough(position, nothing, relaxation):
        return -position @ position / 2, -position

    target = Target(rough, None, np.ones(2), correction=lambda positions: 0.1 * positions.sum(axis=1))
    settings = SamplerSettings(draws=24_000)
    sampler = Sampler(target, np.zeros((8, 2)), lambda p: p, settings, np.random.default_rng(0))
    while sampler.phase != "done":
        sampler.advance()
    assert sampler._chains.most_iterations > 1 and sampler._chains.refused > 0.05
    draws = np.stack(sampler.iterations(), axis=1).reshape(-1, 2)
    found = chain_mean(np.column_stack([draws, (draws - 0.1) ** 2]), chains=8)
    assert z_scores(found, (np.array([0.1, 0.1, 1, 1]), 0)).max() < SIGMAS
    assert z_scores(found, (np.array([0, 0, 1, 1]), 0)).max() > 2 * SIGMAS


def test_the_draws_that_are_handed_on_have_to_pass_too():
    whole = Diagnostics(1.005, 2_000, 0.8, 0, 0, tail_ess=2_000)
    values = np.random.default_rng(0).normal(size=(8, 100, 4))
    # A formula may be the same in all draws, level at its highest, or undefined between its probes.
    values[..., 1] = 0
    values[..., 2] = np.minimum(values[..., 0], 1)
    values[0, 0, 3] = np.nan
    assert with_kept(whole, values) == whole
    values[0, :, 0] += 0.6
    assert not with_kept(whole, values).converged


def test_chains_that_have_outgrown_their_step_size_warm_up_again():
    """The slopes are bounded, so steps that are far too long are rejected without diverging."""

    def hyperbolic(position, nothing, relaxation):
        return jax.value_and_grad(lambda x: -jnp.sum(jnp.sqrt(0.01 + x**2)))(position)

    target = Target(hyperbolic, None, np.ones(10))
    sampler = Sampler(
        target, np.ones((8, 10)), lambda p: p, SamplerSettings(draws=800), np.random.default_rng(0)
    )
    while sampler.phase != "sampling":
        sampler.advance()
    sampler._warm_up.step_size *= 6
    while sampler.phase != "done":
        sampler.advance()
    assert sampler.diagnostics.converged and sampler.diagnostics.acceptance > 0.7
