"""Beside the curves: a corner plot of the declared parameters, or a straight line's parameter plane."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.scene.parameters import Parameter
from priorpad.core.wording import rounded

from .axes import axis_title, contours
from .description import Axis, Extent, Panel, Plot
from .marks import Curve, Filled, Heading, Mark, Marker, Points, Words, as_live, histogram_outline, joined
from .section import View
from .style import Palette, tint

_MOST = 5
_BINS = 24
_DOTS = 250
_GAP = 0.014
_LETTERS = 32  # of the usual size, that fit beneath all the panels
_DEVIATIONS = 3.5
_ROOM = 1.3  # times the best line's slope
# An axis closes in on draws that would fill less of it than this.
_LEAST_FILLED = 0.35


def parameter_panels(
    model: Model, draws: Mapping[str, Draws], view: View, room: Extent, palette: Palette
) -> list[Panel]:
    """A corner plot of the model's first few parameters, within `room`. Earlier scenes' draws fade."""
    declared = model.family.priors[:_MOST]
    shown = {name: draws[name] for name in view.distributions if name in draws and _alike(draws[name], model)}
    values = {name: _values(each) for name, each in shown.items()}
    guide = _values(shown[view.main], first=True) if view.show != "both" and view.main in shown else None
    spans = [_span(each, None if guide is None else guide[:, i]) for i, each in enumerate(declared)]
    count = len(declared)
    small = count * max((len(axis_title(each.name, each.unit)) for each in declared), default=0) > _LETTERS
    panels: list[Panel] = []
    for column, row in combinations_with_replacement(range(count), 2):
        marks: list[Mark] = []
        for name, own in values.items():
            colour = palette.of_distribution(name)
            mark = (
                _histogram(own[:, row], spans[row], colour)
                if column == row
                else _dots(own[:, [column, row]], colour)
            )
            marks += as_live(
                [replace(mark, role=f"{name} parameters")], 1 if shown[name].model.stands_for(model) else 0.3
            )
        x_axis = _axis(declared[column], spans[column], count, labelled=row == count - 1, small=small)
        y_axis = _axis(declared[row], spans[row], count, labelled=column == 0, small=small)
        if column == row:
            y_axis = Axis(range=(0, 1.15), grid=False, tick_marks=False, tick_labels=False)
            marks += [
                replace(mark, in_legend=not panels) for mark in _declared(declared[row], spans[row], palette)
            ]
        panels.append(Panel(x_axis, y_axis, marks, extent=_extent(column, row, count, room)))
    return panels


def marginal_titles(model: Model) -> dict[int, str]:
    """By the index of each histogram among the `parameter_panels`."""
    declared = model.family.priors[:_MOST]
    pairs = combinations_with_replacement(declared, 2)
    return {index: axis_title(one.name, one.unit) for index, (one, other) in enumerate(pairs) if one is other}


def _alike(draws: Draws, model: Model) -> bool:
    earlier, now = ([each.name for each in own.scene.parameters] for own in (draws.model, model))
    return earlier == now


def _values(draws: Draws, *, first: bool = False) -> Floats:
    """(draws, parameters): the SMC particles while the chains run or if `first`, and else the draws."""
    scouted = draws.scouted if (first or not draws.done) and not draws.pooled else None
    return draws.parameters.to_numpy() if scouted is None else draws.model.parameters(scouted)


def _span(parameter: Parameter, values: Floats | None) -> tuple[float, float]:
    """The axis of a parameter: its prior's span, unless the values lie beyond that or in a small part."""
    low, high = parameter.span(_DEVIATIONS)
    if values is None or not (width := float(np.ptp(ends := np.quantile(values, [0.002, 0.998])))):
        return low, high
    if width > _LEAST_FILLED * (high - low) and low <= np.median(values) <= high:
        return low, high
    step = 10.0 ** np.floor(np.log10(width / 2))
    start = step * np.floor((ends[0] - width / 4) / step)
    end = step * np.ceil((ends[1] + width / 4) / step)
    return (max(start, low), min(end, high)) if parameter.range else (start, end)


def _histogram(values: Floats, span: tuple[float, float], colour: str) -> Mark:
    """A histogram scaled to the panel's height, so that no axis moves."""
    counts, edges = np.histogram(values, _BINS, span)
    return Filled(*histogram_outline(edges, counts / max(counts.max(), 1)), tint(colour, 0.3), colour, 1.5)


def _dots(values: Floats, colour: str) -> Mark:
    some = values[np.linspace(0, len(values) - 1, min(len(values), _DOTS)).astype(int)]
    marker = Marker(tint(colour, 0.45), 3.5) if len(some) > 1 else Marker(colour, 10)
    return Points(some[:, 0], some[:, 1], marker)


def _declared(parameter: Parameter, span: tuple[float, float], palette: Palette) -> Iterator[Curve]:
    x = np.linspace(*span, 60)
    if parameter.distribution is not None:
        heights = np.nan_to_num(parameter.distribution.frozen.pdf(x), posinf=0)
    elif parameter.normal is not None:
        heights = np.exp(-(((x - parameter.normal[0]) / parameter.normal[1]) ** 2) / 2)
    else:
        heights = np.ones(len(x))
    if heights.any():
        yield Curve(
            x,
            heights / heights.max() / 2,
            palette.flat,
            1.5,
            "dot",
            name="before the beliefs",
            layer="as declared",
        )


def _axis(
    parameter: Parameter, span: tuple[float, float], count: int, *, labelled: bool, small: bool
) -> Axis:
    return Axis(
        axis_title(parameter.name, parameter.unit) if labelled else "",
        span,
        grid=False,
        small_title=small,
        tick_size=11 if count > 2 else 13,
        tick_angle=0,
        most_ticks=4 if count < 4 else 3,
        tick_marks=labelled,
        tick_labels=labelled,
    )


def _extent(column: int, row: int, count: int, room: Extent) -> Extent:
    width = (room.right - room.left + _GAP) / count
    height = (room.top - room.bottom + 2 * _GAP) / count
    left = room.left + column * width
    top = room.top - row * height
    return Extent(left, min(1, left + width - _GAP), max(0, top - height + 2 * _GAP), top)


def has_parameter_plane(model: Model) -> bool:
    return model.kind.is_affine and model.scene.link == "identity" and not model.scene.has_log_axis


def with_parameter_plane(curves: Plot, model: Model, draws: Mapping[str, Draws], view: View) -> Plot:
    """The plot of the curves, narrowed, and beside it each draw as a point of slope and height."""
    palette = curves.palette
    scene = model.scene
    left, right = scene.ranges[0]
    low, high = scene.output_range
    middle = (left + right) / 2
    steepest = 1.5 * (high - low) / (right - left)
    if len(model.data):  # the best line stays in view, wherever a row is dragged
        design = np.column_stack([model.data.x[:, 0] - middle, np.ones(len(model.data))])
        slope, height = np.linalg.lstsq(design, model.data.y)[0].tolist()
        steepest *= max(np.ceil(_ROOM * abs(slope) / steepest), 1)
        low, high = min(low, height - (high - low) / 4), max(high, height + (high - low) / 4)
    ticks = [np.linspace(-steepest, steepest, 120), np.linspace(low, high, 120)]
    marks: list[Mark] = []
    if len(model.data):
        loss = _loss(model, middle, *np.meshgrid(*ticks))
        levels = loss.min() + np.ptp(loss) * 0.4 ** np.arange(1, 9)
        rings = [path for level in levels for path in contours(ticks, loss, level)]
        marks.append(Curve(*joined(rings), tint(palette.ink, 0.35), 1, name="equal loss"))
    for name in [name for name in view.distributions if name in draws]:
        ends = draws[name].functions.subset(300).predict([left, right]).astype(float)
        slopes = np.diff(ends)[:, 0] / (right - left)
        size = 5 if len(ends) > 1 else 12
        marker = Marker(tint(palette.of_distribution(name), size / 12), size)
        marks.append(Points(slopes, ends.mean(axis=1), marker, role=f"{name} parameters"))
    plane = Panel(
        Axis("slope", (-steepest, steepest)),
        Axis(f"height at {rounded(middle, 6)}", (low, high)),
        marks,
        Heading(Words(bold="A dot is a line"), inside=True),
        extent=Extent(left=0.68),
    )
    return replace(curves, panels=[replace(curves.panels[0], extent=Extent(right=0.55)), plane])


def _loss(model: Model, middle: float, slope: Floats, height: Floats) -> Floats:
    """The mean squared error, from the data's moments."""
    rows = np.column_stack([model.data.x[:, 0] - middle, np.ones(len(model.data)), model.data.y])
    each = np.stack([slope, height, -np.ones_like(slope)], axis=-1)
    return np.asarray(np.einsum("abi,ij,abj->ab", each, rows.T @ rows / len(rows), each))
