"""From a finished stroke to a belief or a region.

A `path` is an array (points, 2) in scaled units, as `PadAxes.read` gives it.
"""

from typing import Any

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.editing import edits
from priorpad.core.errors import InputError
from priorpad.core.formula import spell
from priorpad.core.scene import Belief, Scene, Shape, region_parts, written

from ...session.pad_axes import SHORTEST, PadAxes, length, require_width, steadied

# In scaled units, where an axis is 2 long.
_SNAP = 0.03
_LEVEL_HEIGHT = 0.1


def span(scene: Scene, claim: str, path: Floats) -> Scene:
    guide = ("-" if claim == "falls" else "") + spell(scene.names[0])
    belief = {"type": "invariant" if claim == "flat" else "monotone", "guide": guide}
    return edits.add_belief(scene, belief | {"region": span_region(scene, path)})


def span_region(scene: Scene, path: Floats) -> dict[str, Any]:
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
    even = even_curve(path)
    if np.ptp(even[:, 1]) < _LEVEL_HEIGHT:
        # A curve is read against its own height, which in a level line is all tremor.
        even = np.column_stack([even[[0, -1], 0], np.full(2, even[:, 1].mean())])
    return edits.add_belief(scene, {"type": "monotone", "guide": {"curve": PadAxes.of(scene).write(even)}})


def even_curve(path: Floats) -> Floats:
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
    """It joins the selected belief, if that is drawn with the same tool."""
    if length(path) < 2 * SHORTEST:
        raise InputError("A stroke needs a direction: press and drag along the way you mean.")
    points = PadAxes.of(scene).write(steadied(path, 0.06))
    if selected is not None and selected.id and selected.type == belief_type and selected.strokes:
        return edits.update_belief(scene, selected.id, guide={"strokes": [*selected.strokes, points]})
    return edits.add_belief(scene, {"type": belief_type, "guide": {"strokes": [points]}})


def region(scene: Scene, kind: str, path: Floats, belief: Belief | None, *, add: bool) -> Scene:
    if belief is None:
        raise InputError("A region confines a belief. Draw a stroke or type a guide first.")
    part = PadAxes.of(scene).enclosure(scene.names, kind, path)
    return set_region(scene, belief, [*(written(belief.region) if add else []), part])


def set_region(scene: Scene, belief: Belief, parts: list[Any]) -> Scene:
    assert belief.id is not None
    return edits.update_belief(scene, belief.id, region=parts[0] if len(parts) == 1 else parts or None)
