"""Beliefs on a plot of one input: spans for directions, shapes for values and bends, and a guide's push."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from priorpad.core.arrays import Floats
from priorpad.core.beliefs.direction_costs import push
from priorpad.core.beliefs.field import Demand, Field
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.scene.places import Slice
from priorpad.core.wording import signed

from .axes import vertical_range
from .marks import (
    BELIEFS_LAYER,
    Arrow,
    Curve,
    Filled,
    Label,
    Mark,
    Marker,
    ShadedSpan,
    Words,
    band_outline,
    joined,
)
from .section import Section, View, memoised
from .style import Palette, expert_style, tint

# The types of belief whose guide gives the function's direction.
DIRECTION_TYPES = ("monotone", "invariant")

_CLAIMS = {1: ("↗", "rises"), -1: ("↘", "falls"), 0: ("→", "flat")}
_MOST_SPANS = 60
_CELLS_FOR_WORDS = 60  # of 800; a narrower span has room for its arrow alone
_SAME_PLACE = 0.02  # in scaled units, as is the gap by which intervals there are set apart
_GAP = 0.025
_BENDS = {"convex": "◡ convex", "concave": "◠ concave"}


def direction_spans(section: Section, palette: Palette) -> tuple[tuple[ShadedSpan, ...], tuple[Label, ...]]:
    """A shaded stretch, and its label, wherever a belief asks one thing."""
    return _direction_spans(section.model, section.cut, section.speaker, palette)


@memoised
def _direction_spans(
    model: Model, cut: Slice, speaker: str | None, palette: Palette
) -> tuple[tuple[ShadedSpan, ...], tuple[Label, ...]]:
    section = Section(model, cut, speaker=speaker)
    found = [
        span
        for number, field in section.fields.items()
        if field.belief.type in DIRECTION_TYPES
        for span in _spans(section, field, number, palette)
    ]
    return tuple(span for span, _ in found), tuple(label for _, label in found)


def _spans(
    section: Section, field: Field, number: int, palette: Palette
) -> Iterator[tuple[ShadedSpan, Label]]:
    edges = np.linspace(-1, 1, 801)
    cells = (edges[1:, None] + edges[:-1, None]) / 2
    directions, level = field.read(cells)
    claims = np.where(level, 0, np.sign(directions[:, 0]))
    asked = field.area.contains(cells) & (directions[:, 0] != 0)
    runs = [list(run) for _, run in groupby(range(len(cells)), key=lambda cell: (asked[cell], claims[cell]))]
    on = field.belief.enabled
    for run in [run for run in runs if asked[run[0]]][:_MOST_SPANS]:
        arrow, word = _CLAIMS[int(claims[run[0]])]
        colour = getattr(palette, word)
        left, right = section.scaling.to_user(edges[[run[0], run[-1] + 1]]).tolist()
        fill = tint(colour, 0.07 if on else 0)
        span = ShadedSpan(left, right, fill, tint(colour, 0.55), "solid" if on else "dot", BELIEFS_LAYER)
        state = "" if on else " (off)"
        words = Words(bold=str(number), plain=f" {arrow} {word}{section.groups_in_words(field)}{state}")
        label = Label(
            words if len(run) > _CELLS_FOR_WORDS else Words(arrow),
            left,
            1,
            y_is_share=True,
            anchor_y="top",
            shift=(4, -3 - 19 * _row(section, number, run, cells)),
            size=16,
            colour=colour,
            layer=BELIEFS_LAYER,
        )
        yield span, label


def _row(section: Section, number: int, run: list[int], cells: Floats) -> int:
    """A label steps down a row for each earlier span that lies under it."""
    under_label = cells[run[len(run) // 20 + 1 : 70] or run]
    return sum(
        bool(earlier.belief.type in DIRECTION_TYPES and earlier.area.contains(under_label).any())
        for other, earlier in section.fields.items()
        if other < number
    )


class _Piece(NamedTuple):
    """A belief on one stretch of its region: the marks, what it says, and where that is written."""

    marks: list[Mark]
    text: str
    x: float
    y: float
    row: int = 0  # of its words, among those of intervals at one place


def value_marks(section: Section, palette: Palette) -> tuple[list[Mark], list[Label]]:
    """The marks and their numbered labels. A kind that has no shape of its own here gets a bar."""
    marks: list[Mark] = []
    labels = []
    bottom, top = vertical_range(section.scene)
    for number, field in section.fields.items():
        belief = field.belief
        if belief.guided:
            continue
        own = _colour_of(belief.expert, section, palette)
        colour = tint(own, 0.9 if belief.enabled else 0.3)
        wash = tint(own, 0.08 if belief.enabled else 0)
        sure = f"{100 * belief.probability:.4g}% sure" if belief.probability else ""
        state = "" if belief.enabled else " (off)"
        for piece in _PIECES.get(belief.type, _bar)(section, number, colour, wash):
            marks += piece.marks
            y = float(np.clip(piece.y, bottom, top))
            place = section.scaling.to_scaled([piece.x])[0]
            at_the_edge = place > 0.85
            is_over_it = belief.at is not None and abs(place) <= 0.85  # and so off a rising curve
            said = ", ".join(filter(None, [belief.expert, piece.text, sure]))
            label = Label(
                Words(bold=str(number), plain=f": {said}{section.groups_in_words(field)}{state}"),
                piece.x,
                y,
                anchor_y="top" if y > top - 0.05 * (top - bottom) else "bottom",
                anchor_x="center" if is_over_it else "right" if at_the_edge else "left",
                shift=(0 if is_over_it else -5 if at_the_edge else 5, 3 * is_over_it + 20 * piece.row),
                size=16,
                colour=colour,
                background=tint(palette.paper, 0.6),
                layer=BELIEFS_LAYER,
            )
            labels.append(label)
    return marks, labels


def _colour_of(expert: str | None, section: Section, palette: Palette) -> str:
    names = (
        [section.speaker]
        if section.scene.has_a_crowd
        else [each.name for each in section.scene.experts or ()]
    )
    return expert_style(names.index(expert), palette)[0] if expert else palette.value


def _interval(section: Section, number: int, colour: str, wash: str) -> Iterator[_Piece]:
    belief = section.fields[number].belief
    assert belief.at is not None and belief.high is not None
    name = section.scene.names[0]
    intervals = {n: field.belief for n, field in section.fields.items() if field.belief.type == "interval"}
    places = {n: section.scaling.to_scaled([(each.at or {})[name]])[0] for n, each in intervals.items()}
    together = [n for n, place in places.items() if abs(place - places[number]) < _SAME_PLACE]
    x = belief.at[name]
    if len(together) > 1:  # side by side, and within the axis
        half = _GAP * (len(together) - 1) / 2
        middle = np.clip(np.mean([places[n] for n in together]), half - 1, 1 - half)
        x = float(section.scaling.to_user([middle - half + _GAP * together.index(number)])[0])
    highs = section.scene.output_scaling.to_scaled([intervals[n].high or 0.0 for n in together])
    own = together.index(number)
    row = int(np.sum(np.abs(highs[:own] - highs[own]) < 4 * _GAP))
    ends = Marker(colour, 16, "thin dash", colour, 3)
    # A rate of 0 has no place on a log axis.
    low = belief.low or (vertical_range(section.scene)[0] if section.scene.output.scale == "log" else 0)
    yield _Piece([Curve([x, x], [low, belief.high], colour, 4, marker=ends)], "", x, belief.high, row)


def _near(section: Section, number: int, colour: str, wash: str) -> Iterator[_Piece]:
    belief = section.fields[number].belief
    assert belief.curve is not None and belief.tolerance is not None
    x, y = np.array(sorted(belief.curve)).T
    low = np.maximum(y - belief.tolerance, vertical_range(section.scene)[0])
    high = y + belief.tolerance
    marks: list[Mark] = [Filled(*band_outline(x, low, high), wash, colour), Curve(x, y, colour, 2.5, "dash")]
    yield _Piece(marks, "near", float(x[0]), float(high[0]))


def _range(section: Section, number: int, colour: str, wash: str) -> Iterator[_Piece]:
    field = section.fields[number]
    belief = field.belief
    bottom, top = vertical_range(section.scene)
    bounds = [(end, edge) for end, edge in ((belief.high, top), (belief.low, bottom)) if end is not None]
    if belief.low is None:
        text = "not above"
    elif belief.high is None:
        text = "not below"
    else:
        text = "not outside"
    for left, right in _stretches(section, field):
        outside = joined(np.array([[left, a], [right, a], [right, b], [left, b]]) for a, b in bounds)
        walls = joined(np.array([[left, end], [right, end]]) for end, _ in bounds)
        yield _Piece([Filled(*outside, wash, colour), Curve(*walls, colour, 2.5)], text, left, bounds[0][0])


def _bar(section: Section, number: int, colour: str, wash: str) -> Iterator[_Piece]:
    """A bar near the plot's foot, above those of earlier beliefs."""
    scene = section.scene
    field = section.fields[number]
    bottom, top = vertical_range(scene)
    earlier = [each.belief for other, each in section.fields.items() if other < number]
    share = 0.03 + 0.055 * sum(not (each.guided or each.type in _PIECES) for each in earlier)
    height = (
        bottom * (top / bottom) ** share if scene.output.scale == "log" else bottom + share * (top - bottom)
    )
    text = _BENDS.get(field.belief.type, field.belief.type)
    if labels := (field.belief.model_extra or {}).get("labels"):
        text = (" ≤ " if field.belief.type == "order" else " = ").join(map(str, labels))
    for left, right in _stretches(section, field):
        yield _Piece([Curve([left, right], [height, height], colour, 3)], text, left, height)


_PIECES: dict[str, Callable[[Section, int, str, str], Iterator[_Piece]]] = {
    "interval": _interval,
    "near": _near,
    "range": _range,
}


def _stretches(section: Section, field: Field) -> list[list[float]]:
    """The left and right end of each part of a belief's region."""
    edges = np.linspace(-1, 1, 801)
    inside = field.area.contains((edges[1:, None] + edges[:-1, None]) / 2)
    ends = edges[np.flatnonzero(np.diff(np.r_[False, inside, False]))].reshape(-1, 2)
    stretches: list[list[float]] = section.scaling.to_user(ends[:_MOST_SPANS]).tolist()
    return stretches


def push_marks(
    model: Model, draws: Draws | None, view: View, palette: Palette
) -> tuple[list[Mark], list[Label]]:
    """The arrow with a dotted guide to it, and a label with the effect. Nothing, unless the view asks."""
    if view.push is None or draws is None:
        return [], []
    scene = model.scene
    index, place = view.push
    ends = _ends(model, index, place)
    values = draws.functions.subset(256).values(ends)
    if len(scene.inputs) == 1:
        heights = np.median(expit(values) if scene.predicts_chance else values, axis=0)
        ends = np.column_stack([ends, heights])
        around = np.array([ends[0], [ends[1, 0], ends[0, 1]], ends[1]])
    else:
        angles = np.linspace(0, 2 * np.pi, 49)
        circle = (scene.beliefs[index].epsilon or 0) * np.column_stack([np.cos(angles), np.sin(angles)])
        around = model.units.inputs.to_user(model.units.inputs.to_scaled(ends[0]) + circle)
    marks: list[Mark] = [
        Curve(around[:, 0], around[:, 1], palette.ink, 1.3, "dot"),
        Arrow(ends[:, 0], ends[:, 1], palette.ink, 2.5, name="a point and its push", role="push"),
    ]
    near_right_edge = model.space.scaling.to_scaled(ends[:1, : len(scene.inputs)])[0, 0] > 0.6
    label = Label(
        _effect(model, values[:, 1] - values[:, 0]),
        float(around[:, 0].min() if near_right_edge else around[:, 0].max()),
        float(ends[0, 1]),
        anchor_x="right" if near_right_edge else "left",
        anchor_y="top",
        background=tint(palette.paper, 0.88),
        padding=3,
        layer=BELIEFS_LAYER,
    )
    return marks, [label]


def _effect(model: Model, changes: Floats) -> Words:
    decimals = 3 - int(np.floor(np.log10(np.ptp(model.scene.output_range))))
    # Adding zero turns −0 into 0.
    low, median, high = np.quantile(changes, [0.05, 0.5, 0.95]).round(decimals) + 0
    unit = " in log-odds" if model.scene.predicts_chance else ""
    spread = f"90% in {signed(low, 2)} to {signed(high, 2)}" if len(changes) > 1 else ""
    return Words(f"effect {signed(median, 2)}{unit}", second_line=spread)


def _ends(model: Model, index: int, place: tuple[float, ...] | None) -> Floats:
    """A point and its push, as (2, inputs) in the user's units. By default it is mid-region."""
    field = model.fields[index]
    scaling = model.space.scaling
    if place is None:
        points = field.area.spread(64, most_rows=64)[0]
        start = points[[np.linalg.norm(points - points.mean(axis=0) - 0.1, axis=1).argmin()]]
    else:
        start = scaling.to_scaled([place[: len(model.scene.inputs)]])
    pushed = push(field, Demand(start, *field.read(start), np.ones(1)), model.units.stretch)
    return scaling.to_user(np.concatenate([start, pushed]))
