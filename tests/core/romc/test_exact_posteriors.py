"""ROMC against posteriors that are worked out here, on a grid or by rejection."""

import numpy as np
import pytest
from scipy.stats import norm

import priorpad
from benchmarks.c2st import c2st, sbibm_case
from benchmarks.data import DATA
from tests.monte_carlo import LEAST_ESS, SIGMAS, ess_of
from tests.scenes import builtin, simulator


def grid(*spans, count=400):
    ticks = [low + (high - low) * (np.arange(count) + 0.5) / count for low, high in spans]
    return np.stack(np.meshgrid(*ticks), axis=-1).reshape(-1, len(spans))


def binned(points, weights, spans, bins):
    mass = np.histogramdd(points, bins, spans, weights=weights)[0].ravel()
    return mass / mass.sum()


def assert_matches(result, density, spans, bins):
    """Every bin is within Monte Carlo error, and so is their total."""
    points = grid(*spans, count=2_000 if len(spans) == 1 else 400)
    truth = binned(points, density(*points.T), spans, bins)
    found = binned(result.samples, result.weights, spans, bins)
    ess = ess_of(result, least=LEAST_ESS)
    error = np.sqrt((truth + 1 / ess) / ess)
    assert result.converged
    assert np.all(np.abs(found - truth) < SIGMAS * error)
    assert np.abs(found - truth).sum() < 1.2 * error.sum()


def flat_likelihood(theta):
    return norm.pdf(np.where(np.abs(theta) <= 0.5, theta**4, np.abs(theta) - 0.4375))


def flat_total_variation(method):
    result = priorpad.run(builtin("flat_1d", epsilon=0.1, seeds=10_000, method=method))
    points = grid((-2.5, 2.5), count=2_000)
    spans = [(-2.5, 2.5)]
    truth = binned(points, flat_likelihood(points[:, 0]), spans, 50)
    own = np.abs(binned(result.samples, result.weights, spans, 50) - truth).sum() / 2
    assert result.summary["divergence"]["total_variation"] == pytest.approx(own, abs=0.015)
    return own


@pytest.mark.long
def test_the_flat_simulator_is_right_where_one_box_and_plain_omc_fail():
    assert flat_total_variation("romc") < 0.03
    assert flat_total_variation("classic") == pytest.approx(0.16, abs=0.03)
    assert flat_total_variation("omc") > 0.3


CASES = {
    "a ring": (
        simulator("sqrt(a^2 + b^2) + 0.15u", observed=[1], parameters="ab"),
        lambda a, b: norm.pdf(np.hypot(a, b), 1, 0.15),
    ),
    "several roots": (
        simulator("sin(5a) + 0.2a + 0.2u", observed=[0.3]),
        lambda a: norm.pdf(np.sin(5 * a) + 0.2 * a, 0.3, 0.2),
    ),
    "more roots than starts": (
        simulator("sin(5a) + 0.2u", inference={"starts": 2, "seeds": 6_000}),
        lambda a: norm.pdf(np.sin(5 * a), 0, 0.2),
    ),
    "an unbounded region": (simulator("a + 0.3u", parameters="ab"), lambda a, b: norm.pdf(a, 0, 0.3) + 0 * b),
    "the prior's edge": (
        simulator("a + b + 0.4u", "a - b + 0.4w", observed=[3.6, 0.5], parameters="ab"),
        lambda a, b: norm.pdf(a + b, 3.6, 0.4) * norm.pdf(a - b, 0.5, 0.4),
    ),
    "sketched intervals": (
        simulator("a + u", prior_region=[{"box": {"a": [-1.6, -0.8]}}, {"box": {"a": [0.4, 2]}}]),
        lambda a: norm.pdf(a) * ((np.abs(a + 1.2) < 0.4) | (a > 0.4)),
    ),
    "a lasso": (
        simulator(
            "a + u",
            "b + w",
            observed=[0.5, 0],
            parameters="ab",
            prior_region={"polygon": [[-1, -1], [2, -1], [2, 2]]},
        ),
        lambda a, b: norm.pdf(a, 0.5) * norm.pdf(b) * ((b > -1) & (b < a)),
    ),
    "a normal prior": (
        simulator("a + 0.4u", observed=[0.8], parameters=[{"name": "a", "normal": [0, 0.4]}]),
        lambda a: norm.pdf(a, 0.4, 0.4 / np.sqrt(2)),
    ),
    "undefined on half the prior": (
        simulator("sqrt(a) + 0.3u", observed=[0.7]),
        lambda a: norm.pdf(np.sqrt(np.abs(a)), 0.7, 0.3) * (a > 0),
    ),
}


QUICK_CASES = ("a ring", "several roots", "sketched intervals", "undefined on half the prior")


@pytest.mark.parametrize(
    "case", [case if case in QUICK_CASES else pytest.param(case, marks=pytest.mark.long) for case in CASES]
)
def test_the_default_matches_the_exact_posterior(case):
    scene, density = CASES[case]
    size = len(scene["parameters"])
    assert_matches(priorpad.run(scene), density, [(-2, 2)] * size, 40 if size == 1 else 8)


def test_units_do_not_matter():
    parameters = [{"name": "a", "range": [1e9 - 2e3, 1e9 + 2e3]}]
    result = priorpad.run(simulator("1e-9*(a - 1e9) + 3e-7u", observed=[5e-7], parameters=parameters))
    error = 300 / np.sqrt(ess_of(result, least=LEAST_ESS))
    assert result.posterior.mean[0] - 1e9 == pytest.approx(500, abs=SIGMAS * error)


@pytest.mark.parametrize(
    ("name", "means", "deviations", "reference_error"),
    [
        ("gaussian_2d", [-0.449, 0.449], [0.934, 0.934], 0),
        pytest.param("ma2", [0.507, 0.069], [0.127, 0.159], 0.003, marks=pytest.mark.long),
    ],
)
def test_the_published_examples_have_their_moments(name, means, deviations, reference_error):
    result = priorpad.run(builtin(name, seeds=4_000))
    found = result.summary["parameters"].values()
    error = np.hypot(np.array(deviations) / np.sqrt(ess_of(result, least=3_000)), reference_error)
    assert np.all(np.abs(np.array([each["mean"] for each in found]) - means) < SIGMAS * error)
    assert np.all(np.abs(np.array([each["sd"] for each in found]) - deviations) < SIGMAS * error)


@pytest.mark.skipif(not (DATA / "sbibm").is_dir(), reason="the reference posteriors are not here")
@pytest.mark.parametrize("number", [1, 2, 3])
@pytest.mark.long
def test_two_moons_cannot_be_told_from_the_reference(number):
    observed, reference = sbibm_case("two_moons", number)
    result = priorpad.run(builtin("two_moons") | {"observed": observed.tolist()})
    assert c2st(reference, result.posterior.resample(len(reference), np.random.default_rng(0))) <= 0.56


def test_the_exam_model_matches_rejection_and_a_belief_reweights_it():
    rng = np.random.default_rng(1)
    epsilon = 0.5
    scene = priorpad.load("exam-grade").to_dict() | {"inference": {"epsilon": epsilon, "method": "smc"}}
    sleep, exams, experience, projects, grade = np.array([list(row.values()) for row in scene["observed"]]).T
    theta = rng.normal([0, 0.3, 0.3, 0.3], 0.5, (1_500_000, 4))
    noise = rng.standard_normal((3, 1_500_000, 4))
    ready = theta[:, :1] * (sleep - 6.5) / 3.5 + theta[:, 1:2] * (exams - 5) / 5 + 0.2 * noise[0]
    knows = theta[:, 2:3] * (experience - 3) / 3 + theta[:, 3:] * (projects - 3) / 3 + 0.2 * noise[1]
    kept = theta[
        np.linalg.norm(5 + 2 * np.tanh(ready) + 3 * np.tanh(knows) + 0.3 * noise[2] - grade, axis=1)
        <= epsilon
    ]
    result = priorpad.run(scene)
    ess = ess_of(result, least=300)
    # The mean grade rises with sleep exactly where sleep's effect is positive.
    for found, truth in [(result.posterior_without_beliefs, kept), (result.posterior, kept[kept[:, 0] > 0])]:
        error = truth.std(axis=0) * np.sqrt(1 / len(truth) + 1 / ess)
        assert np.all(np.abs(found.mean - truth.mean(axis=0)) < SIGMAS * error)
    holds = result.summary["beliefs"][0]["holds"]
    assert holds["posterior"] > 0.97
    # It visibly holds where the mean over the students of min(cos, 0)² is under 0.02 / inputs.
    scaled = np.array([(sleep - 6.5) / 3.5, (exams - 5) / 5, (experience - 3) / 3, (projects - 3) / 3])
    ready, knows = (
        factor * np.mean(np.cosh(kept[:, pair] @ scaled[pair] + 0.2 * noise[0, :200, :1, None]) ** -2, axis=0)
        for factor, pair in [(2, slice(0, 2)), (3, slice(2, 4))]
    )
    slopes = np.stack([ready, ready, knows, knows]) * kept.T[:, :, None]
    against = np.mean(np.minimum(slopes[0] / np.linalg.norm(slopes, axis=0), 0) ** 2, axis=1)
    error = 0.5 * np.sqrt(1 / len(kept) + 1 / ess + 1 / 1_024)
    assert holds["posterior_without_beliefs"] == pytest.approx(np.mean(against < 0.005), abs=SIGMAS * error)


def test_the_baselines_agree_with_the_exact_posterior_at_equal_calls():
    summary = priorpad.run(
        builtin("gaussian_2d", seeds=3_000, epsilon=0.25, compare=["rejection", "hmc"])
    ).summary
    assert summary["baselines"]["rejection"]["simulator_calls"] == summary["simulator_calls"]
    assert summary["baselines"]["hmc"]["converged"]
    for found in summary["baselines"].values():
        assert found["ess"] >= 400
        error = SIGMAS * 0.934 / np.sqrt(found["ess"])
        assert [each["mean"] for each in found["parameters"].values()] == pytest.approx(
            [-0.449, 0.449], abs=error
        )
        assert [each["sd"] for each in found["parameters"].values()] == pytest.approx([0.934] * 2, abs=error)
