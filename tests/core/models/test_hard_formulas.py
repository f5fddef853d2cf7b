"""Formulas on precise rows, in awkward units, on bent ridges and with several modes."""

import numpy as np
import pytest
from scipy import stats

import priorpad
from tests.monte_carlo import SIGMAS, chain_mean, weighted_mean, z_scores
from tests.scenes import formula, rows
from tests.separable import separable_posterior

DECAY = "room + rise * exp(-(x - 1700000000) / tau)"
WAVE = "c + A * sin(w * x + phase)"


def fitted(text, x, y, ranges, seed=0, **output):
    scene = {"inputs": ["x"], "output": {"name": "y", **output}, "model": formula(text, **ranges)}
    result = priorpad.run(
        scene | {"data": rows(*zip(x, y, strict=True)), "inference": {"compare": False}, "seed": seed}
    )
    assert result.converged, result.warnings
    return result


def noisy(values, deviation, seed=0):
    return values + np.random.default_rng(seed).normal(0, deviation, len(values))


def assert_is_the_posterior(text, function, x, truth, deviation, ranges, linear):
    y = noisy(function(x, *truth), deviation)
    result = fitted(text, x, y, ranges)
    draws, weights = separable_posterior(function, x, y, list(ranges.values()), linear, truth)
    mean = weights @ draws
    spread = np.sqrt(weights @ (draws - mean) ** 2)

    def statistics(values):
        return np.hstack([(values - mean) / spread, np.abs(values - mean) / spread])

    found = chain_mean(statistics(result.posterior.parameters.to_numpy()), 8)
    assert z_scores(found, weighted_mean(statistics(draws), weights)).max() < SIGMAS
    return result


def decay(x, room, rise, tau):
    return room + rise * np.exp(-(x - 1.7e9) / tau)


@pytest.mark.long
@pytest.mark.parametrize("deviation", [10, 1.5, 0.05, 1e-5, 1e-7])
def test_clock_times_keep_their_digits_and_the_noise_has_no_floor(deviation):
    x = 1.7e9 + np.arange(0, 600, 40.0)
    ranges = {"room": [-50, 90], "rise": [0, 200], "tau": [10, 1000]}
    result = assert_is_the_posterior(DECAY, decay, x, [20, 60, 90], deviation, ranges, [0, 1])
    assert result.summary["noise"]["median"] == pytest.approx(deviation, rel=0.5)
    assert not result.summary["fit"]["suggested"] and not result.adopted


@pytest.mark.long
@pytest.mark.parametrize("switch", ["heavy_tails", "noise_varies"])
def test_other_kinds_of_noise_have_no_floor(switch):
    x = 1.7e9 + np.arange(0, 600, 10.0)
    ranges = {"room": [0, 50], "rise": [0, 200], "tau": [10, 1000]}
    result = fitted(DECAY, x, noisy(decay(x, 20, 60, 90), 0.002), ranges, **{switch: True})
    assert result.summary["noise"]["median"] == pytest.approx(0.002, rel=0.35)


@pytest.mark.long
def test_molar_doses_do_not_overflow():
    def hill(x, top, half, n):
        return top / (1 + (half / x) ** n)

    x = np.repeat([0.25, 0.5, 0.75, 1, 1.5, 2, 4], 3) * 1e-9
    ranges = {"top": [50, 150], "half": [1e-10, 4e-9], "n": [0.5, 8]}
    assert_is_the_posterior("top * x^n / (half^n + x^n)", hill, x, [100, 1e-9, 5], 2, ranges, [0])


@pytest.mark.long
def test_a_thin_bent_ridge_is_followed():
    def power(x, a, b, c):
        return a * (b + x) ** (-1 / c)

    ranges = {"a": [-10_000, 0], "b": [0, 200], "c": [0.2, 3]}
    x = np.linspace(7, 13, 100)
    assert_is_the_posterior("a * (b + x)^(-1 / c)", power, x, [-2_500, 47, 0.93], 0.001, ranges, [0])


@pytest.mark.long
@pytest.mark.parametrize(("end", "seed"), [(30, 0), (30, 1), (300, 0)])
def test_the_best_mode_is_found_at_the_other_end_of_a_range(end, seed):
    x = np.linspace(0, end, 300)
    y = noisy(1 + 2 * np.sin(1.3 * x + 6.2), 0.02, seed=2)
    ranges = {"c": [-5, 5], "A": [0, 10], "w": [0.1, 3], "phase": [0, 6.2832]}
    drawn = fitted(WAVE, x, y, ranges, seed).posterior.parameters
    assert drawn.phase.mean() == pytest.approx(6.2, abs=0.01)
    # Of a sine wave's phase at the start of its rows (Rife and Boorstyn 1974).
    assert drawn.phase.std() == pytest.approx(np.sqrt(8 / 300) * 0.02 / 2, rel=0.2)


@pytest.mark.long
def test_narrow_modes_share_the_mass_by_their_priors():
    """The curve is the same a turn later, so only the prior tells the phases apart."""
    x = np.linspace(0, 30, 300)
    y = noisy(1 + 2 * np.sin(1.3 * x + 1), 0.02)
    ranges = {"c": [-5, 5], "A": [0, 10], "w": [0.1, 3], "phase": {"normal": [2, 3]}}
    phases = fitted(WAVE, x, y, ranges).posterior.parameters.phase.to_numpy()
    peaks = 1 + 2 * np.pi * np.arange(-2, 3)
    shares = stats.norm.pdf(peaks, 2, 3) / stats.norm.pdf(peaks, 2, 3).sum()
    found = chain_mean((np.abs(phases[:, None] - peaks[1:4]) < 1).astype(float), 8)
    assert z_scores(found, (shares[1:4], 0)).max() < SIGMAS
