"""What each input does to the prediction, and how much it matters."""

from typing import Any

import numpy as np

from ..arrays import Floats
from ..scene import Rows
from .bands import BandDraws
from .scores import Predictor

_BACKGROUND = 64
_GRID = 17
_CATEGORIES = 12


def effect_curve(index: int, rows: Rows, band: BandDraws, others: dict[str, Predictor]) -> dict[str, Any]:
    """Partial dependence: the mean prediction over some rows, with one input set to each value in turn."""
    axis = rows.encoding.inputs[index]
    seen = rows.compact[:, index]
    if axis.categories is None:
        distinct = np.unique(seen[:20_000])
        grid = distinct if len(distinct) <= 2 else np.linspace(seen.min(), seen.max(), _GRID)
        at = grid.tolist()
    else:
        counts = np.bincount(seen.astype(int), minlength=len(axis.categories))
        grid = np.sort(np.argsort(-counts, kind="stable")[:_CATEGORIES])
        at = [axis.categories[code] for code in grid]
    background = rows.sample(_BACKGROUND).compact
    varied = np.tile(background, (len(grid), 1))
    varied[:, index] = np.repeat(grid, len(background))
    x = rows.encoding.expand(varied)

    def averaged(values: Floats) -> Floats:
        return np.asarray(values.reshape(*values.shape[:-1], len(grid), -1).mean(axis=-1))

    low, high = np.quantile(averaged(band(x)), [0.05, 0.95], axis=0)
    lines = {name: averaged(predictor(x)).tolist() for name, predictor in others.items()}
    return {"at": at, "low": low.tolist(), "high": high.tolist(), **lines}


def importances(rows: Rows, predictor: Predictor) -> list[float]:
    """For each input, the root mean square change in the prediction when its column is shuffled."""
    rows = rows.sample(1_024)
    order = np.random.default_rng(0).permutation(len(rows))
    usual = predictor(rows.x)
    found = []
    for index in range(rows.compact.shape[1]):
        shuffled = rows.compact.copy()
        shuffled[:, index] = shuffled[order, index]
        found.append(float(np.sqrt(np.mean((predictor(rows.encoding.expand(shuffled)) - usual) ** 2))))
    return found
