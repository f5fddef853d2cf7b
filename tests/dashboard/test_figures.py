import json
from itertools import islice

import numpy as np
import plotly.graph_objects as go
import pytest

import priorpad
from priorpad.core.run import prepare, stream
from priorpad.dashboard.plots.curves import curves_figure
from priorpad.dashboard.plots.maps import maps_figure
from priorpad.dashboard.plots.style import DARK, LIGHT
from priorpad.dashboard.plots.traces import traces_figure
from priorpad.dashboard.plots.view import View
from priorpad.dashboard.server.channel import encode
from tests.scenes import flat, line, plane, rises, rows


def early(scene):
    return list(islice(stream(prepare(scene)), 100))[-1]


def trace(figure, name):
    return next(each for each in figure["data"] if name in (each.get("name"), each.get("meta")))


def test_the_band_and_median_are_the_draws_quantiles():
    result = priorpad.run(line())
    figure = curves_figure(result.model, result.distributions, View("prior", "mean"), LIGHT)
    x = trace(figure, "median")["x"]
    low, median, high = np.quantile(result.prior.predict(x), [0.05, 0.5, 0.95], axis=0)
    np.testing.assert_allclose(trace(figure, "median")["y"], median)
    np.testing.assert_allclose(trace(figure, "middle 90%")["y"], [*low, *high[::-1]])


def test_spans_are_shaded_and_named_where_the_beliefs_apply():
    model = prepare(line(rises("(x - 2)^2", [0, 6]), flat(span=[7, 9], enabled=False)))
    layout = curves_figure(model, {}, View("prior", "mean"), LIGHT)["layout"]
    np.testing.assert_allclose(
        [(s["x0"], s["x1"]) for s in layout["shapes"]], [(0, 2), (2, 6), (7, 9)], atol=0.02
    )
    assert [label["text"].split(maxsplit=2)[2] for label in layout["annotations"]] == [
        "falls",
        "rises",
        "flat (off)",
    ]


def test_the_maps_show_the_mean_and_spread_the_right_way_up():
    result = priorpad.run(plane(inputs=[{"name": "x", "range": [0, 1]}, {"name": "y", "range": [5, 9]}]))
    corner = result.prior.predict([[1, 5]])
    for layer, expected in [("mean", corner.mean()), ("uncertainty", corner.std()), ("draw", corner[0, 0])]:
        figure = maps_figure(result.model, result.distributions, View("prior", layer), LIGHT)
        assert trace(figure, "map")["z"][0, -1] == pytest.approx(expected, abs=1e-5)


def test_every_figure_is_valid_plotly_and_names_stay_text():
    name = "<a href='x'>b</a>"
    one = early(line(rises({"curve": [[0, 0], [9, 1]]}), output={"unit": name}, data=rows((1, 0), (3, 1))))
    two = early(
        plane(
            flat({"strokes": [[[0, 0], [1, 1]]]}, region=[{"where": "x > 0.5"}, "data"]),
            rises({"strokes": [[[0, 0], [-1, 1]]]}),
            output={"name": "z", "type": "classification"},
            data={"rows": [{"x": 0, "y": 0, "z": name}, {"x": 1, "y": 0, "z": "<"}]},
        )
    )
    figures = [
        curves_figure(one.model, one.distributions, View("both", "mean"), DARK),
        maps_figure(two.model, two.distributions, View("both", "mean"), DARK),
        traces_figure(one.posterior, LIGHT),
    ]
    for figure in figures:
        # Two keys are ours: for the canvas, and for exports.
        data = [
            {k: v for k, v in each.items() if k not in ("live", "layer", "of")} for each in figure["data"]
        ]
        layout = figure["layout"]
        assert len(go.Figure(data, layout).data) == len(figure["data"]) > 0
        assert "<a" not in json.dumps(json.loads(encode(figure)))
    assert len(trace(figures[1], "sampled decision boundaries")["x"]) > 0
