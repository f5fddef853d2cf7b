"""A run's ends, the predictive check, and calibration."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import priorpad
from priorpad.core.romc.calibration import CalibrationPlan, calibrations
from priorpad.core.romc.fit import sampled
from priorpad.core.run import last_of, prepare, stream
from tests.monte_carlo import SIGMAS
from tests.scenes import FUNNEL
from tests.simulators import shifted
from tests.test_cli import command


def gaussian(observed, **inference):
    return {
        "parameters": [{"name": "m", "normal": [0, 1]}],
        "simulator": {"noise": {"u": "normal", "w": "normal"}, "outputs": ["m + 0.5u", "m + 0.5w"]},
        "observed": observed,
        "inference": inference,
    }


def test_a_spent_budget_gives_the_best_answer_so_far_and_marks_it():
    result = priorpad.romc(shifted, [0.5], (-3, 3), max_calls=600, progress=False)
    assert not result.converged and result.summary["stopped"] == "budget"
    assert "best answer so far" in result.warnings[0] and "max_calls" in result.warnings[0]
    assert result.posterior.mean == pytest.approx(0.5, abs=SIGMAS * 0.3 / np.sqrt(30))
    early = priorpad.romc(shifted, [0.5], (-3, 3), max_seconds=0.01, progress=False)
    assert not early.converged and "max_seconds" in early.warnings[0] and json.dumps(early.summary)


def test_ctrl_c_gives_the_best_answer_so_far_once_there_is_one():
    def interrupted(when):
        for run in stream(problem):
            yield run
            if when(run):
                raise KeyboardInterrupt

    problem = prepare(gaussian([0.4, 0.6], method="smc"))
    result = last_of(problem, interrupted(lambda run: run.seconds_left is not None))
    assert len(result.samples) and not result.converged and "interrupted" in result.warnings[0]
    problem = prepare(gaussian([0.4, 0.6]))
    with pytest.raises(KeyboardInterrupt):
        last_of(problem, interrupted(lambda run: True))


def test_simulations_and_the_check_follow_the_exact_predictive():
    result = priorpad.run(gaussian([0.2, 1.2], epsilon=0.75))
    simulated = result.simulate(4_000)
    variance = result.posterior.covariance[0, 0] + 0.25
    predictive = stats.norm(result.posterior.mean[0], np.sqrt(variance))
    assert simulated.shape == (4_000, 2)
    assert simulated.var(axis=0) == pytest.approx(variance, rel=SIGMAS * np.sqrt(2 / 4_000))
    assert result.summary["check"] == pytest.approx(
        predictive.cdf([0.2, 1.2]), abs=SIGMAS * 0.5 / np.sqrt(500)
    )
    assert not any("cannot make" in text for text in result.warnings)


def test_values_that_the_simulator_cannot_make_are_named():
    result = priorpad.run(gaussian([-4, 4]))
    said = next(text for text in result.warnings if "cannot make the observed values" in text)
    assert "'y1' is -4" in said.replace("−", "-") and result.summary["check"] == [0, 1]


EXACT = {
    "parameters": [{"name": "m", "normal": [0, 1]}],
    "simulator": {"noise": {"u": "normal"}, "outputs": ["m + 0.5u"]},
    "observed": [0],
}


@pytest.mark.long
def test_calibration_passes_on_an_exact_case(tmp_path):
    # With seed 0 even the exact posterior has the one false alarm in a hundred.
    found = priorpad.run(EXACT | {"seed": 1}).calibrate(40)
    assert found.passed and found.ranks.shape == (40, 1) and 0 <= found.ranks.min() < found.ranks.max() <= 1
    found.figure(title="Ranks").save(tmp_path / "ranks.svg")
    assert "rank of the true value" in (tmp_path / "ranks.svg").read_text()
    assert "Calibration passed" in priorpad.figure(found).caption


@pytest.mark.long
@pytest.mark.parametrize("scene", ["flat-1d", "two-moons", FUNNEL], ids=lambda each: str(each)[:12])
def test_calibration_passes_on_the_flat_the_split_and_the_funnel(scene):
    found = priorpad.run(scene).calibrate(100)
    assert found.passed, found.verdict


@pytest.fixture(scope="module")
def fits():
    """By observation. Each calibration of one scene simulates the same ones."""
    return {}


@pytest.mark.long
@pytest.mark.parametrize(("stretch", "shift", "fault"), [(0.4, 0, "too narrow"), (1, 0.5, "too high")])
def test_calibration_fails_on_a_sampler_that_is_spoilt_on_purpose(fits, stretch, shift, fault):
    def spoilt(problem):
        if problem.scene.observed not in fits:
            *_, fits[problem.scene.observed] = sampled(problem)
        run = fits[problem.scene.observed]
        scaling = problem.prior.scaling
        mean = run.posterior.mean
        groups = [
            replace(g, points=scaling.to_scaled(mean + shift + stretch * (scaling.to_user(g.points) - mean)))
            for g in run.groups
        ]
        yield replace(run, groups=tuple(groups))

    *_, found = calibrations(CalibrationPlan(prepare(EXACT), 60), spoilt)
    assert not found.passed and found.faults["m"] == fault and "FAILED" in found.verdict


@pytest.mark.long
def test_calibration_fails_at_an_epsilon_that_gives_the_prior_back():
    scene = EXACT | {"simulator": {"noise": {"u": "normal"}, "outputs": ["m + 0.1u"]}}
    found = priorpad.run(scene | {"inference": {"epsilon": 100, "adjust": False, "seeds": 256}}).calibrate(30)
    assert not found.passed and found.faults == {"distance": "too high"}


@pytest.mark.long
def test_the_command_line_calibrates(tmp_path):
    (tmp_path / "scene.json").write_text(json.dumps(EXACT))
    ran = command("calibrate", "scene.json", "--runs", "20", "--json", "-o", "ranks.png", cwd=tmp_path)
    found = json.loads(ran.stdout)
    assert found["passed"] and len(found["ranks"]) == 20 and (tmp_path / "ranks.png").stat().st_size
    assert "needs a simulator scene" in command("calibrate", "cars").stderr
