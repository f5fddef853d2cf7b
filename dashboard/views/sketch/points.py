"""Adding, moving and erasing data points, and erasing drawn lines. Places are in the pad's scaled units."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from priorpad.core.arrays import Floats, Mask
from priorpad.core.editing import edits
from priorpad.core.editing.rows import edit_rows, size_column_of
from priorpad.core.errors import InputError
from priorpad.core.fitting.model import Model
from priorpad.core.scene import Scene

from ...session.pad_axes import PadAxes, resample
from .shapes import data_points


def add(model: Model, places: Floats, value: Any = None) -> Scene:
    """`value` is the output of points on a map; on a line it is their height."""
    if len(model.scene.inputs) == 2 and value is None:
        raise InputError("Type the point's value in the box beside the tool, then click.")
    rows = [
        _row(model.scene, place, value, model.usual_size) for place in PadAxes.of(model.scene).write(places)
    ]
    return edit_rows(model.scene, {}, rows)


def move(model: Model, start: Floats, end: Floats | None) -> Scene:
    """Move the point at `start`, or with no `end` delete it."""
    scene = model.scene
    axes = PadAxes.of(model.scene)
    distances = np.linalg.norm(axes.scaling.to_scaled(data_points(model)) - start, axis=1)
    if not len(distances) or distances.min() > 0.02:
        raise InputError("That point is no longer there.")
    index = int(distances.argmin())
    moved = (
        None if end is None else _row(scene, axes.write(end[None])[0], None, float(model.data.size[index]))
    )
    if moved is not None and len(scene.inputs) == 2:
        del moved[scene.output_name]
    return edit_rows(scene, {int(model.data.index[index]): moved})


def under_eraser(path: Floats, reach: Floats) -> Callable[[Floats], Mask]:
    """A test of places. `reach` is the eraser's two radii."""
    swept = scipy.spatial.KDTree(resample(path / reach, 0.3, most=5_000))
    return lambda scaled: np.asarray(swept.query(scaled / reach)[0] <= 1)


def erase_rows(model: Model, touched: Callable[[Floats], Mask]) -> Scene | None:
    """None if no point is touched."""
    hit = touched(PadAxes.of(model.scene).scaling.to_scaled(data_points(model)))
    return edit_rows(model.scene, dict.fromkeys(model.data.index[hit].tolist())) if hit.any() else None


def erase_lines(before: Scene, touched: Callable[[Floats], Mask]) -> Scene:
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
