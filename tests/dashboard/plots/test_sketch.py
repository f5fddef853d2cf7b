"""The plots of scenes with one or two inputs."""

import json
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import pytest

import priorpad
from priorpad.core.run import prepare, stream
from priorpad.dashboard.plots.checks import convergence_plot
from priorpad.dashboard.plots.curves import curves_plot
from priorpad.dashboard.plots.maps import maps_plot
from priorpad.dashboard.plots.renderers.plotly_figure import encode, to_plotly
from priorpad.dashboard.plots.section import View
from priorpad.dashboard.plots.sketch import sketch_plot
from priorpad.dashboard.plots.style import DARK, LIGHT
from tests.scenes import flat, line, plane, rises, rows


def early(scene):
    """The first snapshot with a trace to draw, and with draws of the prior."""
    snapshots = stream(prepare(scene), lambda: "prior")  # a prior that is not shown would wait
    return next(each for each in snapshots if any(each.posterior.history or ()) and each.prior.ready)


def mark(plot, name):
    return next(each for each in plot.marks if name in (each.name, each.role))


def test_the_band_and_median_are_the_draws_quantiles():
    result = priorpad.run(line())
    plot = curves_plot(result.model, result.distributions, View("prior", "mean"), LIGHT)
    x = mark(plot, "median").x
    low, median, high = np.quantile(result.prior.predict(x), [0.05, 0.5, 0.95], axis=0)
    np.testing.assert_allclose(mark(plot, "median").y, median)
    np.testing.assert_allclose(mark(plot, "middle 90%").y, [*low, *high[::-1]])


def test_spans_are_shaded_and_named_where_the_beliefs_apply():
    model = prepare(line(rises("(x - 2)^2", [0, 6]), flat(span=[7, 9], enabled=False)))
    [panel] = curves_plot(model, {}, View("prior", "mean"), LIGHT).panels
    np.testing.assert_allclose(
        [(span.left, span.right) for span in panel.shapes], [(0, 2), (2, 6), (7, 9)], atol=0.02
    )
    assert [str(label.words).split(maxsplit=2)[2] for label in panel.labels] == [
        "falls",
        "rises",
        "flat (off)",
    ]


def test_the_maps_show_the_mean_and_spread_the_right_way_up():
    result = priorpad.run(plane(inputs=[{"name": "x", "range": [0, 1]}, {"name": "y", "range": [5, 9]}]))
    corner = result.prior.predict([[1, 5]])
    for layer, expected in [("mean", corner.mean()), ("uncertainty", corner.std()), ("draw", corner[0, 0])]:
        plot = maps_plot(result.model, result.distributions, View("prior", layer), LIGHT)
        assert mark(plot, "map").values[0, -1] == pytest.approx(expected, abs=1e-5)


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
    plots = [
        curves_plot(one.model, one.distributions, View("both", "mean"), DARK),
        maps_plot(two.model, two.distributions, View("both", "mean"), DARK),
        convergence_plot(one.posterior, LIGHT),
    ]
    for plot in plots:
        figure = to_plotly(plot)
        # This one key is the pad's, and not Plotly's.
        data = [{key: value for key, value in trace.items() if key != "live"} for trace in figure["data"]]
        assert len(go.Figure(data, figure["layout"]).data) == len(plot.marks) > 0
        assert "<a" not in json.dumps(json.loads(encode(figure)))
    assert name in plots[0].panels[0].y.title
    assert len(mark(plots[1], "sampled decision boundaries").x) > 0


@pytest.mark.parametrize(("scene", "dash"), [(line, "solid"), (plane, "dash")])
def test_a_kind_with_no_shape_of_its_own_shows_its_region_and_name(scene, dash):
    model = prepare(scene({"type": "range", "low": 0.5}))
    [field] = model.fields
    unknown = field.belief.model_copy(update={"type": "periodic"})
    object.__setattr__(model, "fields", (replace(field, belief=unknown),))
    plot = sketch_plot(model, {}, View("prior", "mean"), LIGHT)
    assert [each.dash for each in plot.marks] == [dash]
    assert not plot.panels[0].shapes
    assert [str(label.words) for label in plot.panels[0].labels] == ["1: periodic"]
