import numpy as np
import pytest

from priorpad.core.inference.pareto import pareto_smoothed


def test_the_tail_of_pareto_ratios_has_their_shape():
    shapes = np.array([0.2, 0.9])
    _, k = pareto_smoothed(shapes[:, None] * np.random.default_rng(0).exponential(size=(2, 40_000)))
    assert k == pytest.approx(shapes, abs=0.25)  # three standard errors, (1 + k) / √600


def test_a_tail_that_cannot_be_fitted_is_left_as_it_is():
    log_ratios = np.random.default_rng(0).normal(size=(2, 400))
    log_ratios[0, 7] = 2_000
    smoothed, k = pareto_smoothed(log_ratios)
    assert np.isnan(k[0]) and k[1] < 0.7
    np.testing.assert_allclose(smoothed[0], log_ratios[0], atol=1e-5)


@pytest.mark.parametrize("offset", [0, 1e12])
def test_a_tail_of_equal_ratios_is_taken(offset):
    smoothed, _ = pareto_smoothed(offset + np.repeat([[0.0, 1]], 200, axis=1))
    assert smoothed[0, 200:] - smoothed[0, :200] == pytest.approx(1, abs=1e-3)
