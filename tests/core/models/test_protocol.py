"""A formula stands where the network does. This one is linear in its weights, so the truth is conjugate."""

from collections import deque
from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

import priorpad
from priorpad.core.fitting.model import Model
from priorpad.core.models.protocol import PlainFamily
from priorpad.core.run import stream
from tests.monte_carlo import SIGMAS, chain_mean
from tests.scenes import line, rises, rows

DATA = np.array([(1, 6), (4, 5.5), (6, 4), (9, 5)])
NOISE = 1.5


@dataclass(frozen=True)
class Parabola(PlainFamily):
    inputs = 1
    size = 3
    mirror = -np.ones(3)
    masses = np.ones(3)
    simplifications = ()

    def value(self, weights, x):
        return weights[0] + weights[1] * x[0] + weights[2] * x[0] ** 2

    def gradient(self, weights, x):
        return jnp.stack([weights[1] + 2 * weights[2] * x[0]])

    def prior_scales(self, scene, units):
        return np.full(3, 0.5)

    def starting_weights(self, units, rng):
        return np.zeros(3)

    def importance(self, input_spread):
        return np.ones(3)


def fitted(*beliefs, **inference):
    output = {"name": "y", "range": [0, 10], "noise": NOISE}
    scene = priorpad.load(line(*beliefs, data=rows(*DATA.tolist()), output=output, inference=inference))
    return deque(stream(Model(scene, Parabola())), maxlen=1)[0]


def basis(x):
    """Both axes run from 0 to 10, which the model sees as −1 to 1."""
    return np.vander(np.asarray(x) / 5 - 1, 3, increasing=True)


def exact_weights():
    design = basis(DATA[:, 0]) * 5 / NOISE
    covariance = np.linalg.inv(design.T @ design + np.eye(3) / 0.5**2)
    return covariance @ design.T @ (DATA[:, 1] - 5) / NOISE, covariance


def test_hmc_and_questions_give_the_conjugate_posterior():
    result = fitted(draws=2_400)
    mean, covariance = exact_weights()
    places = basis([0, 3, 10])
    middle = 5 + 5 * places @ mean
    deviation = 5 * np.sqrt(np.diag(places @ covariance @ places.T))
    standard = (result.posterior.predict([0, 3, 10]) - middle) / deviation
    estimate, error = chain_mean(np.column_stack([standard, standard**2 - 1]), chains=8)
    assert result.converged
    assert np.all(np.abs(estimate) < SIGMAS * error)
    truth = stats.norm.sf(5, middle[1], deviation[1])
    assert result.ask("y at 3 > 5")["posterior"]["probability"] == pytest.approx(
        truth, abs=SIGMAS * 0.5 / 1_000**0.5
    )


def test_map_finds_the_conjugate_mode():
    expected = 5 + 5 * basis([0, 3, 10]) @ exact_weights()[0]
    assert fitted(method="map").posterior.predict([0, 3, 10])[0] == pytest.approx(expected, abs=0.05)


def test_a_belief_is_imposed_and_its_card_counts_rightly():
    result = fitted(rises())
    holds = result.summary["beliefs"][0]["holds"]
    slopes = np.diff(result.posterior.predict(np.linspace(0, 10, 11)))
    assert np.mean(slopes > -0.05) > 0.98
    assert holds["posterior"] > 0.9
    assert holds["posterior_without_beliefs"] < 0.15
