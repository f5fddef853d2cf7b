"""Each likelihood works wherever Gaussian noise does."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import priorpad
from priorpad.core.evaluation.scores import predictions_csv
from priorpad.core.export.draws import draws_csv
from priorpad.dashboard.export.formats import record_html
from priorpad.dashboard.export.panels import named_plot, plots_of
from priorpad.dashboard.plots.renderers.plotly_figure import to_plotly
from priorpad.dashboard.plots.style import LIGHT
from priorpad.dashboard.session.visit import editor_for
from tests.scenes import interval, line, rises

pytestmark = pytest.mark.long

# The output's keys, the truth on the stated scale, and rows around it.
KINDS = {
    "count": (
        {"type": "count", "exposure": "n", "overdispersed": True},
        lambda level: np.exp(level - 1),
        lambda mean, n, rng: rng.poisson(n * rng.gamma(10, mean / 10)),
    ),
    "proportion": (
        {"type": "proportion", "trials": "n", "overdispersed": True},
        expit,
        lambda mean, n, rng: rng.binomial(n, rng.beta(30 * mean, 30 * (1 - mean))),
    ),
    "scatter": (
        {"noise_varies": True, "heavy_tails": True},
        lambda level: 3 + level,
        lambda mean, n, rng: mean + 0.1 * mean * rng.standard_t(4, len(mean)),
    ),
}


def table_of(kind, count):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(0, 10, count), "n": rng.integers(5, 30, count)})
    frame["site"] = rng.choice(["north", "south"], count)
    frame["truth"] = KINDS[kind][1](0.3 * frame["x"] - 1.5)
    return frame.assign(y=KINDS[kind][2](frame["truth"], frame["n"], rng))


def assert_every_plot_draws(result):
    editor = editor_for(result.scene, result)
    for name in set(plots_of(editor)) - {"sweep", "groups"}:
        assert to_plotly(named_plot(editor, name, result, LIGHT))["data"], name


@pytest.mark.parametrize("kind", KINDS)
def test_beliefs_odds_and_questions_are_on_the_stated_scale(kind):
    output, truth, _ = KINDS[kind]
    low, high, top = truth(np.array([-0.7, 0.7, 2.5])).tolist()
    beliefs = [
        rises(strength=100),
        interval(5, low, high, 0.8),
        {"type": "range", "high": top, "strength": 1_000},
    ]
    scene = line(*beliefs, output={"name": "y", **output}, data={"rows": table_of(kind, 25)})
    result = priorpad.run(scene | {"seed": 1, "inference": {"influence": False}, "view": {"band": "data"}})
    at_five = result.prior.expected([5])
    assert result.converged and np.mean((low < at_five) & (at_five < high)) == pytest.approx(0.8, abs=0.06)
    answer = result.ask("y at 5")["posterior"]["quantiles"]
    assert low < answer["50%"] < high
    assert answer["50%"] == pytest.approx(np.median(result.posterior.expected([5])))
    assert_every_plot_draws(result)
    assert result.model.likelihood.words in priorpad.figure(result).caption
    assert (
        "Record" in record_html(result) and len(pd.read_csv(io.StringIO(draws_csv(result)))) == 2 * 800 * 101
    )


@pytest.mark.parametrize(
    ("kind", "model", "method"),
    [
        *((kind, "smooth", "auto") for kind in KINDS),
        ("count", "network", "vi"),
        ("proportion", "network", "map"),
        ("scatter", "network", "map"),
    ],
)
def test_a_table_is_fitted_scored_and_predicted(kind, model, method):
    frame = table_of(kind, 600)
    scene = {"inputs": ["x", "site"], "output": {"name": "y", **KINDS[kind][0]}, "data": {"rows": frame}}
    more = {"beliefs": [rises()], "evaluation": {"holdout": 0.2}, "inference": {"method": method}}
    result = priorpad.run(scene | more | {model: {}})
    errors = result.posterior.expected(frame).mean(axis=0) - frame["truth"]
    assert result.converged and np.sqrt(np.mean(errors**2)) < 0.15 * frame["truth"].std()
    held_out = {name: found["held_out"]["rmse"] for name, found in result.summary["metrics"].items()}
    assert held_out["network"] == pytest.approx(held_out["linear"], rel=0.1)
    predicted = pd.read_csv(io.StringIO(predictions_csv(result.posterior)))
    assert np.mean((predicted["low"] < frame["truth"]) & (frame["truth"] < predicted["high"])) > 0.6
    assert_every_plot_draws(result)
