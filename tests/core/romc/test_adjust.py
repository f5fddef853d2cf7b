"""A large ε is corrected for."""

import numpy as np
import pytest

import priorpad
from priorpad.core.romc.adjust import adjusted, depends_on_distance
from priorpad.core.run import prepare
from tests.monte_carlo import SIGMAS, moment_errors
from tests.scenes import builtin, simulator


def codes(result):
    return [finding.code for finding in result.findings]


@pytest.mark.parametrize("method", ["romc", "smc"])
def test_a_stated_epsilon_is_undone_unless_that_is_declined(method):
    scene = simulator("a + 0.1u", "b + 0.1w", parameters="ab", observed=[0.5, 0])
    inference = {"epsilon": 0.4, "method": method}
    result = priorpad.run(scene | {"inference": inference})
    assert result.epsilon == 0.4 and codes(result) == ["epsilon_corrected"]
    assert moment_errors(result, [0.5, 0], 0.1, least_ess=1_400).max() < SIGMAS
    # A disc of radius 0.4 adds a variance of 0.04.
    plain = priorpad.run(scene | {"inference": inference | {"adjust": False}})
    assert codes(plain) == ["wide_epsilon"]
    assert moment_errors(plain, [0.5, 0], np.sqrt(0.05), least_ess=1_400).max() < SIGMAS


def test_it_is_undone_where_no_line_could_and_the_boxes_are_still_those_of_epsilon():
    result = priorpad.run(builtin("flat_1d", epsilon=2))
    assert result.summary["divergence"]["total_variation"] < 0.03
    assert np.median(result.boxes.half) > 0.5


@pytest.mark.parametrize("values", [12, pytest.param(400, marks=pytest.mark.long)])
def test_many_values_need_no_summaries(values):
    x = np.linspace(-1, 1, values)
    rng = np.random.default_rng(0)
    observed = 0.5 - x + rng.normal(size=values)
    prior = {"level": (-9, 9), "slope": (-9, 9)}
    result = priorpad.romc(
        lambda t, rng: t[0] + t[1] * x + rng.normal(size=values), observed, prior, progress=False
    )
    assert result.warnings == [] and result.summary["adjusted"]["regression"]
    means, deviations = [observed.mean(), observed @ x / (x @ x)], [values**-0.5, (x @ x) ** -0.5]
    assert moment_errors(result, means, deviations, least_ess=380).max() < SIGMAS


def test_no_regression_reaches_for_an_observation_that_the_simulator_cannot_make():
    rng = np.random.default_rng(0)
    points, misses = rng.uniform(-0.5, 0.5, (500, 1)), rng.normal(size=(500, 1))
    assert adjusted(points, np.ones(500), misses, is_linear=False) is not None
    assert adjusted(points, np.ones(500), 10 + misses, is_linear=False) is None


def test_a_blur_that_outlasts_the_regression_is_seen():
    rng = np.random.default_rng(0)
    prior = prepare(simulator("a + u", parameters="ab")).prior
    angles, distances = rng.uniform(0, 2 * np.pi, 3_000), rng.random(3_000)
    for blur, seen in [(0, False), (0.1, True)]:
        radii = 0.5 + (0.01 + blur * distances) * rng.normal(size=3_000)
        ring = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        assert depends_on_distance(prior, ring, np.ones(3_000), distances) == seen
