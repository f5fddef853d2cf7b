"""How well predictions match rows, in all and group by group."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ..arrays import Floats
from ..fitting.draws import Draws
from ..scene import Dataset, Rows

# Features -> the predicted value, chance or rate.
Predictor: TypeAlias = Callable[[Floats], Floats]

DRAWS = 64


def mean_predictor(draws: Draws) -> Predictor:
    """The mean over a few of the draws."""
    few = draws.functions.subset(DRAWS)
    return lambda x: draws.model.likelihood.expected(few.values(x)).mean(axis=0)


def predictions(predictor: Predictor, rows: Rows) -> Floats:
    """One for each row, as (rows,), made in chunks so that memory stays flat."""
    return np.concatenate([np.zeros(0), *(predictor(chunk.x) for chunk in rows.chunks())])


def group_rates(predicted: Floats, rows: Rows, data: Dataset, column: str) -> dict[str, Any]:
    """Each group's figures, the largest group first, and the gaps of the largest over the next."""
    labels = data.table.column(column).sorted_labels
    member = data.table.indices(column, labels)
    sizes = np.bincount(member[~np.isnan(member)].astype(int), minlength=len(labels))
    groups = []
    for index in np.argsort(-sizes, kind="stable"):
        inside = member[rows.index] == index
        own = predicted[inside]
        y = rows.y[inside]
        rates = {"mean_prediction": _mean(own)}
        if data.classes is not None:
            rates |= {"false_positive": _mean(own[y == 0] > 0.5), "false_negative": _mean(own[y == 1] <= 0.5)}
        groups.append({"label": labels[index], "rows": len(y), **rates})
    first, second = groups[:2]
    gaps = {
        name: None if None in (first[name], second[name]) else first[name] - second[name] for name in rates
    }
    return {"groups": groups, "gaps": gaps}


def _mean(values: Floats) -> float | None:
    return float(values.mean()) if len(values) else None
