"""A fit's predictions, beside every row and column of its table."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..errors import listed
from ..fitting.draws import Draws
from ..tables import csv_text
from ..wording import unused
from .scores import band_draws, mean_predictor

_CHUNK = 8_192
_INTERVAL = "low to high: interval for the mean"


def predictions_csv(posterior: Draws) -> str:
    """In the table's order. A row that lacks an input has no prediction, and its `use` says which."""
    scene = posterior.model.scene
    table = posterior.model.data.table
    label = f"chance of {scene.event}" if scene.predicts_chance else f"predicted {scene.quantity}"
    used = [*scene.names, scene.output_name]
    row, use, *figures = (unused(name, used) for name in ("row", "use", label, "low", "high", _INTERVAL))
    names = [row, use, *used, *figures]
    others = [name for name in table.columns if name not in set(map(table.find, used))]
    names += [f"{name} (data)" if name in names else name for name in others]
    return csv_text(names, _rows(posterior, others))


def _rows(posterior: Draws, others: list[str]) -> Iterator[list[Any]]:
    scene = posterior.model.scene
    data = posterior.model.data
    table = data.table
    compact = data.encoding.compact(data.table)
    use = np.empty(table.size, dtype=object)
    for name, part in [("fitted", data), ("held out", data.held_out), ("unlabelled", data.unlabelled)]:
        use[part.index] = name
    band = band_draws(posterior)
    predictor = mean_predictor(posterior)
    for first in range(0, table.size, _CHUNK):
        chunk = slice(first, first + _CHUNK)
        gaps = np.isnan(compact[chunk])
        complete = np.asarray(~gaps.any(axis=1))
        figures = np.full((len(gaps), 3), np.nan)
        if complete.any():
            x = data.encoding.expand(compact[chunk][complete])
            ends = np.quantile(band(x), [0.05, 0.95], axis=0)
            figures[complete] = np.vstack([predictor(x), ends]).T
        own = zip(*(table.cells(name, chunk) for name in [*scene.names, scene.output_name]), strict=True)
        rest = [table.cells(name, chunk) for name in others]
        for index, (cells, numbers) in enumerate(zip(own, figures.tolist(), strict=True)):
            why = use[first + index] or f"no {listed(np.array(scene.names)[gaps[index]])}"
            level = "90%" if complete[index] else None
            yield [first + index + 1, why, *cells, *numbers, level, *(column[index] for column in rest)]
