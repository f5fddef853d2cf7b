"""How well predictions match rows, in all and group by group."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ..arrays import Floats, Mask
from ..fitting.draws import Draws
from ..scene import Dataset, Rows

# Features -> the predicted value, chance or rate.
Predictor: TypeAlias = Callable[[Floats], Floats]

DRAWS = 64
SCORED_ROWS = 100_000
# With fewer, the standard error of an error rate can pass 0.09.
_ROWS_FOR_A_RATE = 30


def mean_predictor(draws: Draws) -> Predictor:
    """The mean over a few of the draws."""
    few = draws.functions.subset(DRAWS)
    return lambda x: draws.model.likelihood.expected(few.values(x)).mean(axis=0)


def predictions(predictor: Predictor, rows: Rows) -> Floats:
    """One for each row, as (rows,), made in chunks so that memory stays flat."""
    return np.concatenate([np.zeros(0), *(predictor(chunk.x) for chunk in rows.chunks())])


def group_rates(predictor: Predictor, data: Dataset, column: str) -> dict[str, Any]:
    """Each group's figures, the largest group first, and the gaps of the largest over the next.

    A mean prediction does not look at the outcome, so it is over the whole table. Error rates are over the
    held-out rows where both groups have enough of each class there, and otherwise over the whole table too.
    """
    labels = data.table.column(column).sorted_labels
    member = data.table.indices(column, labels)
    sizes = np.bincount(member[~np.isnan(member)].astype(int), minlength=len(labels))
    order = np.argsort(-sizes, kind="stable")
    share = min(1, SCORED_ROWS / (len(data) + len(data.held_out)))
    parts = [rows.sample(int(np.ceil(share * len(rows)))) for rows in (data, data.held_out)]
    predicted = np.concatenate([predictions(predictor, rows) for rows in parts])
    y = np.concatenate([rows.y for rows in parts])
    member = member[np.concatenate([rows.index for rows in parts])]
    held_out = np.arange(len(y)) >= len(parts[0])
    counts = [np.sum(held_out & (member == index) & (y == label)) for index in order[:2] for label in (0, 1)]
    enough = min(counts) >= _ROWS_FOR_A_RATE
    judged = held_out if enough else np.ones_like(held_out)
    groups = []
    for index in order:
        inside = member == index
        rates = {"mean_prediction": _mean(predicted[inside])}
        if data.classes is not None:
            rates["false_positive"] = _mean(predicted[inside & judged & (y == 0)] > 0.5)
            rates["false_negative"] = _mean(predicted[inside & judged & (y == 1)] <= 0.5)
        groups.append({"label": labels[index], "rows": int(inside.sum()), **rates})
    first, second = groups[:2]
    gaps = {
        name: None if None in (first[name], second[name]) else first[name] - second[name] for name in rates
    }
    basis = {} if data.classes is None else {"errors_on": "held-out rows" if enough else "all rows"}
    return {"groups": groups, "gaps": gaps, **basis}


def _mean(values: Floats | Mask) -> float | None:
    return float(values.mean()) if len(values) else None
