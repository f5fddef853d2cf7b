"""A formula on a large table is sampled on a coreset, which changes the speed and not the answer."""

import numpy as np
import pandas as pd
import pytest

from priorpad.core.fitting import coreset
from priorpad.core.fitting.workers import worker
from priorpad.core.run import prepare
from tests.monte_carlo import SIGMAS, chain_mean
from tests.scenes import formula

ROWS = 20_000
pytestmark = pytest.mark.long


def z_scores():
    """Of the means and variances against least squares. Three rows alone tell of one parameter."""
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, ROWS)
    rare = 1.0 * (np.arange(ROWS) % 7_000 == 5)
    frame = pd.DataFrame({"x": x, "rare": rare, "y": 1 + 0.5 * x + 2 * rare + rng.normal(size=ROWS)})
    wide = {"normal": [0, 30]}
    model = formula("a + b * x + c * rare", a=wide, b=wide, c=wide)
    scene = {"inputs": ["x", "rare"], "output": {"name": "y", "noise": 1}, "data": {"rows": frame}}
    model = prepare(scene | {"model": model})
    draws = worker(model, "posterior", model.method).finish()
    design = np.column_stack([np.ones(ROWS), x, rare])
    covariance = np.linalg.inv(design.T @ design + np.eye(3) / 30**2)
    scores = (draws.parameters.to_numpy() - covariance @ design.T @ frame.y) / np.sqrt(np.diag(covariance))
    means, errors = chain_mean(np.column_stack([scores, scores**2 - 1]), chains=8)
    assert draws.method == "hmc" and draws.converged
    return np.abs(means / errors)


def test_a_large_table_gets_the_exact_posterior():
    assert z_scores().max() < SIGMAS


def test_a_coreset_that_is_wrong_costs_speed_and_not_truth(monkeypatch):
    calibrated = coreset._calibrated
    monkeypatch.setattr(coreset, "_calibrated", lambda *given: 0.55 * calibrated(*given))
    monkeypatch.setattr(coreset, "_ROUNDS", 2)
    assert z_scores().max() < SIGMAS
    # The comparison has power: without the correction it fails.
    monkeypatch.setattr(coreset, "_correction", lambda *given: np.zeros(len(given[-1])))
    assert z_scores().max() > SIGMAS
