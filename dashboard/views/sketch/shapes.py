"""The things on the pad that can be selected, moved, resized and deleted."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.editing import edits
from priorpad.core.errors import InputError
from priorpad.core.fitting.model import Model
from priorpad.core.scene import Belief, Scene, Shape, region_parts, written

from ...plots.rows import heights
from ...session.pad_axes import PadAxes, moved_box
from . import strokes
from .strokes import set_region

GUIDE = "guide"


def shapes(scene: Scene) -> list[dict[str, Any]]:
    """Each has its belief's id, a `part` (GUIDE or an index into the region), a `kind` and `paths`."""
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
    moved = [axes.carry_ends(paths[0], before, after)] if has_two_ends else axes.carry(paths, before, after)
    assert belief.id is not None
    if part == GUIDE and not belief.guided:
        return edits.update_belief(scene, belief.id, **strokes.moved(belief, scene, paths[0], moved[0]))
    if part == GUIDE:
        return edits.update_belief(
            scene, belief.id, guide={"curve": moved[0]} if belief.guide_curve else {"strokes": moved}
        )
    region = written(belief.region) or [None]
    stated = (region[int(part)] or {}).get("box", {})
    region[int(part)] = (
        {"polygon": moved[0]} if kind == "polygon" else moved_box(scene.names, stated, paths[0], moved[0])
    )
    return set_region(scene, belief, region)


def delete(scene: Scene, belief: Belief, part: str | int) -> Scene:
    """Deleting a guide, or the only span of a 1D belief, deletes the belief. A 2D one outlives its region."""
    assert belief.id is not None
    rest = [each for index, each in enumerate(written(belief.region)) if index != part]
    if part == GUIDE or (not rest and (len(scene.inputs) == 1 or not belief.guided)):
        return edits.remove_belief(scene, belief.id)
    return set_region(scene, belief, rest)


def _find(belief: Belief, scene: Scene, part: str | int) -> tuple[str, Any]:
    for candidate, kind, paths in _parts(belief, scene):
        if candidate == part:
            return kind, paths
    raise InputError("That shape is no longer there.")


def _parts(belief: Belief, scene: Scene) -> Iterator[tuple[str | int, str, Any]]:
    if (own := strokes.outline(belief, scene)) is not None:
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
