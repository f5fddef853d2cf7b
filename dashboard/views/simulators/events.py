"""Apply what happened on the pad and the two dials to the editor."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from priorpad.core.editing import edits
from priorpad.core.errors import InputError
from priorpad.core.loading.resolve_simulator import observed_table
from priorpad.core.scene import SimulatorScene

from ...plots.romc import dials, one_parameter, several_parameters
from ...plots.romc.view import STEPS
from ...session.simulator_editor import SimulatorEditor
from . import prior_shapes


def handle(editor: SimulatorEditor, event: Mapping[str, Any]) -> None:
    """`event` comes from assets/pad/pad.js or dial.js. One that cannot be used leaves a notice."""
    match event:
        case {"type": "undo"}:
            editor.undo()
        case {"type": "redo"}:
            editor.redo()
        case {"type": "select", "belief": owner}:
            editor.prior_selected = owner == prior_shapes.PRIOR
            editor.notice = None
            editor.look(seed=None)
        case {"type": "switch", "name": "step", "value": step} if step in STEPS:
            editor.look(step=step)
        case {"type": "switch", "name": "zoom", "value": value}:
            editor.look(zoomed=value == "zoom in")
        case {"type": "draw", "tool": "seed", "points": [*_, place]}:
            _pick(editor, place)
        case {"type": "draw" | "reshape" | "delete" | "dial"}:
            editor.edit(lambda _: _edited(editor, event), drag=event.get("drag"))


def _pick(editor: SimulatorEditor, place: list[float]) -> None:
    editor.notice = None
    if editor.shown is not None:
        view = editor.view
        seed = (one_parameter if len(view.pair) == 1 else several_parameters).seed_at(
            editor.shown, view, np.array(place)
        )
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
            return prior_shapes.transform(editor, event["part"], event["from"], event["to"])
        case {"type": "delete"}:
            return prior_shapes.delete(editor, event["part"])
        case {"tool": tool} if (tool == "span") == (len(editor.view.pair) == 1):
            return prior_shapes.draw(
                editor, tool, editor.pad_axes.read(event["points"]), keep_all=bool(event.get("shift"))
            )
    raise InputError("That tool belongs to another kind of scene.")


def _observe(editor: SimulatorEditor, row: int, share: float) -> SimulatorScene:
    spans = dials.reaches(editor.model)
    inputs, outputs = observed_table(editor.scene)
    row = int(np.clip(row, 0, len(spans) - 1))
    low, high = spans[row].tolist()
    outputs.flat[row] = round(low + share * (high - low), 2 - int(np.floor(np.log10(high - low)))) + 0.0
    rows = np.hstack([inputs, outputs]).tolist()
    return edits.change(editor.scene, observed=rows[0] if len(rows) == 1 else rows)
