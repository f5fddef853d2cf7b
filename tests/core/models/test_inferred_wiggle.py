"""The wiggle as an unknown: its prior, when it is the default, and what it mends."""

import numpy as np
import pandas as pd
import pytest

import priorpad
from priorpad.core.run import prepare
from tests.scenes import line, rows


@pytest.mark.parametrize("activation", ["tanh", "rbf", "softplus"])
@pytest.mark.parametrize("wiggle", [0.2, 5])
def test_given_its_wiggle_the_prior_is_that_of_the_fixed_one(activation, wiggle):
    network = {"activation": activation, "hidden": [20, 6]}
    fixed = prepare(line(network=network | {"wiggle": wiggle}))
    inferred = prepare(line(network=network | {"wiggle": "inferred"}))
    positions = np.random.default_rng(0).normal(size=(500, fixed.architecture.size))
    own = np.full((500, 1), 2.5 * np.arctanh(np.log(wiggle) / 2.5))
    expected = fixed.functions(positions).predict([0, 3, 9])
    found = inferred.functions(np.hstack([positions, own])).predict([0, 3, 9])
    # The layer's size is kept by a closed form, which is within a few per cent of the integral.
    assert np.std(found - expected) < 0.1 * np.std(expected)


def test_it_is_the_default_where_there_are_data_and_a_saved_number_stays():
    data = rows((1, 2), (3, 4))
    assert priorpad.load(line()).model.wiggle == 1
    assert priorpad.load(line(network={}, data=data)).model.wiggle == "inferred"
    assert priorpad.load(line(network={}, data=data | {"hidden": True})).model.wiggle == "inferred"
    assert priorpad.load(priorpad.load(line()).to_dict() | {"data": data}).model.wiggle == 1
    with pytest.raises(priorpad.InputError, match=r"network\.wiggle.*inferred"):
        priorpad.load(line(network={"wiggle": "infered"}))


def replicated(x, truth, noise):
    """Eight rows at each place, whose mean is the truth, so that a band has no excuse to miss it."""
    errors = np.random.default_rng(0).normal(0, noise, (len(x), 8))
    y = truth[:, None] + errors - errors.mean(axis=1, keepdims=True)
    return {"rows": pd.DataFrame({"x": np.repeat(x, 8), "y": y.ravel()})}


@pytest.mark.long
def test_the_band_holds_a_steep_dose_response_that_wiggle_1_smooths_away():
    dose = np.array([0, 5, 10, 25, 50, 100, 200, 400.0])
    truth = 10 + 60 * dose / (8 + dose)
    scene = {"inputs": ["x"], "output": {"name": "y"}, "data": replicated(dose, truth, 5)}
    held = {}
    for wiggle in ("inferred", 1):
        result = priorpad.run(scene | {"network": {"wiggle": wiggle, "warp": False}})
        low, high = np.quantile(result.posterior.predict(dose), [0.05, 0.95], axis=0)
        held[wiggle] = (low < truth) & (truth < high)
        assert result.converged
    assert held["inferred"][0] and held["inferred"].sum() >= 7 and not held[1][0]


@pytest.mark.long
def test_a_straight_line_is_fitted_straighter_than_at_wiggle_1():
    x = np.linspace(0, 10, 8)
    data = replicated(x, 1 + 0.8 * x, 0.7)
    inferred, fixed = (priorpad.run(line(data=data, network={"wiggle": each})) for each in ("inferred", 1))
    assert inferred.summary["wiggle"]["interval_90"][1] < 1 and fixed.summary["wiggle"] is None
    bends = [np.std(np.diff(each.posterior.predict(np.linspace(0, 10, 40)), 2)) for each in (inferred, fixed)]
    assert bends[0] < 0.7 * bends[1]
