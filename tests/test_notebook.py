"""Results and pads in a notebook, without a browser."""

import html
import os
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import priorpad
from priorpad import notebook_pad
from priorpad.dashboard.server.runs import Runs
from tests.browser.driver import MARKUP
from tests.core.test_slices import PUROMYCIN
from tests.monte_carlo import SIGMAS
from tests.scenes import builtin, formula, line

EXAMPLES = sorted((Path(__file__).parents[1] / "examples").glob("*.ipynb"))
X = np.linspace(0.5, 9.5, 30)
FRAME = pd.DataFrame({"x": X, "y": 2 + 0.6 * X + np.random.default_rng(0).normal(0, 0.5, 30)})


@pytest.fixture(scope="module")
def az():
    import arviz
    import matplotlib

    matplotlib.use("agg")
    return arviz


@pytest.mark.long
def test_a_result_gives_its_status_warnings_and_scorecard_as_text():
    beliefs = [{"type": "monotone", "guide": "x"}, {"type": "monotone", "guide": "-x"}]
    result = priorpad.run(line(output={"name": MARKUP, "range": [0, 1]}, beliefs=beliefs))
    for text in (repr(result), html.unescape(result._repr_html_())):
        assert "settled" in text.lower() and f"{MARKUP} rises with x" in text and "% of the prior" in text
        assert f"Warning: {result.warnings[0]}" in text and "0x" not in text
    assert "<img src=x" not in result._repr_html_() and len(repr(result).splitlines()) < 8


@pytest.mark.long
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_arviz_scores_the_smooth_model_and_a_formula_as_we_do(az):
    straight = formula("a + b * x", a={"normal": [0, 10]}, b={"normal": [0, 10]})
    results = {"smooth": line(data={"rows": FRAME}), "line": line(data={"rows": FRAME}, model=straight)}
    results = {name: priorpad.run(scene) for name, scene in results.items()}
    trees = {name: result.to_arviz() for name, result in results.items()}
    for name, tree in trees.items():
        own = results[name].summary
        assert float(az.loo(tree, pointwise=True).loo_i.sum()) == pytest.approx(
            own["fit"]["elpd_loo"], abs=0.3
        )
        np.testing.assert_allclose(
            tree["posterior"]["y"].sel(point=3).values.ravel(), results[name].posterior.predict([3])[:, 0]
        )
        acceptance = tree["sample_stats"]["acceptance_rate"]
        assert acceptance.shape == (8, 100) and float(acceptance.mean()) == pytest.approx(
            own["posterior"]["acceptance"], abs=0.05
        )
        assert tree["prior_predictive"]["y"].shape == tree["posterior_predictive"]["y"].shape == (8, 100, 30)
    slope = az.summary(trees["line"]).loc["b"]
    assert slope["mean"] == pytest.approx(np.polyfit(X, FRAME.y, 1)[0], abs=SIGMAS * slope["sd"] / 20)
    assert set(az.compare(trees).index) == set(trees) and az.plot_ppc(trees["line"], num_pp_samples=5).lines


def test_arviz_takes_a_simulator(az):
    result = priorpad.run(builtin("gaussian_2d"))
    tree = result.to_arviz()
    found = az.summary(tree, kind="stats")
    assert list(found.index) == list(result.scene.parameter_names) and "settled" in repr(result)
    np.testing.assert_allclose(found["mean"], result.posterior.mean, atol=SIGMAS / np.sqrt(result.ess))
    assert float(tree["prior"][found.index[0]].std()) > found["sd"].iloc[0]
    assert az.plot_ppc(tree, num_pp_samples=5).lines


def stroke(pad, number, tool, points):
    event = {"type": "draw", "tool": tool, "points": points, "n": number}
    pad._receive(pad, {"type": "outbox", "outbox": {"token": "view", "events": [event]}}, [])


@pytest.mark.long
def test_pads_are_independent_and_a_result_is_that_of_the_present_scene():
    one, other = (priorpad.pad(line(), data=FRAME) for _ in range(2))
    stroke(one, 1, "rises", [[2, 5], [8, 5]])
    assert one.result.scene.beliefs == one.scene.beliefs != other.scene.beliefs == other.result.scene.beliefs
    pasted = {}
    exec(one.to_python(), pasted)
    assert pasted["pad"].scene == one.scene
    with pytest.raises(priorpad.InputError, match="no input 'z'"):
        one.scene = line(beliefs=[{"type": "range", "low": 1, "region": {"box": {"z": [0, 1]}}}])
    assert len(one.scene.beliefs) == 1
    other.scene = line(inference={"draws": 90_000}, beliefs=[{"type": "monotone", "guide": "x"}])
    job = other._session.job
    for pad in (one, other, pasted["pad"]):
        pad.close()
    job.wait(120)
    assert job._run.abandoned


@pytest.mark.long
def test_a_pad_draws_on_the_users_own_function():
    def curve(x, a):
        return a * jnp.sqrt(x)

    pad = priorpad.pad(line(model={"function": curve, "parameters": [{"name": "a", "range": [-3, 3]}]}))
    stroke(pad, 1, "rises", [[2, 5], [8, 5]])
    assert (pad.result.prior.parameters.a > -0.1).all() and "'function': curve" in pad.to_python()
    pad.close()


def test_the_model_is_chosen_in_the_pad_and_the_users_function_comes_back(monkeypatch):
    monkeypatch.setattr("priorpad.dashboard.server.jobs.stream", lambda model, focus, evaluate: [])
    monkeypatch.setattr("priorpad.dashboard.server.jobs._SERVER", Runs())
    monkeypatch.setattr("priorpad.dashboard.notebook.precompile", lambda model: None)
    own = {"function": lambda x, a: a * x, "parameters": [{"name": "a", "range": [-3, 3]}]}
    pad = priorpad.pad(line(model=own), data=FRAME)
    given = pad.scene

    def choose(number, label):
        choice = pad._session.compose()["spec"].shows["model"]["items"][0]
        assert choice["options"] == ["Smooth", "Network", "My own formula"] and all(choice["captions"])
        event = {"type": "control", "id": choice["id"], "value": label, "n": number}
        pad._receive(pad, {"type": "outbox", "outbox": {"token": "view", "events": [event]}}, [])
        return pad._session.compose()["spec"].shows["model"]

    assert choose(1, "Smooth")["items"][1]["line"].text.startswith("The rows show a")
    assert choose(2, "My own formula")["title"] == "Model: formula" and pad.scene == given
    pad.close()


def test_a_table_alone_opens_on_its_likeliest_columns():
    scene = notebook_pad._opening(None, notebook_pad._as_data(PUROMYCIN))
    assert (scene.names, scene.output_name) == (("conc", "state"), "rate")


def test_without_the_extra_the_command_to_install_it_is_given(monkeypatch):
    monkeypatch.setattr(notebook_pad, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r'pip install "priorpad\[notebook]"'):
        priorpad.pad()


@pytest.mark.long
@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_the_example_notebooks_run(path, tmp_path):
    import nbclient
    import nbformat

    notebook = nbformat.read(path, 4)
    client = nbclient.NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}})
    # The last cell of each checks its own answer. PyTensor's C would take longer to compile than to run.
    client.execute(env=os.environ | {"PYTENSOR_FLAGS": "cxx=", "IPYTHONDIR": str(tmp_path)})
    assert any(
        "image/png" in each.get("data", ()) for cell in notebook.cells for each in cell.get("outputs", ())
    )
