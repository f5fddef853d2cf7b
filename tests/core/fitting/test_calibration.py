"""The search for tilts, on exact draws: an exponential T tilted by η is under 1 with odds 1 − e^(−1 − η)."""

import numpy as np
import pytest

from priorpad.core.fitting.calibration import MOST_TILT, Tilting
from tests.monte_carlo import SIGMAS


def calibrated(odds, shape, limits, rate=1.0):
    rng = np.random.default_rng(0)
    tilting = Tilting(np.array(odds), np.full(len(odds), 2.0))
    while not tilting.finished:
        costs = rng.exponential(1 / (rate + tilting.tilts), (*shape, len(odds)))
        tilting.add(costs, costs < limits)
    return tilting.tilts


@pytest.mark.parametrize("shape", [(22, 8), (1, 1_024)], ids=["chains", "particles"])
def test_odds_above_and_below_the_priors_are_met(shape):
    odds = [0.5, 0.8, 0.95]
    tilts = calibrated(odds, shape, 1)
    assert tilts[0] < 0
    np.testing.assert_allclose(1 - np.exp(-1 - tilts), odds, atol=SIGMAS * 0.013)


def test_an_event_that_never_holds_ends_at_the_largest_tilt():
    assert calibrated([0.9], (1, 1_024), 0) > MOST_TILT / 2


def test_an_event_that_always_holds_is_left_untilted():
    assert calibrated([0.9], (1, 1_024), np.inf, rate=30) == pytest.approx(0, abs=0.05)
