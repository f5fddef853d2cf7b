"""A fit's predictions and how well they match the rows: in all, by group, in words, and as CSV."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from .. import thresholds
from ..arrays import Floats, Mask
from ..errors import listed
from ..fitting.draws import Draws
from ..fitting.laplace import linearised
from ..scene import Dataset, Rows
from ..tables import csv_text
from ..wording import rounded, signed, unused

# Features (points, features) -> the predicted value, chance or rate, as (points,) or (draws, points).
Predictor: TypeAlias = Callable[[Floats], Floats]

DRAWS = 64
SCORED_ROWS = 100_000
LAPLACE_NOTE = "With MAP, the band is a Laplace approximation that leaves out the beliefs."
MODELS = {"network": "this model", "without_beliefs": "without beliefs", "linear": "linear baseline"}
GAPS = {
    "mean_prediction": "mean prediction",
    "false_positive": "false positives",
    "false_negative": "false negatives",
}
_METRICS: dict[str, Callable[[float], str]] = {
    "accuracy": "accuracy {:.2%}".format,
    "log_loss": "log loss {:.3f}".format,
    "rmse": lambda error: f"RMSE {rounded(error)}",
    "mae": lambda error: f"mean absolute error {rounded(error)}",
    "deviance": lambda mean: f"mean deviance {rounded(mean)}",
    "r2": "R² {:.3f}".format,
}

_CHUNK = 8_192
_INTERVAL = "low to high: interval for the mean"


def judged_rows(data: Dataset) -> Rows:
    """The held-out rows, or failing those the fitted ones."""
    return (data.held_out if len(data.held_out) else data).sample(SCORED_ROWS)


def band_draws(draws: Draws) -> Predictor:
    """A predictor of (draws, points): by some of the draws, or for MAP by a Laplace approximation."""
    model = draws.model
    functions = draws.functions
    values = linearised(model, functions, DRAWS) if draws.method == "map" else functions.subset(DRAWS).values
    return lambda features: model.likelihood.expected(values(features))


def mean_predictor(draws: Draws) -> Predictor:
    """A predictor of (points,): the mean over a few of the draws."""
    few = draws.functions.subset(DRAWS)
    return lambda x: draws.model.likelihood.expected(few.values(x)).mean(axis=0)


def predictions(predictor: Predictor, rows: Rows) -> Floats:
    """A prediction for each row, as (rows,), made in chunks so that memory stays flat."""
    return np.concatenate([np.zeros(0), *(predictor(chunk.x) for chunk in rows.chunks())])


def group_rates(predictor: Predictor, data: Dataset, column: str) -> dict[str, Any]:
    """Each group's mean prediction and error rates.

    A mean prediction does not look at the outcome, so it is over the whole table. Error rates are over the
    held-out rows where both groups have enough of each class there, and otherwise over the whole table too.

    Args:
        predictor: Gives (points,).
        data: The fitted and the held-out rows.
        column: Its labels are the groups.

    Returns:
        `groups`, the largest first; `gaps` of the largest over the next; and for classes `errors_on`.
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
    enough = min(counts) >= thresholds.ROWS_FOR_A_RATE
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


def score_text(figures: Mapping[str, Any]) -> str:
    """One model's metrics on one line."""
    return ", ".join(form(figures[name]) for name, form in _METRICS.items() if figures.get(name) is not None)


def score_lines(metrics: Mapping[str, Any]) -> Iterator[str]:
    """A line for each model in the summary's `metrics`, on the held-out rows if there are any."""
    for name, found in metrics.items():
        yield f"{MODELS[name]}: {score_text(found['held_out'] or found['fitted'])}"


def gap_lines(groups: Mapping[str, Any]) -> Iterator[str]:
    """A line for each model in the summary's `groups`: the largest group minus the next."""
    for name, found in groups.items():
        first, second = (group["label"] for group in found["groups"][:2])
        listed = ", ".join(
            f"{GAPS[key]} {signed(gap)}" for key, gap in found["gaps"].items() if gap is not None
        )
        basis = f" (errors on {found['errors_on']})" if "errors_on" in found else ""
        yield f"{MODELS[name]}, {first} minus {second}: {listed or 'too few rows'}{basis}"


def predictions_csv(posterior: Draws) -> str:
    """The whole table with predictions. A row that lacks an input has none, and its `use` says why."""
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
