"""Figures of scenes and labels that the examples do not have."""

import re

import numpy as np
import pandas as pd
import pytest

import priorpad
from priorpad.dashboard.export.composing import composed
from priorpad.dashboard.export.text import for_matplotlib, unset_mathematics
from priorpad.dashboard.export.views import shown
from priorpad.dashboard.session.figure_draft import Draft, Pin
from tests.scenes import line, rises, rows


def svg(result, folder, **options):
    priorpad.figure(result, **options).save(folder / "figure.svg")
    return (folder / "figure.svg").read_text(encoding="utf-8")


def words(text):
    return re.findall(r"<text[^>]*>([^<]+)</text>", text)


@pytest.mark.parametrize(
    "label", ["$2x$", "$ax+b$", "$x$", "CO$_2$", "m$^2$", r"$\theta_1$ (deg)", "$f(x)/g(x)$"]
)
def test_mathematics_is_typeset(label):
    assert for_matplotlib(label) == label


@pytest.mark.parametrize(
    "name",
    [
        "$5 to $10",
        "$5-$10",
        "cost_$_and_price_$",
        "spend_$5_to_$k",
        "R$_2020/US$",
        "US$/A$",
        "price($/kg)_cost($)",
        "5$-10$",
        "$5k-$x",
    ],
)
def test_amounts_of_dollars_stay_text(name):
    assert for_matplotlib(name) == name.replace("$", r"\$") and unset_mathematics([name]) == []


def test_short_commands_work_and_unknown_ones_are_named(tmp_path):
    assert for_matplotlib(r"$x \le 2 \ge \left(y\right)$") == r"$x \leq 2 \geq \left(y\right)$"
    with pytest.warns(UserWarning, match=r"\$\\nonsense x\$ is printed as it stands"):
        svg(priorpad.run(line()), tmp_path, x_label=r"$\nonsense x$")


def test_a_label_goes_only_to_the_panels_with_that_axis():
    scenes = [
        line(),
        line(inputs=[{"name": "age", "range": [0, 1]}]),
        line(view={"plot": "simulated"}),
        line(),
    ]
    results = [priorpad.run(scene) for scene in scenes]
    draft = Draft(pins=tuple(Pin(result.scene) for result in results)).restyled(x_label="dose")
    titles = [
        each["layout"]["xaxis"]["title"]["text"] for each in composed(shown(draft, results), draft.style, 4)
    ]
    assert (titles[0], titles[1], titles[3]) == ("dose", "age", "dose")


def test_no_entry_of_the_legend_stands_twice(tmp_path):
    result = priorpad.run(line(data=rows((2, 3), (7, 6))))
    found = words(svg(result, tmp_path, preset="column", show="both", band="data"))
    assert {"prior median", "posterior median"} <= set(found) and "median" not in found
    assert not any("median" in word for word in words(svg(result, tmp_path, show="both", hide=["median"])))


def test_more_rows_than_the_pad_takes(tmp_path):
    x = np.random.default_rng(0).uniform(0, 10, 5_001)
    result = priorpad.run(line(data={"rows": pd.DataFrame({"x": x, "y": x + np.sin(9e3 * x)})}))
    assert "best fit (MAP)" in words(svg(result, tmp_path))
    assert "given 5,001 data rows" in priorpad.figure(result).caption


def test_a_prior_on_three_inputs(tmp_path):
    inputs = [
        {"name": "x", "range": [0, 1]},
        {"name": "w", "range": [5, 9]},
        {"name": "c", "categories": ["u", "v"]},
    ]
    result = priorpad.run(line(inputs=inputs))
    assert {"x", "w", "c", "u", "prior draws"} <= set(words(svg(result, tmp_path)))
    assert "Prior: 800 exact draws" in result._repr_mimebundle_()["text/plain"]


def test_a_tables_figure_counts_its_held_out_rows_and_leaks_no_column(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(0, 10, (200, 3)), columns=[*"xyw"]).assign(
        patient="Jo"
    )
    scene = line(rises(), data={"rows": frame}, evaluation={"holdout": 0.25}, inference={"method": "map"})
    result = priorpad.run(scene)
    assert "given 150 data rows, with 50 more held out" in priorpad.figure(result).caption
    assert " ".join(words(svg(result, tmp_path, preset="column"))).count("linear baseline") == 1
    assert list(priorpad.load(tmp_path / "figure.svg").data.table.columns) == ["x", "y"]
