"""What a figure's file holds beside its picture. By default, no rows but those that the picture shows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from priorpad.core.loading.resolve_simulator import observed_table
from priorpad.core.scene import AnyScene, Scene, SimulatorScene, region_parts
from priorpad.core.scene.passing_on import (
    as_passed_on,
    has_own_rows,
    used_columns,
    with_fitted_rows_only,
    without_rows,
)

from ..plots.description import Axis
from ..plots.marks import Points
from ..plots.romc.small_plots import MOST_ROWS
from ..plots.section import Section, heights
from ..session.figure_draft import Carry, Draft, Pin
from ..session.links import has_own_observation
from ..session.sketch_editor import SketchEditor
from .panels import FigurePanel


def carried_draft(draft: Draft, panels: Sequence[FigurePanel]) -> tuple[Draft | None, str]:
    """The draft to embed in the file, or None if it carries none, and a sentence that says so."""
    carry = draft.style.carry
    if any(_has_code(pin.scene) for pin in draft.panels):
        return None, "A figure cannot carry Python code, so this one cannot be reopened."
    if carry == "nothing":
        return None, "The file carries no scene, and cannot be reopened."
    if any(_withholds_observation(pin.scene, carry, panels) for pin in draft.panels):
        return None, "A simulator cannot be stated without its observation, so the file carries no scene."
    shown = [_rows_in_use(panel.pin.scene) for panel in panels if _shows_its_rows(panel)]
    pins = tuple(_carried_pin(pin, carry, shown) for pin in draft.panels)
    own = Draft(draft.style, pins) if len(pins) > 1 else Draft(draft.style, single=pins[0])
    return own, _in_words(pins, draft.panels, carry)


def _carried_pin(pin: Pin, carry: Carry, shown: list[object]) -> Pin:
    scene = pin.scene
    if not isinstance(scene, Scene) or scene.data is None:
        return pin
    if scene.hides_data or carry == "all" or (carry == "shown" and not has_own_rows(scene)):
        return replace(pin, scene=as_passed_on(scene))
    if carry == "shown" and _rows_in_use(scene) in shown:
        return replace(pin, scene=with_fitted_rows_only(scene))
    return replace(pin, scene=without_rows(scene), rows_left_out=True)


def _in_words(pins: Sequence[Pin], whole: Sequence[Pin], carry: Carry) -> str:
    if carry == "all" and any(not isinstance(pin.scene, Scene) or pin.scene.data for pin in pins):
        return "The file carries the scene, data included, so that priorpad can reopen it."
    if not any(pin.rows_left_out for pin in pins):
        rows = " and the rows that it shows" if any(has_own_rows(pin.scene) for pin in pins) else ""
        return f"The file carries the scene{rows}, so that priorpad can reopen it."
    rows = "its data" if carry == "no-data" else "the rows that it does not show in full"
    fewer = any(len(a.scene.beliefs) < len(b.scene.beliefs) for a, b in zip(pins, whole, strict=True))
    return f"The file carries the scene, but not {rows}{', nor the beliefs that name rows' if fewer else ''}."


def _rows_in_use(scene: AnyScene) -> object:
    """A value that is equal for two scenes that read the same cells."""
    if not isinstance(scene, Scene) or scene.data is None:
        return None
    holdout = scene.evaluation and scene.evaluation.holdout
    return scene.data, scene.names, used_columns(scene, scene.data.table), holdout, _uses_unlabelled(scene)


def _uses_unlabelled(scene: Scene) -> bool:
    return any("unlabelled" in region_parts(belief.region) for belief in scene.beliefs)


def _shows_its_rows(panel: FigurePanel) -> bool:
    """Whether each row in use is a point within the axes, from which each of its cells in use can be read."""
    editor = panel.editor
    if not isinstance(editor, SketchEditor) or not editor.has_pad or not len(data := editor.model.data):
        return False
    scene = editor.scene
    cut = editor.cut
    # The others that have a point for each row leave out its output.
    drawing_rows = ("main", "map", "panels", *(["comparison"] if len(scene.inputs) == 1 else []))
    by = cut.by if len(cut.along) == 1 else None
    legible = {
        data.table.find(name) for name in [*cut.along, by, scene.output_name, *scene.output.columns] if name
    }
    if (
        panel.plot_name not in drawing_rows
        or not legible.issuperset(used_columns(scene, data.table))
        or len(data.held_out)
        or _uses_unlabelled(scene)
    ):
        return False
    drawn = {
        (x, y)
        for axes in panel.plot.panels
        for mark in axes.marks
        if isinstance(mark, Points)
        for x, y in zip(np.asarray(mark.x).tolist(), np.asarray(mark.y).tolist(), strict=True)
        if _in_view(x, axes.x) and _in_view(y, axes.y)
    }
    places = np.column_stack([Section(editor.model, cut).places(data), heights(data, scene)])[:, :2]
    return all((x, y) in drawn for x, y in places.tolist())


def _in_view(value: float, axis: Axis) -> bool:
    return axis.range is None or min(axis.range) <= value <= max(axis.range)


def _withholds_observation(scene: AnyScene, carry: Carry, panels: Sequence[FigurePanel]) -> bool:
    if not isinstance(scene, SimulatorScene) or carry == "all":
        return False
    if carry == "no-data":
        return True
    inputs, outputs = observed_table(scene)
    # With no more values than parameters, it is a summary that the posterior gives away.
    is_summary = inputs.size + outputs.size <= len(scene.parameters)
    is_drawn = (
        not inputs.size
        and outputs.size <= MOST_ROWS
        and any(
            each.plot_name == "observation" and each.editor.scene.observed == scene.observed
            for each in panels
        )
    )
    return has_own_observation(scene) and not is_summary and not is_drawn


def _has_code(scene: AnyScene) -> bool:
    code = scene.model.users_code if isinstance(scene, Scene) else scene.simulator.function
    return bool(code) or any(callable(belief.guide) for belief in scene.beliefs)
