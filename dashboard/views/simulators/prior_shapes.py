"""Drawing, moving and deleting the parts of the prior's region."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.editing import edits
from priorpad.core.errors import InputError
from priorpad.core.regions import area_of
from priorpad.core.scene import Shape, SimulatorScene, region_parts, written

from ...session.pad_axes import box, moved_box, require_width
from ...session.simulator_editor import SimulatorEditor

# What the pad is told in place of a belief's id.
PRIOR = "prior"


def shapes(editor: SimulatorEditor) -> list[dict[str, Any]]:
    """The parts that show on the pad's parameters."""
    return [
        {"belief": PRIOR, "part": part, "kind": kind, "paths": [path]} for part, kind, path in _parts(editor)
    ]


def draw(editor: SimulatorEditor, tool: str, path: Floats, *, keep_all: bool) -> SimulatorScene:
    """A new part replaces those that it overlaps, so that drawing again narrows as well as widens."""
    names = editor.axis_names
    space = editor.model.prior.space
    before = region_parts(editor.scene.prior_region)
    if len(names) == 1:
        require_width(path)
        part = box(names, editor.pad_axes.write(path[[0, -1]]))
    else:
        part = _with_axes(editor, editor.pad_axes.enclosure(names, tool, path))
    inside = area_of([Shape.model_validate(part)], space).spread(2_048, most_rows=0)[0]
    stays = [keep_all or not _touches(old, inside, editor) for old in before]
    for old, kept in zip(written(before or None), stays, strict=True):
        if not kept and "box" in old and "box" in part:  # its bounds on other parameters still hold
            part = {"box": old["box"] | part["box"]}
    return _set(
        editor, [*(old for old, kept in zip(written(before or None), stays, strict=True) if kept), part]
    )


def transform(editor: SimulatorEditor, part: int, before: Any, after: Any) -> SimulatorScene:
    """Move and stretch a part, so that the corners `before` land on `after`. Both are in the user's units."""
    kind, path = _find(editor, part)
    parts = written(editor.scene.prior_region)
    if kind == "polygon":
        parts[part] = _with_axes(editor, {"polygon": editor.pad_axes.carry([path], before, after)[0]})
    else:
        moved = editor.pad_axes.carry_ends(path, before, after)
        parts[part] = moved_box(editor.axis_names, parts[part]["box"], path, moved)
    return _set(editor, parts)


def delete(editor: SimulatorEditor, part: int) -> SimulatorScene:
    _find(editor, part)
    return _set(
        editor, [each for index, each in enumerate(written(editor.scene.prior_region)) if index != part]
    )


def _touches(old: Any, points: Floats, editor: SimulatorEditor) -> bool:
    try:
        return bool(area_of([old], editor.model.prior.space).contains(points).any())
    except InputError:  # it is empty, so nothing is lost with it
        return True


def _with_axes(editor: SimulatorEditor, part: dict[str, Any]) -> dict[str, Any]:
    return (
        part | {"axes": editor.axis_names} if "polygon" in part and len(editor.scene.parameters) > 2 else part
    )


def _set(editor: SimulatorEditor, parts: list[Any]) -> SimulatorScene:
    return edits.change(editor.scene, prior_region=parts[0] if len(parts) == 1 else parts or None)


def _find(editor: SimulatorEditor, part: int) -> tuple[str, Any]:
    for candidate, kind, path in _parts(editor):
        if candidate == part:
            return kind, path
    raise InputError("That shape is no longer there.")


def _parts(editor: SimulatorEditor) -> Iterator[tuple[int, str, Any]]:
    names = editor.axis_names
    for index, part in enumerate(region_parts(editor.scene.prior_region)):
        if not isinstance(part, Shape):
            continue
        if part.box is not None and set(part.box) & set(names):
            yield index, "span" if len(names) == 1 else "box", editor.pad_axes.corners(names, part.box)
        elif part.polygon is not None and set(part.axes or names) == set(names):
            order = [list(part.axes or names).index(name) for name in names]
            yield index, "polygon", np.array(part.polygon)[:, order].tolist()
