"""Any two features together, with every call on the result. The runs are short, and need not converge."""

import ast
import io
import json
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import priorpad
from priorpad.core.evaluation.scores import predictions_csv
from priorpad.dashboard.export.formats import FORMATS, missing, suits
from priorpad.dashboard.export.panels import named_plot, plots_of
from priorpad.dashboard.plots.renderers.plotly_figure import to_plotly
from priorpad.dashboard.plots.style import LIGHT
from priorpad.dashboard.session.visit import editor_for
from priorpad.terminal import report
from tests.scenes import formula, line, rises

ROWS = 24
DRAWS = 64
QUESTIONS = ["y at x = 8 minus y at x = 2", "y at x = 8 above y at x = 2", "x where y is 0.6"]


class Case(NamedTuple):
    output: str
    method: str
    model: str
    groups: str
    odds: str
    experts: str


# Four outputs by three models: no fewer cases have every pair.
CASES = [
    Case(*text.split())
    for text in [
        "regression hmc smooth groups odds experts",
        "regression map formula groups - experts",
        "regression vi network - - -",
        "classification hmc network groups odds experts",
        "classification map smooth - - -",
        "classification vi formula - odds -",
        "proportion hmc formula groups odds -",
        "proportion map network - - -",
        "proportion vi smooth - - experts",
        "count hmc smooth - - -",
        "count map formula - odds experts",
        "count vi network groups - -",
    ]
]


def test_the_cases_have_every_pair_of_features():
    for one, other in combinations(zip(*CASES, strict=True), 2):
        assert len(set(zip(one, other, strict=True))) == len(set(one)) * len(set(other))


def table(output):
    rng = np.random.default_rng(0)
    x = np.linspace(0, 10, ROWS)
    mean = expit(0.4 * x - 2)
    y = {
        "regression": mean + rng.normal(0, 0.15, ROWS),
        "classification": rng.binomial(1, mean),
        "proportion": rng.binomial(5, mean),
        "count": rng.poisson(5 * mean),
    }
    return pd.DataFrame({"x": x, "g": ["a", "b"] * (ROWS // 2), "n": 5, "y": y[output]})


def scene_of(case):
    """On the stated scale every output rises from 0.1 to 0.9. The first expert has no belief."""
    grouped = case.groups != "-"
    own = {"regression": {"range": [0, 1]}, "proportion": {"trials": "n"}, "count": {"exposure": "n"}}
    inputs = [{"name": "x", "range": [0, 10]}, {"name": "g", "categories": ["a", "b"]}][: 1 + grouped]
    belief = rises(probability=0.8) if case.odds != "-" else rises(strength=100)
    budget = 600 if case.method == "vi" else 100  # VI starts with next to no spread
    scene = line(
        belief | ({"expert": "B"} if case.experts != "-" else {}),
        inputs=inputs,
        output={"name": "y", "type": case.output, **own.get(case.output, {})},
        data={"rows": table(case.output)},
        questions=QUESTIONS,
        inference={"method": case.method, "draws": DRAWS, "chains": 4, "max_iterations": budget},
    )
    if case.experts != "-":
        scene["experts"] = [{"name": "A"}, {"name": "B", "weight": 2}]
    if case.model == "network":
        scene["network"] = {"hidden": [3]}
    elif case.model == "formula":
        level = {"range": [-3, 1], **({"by": "g"} if grouped else {})}
        scene["model"] = formula("exp(a + b*x)" if case.output == "count" else "a + b*x", a=level, b=[-1, 1])
    if grouped and case.model != "formula":
        sweep = {"strengths": [10], "restarts": 1}
        scene["evaluation"] = {"holdout": 0.25, "group": "g", "sweep": sweep}
    return scene


@pytest.fixture(
    scope="module",
    params=[
        case if index == 1 else pytest.param(case, marks=pytest.mark.long) for index, case in enumerate(CASES)
    ],
    ids=lambda case: "-".join(part for part in case if part != "-"),
)
def result(request):
    return priorpad.run(scene_of(request.param))


def test_the_summary_is_json_and_reads_as_text(result):
    summary = json.loads(json.dumps(result.summary, allow_nan=False))
    assert summary["rows"] + summary.get("rows_held_out", 0) == ROWS
    assert (summary["terms"] is not None) == (summary["model"] == "smooth")
    assert summary["method"] == result.scene.inference.method
    assert ("metrics" in summary) == result.scene.tabular
    assert priorpad.load(summary["scene"]).beliefs == result.scene.beliefs
    for text in (report(summary), repr(result)):
        assert "rises with x" in text and "None" not in text and "nan" not in text
    if result.scene.experts:
        assert sum(expert["posterior_weight"] for expert in summary["experts"]) == pytest.approx(1)


def test_both_distributions_predict_and_simulate(result):
    at = table(result.scene.output.type)
    for draws in (result.prior, result.posterior):
        for values in (draws.predict(at), draws.expected(at), draws.simulate(at)):
            assert values.shape == (1 if draws.method == "map" else DRAWS, ROWS) and np.isfinite(values).all()
        if result.scene.parameters:
            assert list(draws.parameters) == [parameter.name for parameter in result.scene.parameters]
    assert len(pd.read_csv(io.StringIO(predictions_csv(result.posterior)))) == ROWS


def test_answers_carry_the_uncertainty(result):
    rise, rising, crossing = (result.ask(question)["posterior"] for question in QUESTIONS)
    assert rise["quantiles"]["95%"] > max(rise["quantiles"]["5%"] + 0.01, 0)
    assert 0 < rising["probability"] <= 1 and 0 <= crossing["never"] <= 1
    assert tuple(rise["held"]) == result.scene.names[1:]


def test_every_plot_draws(result, tmp_path):
    editor = editor_for(result.scene, result)
    unchecked = {"check", "comparison"}  # which need more draws
    for name in (
        set(plots_of(editor)) - unchecked - (set() if result.scene.evaluation else {"sweep", "groups"})
    ):
        assert to_plotly(named_plot(editor, name, result, LIGHT))["data"], name
    priorpad.figure(result).save(tmp_path / "figure.svg")
    assert priorpad.load(tmp_path / "figure.svg").parameters == result.scene.parameters


@pytest.mark.long
@pytest.mark.filterwarnings("ignore::UserWarning")  # a compact prior from so few draws falls short
def test_every_export_is_written_or_refused_in_words(result):
    for name in [name for name in FORMATS if not missing(name)]:
        if not suits(name, result.scene):
            with pytest.raises(priorpad.InputError, match="needs"):
                priorpad.export(result, name)
            continue
        content = priorpad.export(result, name)
        assert len(content) > 500, name
        if FORMATS[name].file_name.endswith(".py"):
            assert ast.parse(content).body
    if not missing("arviz"):
        drawn = result.to_arviz()["posterior"]
        assert drawn.sizes["chain"] * drawn.sizes["draw"] == len(result.posterior.functions)
