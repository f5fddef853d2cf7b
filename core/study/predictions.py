"""A fit's predictions for every row of its table that has all the inputs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import expit

from ..bnn.draws import Draws
from ..scene import Rows
from ..tables import csv_text
from .bands import plausible
from .scores import mean_predictor


def predictions_csv(posterior: Draws) -> str:
    """In the table's order. The interval is the middle 90% of the function, without noise."""
    scene = posterior.model.scene
    label = f"chance of {scene.event}" if scene.classifies else f"predicted {scene.output_name}"
    return csv_text(["row", "use", *scene.names, scene.output_name, label, "low", "high"], _rows(posterior))


def _rows(posterior: Draws) -> Iterator[tuple[Any, ...]]:
    scene, data = posterior.model.scene, posterior.model.data
    parts: dict[str, Rows] = {"fitted": data, "held out": data.held_out, "unlabelled": data.unlabelled}
    index, compact, y = (
        np.concatenate([getattr(p, name) for p in parts.values()]) for name in ("index", "compact", "y")
    )
    use = np.empty(data.table.size, dtype=object)
    for name, part in parts.items():
        use[part.index] = name
    band, predictor = plausible(posterior), mean_predictor(posterior.functions, scene.classifies)
    for chunk in Rows(data.encoding, index, compact, y)[np.argsort(index)].chunks():
        ends = np.quantile(band(chunk.x), [0.05, 0.95], axis=0)
        figures = np.vstack([predictor(chunk.x), expit(ends) if scene.classifies else ends])
        cells = [data.table.cells(name, chunk.index) for name in [*scene.names, scene.output_name]]
        yield from zip((chunk.index + 1).tolist(), use[chunk.index], *cells, *figures.tolist(), strict=True)
