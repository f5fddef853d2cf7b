"""A planned study: its places on what is believed, and its assurance by its size."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from priorpad.core.fitting.draws import Draws
from priorpad.core.planning.assurance import Assurance
from priorpad.core.questions.answers import as_stated
from priorpad.core.scene.places import Slice

from .axes import output_axis, variable_axis
from .description import Axis, Margins, Panel, Plot
from .marks import Curve, Filled, Label, Mark, Marker, Points, Ticks, VerticalLine, Words, band_outline
from .style import Palette, expert_style, tint

_DRAWS = 256
_ROOM = 0.07  # in scaled units, so that a marker at an end can be picked up
_TICKS = 65


def places_plot(draws: Draws, cut: Slice, markers: Mapping[float, float], palette: Palette) -> Plot:
    """The band along the slice's first input, with a marker at each place. `markers` has their shares."""
    scene = draws.model.scene
    axis = scene.input_scaling.axis(cut.columns[0])
    x = axis.to_user(np.linspace(-1, 1, _TICKS))
    features = cut.features(
        np.tile(scene.input_scaling.to_user(np.zeros(len(scene.features)))[cut.columns], (_TICKS, 1))
    )
    features[:, cut.columns[0]] = x
    low, median, high = np.quantile(as_stated(draws, features, _DRAWS), [0.05, 0.5, 0.95], axis=0)
    colour = palette.of_distribution("posterior" if draws.has_data else "prior")
    y_axis = output_axis(scene)
    assert y_axis.range is not None
    foot = (np.geomspace if y_axis.scale == "log" else np.linspace)(y_axis.range[0], y_axis.range[1], 21)[1]
    marks: list[Mark] = [
        Filled(*band_outline(x, low, high), tint(colour, 0.15), colour),
        Curve(x, median, colour, 2.5),
        Points(
            list(markers),
            [foot] * len(markers),
            Marker(palette.value, 20, "triangle"),
            name="where to measure: drag these",
        ),
    ]
    labels = [
        Label(
            Words(f"{share:.0%}"),
            place,
            0.12,
            y_is_share=True,
            anchor_x="center",
            size=13,
            background=tint(palette.paper, 0.8),
        )
        for place, share in markers.items()
    ]
    x_axis = variable_axis(cut.axes[0])
    left, right = axis.to_user(np.array([-1 - _ROOM, 1 + _ROOM])).tolist()
    x_axis = replace(x_axis, range=(0 if x_axis.linear_below else left, right))
    lines = [VerticalLine(place, palette.value) for place in markers]
    return Plot(palette, [Panel(x_axis, y_axis, marks, shapes=lines, labels=labels)])


def assurance_plot(found: Assurance, palette: Palette) -> Plot:
    """With two Monte Carlo errors to either side."""
    sizes = found.sizes.astype(float)
    marks: list[Mark] = []
    for index, (name, (own, error)) in enumerate(found.experts.items()):
        colour, dash = expert_style(index, palette)
        marks.append(Curve(sizes, 100 * own, colour, 2, dash, name=name))
        marks.append(Points(sizes, 100 * own, Marker(colour, 4), (200 * error, 200 * error), layer=name))
    name = "the pool" if found.experts else "assurance"
    dots = Marker(palette.posterior, 7)
    marks += [
        Curve(sizes, 100 * found.assurance, palette.posterior, 3.2, name=name),
        Points(sizes, 100 * found.assurance, dots, (200 * found.se, 200 * found.se), layer=name),
        Curve(
            sizes,
            100 * found.false_success,
            palette.flat,
            2,
            "dash",
            Marker(palette.flat, 7, "square"),
            name="false success",
        ),
    ]
    ticks = Ticks(tuple(sizes.tolist()), tuple(f"{size:,}" for size in found.sizes))
    x_axis = Axis("rows in the study", (sizes[0] / 1.25, sizes[-1] * 1.25), "log", ticks=ticks)
    return Plot(
        palette, [Panel(x_axis, Axis("chance of success (%)", (-4, 104)), marks)], margins=Margins(left=60)
    )
