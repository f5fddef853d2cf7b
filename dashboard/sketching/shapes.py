"""The things on the pad that can be selected, moved, resized and deleted."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.bnn.model import Model
from priorpad.core.errors import InputError
from priorpad.core.scene import Belief, Scene, Shape, edits, region_parts

from .geometry import Sheet

GUIDE = "guide"


def shapes(model: Model) -> list[dict[str, Any]]:
    """Each has its belief's id, a `part` (GUIDE or an index into the region), a `kind` and `paths`."""
    return [
        {"belief": belief.id, "part": part, "kind": kind, "paths": paths}
        for belief in model.scene.beliefs
        for part, kind, paths in _parts(belief, model.scene)
    ]


def data_points(model: Model) -> Floats:
    """Where each row stands on the pad."""
    return np.column_stack([model.data.x, model.data.y])[:, :2]


def transform(scene: Scene, belief: Belief, part: str | int, before: Any, after: Any) -> Scene:
    """Move and stretch a shape so that the corners `before` land on the corners `after`."""
    sheet = Sheet.of(scene)
    (old_low, old_high), (new_low, new_high) = (
        sheet.scaling.to_scaled(corners) for corners in (before, after)
    )
    size = old_high - old_low
    stretch = np.where(np.abs(size) > 1e-9, new_high - new_low, 1) / np.where(np.abs(size) > 1e-9, size, 1)
    kind, paths = _find(belief, scene, part)
    moved = [sheet.write(new_low + (sheet.scaling.to_scaled(path) - old_low) * stretch) for path in paths]
    assert belief.id is not None
    if part == GUIDE:
        return edits.update_belief(
            scene, belief.id, guide={"curve": moved[0]} if belief.curve else {"strokes": moved}
        )
    region = written_region(belief) or [None]
    region[int(part)] = {"polygon": moved[0]} if kind == "polygon" else box(scene, moved[0])
    return set_region(scene, belief, region)


def delete(scene: Scene, belief: Belief, part: str | int) -> Scene:
    """Deleting a guide, or the only span of a 1D belief, deletes the belief. A 2D one outlives its region."""
    assert belief.id is not None
    rest = [written for index, written in enumerate(written_region(belief)) if index != part]
    if part == GUIDE or (not rest and len(scene.inputs) == 1):
        return edits.remove_belief(scene, belief.id)
    return set_region(scene, belief, rest)


def box(scene: Scene, corners: list[list[float]]) -> dict[str, Any]:
    return {
        "box": {
            name: sorted(ends) for name, ends in zip(scene.names, zip(*corners, strict=True), strict=False)
        }
    }


def written_region(belief: Belief) -> list[Any]:
    return [
        p if isinstance(p, str) else p.model_dump(mode="json", exclude_none=True)
        for p in region_parts(belief.region)
    ]


def set_region(scene: Scene, belief: Belief, parts: list[Any]) -> Scene:
    assert belief.id is not None
    return edits.update_belief(scene, belief.id, region=parts[0] if len(parts) == 1 else parts or None)


def _find(belief: Belief, scene: Scene, part: str | int) -> tuple[str, Any]:
    for candidate, kind, paths in _parts(belief, scene):
        if candidate == part:
            return kind, paths
    raise InputError("That shape is no longer there.")


def _parts(belief: Belief, scene: Scene) -> Iterator[tuple[str | int, str, Any]]:
    on_a_line = len(scene.inputs) == 1
    parts = region_parts(belief.region)
    if on_a_line and not parts and belief.curve is None:
        parts = (Shape(box={scene.names[0]: scene.ranges[0]}),)
    for index, part in enumerate(parts):
        if isinstance(part, Shape) and part.polygon is not None:
            yield index, "polygon", [part.polygon]
        elif isinstance(part, Shape) and part.box is not None:
            sheet = Sheet.of(scene).scaling
            corners = sheet.to_user([[-1, -1], [1, 1]])
            for column, name in enumerate(scene.names):
                corners[:, column] = np.clip(part.box.get(name, corners[:, column]), *scene.ranges[column])
            yield index, "span" if on_a_line else "box", [corners.tolist()]
    if not isinstance(belief.guide, str):
        yield GUIDE, "line", belief.strokes or [belief.curve]
