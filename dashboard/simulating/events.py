"""Apply what happened on the pad and the two dials to the bench."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from priorpad.core.errors import InputError
from priorpad.core.scene import SimulatorScene, edits
from priorpad.core.scene.resolve_simulator import observed_table

from ..figures.romc import dials, line, plane
from ..figures.romc.view import STEPS
from . import prior_shapes
from .bench import Bench


def handle(bench: Bench, event: Mapping[str, Any]) -> None:
    match event:
        case {"type": "undo"}:
            bench.undo()
        case {"type": "redo"}:
            bench.redo()
        case {"type": "select", "belief": owner}:
            bench.prior_selected, bench.notice = owner == prior_shapes.PRIOR, None
            bench.look(seed=None)
        case {"type": "switch", "name": "step", "value": step} if step in STEPS:
            bench.look(step=step)
        case {"type": "switch", "name": "zoom", "value": value}:
            bench.look(zoomed=value == "zoom in")
        case {"type": "draw", "tool": "seed", "points": [*_, place]}:
            _pick(bench, place)
        case {"type": "draw" | "reshape" | "delete" | "dial"}:
            bench.edit(lambda _: _edited(bench, event), drag=event.get("drag"))


def _pick(bench: Bench, place: list[float]) -> None:
    bench.notice = None
    if bench.shown is not None:
        view = bench.view
        seed = (line if len(view.pair) == 1 else plane).seed_at(bench.shown, view, np.array(place))
        bench.look(seed=seed, near=tuple(place[: len(view.pair)]))


def _edited(bench: Bench, event: Mapping[str, Any]) -> SimulatorScene:
    match event:
        case {"type": "dial", "dial": "epsilon", "at": [power, _]}:
            return edits.update(
                bench.scene, "inference", epsilon=float(f"{10.0 ** np.clip(power, -99, 99):.2g}")
            )
        case {"type": "dial", "dial": "observation", "at": [share, height]}:
            return _observe(bench, round(-height), share)
        case {"type": "reshape"}:
            return prior_shapes.transform(bench, event["part"], event["from"], event["to"])
        case {"type": "delete"}:
            return prior_shapes.delete(bench, event["part"])
        case {"tool": tool} if (tool == "span") == (len(bench.view.pair) == 1):
            return prior_shapes.draw(
                bench, tool, bench.sheet.read(event["points"]), keep_all=bool(event.get("shift"))
            )
    raise InputError("That tool belongs to another kind of scene.")


def _observe(bench: Bench, row: int, share: float) -> SimulatorScene:
    spans, (inputs, outputs) = dials.reaches(bench.model), observed_table(bench.scene)
    row = int(np.clip(row, 0, len(spans) - 1))
    low, high = spans[row].tolist()
    outputs.flat[row] = round(low + share * (high - low), 2 - int(np.floor(np.log10(high - low)))) + 0.0
    rows = np.hstack([inputs, outputs]).tolist()
    return edits.change(bench.scene, observed=rows[0] if len(rows) == 1 else rows)
