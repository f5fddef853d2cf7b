"""A guide learned from the data: a linear or logistic predictor of another column."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..errors import InputError, quote
from ..linear import MOST_ROWS, fit_linear
from ..scene import Rows, Scaling
from ..scene.schema import indicator_name
from ..scene.variables import values_of, variables_of
from ..space import Space
from .guides import unit


@dataclass(frozen=True)
class Learned:
    slopes: Floats
    scaling: Scaling
    facts: dict[str, object]

    def directions(self, points: Floats) -> Floats:
        return unit(self.slopes * self.scaling.rate(points))


def learn(name: str, space: Space) -> Learned:
    """From the rows that are fitted. A column that is an input is predicted from the other inputs."""
    data = space.table_rows()
    column, label = _target(name, space)
    y = values_of(data.table, column, label)[data.index]
    own = np.array([data.table.find(axis.name) == column for axis in data.encoding.inputs])
    rows = Rows(data.encoding, data.index, np.where(own, 0, data.compact), y, np.ones(len(y)))
    rows = rows[~np.isnan(y)].sample(MOST_ROWS)
    if own.all() or len(np.unique(rows.y)) < 2:
        raise InputError(f"{quote(name)} cannot be learned: that takes other inputs, and two or more values.")
    fitted = fit_linear(rows, space.scaling, "identity" if label is None else "logit")
    others = np.repeat(~own, [len(axis.features) for axis in data.encoding.inputs])
    predicted = np.concatenate([fitted(chunk.x) for chunk in rows.chunks()])
    if label is None:
        score = {"r2": float(1 - np.mean((predicted - rows.y) ** 2) / np.var(rows.y))}
    else:
        score = {"accuracy": float(np.mean((predicted > 0) == rows.y))}
    return Learned(
        fitted.slopes * others,
        space.scaling,
        {"predicts": column if label is None else indicator_name(column, label), **score},
    )


def _target(name: str, space: Space) -> tuple[str, object]:
    """The column, and for a logistic predictor the label whose log-odds it gives."""
    table = space.table_rows().table
    if name not in table.columns and name in (known := variables_of(table)):
        return known[name]
    column = table.column(name)
    labels = column.sorted_labels if len(column.values) <= 1_000 else []
    if len(labels) == 2:
        return table.find(name), labels[1]
    if column.kind == "category" and len(labels) != 1:
        example = indicator_name(table.find(name), column.labels[0])
        raise InputError(f"{quote(name)} has more than two labels. Name one, as in {quote(example)}.")
    return table.find(name), None
