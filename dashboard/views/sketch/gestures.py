"""The pad's tools for a function, and what each gesture does to the editor's view, beliefs or rows."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import scipy

from priorpad.core import limits
from priorpad.core.arrays import Floats, Mask
from priorpad.core.editing import edits
from priorpad.core.editing.on_slice import carried_back, flat_scene
from priorpad.core.editing.rows import edit_rows, size_column_of
from priorpad.core.errors import InputError
from priorpad.core.fitting.model import Model
from priorpad.core.scene import Belief, Scene
from priorpad.core.scene.schema import Band
from priorpad.core.tables.bounds import bound_text

from ...plots.section import heights, shown_beliefs
from ...plots.style import Palette
from ...session.controls import switch, tool
from ...session.pad_axes import PadAxes, resample
from ...session.sketch_editor import SketchEditor
from . import shapes
from .shapes import VALUE_TOOLS

_ROW_TOOLS = ("point", "class0", "class1")
_BANDS: dict[str, Band | None] = {"function": None, "new subject": "subject", "with noise": "data"}
_OTHER_TOOL = "That tool belongs to another kind of scene."


def pad_contents(editor: SketchEditor, palette: Palette) -> dict[str, Any]:
    """What assets/pad/pad.js needs of a sketch."""
    return {
        "label": f"Sketch pad: {editor.scene.output_name} against {' and '.join(editor.cut.along)}",
        "tools": _tools(editor, palette),
        "switches": _switches(editor),
        "shapes": _shapes(editor),
        "points": shapes.data_points(editor.model).tolist() if editor.edits_rows else [],
        "subject_rows": _places_of_subjects(editor)[:, :2].tolist(),
        "selected": editor.selected,
        "revealed": editor.pad_revealed,
        "remark": editor.remark,
    }


def _shapes(editor: SketchEditor) -> list[dict[str, Any]]:
    """The speaker's go first, so that of two at one place theirs is picked."""
    flat = flat_scene(editor.scene, editor.cut)
    shown = [flat.beliefs[index] for index in shown_beliefs(flat, editor.speaker)]
    beliefs = tuple(sorted(shown, key=lambda belief: belief.expert != editor.speaker))
    return shapes.shapes(flat.model_copy(update={"beliefs": beliefs}))


def _places_of_subjects(editor: SketchEditor) -> Floats:
    """Each row that is drawn, as (rows, 3): its place on a plot of one input, and its subject's index."""
    model = editor.model
    rows = model.data.sample(limits.SKETCH_ROWS)
    if model.pooling is None or rows.subjects is None or len(editor.cut.along) > 1:
        return np.zeros((0, 3))
    x = rows.x[:, editor.cut.columns]
    return np.column_stack([x, heights(rows, model.scene), rows.subjects[:, model.pooling.inner.index]])


def _pick_subject(editor: SketchEditor, place: Any) -> None:
    """That of the row at this place. A second click shows none."""
    rows = _places_of_subjects(editor)
    codes = [int(code) for code in rows[np.all(rows[:, :2] == place, axis=1), 2]]
    # Subjects whose rows lie on one another take turns.
    shown = editor.view.subject
    later = [code for code in sorted(set(codes)) if shown not in codes or code > (shown or 0)]
    editor.show_subject(later[0] if later else None)


def _tools(editor: SketchEditor, palette: Palette) -> list[dict[str, Any]]:
    scene = editor.cut.flat(editor.scene)
    ink = palette.ink
    own = (_line_tools if len(scene.inputs) == 1 else _map_tools)(scene, palette)
    select = tool(
        "select",
        "v",
        "select",
        ink,
        "Click a shape or point, and drag it or its handles.",
        keys="Delete removes it.",
    )
    if scene.ask is not None:
        offered = {each["name"]: each | {"row": 1} for each in [*own, *_value_tools(scene, palette)]}
        offered["curve"] |= {
            "label": "curve",
            "hint": "Draw the curve that you expect, from left to right.",
            "colour": palette.value,
        }
        move = select | {"label": "move", "hint": "Drag a statement, or its handles."}
        return [move, *(offered[name] for name in dict.fromkeys(scene.ask.tools))]
    found = [
        select,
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
    bands = {name: band for name, band in _BANDS.items() if band != "data" or not editor.scene.classifies}
    if editor.scene.subjects:
        tip = f"The curve is the typical subject's. An outer band can show 90% of new subjects' curves. {tip}"
    else:
        del bands["new subject"]
    shown = next((name for name, band in bands.items() if band == view.band), "function")
    return [switch("band", "Band", tip, shown, bands), show] if len(bands) > 1 else [show]


def _line_tools(scene: Scene, palette: Palette) -> list[dict[str, Any]]:
    where = (
        f"Drag across the plot where you believe {'the chance' if scene.predicts_chance else scene.quantity}"
    )
    curve = "Draw where it goes up, down or level. Its height does not count: for that, use near."
    return [
        tool("rises", "r", "span", palette.rises, f"{where} rises."),
        tool("falls", "f", "span", palette.falls, f"{where} falls."),
        tool("flat", "l", "span", palette.flat, f"{where} is flat."),
        tool("curve", "c", "path", palette.ink, curve, label="ups & downs"),
        tool("point", "p", "point", palette.ink, "Click to add a data point, or drag one to move it."),
    ]


def _map_tools(scene: Scene, palette: Palette) -> list[dict[str, Any]]:
    more = "More strokes join it."
    escape = "Esc starts a new belief."
    shift = "Shift adds to its region."
    region = "to confine the selected belief to it."
    arrow = f"Draw an arrow along which {scene.subject} rises. {more}"
    level = f"Draw a line along which {scene.subject} is constant. {more}"
    found = [
        tool("arrow", "r", "path", palette.rises, arrow, label="rises", keys=escape),
        tool("level", "c", "path", palette.ink, level, label="constant", keys=escape),
        tool("box", "b", "box", palette.ink, f"Drag a box {region}", keys=shift),
        tool("lasso", "l", "lasso", palette.ink, f"Draw around an area {region}", keys=shift),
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
            ("path", f"Draw the curve that you expect, at its true height: {what} stays near it."),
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


def handle(editor: SketchEditor, event: Mapping[str, Any]) -> None:
    """Apply an event from assets/pad/pad.js to the editor. One that cannot be used leaves a notice."""
    editor.remark = None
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
        case {"type": "switch", "name": "band", "value": str() as band}:
            editor.band = _BANDS.get(band)
        case _ if not editor.has_pad:  # the gesture was made on the scene before
            editor.refuse(InputError(_OTHER_TOOL), "pad")
        case {"type": "subject", "at": [_, _] as place}:
            _pick_subject(editor, place)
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
    if editor.scene.ask and event["type"] == "draw" and event["tool"] not in editor.scene.ask.tools:
        raise InputError(_OTHER_TOOL)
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
            after = _erase_lines(flat, touched, editor.speaker)
        case _:
            after = _drawn(flat, event, axes.read(event["points"]), editor.selected, editor.speaker)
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


def _drawn(
    scene: Scene, event: Mapping[str, Any], path: Floats, selected_id: str | None, speaker: str | None
) -> Scene:
    """What the speaker draws never joins, or confines, what somebody else has said."""
    own = [belief for belief in scene.beliefs if belief.expert == speaker]
    selected = next((belief for belief in own if belief.id == selected_id), None)
    match event["tool"], len(scene.inputs):
        case "rises" | "falls" | "flat" as claim, 1:
            return shapes.span(scene, claim, path)
        case name, _ if name in VALUE_TOOLS:
            return shapes.value_belief(scene, name, path)
        case "curve", 1:
            return shapes.guess(scene, path) if scene.ask else shapes.curve(scene, path)
        case "arrow" | "level" as name, 2:
            return shapes.stroke(scene, "monotone" if name == "arrow" else "invariant", path, selected)
        case "box" | "lasso" as kind, 2:
            belief = selected or (own[-1] if own else None)
            return shapes.region(scene, kind, path, belief, add=bool(event.get("shift")))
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
    beside = _usual_cells(model)
    places_written = PadAxes.of(model.scene).write(places)
    return edit_rows(
        model.scene,
        {},
        [beside | _row(model.scene, place, value, model.usual_size) for place in places_written],
    )


def _usual_cells(model: Model) -> dict[str, Any]:
    """A new row has the error of a middling one, and is not censored."""
    output, data = model.scene.output, model.data
    found: dict[str, Any] = {}
    if output.error_column and data.table.size:
        found[output.error_column] = float(np.nanmedian(data.table.numbers(output.error_column)))
    if output.ending_column and data.is_exact.any():
        name = data.table.find(output.ending_column)
        [found[name]] = data.table.cells(name, data.index[data.is_exact][:1])
    return found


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
    elif moved is not None and scene.link == "identity":  # a bound stays one
        sides = model.data.table.bounds(scene.output_name)[1]
        if sides is not None and (side := sides[model.data.index[index]]):
            moved[scene.output_name] = bound_text(moved[scene.output_name], side)
    return edit_rows(scene, {int(model.data.index[index]): moved})


def _under_eraser(path: Floats, reach: Floats) -> Callable[[Floats], Mask]:
    """A function that says which scaled points the eraser has touched. `reach` is its two radii."""
    swept = scipy.spatial.KDTree(resample(path / reach, 0.3, most=5_000))
    return lambda scaled: np.asarray(swept.query(scaled / reach)[0] <= 1)


def _erase_rows(model: Model, touched: Callable[[Floats], Mask]) -> Scene | None:
    """The scene without the rows that are touched, or None if none is."""
    hit = touched(PadAxes.of(model.scene).scaling.to_scaled(shapes.data_points(model)))
    return edit_rows(model.scene, dict.fromkeys(model.data.index[hit].tolist())) if hit.any() else None


def _erase_lines(before: Scene, touched: Callable[[Floats], Mask], speaker: str | None) -> Scene:
    scene = before
    axes = PadAxes.of(scene)
    for belief in [before.beliefs[index] for index in shown_beliefs(before, speaker)]:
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
    """A table's row for a point. A share or a rate becomes the nearest count out of `size`."""
    if len(scene.inputs) == 1:
        classes = scene.output.classes
        value = place[1] if classes is None else classes[place[1] > 0.5]
    if scene.link != "identity" and not scene.classifies and value is not None:
        value = round(size * np.clip(value, 0, 1 if scene.predicts_chance else None))
    sized = {} if (column := size_column_of(scene)) is None else {column: size}
    return {**sized, **dict(zip(scene.names, place, strict=False)), scene.output_name: value}
