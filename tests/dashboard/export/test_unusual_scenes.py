"""Figures of scenes and labels that the examples do not have."""

import re

import numpy as np
import pandas as pd
import pytest

import priorpad
from tests.scenes import line, rises, rows


def svg(result, folder, **options):
    priorpad.figure(result, **options).save(folder / "figure.svg")
    return (folder / "figure.svg").read_text(encoding="utf-8")


def words(text):
    return re.findall(r"<text[^>]*>([^<]+)</text>", text)


def test_mathematics_that_cannot_be_set_is_named(tmp_path):
    with pytest.warns(UserWarning, match=r"\$\\nonsense x\$ is printed as it stands"):
        svg(priorpad.run(line()), tmp_path, x_label=r"$\nonsense x$")


def test_no_entry_of_the_legend_stands_twice(tmp_path):
    result = priorpad.run(line(data=rows((2, 3), (7, 6))))
    found = words(svg(result, tmp_path, preset="column", show="both", band="data"))
    entries = ["prior median and 90% band", "posterior median and 90% band", "data"]
    assert [found.count(each) for each in entries] == [1, 1, 1] and "median" not in found
    thinned = words(svg(result, tmp_path, show="both", hide=["median"]))
    assert "single draws" in thinned and not any("median" in word for word in thinned)


def test_more_rows_than_the_pad_takes(tmp_path):
    x = np.random.default_rng(0).uniform(0, 10, 5_001)
    rows = pd.DataFrame({"x": x, "y": x + np.sin(9e3 * x)})
    result = priorpad.run(line(data={"rows": rows}, inference={"method": "map"}))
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
    assert priorpad.load(tmp_path / "figure.svg").data is None
    svg(result, tmp_path, carry="all")
    assert list(priorpad.load(tmp_path / "figure.svg").data.table.columns) == ["x", "y"]
