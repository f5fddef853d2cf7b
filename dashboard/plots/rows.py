"""The data on a plot of one input: values, or counts as shares and rates that are sized by their weight."""

from collections.abc import Iterator

import numpy as np

from priorpad.core import limits
from priorpad.core.arrays import Floats
from priorpad.core.fitting.model import Model
from priorpad.core.scene import Rows, Scene

from .marks import Marker, Points
from .style import Palette

_LARGEST = 20
_SMALLEST = 6


def heights(rows: Rows, scene: Scene) -> Floats:
    """Where each row is drawn. On a log axis a count of 0 stands on the axis's foot."""
    if scene.output.scale != "log":
        return rows.observed
    return np.where(rows.y > 0, rows.observed, scene.output_scaling.to_user(-0.96))


def marker_sizes(rows: Rows, usual: float) -> float | Floats:
    """The area goes with the trials or the exposure."""
    if not len(rows) or not np.ptp(rows.size):
        return usual
    return np.asarray(np.maximum(_LARGEST * np.sqrt(rows.size / rows.size.max()), _SMALLEST))


def rows_name(rows: Rows, scene: Scene, usual: str = "data") -> str:
    return f"{usual}, sized by {scene.output.size_column}" if len(rows) and np.ptp(rows.size) else usual


def row_marks(model: Model, palette: Palette) -> Iterator[Points]:
    scene = model.scene
    rows = model.data.sample(limits.SKETCH_ROWS)
    y = heights(rows, scene)
    sizes = marker_sizes(rows, 8)
    off_axis = (rows.y == 0) & (scene.output.scale == "log")
    for part, symbol, name in (
        (~off_axis, "circle", rows_name(rows, scene)),
        (off_axis, "open diamond", "a count of 0"),
    ):
        if part.any():
            size = sizes if isinstance(sizes, float | int) else sizes[part]
            outline = palette.paper if symbol == "circle" else palette.ink
            marker = Marker(palette.ink, size, symbol, outline, 1)  # type: ignore[arg-type]
            yield Points(rows.x[part, 0], y[part], marker, name=name, layer="data")
