"""What a gesture on the pad does to the editor: to its view, its beliefs, or its rows."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import scipy

from priorpad.core.arrays import Floats, Mask
from priorpad.core.editing import edits
from priorpad.core.editing.on_slice import carried_back, flat_scene
from priorpad.core.editing.rows import edit_rows, size_column_of
from priorpad.core.errors import InputError
from priorpad.core.fitting.model import Model
from priorpad.core.scene import Belief, Scene

from ...session.pad_axes import PadAxes, resample
from ...session.sketch_editor import SketchEditor
from . import shapes, strokes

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
        case _ if not editor.has_pad:  # the gesture was made on the scene before
            editor.refuse(InputError(_OTHER_TOOL), "pad")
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
            touched = _under_eraser(path, np.abs(event["reach"]) / axes.scaling.rate(path[0]))
            if editor.edits_rows and (fewer := _erase_rows(editor.model, touched)) is not None:
                return fewer
            after = _erase_lines(flat, touched)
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
        return _move_row(model, axes.read(event["from"])[0], end)
    path = axes.read(event["points"])
    if editor.scene.hides_data:
        raise InputError("The data are hidden. Show them, under Feedback, before you add a point.")
    if event["tool"] == "point":
        return _add_rows(model, path[-1:], event.get("value"))
    if classes is None or len(editor.scene.inputs) != 2:
        raise InputError(_OTHER_TOOL)
    return _add_rows(model, path, classes[event["tool"] == "class1"])


def _drawn(scene: Scene, event: Mapping[str, Any], path: Floats, selected_id: str | None) -> Scene:
    selected = next((belief for belief in scene.beliefs if belief.id == selected_id), None)
    match event["tool"], len(scene.inputs):
        case "rises" | "falls" | "flat" as claim, 1:
            return strokes.span(scene, claim, path)
        case name, _ if name in strokes.VALUE_TOOLS:
            return strokes.value_belief(scene, name, path)
        case "curve", 1:
            return strokes.curve(scene, path)
        case "arrow" | "level" as name, 2:
            return strokes.stroke(scene, "monotone" if name == "arrow" else "invariant", path, selected)
        case "box" | "lasso" as kind, 2:
            belief = selected or (scene.beliefs[-1] if scene.beliefs else None)
            return strokes.region(scene, kind, path, belief, add=bool(event.get("shift")))
    raise InputError(_OTHER_TOOL)


def _belief(scene: Scene, event: Mapping[str, Any]) -> Belief:
    belief = next((belief for belief in scene.beliefs if belief.id == event["belief"]), None)
    if belief is None:
        raise InputError("That belief is no longer there.")
    return belief


def _add_rows(model: Model, places: Floats, value: Any = None) -> Scene:
    """`value` is the output of points on a map; on a line it is their height."""
    if len(model.scene.inputs) == 2 and value is None:
        raise InputError("Type the point's value in the box beside the tool, then click.")
    rows = [
        _row(model.scene, place, value, model.usual_size) for place in PadAxes.of(model.scene).write(places)
    ]
    return edit_rows(model.scene, {}, rows)


def _move_row(model: Model, start: Floats, end: Floats | None) -> Scene:
    """Move the point at `start`, or with no `end` delete it."""
    scene = model.scene
    axes = PadAxes.of(model.scene)
    distances = np.linalg.norm(axes.scaling.to_scaled(shapes.data_points(model)) - start, axis=1)
    if not len(distances) or distances.min() > 0.02:
        raise InputError("That point is no longer there.")
    index = int(distances.argmin())
    moved = (
        None if end is None else _row(scene, axes.write(end[None])[0], None, float(model.data.size[index]))
    )
    if moved is not None and len(scene.inputs) == 2:
        del moved[scene.output_name]
    return edit_rows(scene, {int(model.data.index[index]): moved})


def _under_eraser(path: Floats, reach: Floats) -> Callable[[Floats], Mask]:
    """A test of places. `reach` is the eraser's two radii."""
    swept = scipy.spatial.KDTree(resample(path / reach, 0.3, most=5_000))
    return lambda scaled: np.asarray(swept.query(scaled / reach)[0] <= 1)


def _erase_rows(model: Model, touched: Callable[[Floats], Mask]) -> Scene | None:
    """None if no point is touched."""
    hit = touched(PadAxes.of(model.scene).scaling.to_scaled(shapes.data_points(model)))
    return edit_rows(model.scene, dict.fromkeys(model.data.index[hit].tolist())) if hit.any() else None


def _erase_lines(before: Scene, touched: Callable[[Floats], Mask]) -> Scene:
    scene = before
    axes = PadAxes.of(scene)
    for belief in before.beliefs:
        lines = belief.strokes or tuple(filter(None, [belief.guide_curve or belief.curve]))
        kept = [
            line for line in lines if not touched(resample(axes.scaling.to_scaled(line), 0.01, 1_000)).any()
        ]
        if belief.id and len(kept) < len(lines):
            scene = (
                edits.update_belief(scene, belief.id, guide={"strokes": kept})
                if kept
                else edits.remove_belief(scene, belief.id)
            )
    if scene is before:
        raise InputError(
            "There is no point or line there. To remove a span or region, select it and press Delete."
        )
    return scene


def _row(scene: Scene, place: list[float], value: Any, size: float) -> dict[str, Any]:
    """A height or a typed value is a share or a rate, which becomes the nearest count out of `size`."""
    if len(scene.inputs) == 1:
        classes = scene.output.classes
        value = place[1] if classes is None else classes[place[1] > 0.5]
    if scene.link != "identity" and not scene.classifies and value is not None:
        value = round(size * np.clip(value, 0, 1 if scene.predicts_chance else None))
    sized = {} if (column := size_column_of(scene)) is None else {column: size}
    return {**sized, **dict(zip(scene.names, place, strict=False)), scene.output_name: value}
