"""Beliefs on a map: each region's outline, the strokes, and the guide's field of directions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy

from priorpad.core.arrays import Floats
from priorpad.core.beliefs.field import Field
from priorpad.core.beliefs.guides import unit
from priorpad.core.fitting.model import Model
from priorpad.core.regions import Patch
from priorpad.core.scene import Belief
from priorpad.core.scene.places import Slice
from priorpad.core.wording import rounded

from .axes import contours
from .belief_marks import DIRECTION_TYPES
from .marks import BELIEFS_LAYER, Curve, Dash, Label, Words, joined
from .section import Section, memoised
from .style import Palette, tint

_ARROWS = 11


class _Paths(NamedTuple):
    """Lines of one look, in scaled inputs."""

    paths: list[Floats]
    colour: str
    width: float
    dash: Dash = "solid"
    name: str = ""


def belief_marks(section: Section, palette: Palette) -> tuple[tuple[Curve, ...], tuple[Label, ...]]:
    """The marks, and a numbered label for each belief. One of an unknown type shows its region alone."""
    return _belief_marks(section.model, section.cut, section.speaker, palette)


@memoised
def _belief_marks(
    model: Model, cut: Slice, speaker: str | None, palette: Palette
) -> tuple[tuple[Curve, ...], tuple[Label, ...]]:
    section = Section(model, cut, speaker=speaker)
    to_user = section.scaling.to_user
    marks = []
    labels: list[Label] = []
    explained: set[str] = set()
    for number, field in section.fields.items():
        colour = tint(_colour(field.belief, palette), 0.9 if field.belief.enabled else 0.25)
        region = [path for patch in field.area.patches for path in outline(patch)]
        for each in [
            _Paths(region, colour, 1.6, "dash"),
            *_statement(section, field, number, colour, palette),
        ]:
            if each.paths:
                name = "" if each.name in explained else each.name
                marks.append(
                    Curve(*joined(map(to_user, each.paths)), each.colour, each.width, each.dash, name=name)
                )
                explained.add(name)
        places = np.clip(np.concatenate(region or [field.demand(16).points]), -1, 1)
        upper_left = np.argmax(places[:, 1] - places[:, 0])
        x, y = to_user(places[upper_left]).tolist()
        crowded = sum((label.x, label.y) == (x, y) for label in labels)
        label = Label(
            Words(bold=str(number), plain=_brief(field.belief)),
            x,
            y,
            anchor_y="top",
            shift=(3 + 22 * crowded, -3),
            background=tint(palette.paper, 0.85),
            border=colour,
            padding=2,
            layer=BELIEFS_LAYER,
        )
        labels.append(label)
    return tuple(marks), tuple(labels)


def _colour(belief: Belief, palette: Palette) -> str:
    return {"monotone": palette.rises, "invariant": palette.ink}.get(belief.type, palette.value)


def _statement(
    section: Section, field: Field, number: int, colour: str, palette: Palette
) -> Iterator[_Paths]:
    belief = field.belief
    to_scaled = section.scaling.to_scaled
    if belief.type in DIRECTION_TYPES:
        rises = belief.type == "monotone"
        if belief.enabled:
            name = "rises along the arrows" if rises else "constant along the dashes"
            yield _Paths(_direction_field(field, number), tint(_colour(belief, palette), 0.6), 1.4, name=name)
        strokes = [to_scaled(stroke) for stroke in belief.strokes or ()]
        heads = [_head(stroke[-1], _heading(stroke), 0.07) for stroke in strokes if rises]
        yield _Paths(strokes + heads, colour, 3.5)
    elif belief.type == "near" and belief.curve is not None:
        yield _Paths([to_scaled(belief.curve)], colour, 3.5, "dash", "near a value")
    elif belief.type == "interval":
        angles = np.linspace(0, 2 * np.pi, 17)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        yield _Paths([field.area.spread(1, 1)[0] + 0.03 * circle], colour, 3, name="an interval")


def _brief(belief: Belief) -> str:
    """What a belief about values says, as a map cannot show it."""
    if belief.type in DIRECTION_TYPES:
        return ""
    if belief.type in ("range", "interval"):
        low, high = (None if end is None else rounded(end, 6) for end in (belief.low, belief.high))
        if low and high:
            return f": {low} to {high}"
        return f": ≥ {low}" if low else f": ≤ {high}"
    if belief.type == "near" and belief.value is not None:
        return f": ≈ {rounded(belief.value, 6)}"
    return f": {belief.type}"


def outline(patch: Patch) -> list[Floats]:
    """Closed paths (points, 2) around a part of a region, in scaled inputs."""
    if patch.corners is not None:
        return [np.concatenate([patch.corners, patch.corners[:1]])]
    if patch.test is None:
        left, bottom = patch.low
        right, top = patch.high
        return [np.array([[left, bottom], [right, bottom], [right, top], [left, top], [left, bottom]])]
    ticks = np.linspace(-1.05, 1.05, 128)
    inside = patch.contains(np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2))
    return contours(
        [ticks, ticks], scipy.ndimage.gaussian_filter(inside.reshape(128, 128).astype(float), 1), 0.5
    )


def _direction_field(field: Field, number: int) -> list[Floats]:
    # Each belief's lattice is shifted, so that two fields over one region do not cover each other.
    ticks = -1 + (np.arange(_ARROWS) + (0.5 + 0.38 * (number - 1)) % 1) * 2 / _ARROWS
    points = np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)
    points = points[field.area.contains(points)]
    if len(points) < 6:
        points = field.area.spread(12, most_rows=40)[0]
    paths = []
    for point, direction, level in zip(points, *field.read(points), strict=True):
        if direction.any():
            tip = point + 0.04 * direction
            paths.append(np.array([point - 0.04 * direction, tip]))
            if not level:
                paths.append(_head(tip, direction, 0.03))
    return paths


def _heading(stroke: Floats) -> Floats:
    """The direction in which a stroke ends, ignoring the last twitch of the pen."""
    behind = stroke[np.linalg.norm(stroke - stroke[-1], axis=1) > 0.06]
    return np.asarray(unit(stroke[-1:] - (behind[-1] if len(behind) else stroke[0]))[0])


def _head(tip: Floats, direction: Floats, size: float) -> Floats:
    across = 0.55 * np.array([-direction[1], direction[0]])
    return np.array([tip - size * (direction + across), tip, tip - size * (direction - across)])
