"""Censored rows and known errors, against integration on a grid."""

import numpy as np
import pandas as pd
import pytest
import scipy

import priorpad
from priorpad.core.likelihoods.tails import log_below
from priorpad.core.run import prepare
from tests.monte_carlo import SIGMAS, chain_mean
from tests.scenes import formula
from tests.studies import MOTORS, decay, study

X, Y, REPORTED = decay()
DECAY = formula("c * exp(-k*x)", c=[1, 100], k=[0, 2])
PLAIN = {"noise_varies": False, "heavy_tails": False}


def lattice(*spans):
    return [each[..., None] for each in np.meshgrid(*[np.linspace(*span, 61) for span in spans], sparse=True)]


def censored_density(law, residuals, sides, noise):
    z = residuals / noise
    return np.where(sides == 0, law.logpdf(z) - np.log(noise), law.logsf(sides * z)).sum(axis=-1)


def check_moments(result, axes, log_density):
    """The first two of each of the formula's parameters."""
    weights = scipy.special.softmax(log_density)
    drawn = result.posterior.parameters.to_numpy()
    means = np.array([np.sum(weights * each[..., 0]) for each in axes])
    variances = [np.sum(weights * (each[..., 0] - mean) ** 2) for each, mean in zip(axes, means, strict=True)]
    found, errors = chain_mean(np.hstack([drawn, (drawn - means) ** 2]), result.scene.inference.chains)
    assert result.converged
    assert np.all(np.abs(found - [*means, *variances]) < SIGMAS * errors)


def run(scene):
    return priorpad.run(scene | {"inference": {"compare": False}})


def noise_prior(result, noise):
    """Its log density by log σ, where σ is that of the output's logarithm."""
    scores = np.linspace(-6, 6, 2_001)
    usual = 0.05 * np.ptp(np.log(result.scene.output.range))
    levels = np.log(usual) + 1.5 * scores - np.minimum(scores, 0) ** 2
    return np.interp(np.log(noise[..., 0]), levels, -(scores**2) / 2 - np.log(np.gradient(levels, scores)))


@pytest.mark.long
def test_the_lives_of_motors():
    rows = pd.read_csv(MOTORS["data"]["file"])
    result = run(MOTORS | {"output": MOTORS["output"] | PLAIN})
    a, b, log_noise = lattice((7, 9.5), (4, 17), (-1.5, 0.7))
    residuals = np.log(rows.hours.to_numpy()) - a - b * (1000 / (rows.temperature.to_numpy() + 273.2) - 2.2)
    density = censored_density(scipy.stats.norm, residuals, 1 - rows.failed.to_numpy(), np.exp(log_noise))
    check_moments(result, (a, b), density + noise_prior(result, np.exp(log_noise)))


@pytest.mark.long
def test_values_below_a_limit():
    result = run(study({"x": X, "y": REPORTED}, {"scale": "log"} | PLAIN, model=DECAY))
    c, k, log_noise = lattice((8, 50), (0.12, 0.34), (-1.4, 0.3))
    residuals = np.log(np.maximum(Y, 1) / c) + k * X
    density = censored_density(scipy.stats.norm, residuals, -1 * (Y < 1), np.exp(log_noise))
    check_moments(result, (c, k), density + noise_prior(result, np.exp(log_noise)))


@pytest.mark.long
def test_known_errors_weigh_the_rows():
    x = np.array([0, 5, 10, 20, 20, 40, 60, 80])
    y = np.array([0.1, 3.5, 6.6, 11.1, 58, 15.9, 18.3, 19.1])
    errors = np.array([0.2, 0.2, 0.3, 0.3, 60, 0.4, 0.4, 0.5])
    model = formula("top * (1 - exp(-x/d))", top=[0, 100], d=[1, 200])
    result = run(study({"x": x, "y": y, "se": errors}, {"noise": "se"}, model=model))
    top, d = lattice((17, 23), (18, 33))
    check_moments(result, (top, d), -np.sum(((y - top * (1 - np.exp(-x / d))) / errors) ** 2, axis=-1) / 2)


@pytest.mark.long
def test_the_smooth_model_goes_on_below_the_limit():
    result = priorpad.run(study({"x": X, "y": REPORTED}, {"scale": "log"}))
    low, high = np.quantile(result.posterior.predict([2, 12, 20]), [0.025, 0.975], axis=0)
    truth = 20 * np.exp(-0.2 * np.array([2, 12, 20]))
    assert result.converged and np.all((low < truth) & (truth < high)) and high[-1] < 1


@pytest.mark.parametrize("freedom", [1.1, 4, 300])
def test_the_tail_of_students_t(freedom):
    z = np.array([-100, -30, -3, -0.1, 0, 0.5, 4, 50])
    found = log_below(np, z, np.array(freedom))
    np.testing.assert_allclose(found, scipy.stats.t.logcdf(z, freedom), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("cell", "value", "side"),
    [
        ("<0.5", 0.5, -1),
        ("< 0.5", 0.5, -1),
        ("≤0.5", 0.5, -1),
        (">8064", 8064, 1),
        (">= 1e3", 1000, 1),
        ("<-2", -2, -1),
    ],
)
def test_a_bound_is_read_as_what_it_says(cell, value, side):
    data = prepare(study({"x": [1, 2, 3], "y": ["1.5", cell, "2"]})).data
    assert (data.y.tolist(), data.side.tolist()) == ([1.5, value, 2], [0, side, 0])


@pytest.mark.parametrize(
    ("key", "cells"),
    [
        ("event", [1, 0, 1]),
        ("event", ["yes", "No", "yes"]),
        ("event", [2, 1, 2]),
        ("censored", [False, True, False]),
    ],
)
def test_an_event_column_marks_lower_bounds(key, cells):
    data = prepare(study({"x": [1, 2, 3], "y": [4, 5, 6], "ended": cells}, {key: "ended"})).data
    assert data.side.tolist() == [0, 1, 0]


@pytest.mark.parametrize("word", ["BLQ", "ND", "<LOD", "n.d."])
def test_a_word_for_a_limit_asks_for_it(word):
    scene = study({"x": [1, 2, 3], "y": ["1.5", word, "2"]})
    with pytest.raises(priorpad.InputError, match="Give the limit"):
        prepare(scene)
    data = prepare(scene | {"data": scene["data"] | {"limit": {"y": 0.2}}}).data
    assert (data.y.tolist(), data.side.tolist()) == ([1.5, 0.2, 2], [0, -1, 0])


@pytest.mark.parametrize(
    ("rows", "output", "message"),
    [
        ({"x": [1, "<2", 3]}, {}, "only a bound"),
        ({"y": [1, "<2", 3]}, {"type": "count"}, "only a bound"),
        ({"se": [1, 0, 1]}, {"noise": "se"}, "above zero"),
        ({"ended": [1, 3, 0]}, {"event": "ended"}, "Write 1 or 0"),
        ({}, {"noise": "y"}, "the output itself"),
    ],
)
def test_a_mistake_is_named(rows, output, message):
    with pytest.raises(priorpad.InputError, match=message):
        prepare(study({"x": [1, 2, 3], "y": [4, 5, 6]} | rows, output))
