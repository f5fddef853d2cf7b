"""Beliefs about values and bends, on a plot of one input."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from priorpad.core.beliefs.field import Field

from .annotations import Label, Words
from .axes import vertical_range
from .marks import BELIEFS_LAYER, Curve, Filled, Mark, Marker, band_outline, joined
from .section import Section
from .style import Palette, tint

_BENDS = {"convex": "◡ convex", "concave": "◠ concave"}
_MOST_SPANS = 60


class _Piece(NamedTuple):
    """A belief on one stretch of its region: the marks, what it says, and where that is written."""

    marks: list[Mark]
    text: str
    x: float
    y: float


def value_marks(section: Section, palette: Palette) -> tuple[list[Mark], list[Label]]:
    """The marks and their numbered labels. A kind that has no shape of its own here gets a bar."""
    marks: list[Mark] = []
    labels = []
    bottom, top = vertical_range(section.scene)
    for number, field in section.fields.items():
        belief = field.belief
        if belief.guided:
            continue
        colour = tint(palette.value, 0.9 if belief.enabled else 0.3)
        wash = tint(palette.value, 0.08 if belief.enabled else 0)
        sure = f" {100 * belief.probability:.4g}%" if belief.probability else ""
        state = "" if belief.enabled else " (off)"
        for piece in _PIECES.get(belief.type, _bar)(section, number, colour, wash):
            marks += piece.marks
            y = float(np.clip(piece.y, bottom, top))
            at_the_edge = section.scaling.to_scaled([piece.x])[0] > 0.85
            label = Label(
                Words(bold=str(number), plain=f" {piece.text}{sure}{section.groups_in_words(field)}{state}"),
                piece.x,
                y,
                anchor_y="top" if y > top - 0.05 * (top - bottom) else "bottom",
                anchor_x="right" if at_the_edge else "left",
                shift=(-5 if at_the_edge else 5, 0),
                size=16,
                colour=colour,
                background=tint(palette.paper, 0.6),
                layer=BELIEFS_LAYER,
            )
            labels.append(label)
    return marks, labels


def _interval(section: Section, number: int, colour: str, wash: str) -> Iterator[_Piece]:
    belief = section.fields[number].belief
    assert belief.at is not None and belief.high is not None
    x = belief.at[section.scene.names[0]]
    ends = Marker(colour, 16, "thin dash", colour, 3)
    # A rate of 0 has no place on a log axis.
    low = belief.low or (vertical_range(section.scene)[0] if section.scene.output.scale == "log" else 0)
    yield _Piece([Curve([x, x], [low, belief.high], colour, 4, marker=ends)], "", x, belief.high)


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
    share = 0.03 + 0.055 * sum(
        not (each.guided or each.type in _PIECES) for each in scene.beliefs[: number - 1]
    )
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
