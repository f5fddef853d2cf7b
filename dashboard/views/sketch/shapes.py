"""Beliefs as shapes on the pad: making one from a stroke, and moving, resizing and deleting it.

A `path` is an array (points, 2) in scaled units, as `PadAxes.read` gives it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.beliefs.kinds import KINDS
from priorpad.core.editing import edits
from priorpad.core.errors import InputError
from priorpad.core.fitting.model import Model
from priorpad.core.formula import spell
from priorpad.core.scene import Belief, Scene, Shape, region_parts, written

from ...plots.axes import vertical_range
from ...plots.section import heights
from ...session.pad_axes import SHORTEST, PadAxes, length, moved_box, require_width, smoothed

# In scaled units, where an axis is 2 long.
_SNAP = 0.03
_LEVEL_HEIGHT = 0.1
VALUE_TOOLS = ("range", "interval", "near", "convex", "concave")
_EDGE = 0.985  # a box that reaches this far is open on that side
GUIDE = "guide"


def span(scene: Scene, claim: str, path: Floats) -> Scene:
    """Add the belief that the function rises, falls or is flat between the path's ends."""
    guide = ("-" if claim == "falls" else "") + spell(scene.names[0])
    belief = {"type": "invariant" if claim == "flat" else "monotone", "guide": guide}
    return edits.add_belief(scene, belief | {"region": _span_region(scene, path)})


def _span_region(scene: Scene, path: Floats) -> dict[str, Any]:
    """Ends snap to the axis's ends and to other spans, so that neighbours meet exactly."""
    require_width(path)
    name = scene.names[0]
    parts = [part for belief in scene.beliefs for part in region_parts(belief.region)]
    edges = [*scene.ranges[0], *(end for p in parts if isinstance(p, Shape) and p.box for end in p.box[name])]
    ends: list[float] = []
    for (end, _), place in zip(PadAxes.of(scene).write(path[[0, -1]]), path[[0, -1], 0], strict=True):
        gaps = np.abs(scene.input_scaling.to_scaled(edges) - place)
        nearest = edges[int(gaps.argmin())]
        ends.append(nearest if gaps.min() < _SNAP and nearest not in ends else end)
    return {"box": {name: sorted(ends)}}


def curve(scene: Scene, path: Floats) -> Scene:
    """Add a monotone belief whose guide is the drawn curve."""
    even = _even_curve(path)
    if np.ptp(even[:, 1]) < _LEVEL_HEIGHT:
        # A curve is read against its own height, which in a level line is all tremor.
        even = np.column_stack([even[[0, -1], 0], np.full(2, even[:, 1].mean())])
    return edits.add_belief(scene, {"type": "monotone", "guide": {"curve": PadAxes.of(scene).write(even)}})


def guess(scene: Scene, path: Floats) -> Scene:
    """Add a curve whose height counts. It replaces those that it is mostly drawn over, and is as sure."""
    drawn = _on_a_line(scene, "near", path)
    left, right = drawn["curve"][0][0], drawn["curve"][-1][0]
    kept = []
    for belief in scene.beliefs:
        if belief.curve and np.mean([left <= x <= right for x, _ in belief.curve]) > 0.5:
            drawn["tolerance"] = belief.tolerance
        else:
            kept.append(belief)
    # Under a new id, so that it counts as newly drawn.
    added = edits.add_belief(scene, {"type": "near", **drawn})
    return edits.with_beliefs(added, [*kept, added.beliefs[-1]])


def _even_curve(path: Floats) -> Floats:
    """Smoothed, and evenly spaced from left to right. Raises InputError if it is no function's graph."""
    if np.ptp(path[:, 0]) < 2 * SHORTEST:
        raise InputError("A curve needs some width: press and draw it from one side to the other.")
    path = path if path[-1, 0] > path[0, 0] else path[::-1]
    onward = path[path[:, 0] >= np.maximum.accumulate(path[:, 0])]
    if np.ptp(onward[:, 0]) < 2 * SHORTEST or length(onward) < 0.7 * length(path):
        raise InputError(
            "A curve has one height at each place: draw it across the plot without turning back."
        )
    x = np.linspace(onward[0, 0], onward[-1, 0], int(np.ptp(onward[:, 0]) / 0.03) + 2)
    even = np.column_stack([x, np.interp(x, *onward.T)])
    even[1:-1, 1] = (even[:-2, 1] + 2 * even[1:-1, 1] + even[2:, 1]) / 4
    return even


def stroke(scene: Scene, belief_type: str, path: Floats, selected: Belief | None) -> Scene:
    """Add a stroke as a new belief's guide, or to the selected one if the same tool drew that."""
    if length(path) < 2 * SHORTEST:
        raise InputError("A stroke needs a direction: press and drag along the way you mean.")
    points = PadAxes.of(scene).write(smoothed(path, 0.06))
    if selected is not None and selected.id and selected.type == belief_type and selected.strokes:
        return edits.update_belief(scene, selected.id, guide={"strokes": [*selected.strokes, points]})
    return edits.add_belief(scene, {"type": belief_type, "guide": {"strokes": [points]}})


def region(scene: Scene, kind: str, path: Floats, belief: Belief | None, *, add: bool) -> Scene:
    """Confine a belief to a box or a lasso, or with `add` extend its region by it."""
    if belief is None:
        raise InputError("A region confines a belief. Draw a stroke or type a guide first.")
    part = PadAxes.of(scene).enclosure(scene.names, kind, path)
    return _set_region(scene, belief, [*(written(belief.region) if add else []), part])


def _set_region(scene: Scene, belief: Belief, parts: list[Any]) -> Scene:
    assert belief.id is not None
    return edits.update_belief(scene, belief.id, region=parts[0] if len(parts) == 1 else parts or None)


def value_belief(scene: Scene, tool: str, path: Floats) -> Scene:
    """Add the belief that one of `VALUE_TOOLS` has drawn."""
    values = (_on_a_line if len(scene.inputs) == 1 else _on_a_map)(scene, tool, path)
    return edits.add_belief(scene, {"type": tool, **values})


def _on_a_line(scene: Scene, tool: str, path: Floats) -> dict[str, Any]:
    axes = PadAxes.of(scene)
    if tool == "near":
        return KINDS[tool].starting_values(scene) | {"curve": _possible(scene, axes.write(_even_curve(path)))}
    if tool not in ("range", "interval"):
        return {"region": _span_region(scene, path)}
    if abs(path[-1, 1] - path[0, 1]) < SHORTEST / 2:
        raise InputError(f"The {tool} needs some height: drag from its low end to its high end.")
    corners = axes.write(path[[0, -1]])
    if tool == "interval":
        return KINDS[tool].starting_values(scene) | _interval(scene, corners)
    return _closed(_drawn_bounds(scene, corners)) | {"region": _span_region(scene, path)}


def _on_a_map(scene: Scene, tool: str, path: Floats) -> dict[str, Any]:
    axes = PadAxes.of(scene)
    values = KINDS[tool].starting_values(scene)
    if tool == "interval":
        return values | {"at": dict(zip(scene.names, axes.write(path[-1:])[0], strict=True))}
    if tool == "near":
        if length(path) < 2 * SHORTEST:
            raise InputError("A line needs some length: press and drag along it.")
        return values | {"curve": axes.write(smoothed(path, 0.06))}
    along = {} if tool == "range" else {"along": scene.names[int(np.abs(path[-1] - path[0]).argmax())]}
    return values | along | {"region": axes.enclosure(scene.names, "box", path)}


def _outline(belief: Belief, scene: Scene) -> tuple[str, Any] | None:
    """The kind and paths of the shape that holds a belief's own values, if it has one."""
    if belief.curve is not None:
        return "line", [belief.curve]
    if belief.at is not None:
        place = [belief.at[name] for name in scene.names]
        return "line", [[[*place, end][:2] for end in (belief.low, belief.high)]]
    spans = getattr(belief.region, "box", None)
    if belief.type != "range" or len(scene.inputs) == 2 or (belief.region and not spans):
        return None
    (left, _), (right, _) = PadAxes.of(scene).corners(scene.names, spans or {})
    bottom, top = vertical_range(scene)
    low, high = (
        float(np.clip(edge if end is None else end, bottom, top))
        for end, edge in [(belief.low, bottom), (belief.high, top)]
    )
    return "box", [[[left, low], [right, high]]]


def _moved_keys(
    belief: Belief, scene: Scene, before: list[list[float]], path: list[list[float]]
) -> dict[str, Any]:
    """The keys that change when its `_outline` has gone from `before` to `path`."""
    on_a_line = len(scene.inputs) == 1
    if belief.curve is not None:
        return {"curve": _possible(scene, path) if on_a_line else path}
    if belief.at is not None:
        return _interval(scene, path) if on_a_line else {"at": dict(zip(scene.names, path[0], strict=True))}
    bounds = _drawn_bounds(scene, path)
    heights = (PadAxes.of(scene).scaling.to_scaled(corners)[:, 1] for corners in (before, path))
    for end, was, now in zip(("low", "high"), *heights, strict=True):
        # A typed bound at the plot's edge, or beyond it, looks like an open side.
        if now == was or (min(abs(was), abs(now)) > _EDGE and was * now > 0):
            bounds[end] = getattr(belief, end)
    stated = getattr(belief.region, "box", None) or {}
    return _closed(bounds) | {"region": moved_box(scene.names, stated, before, path)}


def _interval(scene: Scene, ends: list[list[float]]) -> dict[str, Any]:
    low, high = sorted(y for _, y in _possible(scene, ends))
    return {"at": {scene.names[0]: float(np.clip(ends[0][0], *scene.ranges[0]))}, "low": low, "high": high}


def _closed(bounds: dict[str, Any]) -> dict[str, Any]:
    if bounds["low"] is None and bounds["high"] is None:
        raise InputError("That range is open on both sides. Let its top or its bottom end inside the plot.")
    return bounds


def _drawn_bounds(scene: Scene, corners: list[list[float]]) -> dict[str, Any]:
    heights = np.sort(PadAxes.of(scene).scaling.to_scaled(corners)[:, 1])
    low, high = sorted(y for _, y in _possible(scene, corners))
    reaches_zero = scene.link == "log" and min(y for _, y in corners) <= 0
    return {
        "low": low if heights[0] >= -_EDGE and not reaches_zero else None,
        "high": high if heights[1] <= _EDGE else None,
    }


def _possible(scene: Scene, points: list[list[float]]) -> list[list[float]]:
    """The points with heights that the link allows, as the plot reaches a little past 0 and 1."""
    if scene.link == "log":
        least = float(f"{scene.output_range[0] / 2:.1g}")
        return [[x, y if y > 0 else least] for x, y in points]
    return [[x, min(1.0, max(0.0, y)) if scene.predicts_chance else y] for x, y in points]


def shapes(scene: Scene) -> list[dict[str, Any]]:
    """The pad's shapes: each with its belief's id, a `part` (GUIDE or an index), `kind` and `paths`."""
    return [
        {"belief": belief.id, "part": part, "kind": kind, "paths": paths}
        for belief in scene.beliefs
        for part, kind, paths in _parts(belief, scene)
    ]


def data_points(model: Model) -> Floats:
    """Where each row stands on the pad: (rows, 2), in the user's units."""
    return np.column_stack([model.data.x, heights(model.data, model.scene)])[:, :2]


def transform(scene: Scene, belief: Belief, part: str | int, before: Any, after: Any) -> Scene:
    """Move and stretch a part, so that the corners `before` land on `after`. Both are in the user's units."""
    kind, paths = _find(belief, scene, part)
    axes = PadAxes.of(scene)
    has_two_ends = kind in ("span", "box") or belief.at is not None
    moved = (
        [axes.transform_ends(paths[0], before, after)]
        if has_two_ends
        else axes.transform(paths, before, after)
    )
    assert belief.id is not None
    if part == GUIDE and not belief.guided:
        return edits.update_belief(scene, belief.id, **_moved_keys(belief, scene, paths[0], moved[0]))
    if part == GUIDE:
        return edits.update_belief(
            scene, belief.id, guide={"curve": moved[0]} if belief.guide_curve else {"strokes": moved}
        )
    region = written(belief.region) or [None]
    stated = (region[int(part)] or {}).get("box", {})
    region[int(part)] = (
        {"polygon": moved[0]} if kind == "polygon" else moved_box(scene.names, stated, paths[0], moved[0])
    )
    return _set_region(scene, belief, region)


def delete(scene: Scene, belief: Belief, part: str | int) -> Scene:
    """Deleting a guide, or the only span of a 1D belief, deletes the belief. A 2D one outlives its region."""
    assert belief.id is not None
    rest = [each for index, each in enumerate(written(belief.region)) if index != part]
    if part == GUIDE or (not rest and (len(scene.inputs) == 1 or not belief.guided)):
        return edits.remove_belief(scene, belief.id)
    return _set_region(scene, belief, rest)


def _find(belief: Belief, scene: Scene, part: str | int) -> tuple[str, Any]:
    for candidate, kind, paths in _parts(belief, scene):
        if candidate == part:
            return kind, paths
    raise InputError("That shape is no longer there.")


def _parts(belief: Belief, scene: Scene) -> Iterator[tuple[str | int, str, Any]]:
    if (own := _outline(belief, scene)) is not None:
        yield GUIDE, *own
        return
    on_a_line = len(scene.inputs) == 1
    parts = region_parts(belief.region)
    if on_a_line and not parts and belief.guide_curve is None:
        parts = (Shape(box={scene.names[0]: scene.ranges[0]}),)
    for index, part in enumerate(parts):
        if isinstance(part, Shape) and part.polygon is not None:
            yield index, "polygon", [part.polygon]
        elif isinstance(part, Shape) and part.box and all(isinstance(s, tuple) for s in part.box.values()):
            yield index, "span" if on_a_line else "box", [PadAxes.of(scene).corners(scene.names, part.box)]
    if belief.strokes or belief.guide_curve:
        yield GUIDE, "line", belief.strokes or [belief.guide_curve]
