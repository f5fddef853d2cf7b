"""One input: sample curves, their median and band, the beliefs and the data."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from priorpad.core import limits
from priorpad.core.arrays import Floats
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.questions.answers import as_stated
from priorpad.core.scene.encoding import Encoded
from priorpad.core.scene.subjects import NEW
from priorpad.core.wording import rounded

from .answers import answer_marks
from .axes import output_axis, variable_axis
from .belief_marks import direction_spans, push_marks, value_marks
from .description import Axis, Panel, Plot
from .marks import Curve, Filled, Mark, as_live, band_outline, joined, named_by_distribution, on_beliefs_layer
from .rows import all_of_the_rows, subject_curve
from .section import Section, View, expert_styles
from .style import GroupStyle, Palette, faint_curves, group_name, group_style, tint

_CURVES = 32
_FEWEST_CURVES = 8
_GRID = 128
_THICK = 3.2
_GROUP_DRAWS = 384  # so that a new slice of several curves comes at once
_FEWEST_FOR_BAND = 24
_CROWD_DRAWS = 96
_LEAST_SHARE = 1e-3
_ROOM = 0.025  # in scaled units


def curves_plot(model: Model, draws: Mapping[str, Draws], view: View, palette: Palette) -> Plot:
    """The pad's plot of one input. The arguments are those of `sketch_plot`."""
    section = Section.of(model, view.cut, view.speaker)
    scene = section.scene
    marks: list[Mark] = []
    for name in view.distributions:
        if name in draws:
            opacity = 1 if draws[name].model.stands_for(model) else 0.3
            marks += as_live(_distribution(section, name, draws[name], view, palette), opacity)
    marks += all_of_the_rows(section, palette)
    if view.subject is not None and view.main in draws:
        marks += subject_curve(section, draws[view.main], view.subject, section.ticks(_GRID)[:, 0], palette)
    spans, span_labels = direction_spans(section, palette)
    values, value_labels = value_marks(section, palette)
    push, push_labels = push_marks(model, draws.get(view.main), view, palette)
    marks += on_beliefs_layer([*_guide_curves(section, palette), *values, *push])
    y_axis = output_axis(scene)
    labels = [*span_labels, *value_labels, *push_labels]
    if (main := draws.get(view.main)) and main.done and main.method != "map" and main.model.stands_for(model):
        answers, answer_labels = answer_marks(section, main, view.questions, palette)
        marks += answers
        labels += answer_labels
    plot = Plot(palette, [Panel(_input_axis(section, view), y_axis, marks, shapes=spans, labels=labels)])
    return plot.map_marks(named_by_distribution) if view.show == "both" else plot


def _input_axis(section: Section, view: View) -> Axis:
    """With room beyond an end that rows lie on, so that they show whole. A break's 0 has its own."""
    axis = variable_axis(section.scene.inputs[0])
    assert axis.range is not None
    places = section.places(section.model.data.sample(limits.SKETCH_ROWS))
    if view.printed:  # on the pad a new interval must not move the axis
        stated = [(each.belief.at or {}).get(section.cut.along[0]) for each in section.fields.values()]
        places = np.append(places, [each for each in stated if each is not None])
    wider = section.scaling.to_user([-1 - _ROOM, 1 + _ROOM]).tolist()
    low, high = (far if end in places else end for end, far in zip(axis.range, wider, strict=True))
    return replace(axis, range=(axis.range[0] if axis.linear_below else low, high))


def _distribution(section: Section, name: str, draws: Draws, view: View, palette: Palette) -> Iterator[Mark]:
    x = section.ticks(_GRID if section.cut.by is None else _GRID // 2)[:, 0]
    behind = view.show == "both" and name == "prior"
    groups = {None: section.cut} if behind else section.cut.groups
    for index, (label, group) in enumerate(groups.items()):
        features = group.features(x)
        values = as_stated(draws, features, (2_000 if label is None else _GROUP_DRAWS) if draws.done else 256)
        style = GroupStyle(palette.of_distribution(name), "dash" if name == "prior" else "solid", "circle")
        style = style if label is None else group_style(index, palette)
        # Long curves are fewer, so that a frame takes no longer.
        count = int(np.clip(2 * _CURVES * _GRID / len(x), _FEWEST_CURVES, _CURVES))
        count //= 2 if behind else len(groups)
        marks = list(_function(name, draws, x, values, style, count, behind, printed=view.printed))
        if view.band == "data" and not behind and not draws.model.scene.classifies:
            marks.append(_predictive_band(name, draws, x, features, style.colour))
        if view.band == "subject" and not behind and draws.model.pooling:
            marks.append(_new_subjects_band(name, draws, x, features, style.colour))
        yield from (
            marks
            if label is None
            else (
                _of_group(mark, group_name(section.cut.by, label), style.colour, first=not index)
                for mark in marks
            )
        )
    if not behind:
        yield from _experts(section, draws, x, palette)


def _of_group(mark: Mark, label: str, colour: str, *, first: bool) -> Mark:
    """The thick line names its group. The other entries stand in the legend once."""
    if isinstance(mark, Curve) and mark.width == _THICK:
        return replace(
            mark, name=f"{label}: {mark.name}", layer=mark.layer_name, group=label, group_colour=colour
        )
    return replace(mark, in_legend=first, stands_for_groups=True)


def _function(
    name: str,
    draws: Draws,
    x: Floats,
    values: Floats,
    style: GroupStyle,
    most: int,
    behind: bool,
    *,
    printed: bool,
) -> Iterator[Mark]:
    colour = style.colour
    if draws.method == "map":
        yield Curve(x, values[0], colour, _THICK, style.dash, name="best fit (MAP)", role=f"{name} draws")
        return
    count = min(len(values), -(-most // 3) if printed else most)
    shown = values[np.linspace(0, len(values) - 1, count).astype(int)]
    curves = joined(np.column_stack([x, curve]) for curve in shown)
    yield Curve(
        *curves,
        tint(colour, 0.35 if behind or printed else 0.5),
        0.9 if printed else 1.2,
        name=f"{name} draws",
        role=f"{name} draws",
    )
    if len(values) >= _FEWEST_FOR_BAND:
        low, median, high = np.quantile(values, [0.05, 0.5, 0.95], axis=0)
    elif draws.done:
        return
    else:  # until there are enough, the legend keeps their places
        low = median = high = np.full(len(x), np.nan)
    wash = tint(colour, 0.08 if behind else 0.2 if printed else 0.16)
    yield Filled(*band_outline(x, low, high), wash, colour, name="middle 90%", distribution=name)
    yield Curve(x, median, colour, _THICK, style.dash, name="median", distribution=name)


def _predictive_band(name: str, draws: Draws, x: Floats, features: Floats, colour: str) -> Filled:
    """The 90% predictive interval: the function's uncertainty and the noise together."""
    scene = draws.model.scene
    size = draws.model.usual_size
    low, high = (
        draws.predictive(Encoded(features), [0.05, 0.95], None if scene.link == "identity" else size) / size
    )
    if scene.link == "log" and scene.output.scale == "log":
        low, high = np.maximum([low, high], scene.output_range[0] / 2)
    label = "90% of new data"
    sized = scene.output.type == "proportion" or scene.output.exposure is not None
    words = f"{label} at {rounded(size)} {scene.output.size_column or 'trials'}" if sized else label
    outline = band_outline(x, low, high)
    return Filled(
        *outline, tint(colour, 0.06), colour, 1.5, "dot", name=words, layer=label, distribution=name
    )


def _new_subjects_band(name: str, draws: Draws, x: Floats, features: Floats, colour: str) -> Filled:
    values = as_stated(draws, features, 2_000 if draws.done else 256, NEW)
    outline = band_outline(x, *np.nanquantile(values, [0.05, 0.95], axis=0))
    return Filled(
        *outline, tint(colour, 0.06), colour, 1.5, "dash", name="90% of new subjects", distribution=name
    )


def _experts(section: Section, draws: Draws, x: Floats, palette: Palette) -> Iterator[Curve]:
    features = section.cut.features(x)
    if draws.model.scene.has_a_crowd:
        # The rows leave most of a crowd no weight to speak of.
        counted = [own for share, own in draws.pooled.values() if not draws.has_data or share > _LEAST_SHARE]
        medians = (
            np.column_stack([x, np.median(as_stated(own, features, _CROWD_DRAWS), axis=0)]) for own in counted
        )
        yield faint_curves(medians, len(counted) or 1, "each expert's median", palette)
    for own, name, colour, dash in expert_styles(section, draws, palette):
        low, median, high = np.quantile(as_stated(own, features, 800), [0.05, 0.5, 0.95], axis=0)
        yield Curve(*joined(np.column_stack([x, end]) for end in (low, high)), colour, 1.5, dash)
        yield Curve(x, median, colour, 3, dash, name=name, role="expert")


def _guide_curves(section: Section, palette: Palette) -> Iterator[Curve]:
    for field in section.fields.values():
        if field.belief.guide_curve is not None:
            colour = tint(palette.ink, 0.8 if field.belief.enabled else 0.25)
            yield Curve(*joined([np.array(field.belief.guide_curve)]), colour, 2.5, "dot")
