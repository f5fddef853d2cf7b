"""Apply what happened on the pad to the workspace."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from priorpad.core.errors import InputError
from priorpad.core.scene import Belief, Scene

from ..sheet import Sheet
from . import drawing, points, shapes, stating
from .workspace import Workspace


def handle(workspace: Workspace, event: Mapping[str, Any]) -> None:
    match event:
        case {"type": "undo"}:
            workspace.undo()
        case {"type": "redo"}:
            workspace.redo()
        case {"type": "select", "belief": belief_id}:
            workspace.selected, workspace.notice = belief_id if workspace.belief(belief_id) else None, None
        case {"type": "switch", "name": "show", "value": "prior" | "posterior" | "both" as show}:
            workspace.show = show
        case {"type": "switch", "name": "map", "value": "mean" | "uncertainty" | "draw" as layer}:
            workspace.map_layer = layer
        case {"type": "switch", "name": "band", "value": band}:
            workspace.band = "data" if band == "with noise" else None
        case {"type": "draw", "tool": "push", "points": [*_, place]}:
            workspace.pushed_from, workspace.notice = tuple(place), None
        case {"type": "draw" | "reshape" | "delete" | "move_point"}:
            before = workspace.scene.beliefs
            workspace.edit(lambda _: workspace.attributed(_edited(workspace, event)))
            if event["type"] == "draw":
                touched = [belief.id for belief in workspace.scene.beliefs if belief not in before]
                workspace.selected = touched[-1] if touched else workspace.selected


def _edited(workspace: Workspace, event: Mapping[str, Any]) -> Scene:
    scene, sheet = workspace.scene, Sheet.of(workspace.scene)
    match event["type"]:
        case "reshape":
            return shapes.transform(
                scene, _belief(workspace, event), event["part"], event["from"], event["to"]
            )
        case "delete":
            return shapes.delete(scene, _belief(workspace, event), event["part"])
        case "move_point":
            end = None if event["to"] is None else sheet.read(event["to"])[0]
            return points.move(workspace.model, sheet.read(event["from"])[0], end)
    return _drawn(workspace, event)


def _drawn(workspace: Workspace, event: Mapping[str, Any]) -> Scene:
    scene, model, sheet = workspace.scene, workspace.model, Sheet.of(workspace.scene)
    path, selected, inputs = (
        sheet.read(event["points"]),
        workspace.belief(workspace.selected),
        len(scene.inputs),
    )
    classes = scene.output.classes
    match event["tool"], inputs:
        case "rises" | "falls" | "flat" as claim, 1:
            return drawing.span(scene, claim, path)
        case name, _ if name in stating.TOOLS:
            return stating.state(scene, name, path)
        case "point" | "class0" | "class1", _ if scene.hides_data:
            raise InputError("The data are hidden. Show them, under Feedback, before you add a point.")
        case "curve", 1:
            return drawing.curve(scene, path)
        case "arrow" | "level" as name, 2:
            return drawing.stroke(scene, "monotone" if name == "arrow" else "invariant", path, selected)
        case "box" | "lasso" as kind, 2:
            belief = selected or (scene.beliefs[-1] if scene.beliefs else None)
            return drawing.region(scene, kind, path, belief, add=bool(event.get("shift")))
        case "point", _:
            return points.add(model, path[-1:], event.get("value"))
        case "class0" | "class1" as name, 2 if classes is not None:
            return points.add(model, path, classes[name == "class1"])
        case "erase", _:
            return points.erase(model, path, np.abs(event["reach"]) / sheet.scaling.rate(path[0]))
    raise InputError("That tool belongs to another kind of scene.")


def _belief(workspace: Workspace, event: Mapping[str, Any]) -> Belief:
    belief = workspace.belief(event["belief"])
    if belief is None:
        raise InputError("That belief is no longer there.")
    return belief
