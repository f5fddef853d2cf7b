"""The pad's tools and switches for a function."""

from typing import Any

from priorpad.core.editing.on_slice import flat_scene
from priorpad.core.scene import Scene

from ...plots.style import Palette
from ...session.controls import switch, tool
from ...session.sketch_editor import SketchEditor
from . import shapes
from .strokes import VALUE_TOOLS


def pad_contents(editor: SketchEditor, palette: Palette) -> dict[str, Any]:
    """What assets/pad/pad.js needs of a sketch."""
    return {
        "label": f"Sketch pad: {editor.scene.output_name} against {' and '.join(editor.cut.along)}",
        "tools": _tools(editor, palette),
        "switches": _switches(editor),
        "shapes": shapes.shapes(flat_scene(editor.scene, editor.cut)),
        "points": shapes.data_points(editor.model).tolist() if editor.edits_rows else [],
        "selected": editor.selected,
        "revealed": editor.pad_revealed,
    }


def _tools(editor: SketchEditor, palette: Palette) -> list[dict[str, Any]]:
    scene = editor.cut.flat(editor.scene)
    ink = palette.ink
    own = (_line_tools if len(scene.inputs) == 1 else _map_tools)(scene, palette)
    found = [
        tool(
            "select", "v", "select", ink, "Click a shape or point. Drag it or its handles; Delete removes it."
        ),
        *(each for each in own if editor.edits_rows or each["gesture"] not in ("point", "brush")),
        tool("erase", "e", "erase", ink, "Rub over data points or drawn lines to erase them."),
    ]
    if editor.view.push is not None:
        found.append(
            tool("push", "u", "point", ink, "Click to see where the guide pushes a point, and the effect.")
        )
    return found + _value_tools(scene, palette)


def _switches(editor: SketchEditor) -> list[dict[str, Any]]:
    view = editor.view
    tip = "Draws from before the data, from after them, or both."
    show = switch("show", "Show", tip, view.show, ["prior", "posterior", "both"])
    if not len(editor.model.data):
        show["unavailable"] = dict.fromkeys(["posterior", "both"], "Add data to see a posterior")
    elif not editor.has_prior:
        show["unavailable"] = dict.fromkeys(["prior", "both"], "A large table's prior is not sampled")
    if len(editor.cut.along) == 2:
        tip = "What the colours show: the mean of the draws, their spread, or one of them."
        return [show, switch("map", "Map", tip, view.map_layer, ["mean", "uncertainty", "draw"], corner=True)]
    tip = "With noise, an outer band shows where 90% of new observations would fall."
    bands = ["function", "with noise"]
    return (
        [show]
        if editor.scene.classifies
        else [switch("band", "Band", tip, bands[view.band == "data"], bands), show]
    )


def _line_tools(scene: Scene, palette: Palette) -> list[dict[str, Any]]:
    where = (
        f"Drag across the plot where you believe {'the chance' if scene.predicts_chance else scene.quantity}"
    )
    curve = "Draw a curve. Only where it rises, falls or is level counts, not its height."
    return [
        tool("rises", "r", "span", palette.rises, f"{where} rises."),
        tool("falls", "f", "span", palette.falls, f"{where} falls."),
        tool("flat", "l", "span", palette.flat, f"{where} is flat."),
        tool("curve", "c", "path", palette.ink, curve),
        tool("point", "p", "point", palette.ink, "Click to add a data point, or drag one to move it."),
    ]


def _map_tools(scene: Scene, palette: Palette) -> list[dict[str, Any]]:
    more = "More strokes join it; Esc starts a new belief."
    region = "to confine the selected belief to it. Shift adds to its region."
    arrow = f"Draw an arrow along which {scene.subject} rises. {more}"
    level = f"Draw a line along which {scene.subject} is constant. {more}"
    found = [
        tool("arrow", "r", "path", palette.rises, arrow, label="rises"),
        tool("level", "c", "path", palette.ink, level, label="constant"),
        tool("box", "b", "box", palette.ink, f"Drag a box {region}"),
        tool("lasso", "l", "lasso", palette.ink, f"Draw around an area {region}"),
    ]
    if scene.output.classes is None:
        low, high = (0, 1) if scene.predicts_chance else scene.output_range
        hint = "Click to add a data point with the value beside this tool, or drag one to move it."
        start = float(f"{low + 0.8 * (high - low):.6g}")
        value = {"label": "share" if scene.predicts_chance else scene.quantity, "start": start}
        return [*found, tool("point", "p", "point", palette.ink, hint, value=value)]
    for index, label in enumerate(scene.output.classes):
        hint = f"Click or brush to add points of {label}."
        found.append(
            tool(f"class{index}", str(index + 1), "brush", palette.classes[index], hint, label=str(label))
        )
    return found


def _value_tools(scene: Scene, palette: Palette) -> list[dict[str, Any]]:
    what = scene.subject
    if len(scene.inputs) == 1:
        opens = "Reach the plot's top or bottom to leave that side open."
        hints = [
            ("box", f"Drag a box that {what} stays in. {opens}"),
            ("upright", f"Drag up or down over the values that you are 90% sure of for {what} there."),
            ("path", f"Draw a curve that {what} stays near. Its height counts."),
            ("span", "Drag across where the curve bends up, like a bowl."),
            ("span", "Drag across where the curve bends down, like an arch."),
        ]
    else:
        edit = "Edit on its card sets the values."
        hints = [
            ("box", f"Drag a box in which {what} stays within a range. {edit}"),
            ("point", f"Click where you can give an interval for {what}. {edit}"),
            ("path", f"Draw a line along which {what} is near one value. {edit}"),
            ("box", "Drag a box in which the surface bends up, along the box's longer side."),
            ("box", "Drag a box in which the surface bends down, along the box's longer side."),
        ]
    return [
        tool(name, key, gesture, palette.value, hint, row=2)
        for name, key, (gesture, hint) in zip(VALUE_TOOLS, "ginxa", hints, strict=True)
    ]
