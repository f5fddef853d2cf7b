import numpy as np
import pytest

import priorpad
from priorpad.core.likelihoods.noise_prior import USUAL
from priorpad.core.run import prepare
from tests.scenes import formula, line, rows

X = np.linspace(0, 10, 20)
STRAIGHT = formula("a + b * x", a=[-5, 5], b=[-5, 5])


def curved(deviation, **more):
    y = 1 + 8 * X / (3 + X) + np.random.default_rng(0).normal(0, deviation, len(X))
    return line(data=rows(*zip(X, y, strict=True)), **more)


def prior_of(scene):
    return prepare(scene).likelihood.prior


def test_a_free_curves_prior_comes_down_to_rows_that_are_precise():
    assert prior_of(curved(1)) == USUAL
    assert 5 * prior_of(curved(0.03)).scale == pytest.approx(0.03, rel=0.4)
    assert prior_of(curved(0.03, priorpad=1)) == USUAL


def test_a_formulas_is_scale_free_once_it_cannot_run_through_its_rows():
    pairs = [(1, 2.1), (2, 3.9), (3, 6.2), (4, 7.7)]
    assert prior_of(line(data=rows(*pairs[:3]), model=STRAIGHT)) == USUAL
    assert prior_of(line(data=rows(*pairs), model=STRAIGHT)).is_scale_free


def test_rows_on_the_line_are_known_to_their_last_digit():
    prior = prior_of(line(data=rows((1, 2.1), (2, 4.2), (3, 6.3), (4, 8.4)), model=STRAIGHT))
    assert 5 * np.sqrt(2) * prior.scale == pytest.approx(0.1 / np.sqrt(12))


def test_a_free_curves_noise_is_that_of_its_precise_rows():
    result = priorpad.run(curved(0.02))
    assert result.converged
    low, high = result.summary["noise"]["interval_90"]
    assert 0.008 < low < 0.02 and high < 0.03
