"""How well predictions match rows, in all and group by group."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy.special import expit

from ..arrays import Floats
from ..fitting.functions import Functions
from ..scene import Dataset, Rows

# Features -> the predicted value, or for classification the chance of the second class.
Predictor: TypeAlias = Callable[[Floats], Floats]

DRAWS = 64


def mean_predictor(functions: Functions, classifies: bool) -> Predictor:
    few = functions.subset(DRAWS)
    return lambda x: (expit(few.values(x)) if classifies else few.values(x)).mean(axis=0)


def predictions(predictor: Predictor, rows: Rows) -> Floats:
    return np.concatenate([np.zeros(0), *(predictor(chunk.x) for chunk in rows.chunks())])


def losses(predicted: Floats, y: Floats, classifies: bool) -> Floats:
    """For each row, the log loss or the squared error."""
    if classifies:
        return np.asarray(-np.log(np.clip(np.where(y == 1, predicted, 1 - predicted), 1e-12, 1)))
    return np.asarray((predicted - y) ** 2)


def metrics(predicted: Floats, y: Floats, classifies: bool) -> dict[str, float | None]:
    loss = float(losses(predicted, y, classifies).mean())
    if classifies:
        return {"accuracy": float(np.mean((predicted > 0.5) == y)), "log_loss": loss}
    explained = 1 - loss / float(np.var(y)) if np.var(y) > 0 else None
    return {"rmse": loss**0.5, "mae": float(np.abs(predicted - y).mean()), "r2": explained}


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
