import json
import re
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

import jax
import numpy as np
import pytest
from scipy import stats

import priorpad
from priorpad.core.loading import load_untrusted
from tests.monte_carlo import LEAST_ESS, SIGMAS, ess_of, grid_moments, moment_errors
from tests.simulators import NOISE, shifted, squared

WIDE = {"a": (-3, 3), "b": (-3, 3)}


def shifted_in_jax(theta, key):
    return theta + NOISE * jax.random.normal(key, theta.shape)


class Unpicklable:
    def __init__(self):
        self.lock = threading.Lock()

    def __call__(self, theta, rng):
        return shifted(theta, rng)


@pytest.mark.long
@pytest.mark.parametrize("simulator", [shifted_in_jax, shifted])
def test_a_function_with_a_scipy_prior_gives_the_exact_posterior(simulator):
    prior = stats.gamma(2, scale=0.3)
    grid = np.linspace(0, 4, 4_001)
    result = priorpad.romc(simulator, [0.9], {"rate": prior})
    assert result.converged and result.summary["engine"] == "romc"
    truth = grid_moments(grid, prior.pdf(grid) * stats.norm(grid, NOISE).pdf(0.9))
    assert moment_errors(result, *truth, least_ess=LEAST_ESS).max() < SIGMAS
    assert (
        json.loads(json.dumps(result.summary))["scene"]["parameters"][0]["distribution"]["scipy"] == "gamma"
    )


@pytest.mark.parametrize(
    "parts",
    [
        {"optimiser": "nelder-mead"},
        {"surrogate": "quadratic", "region": "ellipsoid"},
        {"surrogate": "neural"},
        {"distance": lambda simulated, observed: np.abs(simulated - observed).sum(), "epsilon": 0.05},
    ],
    ids=["nelder-mead", "quadratic", "neural", "distance"],
)
@pytest.mark.long
def test_each_part_gives_the_exact_posterior(parts):
    result = priorpad.romc(shifted, [0.5, -1], WIDE, seeds=250, starts=2, samples_per_region=20, **parts)
    assert moment_errors(result, [0.5, -1], NOISE, least_ess=200).max() < SIGMAS


def test_with_a_surrogate_more_samples_take_no_more_simulations():
    few, many = (
        priorpad.romc(shifted, [0.5, -1], WIDE, seeds=30, surrogate="quadratic", samples_per_region=count)
        for count in (20, 2_000)
    )
    assert few.simulator_calls == many.simulator_calls and len(many.samples) > 50 * len(few.samples)


@pytest.mark.parametrize("optimiser", ["least-squares", "bayesian"])
@pytest.mark.long
def test_both_modes_are_found(optimiser):
    seeds = 16 if optimiser == "bayesian" else 300
    result = priorpad.romc(squared, 2, (-3, 3), optimiser=optimiser, seeds=seeds, starts=4)
    grid = np.linspace(0, 3, 3_001)
    truth = grid_moments(grid, stats.norm(grid**2, NOISE).pdf(2))
    assert moment_errors(result, *truth, np.abs(result.samples), least_ess=0.85 * seeds).max() < SIGMAS
    assert 0.35 < result.expectation("theta1 > 0") < 0.65


@pytest.mark.long
def test_the_examples_of_the_manual_run():
    text = (Path(__file__).parents[3] / "docs" / "your-simulator.md").read_text(encoding="utf-8")
    names = {"__name__": "__main__"}
    results = []
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, names)
        results.append(names["result"])
    usual = results[0]
    replaced = results[-1]
    assert usual.converged and replaced.converged and usual is not replaced
    inverse_ess = sum(1 / ess_of(run, least=LEAST_ESS) for run in (usual, replaced))
    error = np.sqrt(np.diag(usual.posterior.covariance) * inverse_ess)
    assert np.all(np.abs(usual.posterior.mean - replaced.posterior.mean) < SIGMAS * error)


@pytest.mark.parametrize("library", [np, jax.numpy], ids=["numpy", "jax"])
@pytest.mark.long
def test_outputs_that_say_nothing_leave_epsilon_alone(library):
    def padded(theta, source):
        noise = source.standard_normal(9) if library is np else jax.random.normal(source, (9,))
        return library.concatenate([theta + NOISE * noise[:1], 50 * noise[1:]])

    result = priorpad.romc(padded, [0.5, *range(8)], (-3, 3), seeds=300)
    assert result.epsilon * result.summary["scales"][0] < 0.2 * NOISE
    assert result.findings[-1].code == "output_left_out"
    assert moment_errors(result, 0.5, NOISE, least_ess=250).max() < SIGMAS


@pytest.mark.long
def test_summaries_apply_to_the_observed_data_too():
    def sample(theta, rng):
        return theta + rng.standard_normal(25)

    data = np.linspace(0, 2, 25)
    result = priorpad.romc(sample, data, parameters=["mu"], summaries=np.mean)
    assert moment_errors(result, 25 / 26, 26**-0.5, least_ess=LEAST_ESS).max() < SIGMAS


@pytest.mark.long
def test_a_jax_function_is_fitted_anew_once_a_value_that_it_reads_has_changed():
    @dataclass
    class Offset:
        by: np.ndarray

        def __call__(self, theta, key):
            return shifted_in_jax(theta, key) + jax.numpy.asarray(self.by)[0]

    simulator = Offset(np.zeros(50))
    for first in (0, 1):
        simulator.by = np.full(50, float(first))
        result = priorpad.romc(simulator, [0], (-9, 9), parameters="rate", seeds=300)
        error = NOISE / np.sqrt(ess_of(result, least=250))
        assert result.expectation("rate") == pytest.approx(-first, abs=SIGMAS * error)


def test_a_result_shows_in_a_notebook_and_saves(tmp_path):
    result = priorpad.romc(
        lambda theta, rng: shifted(theta, rng), [0, 0], {"<b>": (-3, 3), "c": (-3, 3)}, seeds=20
    )
    bundle = result._repr_mimebundle_()
    assert bundle["image/png"].startswith("iVBOR") and "NOT CONVERGED" in bundle["text/plain"]
    assert "&lt;b&gt;" in bundle["text/html"] and "<b>" not in bundle["text/html"]
    priorpad.figure(result, plot="corner", title="Mine").save(tmp_path / "mine.svg")
    assert ">Mine<" in (tmp_path / "mine.svg").read_text(encoding="utf-8")


NAMING_CODE = {
    "parameters": [{"name": "a", "range": [-9, 9]}],
    "simulator": {"function": "mine:run"},
    "observed": [1],
}


@pytest.mark.long
def test_a_scene_file_names_a_function_beside_it(tmp_path):
    (tmp_path / "mine.py").write_text("def run(theta, rng):\n    return theta + rng.normal()\n")
    (tmp_path / "scene.json").write_text(json.dumps(NAMING_CODE))
    command = [sys.executable, "-m", "priorpad", "run", tmp_path / "scene.json", "--json", "--workers", "1"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    summary = json.loads(ran.stdout)
    assert summary["ess"] >= LEAST_ESS
    assert abs(summary["parameters"]["a"]["mean"] - 1) < SIGMAS / np.sqrt(summary["ess"])
    assert "calls" in ran.stderr


def test_a_strangers_scene_cannot_name_a_function():
    with pytest.raises(priorpad.InputError, match="cannot name Python code"):
        load_untrusted(NAMING_CODE)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"prior": None}, "prior: give one"),
        ({"prior": [stats.rv_discrete(values=([1, 2], [0.5, 0.5]))]}, "no named distribution"),
        ({"prior": stats.dirichlet([1, 1])}, "no named distribution"),
        ({"distance": lambda simulated, observed: 1 / 0}, "distance: .* ZeroDivisionError"),
        ({"distance": lambda simulated, observed: None}, "distance: .* TypeError"),
        ({"observed": [1, 2]}, "gives 1 value"),
        ({"observed": [np.nan]}, "observed"),
        ({"simulator": lambda theta, rng: 1 / 0}, "ZeroDivisionError"),
        ({"simulator": lambda theta: theta}, "TypeError"),
        ({"simulator": lambda theta, rng: theta + np.random.normal()}, "two answers"),
        ({"simulator": lambda theta, rng: theta + rng.normal() + np.random.normal(size=1)}, "two answers"),
        ({"optimiser": "bayes"}, "Did you mean 'bayesian'"),
        ({"epsilom": 1}, "Did you mean 'epsilon'"),
        ({"simulator": Unpicklable()}, "cannot be sent to a worker: pickling it raised TypeError"),
        ({"workers": 0}, "workers"),
        ({"library": "jax"}, "JAX cannot trace"),
    ],
)
def test_bad_input_names_its_cause(changes, message):
    with pytest.raises(priorpad.InputError, match=message):
        priorpad.romc(**{"simulator": shifted, "observed": [1], "prior": (0, 2)} | changes)


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_both_roots_of_a_mode_that_few_seeds_reach_are_found(seed):
    def mean(theta):
        return np.where(theta > 0, theta - 1, 0.48 + 4 * (theta + 1) ** 2)

    result = priorpad.romc(
        lambda t, rng: mean(t) + NOISE * rng.normal(), [0], (-3, 3), seed=seed, progress=False
    )
    grid = np.linspace(-3, 3, 6_001)
    density = stats.norm.pdf(mean(grid), 0, NOISE)
    for low, high in [(-3, -1), (-1, 0)]:
        share = density[(grid > low) & (grid < high)].sum() / density.sum()
        error = np.sqrt(share / ess_of(result, least=LEAST_ESS))
        assert result.expectation(f"{low} < theta1 < {high}") == pytest.approx(share, abs=SIGMAS * error)
