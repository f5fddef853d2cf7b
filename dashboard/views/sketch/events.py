"""Apply what happened on the pad to the editor."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from priorpad.core.errors import InputError
from priorpad.core.scene import Belief, Scene

from ...session.pad_axes import PadAxes
from ...session.sketch_editor import SketchEditor
from . import direction_strokes, points, shapes, value_strokes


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
    scene = editor.scene
    axes = PadAxes.of(editor.scene)
    match event["type"]:
        case "reshape":
            return shapes.transform(scene, _belief(editor, event), event["part"], event["from"], event["to"])
        case "delete":
            return shapes.delete(scene, _belief(editor, event), event["part"])
        case "move_point":
            end = None if event["to"] is None else axes.read(event["to"])[0]
            return points.move(editor.model, axes.read(event["from"])[0], end)
    return _drawn(editor, event)


def _drawn(editor: SketchEditor, event: Mapping[str, Any]) -> Scene:
    scene = editor.scene
    model = editor.model
    axes = PadAxes.of(editor.scene)
    path = axes.read(event["points"])
    selected = editor.belief(editor.selected)
    inputs = len(scene.inputs)
    classes = scene.output.classes
    match event["tool"], inputs:
        case "rises" | "falls" | "flat" as claim, 1:
            return direction_strokes.span(scene, claim, path)
        case name, _ if name in value_strokes.TOOLS:
            return value_strokes.state(scene, name, path)
        case "point" | "class0" | "class1", _ if scene.hides_data:
            raise InputError("The data are hidden. Show them, under Feedback, before you add a point.")
        case "curve", 1:
            return direction_strokes.curve(scene, path)
        case "arrow" | "level" as name, 2:
            return direction_strokes.stroke(
                scene, "monotone" if name == "arrow" else "invariant", path, selected
            )
        case "box" | "lasso" as kind, 2:
            belief = selected or (scene.beliefs[-1] if scene.beliefs else None)
            return direction_strokes.region(scene, kind, path, belief, add=bool(event.get("shift")))
        case "point", _:
            return points.add(model, path[-1:], event.get("value"))
        case "class0" | "class1" as name, 2 if classes is not None:
            return points.add(model, path, classes[name == "class1"])
        case "erase", _:
            return points.erase(model, path, np.abs(event["reach"]) / axes.scaling.rate(path[0]))
    raise InputError("That tool belongs to another kind of scene.")


def _belief(editor: SketchEditor, event: Mapping[str, Any]) -> Belief:
    belief = editor.belief(event["belief"])
    if belief is None:
        raise InputError("That belief is no longer there.")
    return belief
