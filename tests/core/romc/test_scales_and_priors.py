"""Outputs in different units, and priors that tie their parameters together."""

import json
from pathlib import Path

import jax
import numpy as np
import pytest
from scipy import stats

import priorpad
from priorpad.core.editing import edits
from tests.monte_carlo import LEAST_ESS, SIGMAS, moment_errors
from tests.scenes import formula, line

UNITS = np.array([1, 1_000])
NOISE = np.array([0.02, 0.1])
UNEQUAL = {
    "parameters": [{"name": "a", "range": [0, 1]}, {"name": "b", "range": [0, 1]}],
    "simulator": {"noise": {"u": "normal", "w": "normal"}, "outputs": ["a + 0.02u", "1000 * (b + 0.1w)"]},
    "observed": [0.3, 500],
}


@pytest.mark.long
@pytest.mark.parametrize("library", ["jax", "numpy"])
def test_an_output_in_thousands_does_not_hide_one_in_units(library):
    def simulate(theta, source):
        noise = jax.random.normal(source, (2,)) if library == "jax" else source.standard_normal(2)
        return UNITS * (theta + NOISE * noise)

    result = priorpad.romc(simulate, [0.3, 500], (0, 1), parameters=2, library=library, progress=False)
    assert result.converged and result.summary["scales"] == pytest.approx(UNITS * NOISE, rel=0.25)
    assert moment_errors(result, [0.3, 0.5], NOISE, least_ess=LEAST_ESS).max() < SIGMAS


def test_a_scale_is_the_noise_near_the_posterior_and_a_value_without_noise_has_one_too():
    scene = {
        "parameters": [{"name": "a", "range": [0, 1_000]}],
        "simulator": {"noise": {"u": "normal"}, "outputs": ["a * (1 + 0.1u)", "a"]},
        "observed": [20, 20],
    }
    noisy, exact = priorpad.run(scene).summary["scales"]
    assert noisy == pytest.approx(2, rel=0.25) and 1 < exact < 20


def own_noise(theta, rng):
    return [theta[0] + theta[1] * rng.normal(), 1_000 * (theta[2] + 0.1 * rng.normal())]


@pytest.mark.long
@pytest.mark.parametrize("seed", [0, 1])
def test_an_output_whose_noise_is_a_parameter_does_not_hide_another(seed):
    prior = {"a": (-15, 15), "s": (0.001, 3), "b": (-1, 1)}
    result = priorpad.romc(own_noise, [1, 300], prior, seed=seed, progress=False)
    # One value says nothing of its own noise, so s keeps its prior, and a has the variance E s².
    deviations = [np.sqrt(3), 3 / np.sqrt(12), 0.1]
    errors = moment_errors(result, [1, 1.5, 0.3], deviations, least_ess=LEAST_ESS)
    assert result.converged and errors.max() < SIGMAS


def test_given_divisors_are_the_units_of_epsilon():
    result = priorpad.run(UNEQUAL | {"inference": {"scale": [0.02, 100], "epsilon": 2, "adjust": False}})
    # A disc of radius 2 adds a variance of 1.
    errors = moment_errors(result, [0.3, 0.5], NOISE * np.sqrt(2), least_ess=LEAST_ESS)
    assert result.summary["scales"] == [0.02, 100] and errors.max() < SIGMAS


def scales(scene):
    return priorpad.run(edits.update(priorpad.load(scene), "inference", seeds=8)).distance.scales


def test_a_numeric_epsilon_and_a_saved_scene_keep_their_units():
    assert scales(UNEQUAL | {"inference": {"epsilon": 5}}).tolist() == [[1, 1]]
    saved = json.loads((Path(__file__).parents[2] / "frozen" / "simulator-v1.json").read_text())
    saved["inference"]["epsilon"] = 0.1
    assert set(scales(saved).flat) == {1}
    assert set(scales(edits.update(priorpad.load(saved), "inference", epsilon=None)).flat) == {1}
    # The dial writes a number into a scene that is scaled already.
    dialled = edits.update(priorpad.load(UNEQUAL | {"priorpad": 1}), "inference", epsilon=0.5)
    assert scales(dialled)[0, 1] > 50


@pytest.mark.parametrize(
    "options", [{}, {"method": "smc"}, pytest.param({"region": "ellipsoid"}, marks=pytest.mark.long)]
)
def test_a_correlated_normal_prior_gives_the_conjugate_posterior(options):
    mean = np.array([1.0, -2.0])
    covariance = np.array([[1, -1.6], [-1.6, 4]])
    result = priorpad.romc(
        first_with_noise, [2.0], stats.multivariate_normal(mean, covariance), epsilon=0.05, **options
    )
    gain = covariance[0] / (1 + 0.5**2)
    deviations = np.sqrt(np.diag(covariance) - gain * covariance[0])
    assert moment_errors(result, mean + gain, deviations, least_ess=1_400).max() < SIGMAS


def first_with_noise(theta, key):
    return theta[:1] + 0.5 * jax.random.normal(key)


NORMALS = {"parameters": [{"name": "a", "normal": [0, 1]}, {"name": "b", "normal": [0, 1]}]}


def correlated(matrix, names=("a", "b")):
    return {"prior_correlation": {"parameters": list(names), "matrix": matrix}}


def with_prior(**distribution):
    return UNEQUAL | {
        "parameters": [{"name": "a", "distribution": distribution}, {"name": "b", "range": [0, 1]}]
    }


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        (UNEQUAL | {"inference": {"scale": [1, 2, 3]}}, "each observed value, which makes 2"),
        (UNEQUAL | {"inference": {"scale": [1, 0]}}, "inference.scale"),
        (UNEQUAL | correlated([[1, 0.5], [0.5, 1]]), "no parameter with a normal prior"),
        (UNEQUAL | NORMALS | correlated([[1, 1], [1, 1]]), "not positive definite"),
        (UNEQUAL | NORMALS | correlated([[2, 0.5], [0.5, 2]]), "ones on its diagonal"),
        (UNEQUAL | NORMALS | correlated([[1, 0.5]]), "a row and a column"),
        (with_prior(scipy="zipf", shapes=[1.1]), "spreads over more than"),
        (with_prior(scipy="poisson", shapes=[-1]), "not defined"),
        (with_prior(scipy="poisson", shapes=[3], loc=0.5), "whole number"),
        (line(model=formula("a * x", a={"distribution": {"scipy": "poisson", "shapes": [3]}})), "discrete"),
    ],
)
def test_what_cannot_be_used_is_refused_by_its_cause(scene, message):
    with pytest.raises(priorpad.InputError, match=message):
        priorpad.load(scene)
