"""The simulator's pad and dials: their tools and sentences, and what each gesture does to the editor."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.editing import edits
from priorpad.core.errors import InputError
from priorpad.core.loading.resolve_simulator import observed_table
from priorpad.core.regions import area_of
from priorpad.core.scene import Shape, SimulatorScene, region_parts, written
from priorpad.core.scene.schema import Step

from ...plots.romc.regions import seed_at
from ...plots.romc.small_plots import predictive_ranges
from ...plots.romc.view import STEPS
from ...plots.style import Palette
from ...session.controls import switch, tool
from ...session.pad_axes import box, moved_box, require_width
from ...session.simulator_editor import SimulatorEditor

_SENTENCES: dict[Step, str] = {
    "noise": "Fix the noise for each seed, and its distance from the observation is an ordinary function.",
    "optimise": "Minimise each seed's distance by following its gradient, from several starts.",
    "filter": "Drop the seeds that never come within ε of the observation.",
    "bound": "Around each optimum, search outwards for a box that holds the parameters within ε.",
    "sample": "Draw points in and around the boxes, and keep those that are within ε for some seed.",
    "weight": "Weight each point by its prior and the seeds it suits, divided by its chance of being drawn.",
}
# Where the other methods do something else.
_OTHERWISE: dict[tuple[str, Step], str] = {
    ("classic", "bound"): "Around each seed's first optimum alone, search outwards for a box.",
    ("classic", "sample"): "Draw points in each box, and keep those that are within ε for its own seed.",
    ("classic", "weight"): "Weight each point by its prior times the volume of its box.",
    ("omc", "bound"): "Plain OMC uses no box: it judges a region's size from the slope at the optimum.",
    ("omc", "sample"): "Each seed's optimum is its only sample.",
    ("omc", "weight"): "Weight each optimum by its prior over its slope, so a flat spot takes nearly all.",
}


EPSILON_DIAL = {"label": "ε, on a histogram of the seeds' least distances", "height": 88, "dial": True}
# What the pad is told in place of a belief's id.
PRIOR = "prior"


def pad_contents(editor: SimulatorEditor, palette: Palette) -> dict[str, Any]:
    """What assets/pad/pad.js needs of a simulator's regions."""
    parts = shapes(editor)
    return {
        "label": f"Acceptance regions and posterior of {' and '.join(editor.axis_names)}",
        "tools": _tools(editor, palette),
        "switches": _switches(editor),
        "sentence": sentence(editor),
        "shapes": parts,
        "points": [],
        "selected": PRIOR if editor.prior_selected and parts else None,
        "escapable": editor.view.seed is not None,
    }


def _tools(editor: SimulatorEditor, palette: Palette) -> list[dict[str, Any]]:
    ink = palette.ink
    confines = "to confine the prior to it. It replaces what it overlaps."
    shift = "Shift adds it."
    select = "Click a part of the prior, and drag it or its handles."
    seed = "Drag ε, on the right. Where regions are drawn, click one for its seed, and Esc to stop."
    found = [
        tool("select", "v", "select", ink, select, keys="Delete removes it."),
        tool("seed", "s", "point", ink, seed),
    ]
    if len(editor.view.pair) == 1:
        return [
            *found,
            tool("span", "p", "span", ink, f"Drag over an interval {confines}", label="prior", keys=shift),
        ]
    return [
        *found,
        tool("box", "b", "box", ink, f"Drag a box {confines}", label="prior box", keys=shift),
        tool("lasso", "l", "lasso", ink, f"Draw around an area {confines}", label="prior lasso", keys=shift),
    ]


def _switches(editor: SimulatorEditor) -> list[dict[str, Any]]:
    view = editor.view
    zooms = ["whole prior", "zoom in"]
    tip = "Show all of the prior, or only where the optima lie."
    methods = ["rejection", "ROMC"]
    return [
        *[switch("method", "Method", "Whose picture is drawn.", methods[not view.rejection], methods)]
        * editor.has_rejection,
        *[switch("step", "Step through the method", "See ROMC one step at a time.", view.step, STEPS)]
        * (not view.rejection),
        switch("zoom", "Axes", tip, zooms[view.zoomed], zooms, corner=True),
    ]


def sentence(editor: SimulatorEditor) -> str | None:
    if editor.view.rejection:
        return "Draw from the prior, simulate once, and keep what lands within ε of the observation."
    step = editor.view.step
    text = _OTHERWISE.get((editor.scene.inference.method, step)) or _SENTENCES.get(step)
    return text and f"{STEPS.index(step) + 1}. {text}"


def handle(editor: SimulatorEditor, event: Mapping[str, Any]) -> None:
    """Apply an event from assets/pad/pad.js or dial.js. One that cannot be used leaves a notice."""
    match event:
        case {"type": "undo"}:
            editor.undo()
        case {"type": "redo"}:
            editor.redo()
        case {"type": "select", "belief": owner}:
            editor.prior_selected = owner == PRIOR
            editor.notice = None
            editor.look(seed=None)
        case {"type": "switch", "name": "step", "value": step} if step in STEPS:
            editor.look(step=step)
        case {"type": "switch", "name": "method", "value": value}:
            editor.look(rejection=value == "rejection")
        case {"type": "switch", "name": "zoom", "value": value}:
            editor.look(zoomed=value == "zoom in")
        case {"type": "draw", "tool": "seed", "points": [*_, place]}:
            _pick(editor, place)
        case {"type": "draw" | "reshape" | "delete" | "dial"}:
            editor.edit(lambda _: _edited(editor, event), drag=event.get("drag"))


def _pick(editor: SimulatorEditor, place: list[float]) -> None:
    editor.notice = None
    if editor.shown is not None and not editor.view.rejection:
        view = editor.view
        seed = seed_at(editor.shown, view, np.array(place))
        editor.look(seed=seed, near=tuple(place[: len(view.pair)]))


def _edited(editor: SimulatorEditor, event: Mapping[str, Any]) -> SimulatorScene:
    match event:
        case {"type": "dial", "dial": "epsilon", "at": [power, _]}:
            return edits.update(
                editor.scene, "inference", epsilon=float(f"{10.0 ** np.clip(power, -99, 99):.2g}")
            )
        case {"type": "dial", "dial": "observation", "at": [share, height]}:
            return _observe(editor, round(-height), share)
        case {"type": "reshape"}:
            return transform(editor, event["part"], event["from"], event["to"])
        case {"type": "delete"}:
            return delete(editor, event["part"])
        case {"tool": tool} if (tool == "span") == (len(editor.view.pair) == 1):
            return draw(
                editor, tool, editor.pad_axes.read(event["points"]), keep_all=bool(event.get("shift"))
            )
    raise InputError("That tool belongs to another kind of scene.")


def _observe(editor: SimulatorEditor, row: int, share: float) -> SimulatorScene:
    spans = predictive_ranges(editor.model)
    inputs, outputs = observed_table(editor.scene)
    row = int(np.clip(row, 0, len(spans) - 1))
    low, high = spans[row].tolist()
    outputs.flat[row] = round(low + share * (high - low), 2 - int(np.floor(np.log10(high - low)))) + 0.0
    rows = np.hstack([inputs, outputs]).tolist()
    return edits.change(editor.scene, observed=rows[0] if len(rows) == 1 else rows)


def shapes(editor: SimulatorEditor) -> list[dict[str, Any]]:
    """The parts of the prior's region that lie on the pad's parameters."""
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
        parts[part] = _with_axes(editor, {"polygon": editor.pad_axes.transform([path], before, after)[0]})
    else:
        moved = editor.pad_axes.transform_ends(path, before, after)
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
