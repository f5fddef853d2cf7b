"""A third model needs only to be registered. This one is linear, so the truth is conjugate."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpyro.infer.util import log_density
from scipy import stats

import priorpad
from priorpad.core.models.kinds import KINDS
from priorpad.core.run import prepare
from tests.core.models.cosines import SCALE, Cosines, basis
from tests.monte_carlo import SIGMAS, chain_mean
from tests.scenes import line, rises, rows

ROOT = Path(__file__).parents[3]
DATA = np.array([(1, 6), (4, 5.5), (6, 4), (9, 3)])
NOISE = 1.5


@pytest.fixture(scope="module", autouse=True)
def registered():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(KINDS, Cosines.key, Cosines)
        yield


def scene(*beliefs, **inference):
    output = {"name": "y", "range": [0, 10], "noise": NOISE}
    inference |= {"compare": False}
    return line(*beliefs, cosines={}, data=rows(*DATA.tolist()), output=output, inference=inference)


@pytest.fixture(scope="module")
def believed(registered):
    return priorpad.run(scene(rises(strength=1_000), draws=2_400))


def exact_weights():
    """The output runs from 0 to 10, which the model sees as −1 to 1."""
    design = basis(DATA[:, 0]) * 5 / NOISE
    covariance = np.linalg.inv(design.T @ design + np.eye(3) / SCALE**2)
    return covariance @ design.T @ (DATA[:, 1] - 5) / NOISE, covariance


def test_its_parameters_have_the_conjugate_posterior(believed):
    mean, covariance = exact_weights()
    found = believed.data_alone.parameters
    standard = (found.to_numpy() - mean) @ np.linalg.cholesky(np.linalg.inv(covariance))
    estimate, error = chain_mean(np.column_stack([standard, standard**2 - 1]), chains=8)
    assert believed.data_alone.converged
    assert np.all(np.abs(estimate) < SIGMAS * error)
    np.testing.assert_allclose(believed.data_alone.predict([3]), 5 + 5 * found @ basis([3]).T, atol=1e-4)


def test_map_finds_the_conjugate_mode():
    expected = 5 + 5 * basis([0, 3, 10]) @ exact_weights()[0]
    found = priorpad.run(scene(method="map")).posterior.predict([0, 3, 10])[0]
    assert found == pytest.approx(expected, abs=0.05)


def test_a_belief_is_imposed_and_the_results_name_the_model_and_its_parameters(believed):
    summary = believed.summary
    assert np.mean(np.diff(believed.posterior.predict(np.linspace(0, 10, 11))) > -0.05) > 0.98
    assert summary["beliefs"][0]["holds"]["posterior_without_beliefs"] < 0.15
    assert summary["model"] == "cosines" and priorpad.load(summary["scene"]) == believed.scene
    assert list(summary["parameters"]["posterior"]) == ["c[0]", "c[1]", "c[2]"]
    assert believed.to_arviz()["posterior"]["c[1]"].shape == (8, 300)


def test_its_exported_code_has_the_closed_form_prior(believed):
    exec(priorpad.export(believed, "numpyro-full"), code := {"__name__": "exported"})
    x = np.array([0.0, 3, 10])
    rising = np.array([0.3, -1.0, 0.1])  # which the belief costs nothing
    (density, trace), (falling, _) = (
        log_density(code["model"], (x,), {}, {"f_weights": z}) for z in (rising, -rising)
    )
    np.testing.assert_allclose(trace["f"]["value"], 5 + 5 * SCALE * basis(x) @ rising)
    assert density == pytest.approx(stats.norm.logpdf(rising).sum(), abs=1e-6)
    assert falling < density - 100


def test_the_default_linear_terms_are_the_weights_times_their_basis():
    family = prepare(scene()).family
    x, weights = np.array([0.0, 3, 10]), np.array([0.3, -1.0, 0.1])
    found = family.terms(weights, x[None] / 5 - 1, np.eye(3))
    np.testing.assert_allclose(found, (basis(x) * weights).T, atol=1e-6)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"cosine": {}}, "Did you mean 'cosines'"),
        ({"cosines": {"term": 3}}, "cosines: unknown key 'term'"),
        ({"cosines": {"terms": 99}}, "cosines.terms: 99 is outside"),
        ({"cosines": {}, "network": {"hidden": [3]}}, "'cosines' stands in place of 'network'"),
    ],
)
def test_a_slip_in_its_keys_is_named(keys, message):
    with pytest.raises(priorpad.InputError, match=message):
        priorpad.load(line(**keys))


def test_only_a_models_own_editor_knows_which_model_it_is():
    """To ask, code has to import a model's file, or compare its name or key with a text."""
    asks = re.compile(r"models\.kinds\.\w|model(\.kind)?\.(name|key) (==|!=|in|not in) [(\"{\[]")
    files = [*ROOT.glob("core/**/*.py"), *ROOT.glob("dashboard/**/*.py"), *ROOT.glob("src/priorpad/*.py")]
    asking = {path.relative_to(ROOT).as_posix() for path in files if asks.search(path.read_text("utf-8"))}
    assert asking == {"core/editing/formulas.py"}


def test_the_models_are_read_without_jax():
    probe = (
        "import sys, priorpad; [priorpad.load(s) for s in ('blank', {scene})]; print('jax' in sys.modules)"
    )
    code = probe.format(scene=line(model={"formula": "a * x"}))
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
