"""Exported figures, and `priorpad figure`."""

import html
import io
import json
import re
import xml.etree.ElementTree as ElementTree
from functools import cache

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from PIL import Image

import priorpad
from priorpad.cli import app
from priorpad.dashboard.export.caption import caption
from priorpad.dashboard.export.files import figure_file, numbers_csv
from priorpad.dashboard.export.panels import figure_panels, plots_of
from priorpad.dashboard.session.figure_draft import Draft, Pin, Style
from priorpad.dashboard.session.visit import editor_for, read_file
from tests.scenes import builtin, flat, line, plane, rises, rows

MARKUP = "</script><img src=x onerror=alert(1)> $5 & $6"
QUICK = {"inference": {"method": "vi", "max_iterations": 300}}
SCENES = {
    "line": line(rises(span=[0, 4], form="push"), flat(span=[6, 9]), data=rows((1, 2), (8, 7)), **QUICK),
    "plane": plane(rises(), data={"rows": [{"x": 0, "y": 0, "z": 1}]}, **QUICK),
    "one parameter": builtin("flat_1d", seeds=64),
    "four parameters": builtin("exam_grade", seeds=128),
    "table": {
        "inputs": ["income", "group"],
        "output": {"name": "approved", "type": "classification"},
        "network": {"hidden": [4]},
        "beliefs": [rises("income")],
        "data": {"builtin": "loans"},
        "evaluation": {"group": "group", "sweep": {"strengths": [0, 100], "restarts": 1}},
        "inference": {"method": "map", "max_iterations": 300},
    },
}


@cache
def computed(name):
    return priorpad.run(SCENES[name])


def figure(*arguments):
    app(["figure", *map(str, arguments)], exit_on_error=False, print_error=False)


def embedded_figures(page):
    """Those that the page's last script draws. Searching the whole page would also search plotly.js."""
    assert "Plotly.newPlot(" in page.rpartition("<script>")[2]
    sources = re.findall(r'<script class="source" type="application/json">(.*?)</script>', page)
    return [json.loads(source) for source in sources]


@pytest.fixture
def free(tmp_path):
    """Exact draws, which need no sampler."""
    (tmp_path / "free.json").write_text(json.dumps(line(inputs=[{"name": MARKUP, "range": [0, 5]}], seed=7)))
    return tmp_path / "free.json"


@pytest.mark.parametrize("name", SCENES)
@pytest.mark.long
def test_every_plot_of_every_page_is_drawn_without_colour_and_has_its_numbers(name):
    for plot in plots_of(editor_for(priorpad.load(SCENES[name]))):
        pin = Pin(priorpad.load(SCENES[name] | {"view": {"plot": plot}}))
        draft = Draft(Style(greyscale=True, dpi=60), (pin,))
        panels = figure_panels(draft, [computed(name)])
        content, notes = figure_file(draft, panels, "png")
        pixels = np.asarray(Image.open(io.BytesIO(content)).convert("RGB"), dtype=int)
        assert np.ptp(pixels, axis=2).max() <= 1 and pixels.std() > 5 and len(notes) == 1, plot
        assert len(pd.read_csv(io.StringIO(numbers_csv(panels)))) > 1
        assert "seed 0." in caption(panels)
        [drawn] = embedded_figures(figure_file(draft, panels, "html")[0].decode())
        names = [html.unescape(trace["name"]) for trace in drawn["data"]]
        assert names and names == [mark.name for mark in panels[0].plot.marks], plot


def test_files_have_their_real_size_and_vector_text_and_reopen(free, tmp_path, capsys):
    for kind in ("svg", "pdf", "png", "html"):
        path = tmp_path / f"a.{kind}"
        figure(free, "-o", path, "--preset", "column", "--y-label", r"$\theta_1$ or θ₁")
        assert priorpad.load(path) == priorpad.load(free)
        assert read_file(path.read_bytes()).style.preset == "column"
    said = capsys.readouterr()
    assert "carries the scene" in said.err and "90% intervals" in said.out and "seed 7." in said.out
    svg = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert float(svg.get("width").removesuffix("pt")) == pytest.approx(85 / 25.4 * 72, abs=0.01)
    assert MARKUP in "".join(svg.itertext()) and not svg.findall(".//{*}image") + svg.findall(".//{*}img")
    page = pypdfium2.PdfDocument(tmp_path / "a.pdf")[0]
    assert page.get_size() == pytest.approx((85 / 25.4 * 72, 70 / 25.4 * 72), abs=0.01)
    words = page.get_textpage().get_text_range()
    assert "prior draws" in words and words.count("θ") == 2 and "theta" not in words
    assert Image.open(tmp_path / "a.png").width == pytest.approx(85 / 25.4 * 600, abs=1)
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "<img src=x" not in page
    [drawn] = embedded_figures(page)
    assert drawn["layout"]["xaxis"]["title"]["text"] == html.escape(MARKUP)
    assert drawn["layout"]["yaxis"]["title"]["text"] == "θ<sub>1</sub> or θ₁"
    figure(tmp_path / "a.png", "-o", tmp_path / "again.svg")
    assert (tmp_path / "again.svg").read_bytes() == (tmp_path / "a.svg").read_bytes()


def test_titles_stay_text_on_the_web_page_and_in_a_notebook(free, tmp_path):
    picture = priorpad.figure(priorpad.run(free), title=MARKUP)
    picture.save(tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert f"<h1>{html.escape(MARKUP)}</h1>" in page
    for text in (page, picture._repr_mimebundle_()["text/html"]):
        assert f"Prior of y against {html.escape(MARKUP)}" in text and "<img src=x" not in text


def test_the_csv_holds_the_plotted_median_and_hidden_layers_are_gone(free, tmp_path):
    figure(free, "-o", tmp_path / "a.svg", "--csv", tmp_path / "a.csv", "--hide", "middle 90%")
    table = pd.read_csv(tmp_path / "a.csv")
    assert table.groupby("layer").piece.max().to_dict() == {"median": 1, "prior draws": 11}
    median = table[table.layer == "median"]
    assert median.y.tolist() == pytest.approx(
        np.median(priorpad.run(free).prior.predict(median.x.values), axis=0), abs=1e-4
    )


def test_an_unconverged_run_warns_and_the_data_can_be_left_out(tmp_path, capsys):
    source = tmp_path / "scene.json"
    source.write_text(json.dumps(SCENES["line"]))
    figure(source, "-o", tmp_path / "a.pdf", "--carry", "no-data")
    said = capsys.readouterr()
    assert "Warning: The run has not converged" in said.err and "NOT CONVERGED" in said.out
    again = priorpad.load(tmp_path / "a.pdf")
    assert (again.data, len(again.beliefs)) == (None, 2)
    figure(source, "-o", tmp_path / "b.png", "--carry", "nothing", "--dpi", "50")
    with pytest.raises(priorpad.InputError, match="carries no scene"):
        priorpad.load(tmp_path / "b.png")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-o", "a.jpg"], "must end in"),
        (["--width", "85"], "--width: write a length"),
        (["--width", "20in", "--dpi", "1200"], "pixels"),
        (["--plot", "effects"], "no plot 'effects'"),
        (["--hide", "medain"], "Did you mean 'median'"),
    ],
)
def test_bad_flags_are_named_and_write_nothing(free, tmp_path, monkeypatch, flags, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(priorpad.InputError, match=cause):
        figure(free, *(flags if "-o" in flags else [*flags, "-o", "a.svg"]))
    assert [path.name for path in tmp_path.iterdir()] == ["free.json"]


def test_a_result_whose_guide_is_python_code_is_drawn_but_carries_no_scene(tmp_path):
    result = priorpad.run(line(rises(lambda x: x[0])))
    priorpad.figure(result).save(tmp_path / "mine.svg")
    assert "rises" in priorpad.figure(result).caption
    with pytest.raises(priorpad.InputError, match="carries no scene"):
        priorpad.load(tmp_path / "mine.svg")
