"""Beliefs on a map: each region's outline, the strokes, and the guide's field of directions."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import scipy
from contourpy import contour_generator

from priorpad.core.arrays import Floats
from priorpad.core.beliefs.field import Field
from priorpad.core.beliefs.guides import unit
from priorpad.core.fitting.model import Model
from priorpad.core.regions import Patch
from priorpad.core.scene import Belief
from priorpad.core.wording import rounded

from .style import Palette, Trace, caption, joined, line, tint

_ARROWS = 11


def contours(ticks: Sequence[Floats], z: Floats, level: float) -> list[Floats]:
    return cast(list[Floats], contour_generator(ticks[0], ticks[1], z, line_type="Separate").lines(level))


def belief_marks(model: Model, palette: Palette) -> tuple[list[Trace], list[dict[str, Any]]]:
    """Traces, and a numbered label for each belief."""
    scaling = model.space.scaling
    traces: list[Trace] = []
    labels: list[dict[str, Any]] = []
    explained: set[str | None] = set()

    def draw(
        paths: list[Floats], colour: str, width: float, name: str | None = None, dash: str = "solid"
    ) -> None:
        if paths:
            in_legend = None if name in explained else name
            traces.append(line(*joined(map(scaling.to_user, paths)), colour, width, in_legend, dash=dash))
            explained.add(name)

    for number, field in enumerate(model.fields, start=1):
        belief = field.belief
        rises = belief.type == "monotone"
        colour = tint(
            palette.rises if rises else palette.ink if belief.guided else palette.value,
            0.9 if belief.enabled else 0.25,
        )
        outlines = [path for patch in field.area.patches for path in outline(patch)]
        draw(outlines, colour, 1.6, dash="dash")
        if belief.enabled:
            name = "rises along the arrows" if rises else "constant along the dashes"
            draw(
                _direction_field(field, number), tint(palette.rises if rises else palette.ink, 0.6), 1.4, name
            )
        strokes = [scaling.to_scaled(stroke) for stroke in belief.strokes or ()]
        draw(
            strokes + [_head(stroke[-1], _heading(stroke), 0.07) for stroke in strokes if rises], colour, 3.5
        )
        if belief.curve is not None:
            draw([scaling.to_scaled(belief.curve)], colour, 3.5, "near a value", "dash")
        if belief.at is not None:
            circle = np.exp(1j * np.linspace(0, 2 * np.pi, 17))[:, None].view(float)
            draw([field.area.spread(1, 1)[0] + 0.03 * circle], colour, 3, "an interval")
        places = np.clip(np.concatenate(outlines or [field.demand(16).points]), -1, 1)
        x, y = scaling.to_user(places[np.argmax(places[:, 1] - places[:, 0])]).tolist()
        crowded = sum((label["x"], label["y"]) == (x, y) for label in labels)
        badge = {"bgcolor": tint(palette.paper, 0.85), "bordercolor": colour, "borderpad": 2}
        place = {"xref": "x", "yref": "y", "yanchor": "top", "xshift": 3 + 22 * crowded, "yshift": -3}
        labels.append(caption(f"<b>{number}</b>{_brief(belief)}", x, y, **badge, **place))
    return traces, labels


def _brief(belief: Belief) -> str:
    """What a belief about values says, as a map cannot show it."""
    if belief.low is not None or belief.high is not None:
        low, high = (None if end is None else rounded(end, 6) for end in (belief.low, belief.high))
        return f" {low} to {high}" if low and high else f" ≥ {low}" if low else f" ≤ {high}"
    return (
        ""
        if belief.guided
        else f" {belief.type}"
        if belief.value is None
        else f" ≈ {rounded(belief.value, 6)}"
    )


def outline(patch: Patch) -> list[Floats]:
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
            paths += [] if level else [_head(tip, direction, 0.03)]
    return paths


def _heading(stroke: Floats) -> Floats:
    """The direction in which a stroke ends, ignoring the last twitch of the pen."""
    behind = stroke[np.linalg.norm(stroke - stroke[-1], axis=1) > 0.06]
    return np.asarray(unit(stroke[-1:] - (behind[-1] if len(behind) else stroke[0]))[0])


def _head(tip: Floats, direction: Floats, size: float) -> Floats:
    across = 0.55 * np.array([-direction[1], direction[0]])
    return np.array([tip - size * (direction + across), tip, tip - size * (direction - across)])
