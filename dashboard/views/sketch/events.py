"""Apply what happened on the pad to the editor."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.editing.on_slice import carried_back, flat_scene
from priorpad.core.errors import InputError
from priorpad.core.scene import Belief, Scene

from ...session.pad_axes import PadAxes
from ...session.sketch_editor import SketchEditor
from . import direction_strokes, points, shapes, value_strokes

_ROW_TOOLS = ("point", "class0", "class1")
_OTHER_TOOL = "That tool belongs to another kind of scene."


def handle(editor: SketchEditor, event: Mapping[str, Any]) -> None:
    """`event` comes from assets/pad/pad.js. One that cannot be used leaves a notice."""
    match event:
        case {"type": "undo"}:
            editor.undo()
        case {"type": "redo"}:
            editor.redo()
        case {"type": "select", "belief": belief_id}:
            editor.selected = belief_id if editor.belief(belief_id) else None
            editor.notice = None
        case {"type": "switch", "name": "show", "value": "prior" | "posterior" | "both" as show}:
            editor.show = show
        case {"type": "switch", "name": "map", "value": "mean" | "uncertainty" | "draw" as layer}:
            editor.map_layer = layer
        case {"type": "switch", "name": "band", "value": band}:
            editor.band = "data" if band == "with noise" else None
        case {"type": "draw", "tool": "push", "points": [*_, place]}:
            editor.pushed_from = tuple(place)
            editor.notice = None
        case {"type": "draw" | "reshape" | "delete" | "move_point"}:
            before = editor.scene.beliefs
            editor.edit(lambda _: editor.attributed(_edited(editor, event)))
            if event["type"] == "draw":
                touched = [belief.id for belief in editor.scene.beliefs if belief not in before]
                editor.selected = touched[-1] if touched else editor.selected


def _edited(editor: SketchEditor, event: Mapping[str, Any]) -> Scene:
    flat = flat_scene(editor.scene, editor.cut)
    axes = PadAxes.of(flat)
    if event["type"] == "move_point" or event.get("tool") in _ROW_TOOLS:
        return _with_rows_edited(editor, event, axes)
    match event:
        case {"type": "reshape"}:
            after = shapes.transform(flat, _belief(flat, event), event["part"], event["from"], event["to"])
        case {"type": "delete"}:
            after = shapes.delete(flat, _belief(flat, event), event["part"])
        case {"tool": "erase"}:
            path = axes.read(event["points"])
            touched = points.under_eraser(path, np.abs(event["reach"]) / axes.scaling.rate(path[0]))
            if editor.edits_rows and (fewer := points.erase_rows(editor.model, touched)) is not None:
                return fewer
            after = points.erase_lines(flat, touched)
        case _:
            after = _drawn(flat, event, axes.read(event["points"]), editor.selected)
    return carried_back(editor.scene, editor.cut, flat, after)


def _with_rows_edited(editor: SketchEditor, event: Mapping[str, Any], axes: PadAxes) -> Scene:
    model = editor.model
    classes = editor.scene.output.classes
    if not editor.edits_rows:
        raise InputError(_OTHER_TOOL)
    if event["type"] == "move_point":
        end = None if event["to"] is None else axes.read(event["to"])[0]
        return points.move(model, axes.read(event["from"])[0], end)
    path = axes.read(event["points"])
    if editor.scene.hides_data:
        raise InputError("The data are hidden. Show them, under Feedback, before you add a point.")
    if event["tool"] == "point":
        return points.add(model, path[-1:], event.get("value"))
    if classes is None or len(editor.scene.inputs) != 2:
        raise InputError(_OTHER_TOOL)
    return points.add(model, path, classes[event["tool"] == "class1"])


def _drawn(scene: Scene, event: Mapping[str, Any], path: Floats, selected_id: str | None) -> Scene:
    selected = next((belief for belief in scene.beliefs if belief.id == selected_id), None)
    match event["tool"], len(scene.inputs):
        case "rises" | "falls" | "flat" as claim, 1:
            return direction_strokes.span(scene, claim, path)
        case name, _ if name in value_strokes.TOOLS:
            return value_strokes.state(scene, name, path)
        case "curve", 1:
            return direction_strokes.curve(scene, path)
        case "arrow" | "level" as name, 2:
            return direction_strokes.stroke(
                scene, "monotone" if name == "arrow" else "invariant", path, selected
            )
        case "box" | "lasso" as kind, 2:
            belief = selected or (scene.beliefs[-1] if scene.beliefs else None)
            return direction_strokes.region(scene, kind, path, belief, add=bool(event.get("shift")))
    raise InputError(_OTHER_TOOL)


def _belief(scene: Scene, event: Mapping[str, Any]) -> Belief:
    belief = next((belief for belief in scene.beliefs if belief.id == event["belief"]), None)
    if belief is None:
        raise InputError("That belief is no longer there.")
    return belief
