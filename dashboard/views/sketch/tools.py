"""The pad's tools and switches for a scene."""

from typing import Any

from priorpad.core.editing.on_slice import flat_scene
from priorpad.core.scene import Scene

from ...plots.style import Palette
from ...session.sketch_editor import SketchEditor
from ...widgets.pad_tool import tool
from . import shapes


def tools(editor: SketchEditor, palette: Palette) -> list[dict[str, Any]]:
    scene = editor.cut.flat(editor.scene)
    ink = palette.ink
    select = tool(
        "select",
        "select",
        "v",
        "select",
        ink,
        "Click a shape or point. Drag it or its handles; Delete removes it.",
    )
    erase = tool("erase", "erase", "e", "erase", ink, "Rub over data points or drawn lines to erase them.")
    push = tool(
        "push", "push", "u", "point", ink, "Click to see where the guide pushes a point, and the effect."
    )
    own = (_line_tools if len(scene.inputs) == 1 else _map_tools)(scene, palette)
    own = [each for each in own if editor.edits_rows or each["gesture"] not in ("point", "brush")]
    pushes = editor.view.push is not None
    first_row = [select, *own, erase, push] if pushes else [select, *own, erase]
    return [*first_row, *_value_tools(scene, palette)]


def pad_contents(editor: SketchEditor, palette: Palette) -> dict[str, Any]:
    """What assets/pad/pad.js needs of a sketch."""
    return {
        "label": f"Sketch pad: {editor.scene.output_name} against {' and '.join(editor.cut.along)}",
        "tools": tools(editor, palette),
        "shapes": shapes.shapes(flat_scene(editor.scene, editor.cut)),
        "points": shapes.data_points(editor.model).tolist() if editor.edits_rows else [],
        "selected": editor.selected,
        "tables": editor.tables_used,
    }


def switches(editor: SketchEditor) -> list[dict[str, Any]]:
    view = editor.view
    show: dict[str, Any] = {
        "name": "show",
        "label": "Show",
        "value": view.show,
        "options": ["prior", "posterior", "both"],
        "tip": "Draws from before the data, from after them, or both.",
    }
    if not len(editor.model.data):
        show["unavailable"] = dict.fromkeys(["posterior", "both"], "Add data to see a posterior")
    elif not editor.has_prior:
        show["unavailable"] = dict.fromkeys(["prior", "both"], "A large table's prior is not sampled")
    layer = {
        "name": "map",
        "label": "Map",
        "value": view.map_layer,
        "options": ["mean", "uncertainty", "draw"],
        "tip": "What the colours show: the mean of the draws, their spread, or one of them.",
    }
    band = {
        "name": "band",
        "label": "Band",
        "value": "with noise" if view.band == "data" else "function",
        "options": ["function", "with noise"],
        "tip": "With noise, an outer band shows where 90% of new observations would fall.",
    }
    if len(editor.cut.along) == 2:
        return [show, layer | {"corner": True}]
    return [show] if editor.scene.classifies else [band, show]


def _value_tools(scene: Scene, palette: Palette) -> list[dict[str, Any]]:
    what = scene.subject
    edit = "Edit on its card sets the values."
    if len(scene.inputs) == 1:
        hints = {
            "range": (
                "box",
                f"Drag a box that {what} stays in. Reach the plot's top or bottom to leave that side open.",
            ),
            "interval": (
                "upright",
                f"Drag up or down over the values that you are 90% sure of for {what} there.",
            ),
            "near": ("path", f"Draw a curve that {what} stays near. Its height counts."),
            "convex": ("span", "Drag across where the curve bends up, like a bowl."),
            "concave": ("span", "Drag across where the curve bends down, like an arch."),
        }
    else:
        bend = "Drag a box in which the surface bends {}, along the box's longer side."
        hints = {
            "range": ("box", f"Drag a box in which {what} stays within a range. {edit}"),
            "interval": ("point", f"Click where you can give an interval for {what}. {edit}"),
            "near": ("path", f"Draw a line along which {what} is near one value. {edit}"),
            "convex": ("box", bend.format("up")),
            "concave": ("box", bend.format("down")),
        }
    keys = dict(zip(hints, "ginxa", strict=True))
    return [
        tool(name, name, keys[name], gesture, palette.value, hint, row=2)
        for name, (gesture, hint) in hints.items()
    ]


def _line_tools(scene: Scene, palette: Palette) -> list[dict[str, Any]]:
    subject = "the chance" if scene.predicts_chance else scene.quantity
    curve_hint = "Draw a curve. Only where it rises, falls or is level counts, not its height."
    point_hint = "Click to add a data point, or drag one to move it."
    return [
        tool(
            "rises",
            "rises",
            "r",
            "span",
            palette.rises,
            f"Drag across the plot where you believe {subject} rises.",
        ),
        tool(
            "falls",
            "falls",
            "f",
            "span",
            palette.falls,
            f"Drag across the plot where you believe {subject} falls.",
        ),
        tool(
            "flat",
            "flat",
            "l",
            "span",
            palette.flat,
            f"Drag across the plot where you believe {subject} is flat.",
        ),
        tool("curve", "curve", "c", "path", palette.ink, curve_hint),
        tool("point", "point", "p", "point", palette.ink, point_hint),
    ]


def _map_tools(scene: Scene, palette: Palette) -> list[dict[str, Any]]:
    classes = scene.output.classes
    low, high = (0, 1) if scene.predicts_chance else scene.output_range
    subject = scene.subject
    more = "More strokes join it; Esc starts a new belief."
    region = "to confine the selected belief to it. Shift adds to its region."
    found = [
        tool(
            "arrow", "rises", "r", "path", palette.rises, f"Draw an arrow along which {subject} rises. {more}"
        ),
        tool(
            "level",
            "constant",
            "c",
            "path",
            palette.ink,
            f"Draw a line along which {subject} is constant. {more}",
        ),
        tool("box", "box", "b", "box", palette.ink, f"Drag a box {region}"),
        tool("lasso", "lasso", "l", "lasso", palette.ink, f"Draw around an area {region}"),
    ]
    if classes is None:
        hint = "Click to add a data point with the value beside this tool, or drag one to move it."
        value = {
            "label": "share" if scene.predicts_chance else scene.quantity,
            "start": float(f"{low + 0.8 * (high - low):.6g}"),
        }
        return [*found, tool("point", "point", "p", "point", palette.ink, hint, value=value)]
    return found + [
        tool(
            f"class{i}",
            str(label),
            str(i + 1),
            "brush",
            palette.classes[i],
            f"Click or brush to add points of {label}.",
        )
        for i, label in enumerate(classes)
    ]
