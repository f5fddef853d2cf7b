"""Simulators and priors as people write them: right, refused by cause, or not called settled."""

import json
from collections import namedtuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import priorpad
from priorpad.core.editing import simulator_text
from priorpad.core.labels import OutputOrder, flattened
from tests.monte_carlo import LEAST_ESS, SIGMAS, ess_of, grid_moments, moment_errors
from tests.scenes import simulator
from tests.simulators import NOISE, shifted

BOTH = {"a": (-3, 6), "b": (-3, 6)}


def in_jax(theta, key):
    return theta + NOISE * jax.random.normal(key, theta.shape)


def assert_near(result, mean, deviation=NOISE, least_ess=None):
    assert result.converged, result.warnings
    least_ess = least_ess or LEAST_ESS
    assert moment_errors(result, mean, deviation, least_ess=least_ess).max() < SIGMAS


@pytest.mark.parametrize(
    ("simulated", "observed"),
    [
        (pd.Series({"a": 1, "b": 2}), pd.Series({"b": 2, "a": 1})),
        ({"a": 1, "b": [2, 3]}, {"b": np.array([2, 3]), "a": 1}),
        (pd.DataFrame({"a": [1, 2], "b": [3, 4]}), pd.DataFrame({"b": [3, 4], "a": [1, 2]}, index=[7, 9])),
        (
            pd.DataFrame({"a": [1, 2], "b": [3, 4]}),
            pd.DataFrame({"b": [3, 4], "a": [1, 2]}, index=["x", "y"]),
        ),
        (pd.DataFrame({"a": [1, 2]}, index=["x", "y"]), pd.DataFrame({"a": [2, 1]}, index=["y", "x"])),
        ({"a": [1, 2], "b": [3, 4]}, pd.DataFrame({"b": [3, 4], "a": [1, 2]})),
        (namedtuple("Summary", "a b")(1, 2), pd.DataFrame({"b": [2], "a": [1]})),
        (pd.Series([0, 1, 1]).value_counts(), pd.Series([1, 0, 1]).value_counts().sort_index()),
        (pd.Series([3, 1, 2]).sort_values(), pd.Series([2, 3, 1]).sort_values()),
    ],
)
def test_the_same_values_in_another_order_are_matched(simulated, observed):
    values, labels = flattened(observed)
    order = OutputOrder(labels or ("y1", "y2", "y3"), labels is not None)
    assert order.arranged(simulated).values.tolist() == values.tolist()


@pytest.mark.long
@pytest.mark.parametrize(
    "simulate",
    [
        lambda theta, rng: pd.Series(shifted(theta, rng), ["a", "b"]),
        lambda theta, key: dict(zip("ab", in_jax(theta, key), strict=True)),
    ],
    ids=["numpy", "jax"],
)
def test_labelled_outputs_meet_the_observation_by_label(simulate):
    result = priorpad.romc(simulate, pd.Series({"b": 3.0, "a": 1.0}), BOTH, seeds=260, samples_per_region=10)
    assert_near(result, [1, 3], least_ess=220)
    assert result.warnings == []


@pytest.mark.long
def test_parameters_give_the_order_beside_a_prior_by_name():
    result = priorpad.romc(in_jax, [1, 30], {"b": (20, 40), "a": (-3, 6)}, parameters=["a", "b"])
    assert result.scene.parameter_names == ("a", "b")
    assert_near(result, [1, 30])


@pytest.mark.long
def test_a_table_of_observations_has_one_in_each_row():
    rows = pd.DataFrame({"b": [3.1, 2.9], "a": [1.2, 0.8]})

    def simulate(theta, key):
        return dict(zip("ab", in_jax(theta, key), strict=True))

    result = priorpad.romc(simulate, observations=rows, prior=BOTH)
    assert_near(result, [1, 3], NOISE / np.sqrt(2))


@pytest.mark.parametrize("name", ["gaussian_2d", pytest.param("ma2", marks=pytest.mark.long)])
def test_a_built_ins_parameters_go_by_name_where_they_keep_it(name):
    usual = priorpad.load({"simulator": {"builtin": name}, "inference": {"seeds": 512}}).to_dict()
    one = priorpad.run(usual)
    other = priorpad.run(usual | {"parameters": usual["parameters"][::-1]})
    error = np.sqrt(
        np.diag(one.posterior.covariance) * (1 / ess_of(one, least=400) + 1 / ess_of(other, least=400))
    )
    assert np.all(np.abs(one.posterior.mean - other.posterior.mean[::-1]) < SIGMAS * error)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"observed": {"a": 1, "c": 2}}, "Only observed: 'c'. Only simulated: 'b'"),
        ({"observed": [1, 2]}, "the observation has no names"),
        ({"parameters": ["a", "c"]}, "not the names in the prior"),
        ({"prior": {"a": (0, np.inf), "b": (0, 1)}}, "open end"),
        ({"prior": [stats.invgamma(0.001)] * 2}, "lighter tails"),
        (
            {
                "simulator": lambda theta, rng: pd.Series(rng.normal(size=2), [*"ab"]).sort_values(),
                "observed": [1, 2],
            },
            "labels change from call to call",
        ),
        ({"optimiser": lambda objective, starts, rng: 1 / 0}, "the optimiser raised ZeroDivisionError"),
        ({"optimiser": lambda objective, starts, rng: None}, "the optimiser must give points of 2"),
        ({"region": lambda objective, optimum, epsilon: {}["a"]}, "the region raised KeyError"),
        ({"region": lambda objective, optimum, epsilon: None}, "the region raised AttributeError"),
        (
            {"surrogate": lambda points, distances, rng: lambda at: 1 / 0},
            "the surrogate raised ZeroDivisionError",
        ),
    ],
)
def test_what_cannot_be_used_is_refused_by_cause(changes, message):
    usual = {
        "simulator": lambda theta, rng: dict(zip("ab", shifted(theta, rng), strict=True)),
        "observed": {"a": 1, "b": 2},
        "prior": BOTH,
        "seeds": 8,
    }
    with pytest.raises(priorpad.InputError, match=message):
        priorpad.romc(**usual | changes)


@pytest.mark.parametrize(
    "simulate",
    [
        lambda theta, rng: theta + np.random.default_rng(0).normal(size=1),
        pytest.param(
            lambda theta, key: theta + jax.random.normal(jax.random.key(0), (1,)), marks=pytest.mark.long
        ),
        pytest.param(lambda theta, rng: [float(theta[0]) ** 3], marks=pytest.mark.long),
    ],
    ids=["own generator", "own key", "none"],
)
def test_a_simulator_without_noise_is_not_called_settled(simulate):
    result = priorpad.romc(simulate, [3.0], {"m": (-10, 10)}, seeds=256, samples_per_region=10)
    assert result.ess > 200 and not result.converged
    assert "has no noise" in result.warnings[0] and "second argument" in result.warnings[0]


@pytest.mark.long
@pytest.mark.parametrize(
    "simulate",
    [
        lambda t, rng: [t[0] + 2 * rng.normal(), 10 * max(t[0] - 9.9, 0)],
        lambda t, key: jnp.array([t[0] + 2 * jax.random.normal(key), 10 * jnp.maximum(t[0] - 9.9, 0)]),
    ],
    ids=["numpy", "jax"],
)
def test_an_output_that_rarely_moves_decides_the_answer(simulate):
    result = priorpad.romc(simulate, [9, 0.5], {"t": (0, 10)}, seed=4, seeds=600, samples_per_region=10)
    # Every match has the second output within ε, and those are symmetric about 9.95.
    assert np.abs(result.samples - 9.95).max() <= result.epsilon * result.summary["scales"][1] / 10 < 0.02
    assert not any("left_out" in finding.code for finding in result.findings)


@pytest.mark.parametrize(
    ("observed", "code"),
    [
        ([5, 1], "cannot_reproduce"),
        ([5, 0], "informative_output_left_out"),
    ],
)
@pytest.mark.long
def test_an_output_that_moves_too_rarely_to_be_found_voids_the_answer(observed, code):
    def simulate(t, key):
        spike = jnp.maximum(1e-5 - jnp.abs(t[0] - (5 if observed[1] == 0 else 7)), 0)
        return jnp.array([t[0] + 1e-5 * jax.random.normal(key), 1e5 * spike])

    result = priorpad.romc(simulate, observed, {"t": (0, 10)})
    assert not result.converged and result.findings[0].code == code


def on_grid(prior, observed):
    grid = np.linspace(observed - 8 * NOISE, observed + 8 * NOISE, 4_001)
    weights = prior.pdf(grid) * stats.norm(grid, NOISE).pdf(observed)
    return grid_moments(grid, weights)


AWKWARD_PRIORS = {
    "invgamma": (stats.invgamma(0.3), 2.0),
    "half open": (stats.truncnorm(0, np.inf), 0.5),
    "open below": (stats.truncnorm(-np.inf, 0, loc=1), 0.5),
    "far end": (stats.truncnorm(0, 1e9), 0.5),
    "cauchy, far out": (stats.cauchy(), -300.0),
    "halfcauchy": (stats.halfcauchy(scale=5), 0.4),
    "lognorm": (stats.lognorm(5), 40.0),
    "pareto": (stats.pareto(0.2), 3.0),
    "spike": (stats.gamma(0.05), 3.0),
}


@pytest.mark.long
@pytest.mark.parametrize("name", AWKWARD_PRIORS)
@pytest.mark.parametrize("simulate", [in_jax, shifted])
def test_long_tails_and_open_ends_give_the_exact_posterior(name, simulate):
    prior, observed = AWKWARD_PRIORS[name]
    result = priorpad.romc(simulate, [observed, 1.0], {"v": prior, "b": (-3, 6)})
    mean, deviation = on_grid(prior, observed)
    assert_near(result, [mean, 1], [deviation, NOISE])
    written = json.loads(json.dumps(result.summary, allow_nan=False))["scene"]["parameters"][0]
    assert written["distribution"]["scipy"] == prior.dist.name


@pytest.mark.long
def test_long_tails_in_many_dimensions():
    priors = [stats.invgamma(0.3), stats.cauchy(), stats.t(1.5), stats.halfcauchy(), stats.norm(0, 3)]
    observed = [2.0, 5.0, -1.0, 3.0, 0.0]
    result = priorpad.romc(in_jax, observed, priors)
    assert result.shape == "ellipsoid"
    assert_near(result, *np.transpose([on_grid(*pair) for pair in zip(priors, observed, strict=True)]))


@pytest.mark.long
def test_a_density_and_a_polygon_keep_the_users_units_under_long_tails():
    tails = {"name": "a", "distribution": {"scipy": "cauchy"}}
    triangle = {"polygon": [[0, -2], [8, -2], [0, 2]]}
    scene = simulator("a + 0.5u", "b + 0.5w", observed=[4, 0], parameters=[tails, "b"], prior_region=triangle)
    result = priorpad.run(scene)
    a, b = result.samples.T
    assert -0.02 < np.max(b - (2 - a / 2)) < 0.002
    grid = np.stack(np.meshgrid(np.linspace(0, 8, 161), np.linspace(-2, 2, 81)), -1).reshape(-1, 2)
    assert result.density(grid).sum() * 0.05**2 == pytest.approx(
        1, abs=SIGMAS / np.sqrt(ess_of(result, least=1_400))
    )


def test_an_open_end_can_be_typed():
    scene = priorpad.load(simulator("a + u"))
    typed = simulator_text.texts(scene) | {"parameters": "a ~ truncnorm(0, inf, 0, 1)"}
    changed = priorpad.load(scene.to_dict() | simulator_text.read(scene, typed))
    assert simulator_text.texts(changed) == typed
