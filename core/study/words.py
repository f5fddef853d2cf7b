"""A table's figures in words, for the page and the terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

MODELS = {"network": "this network", "without_beliefs": "without beliefs", "linear": "linear baseline"}
GAPS = {
    "mean_prediction": "mean prediction",
    "false_positive": "false positives",
    "false_negative": "false negatives",
}
_METRICS = {
    "accuracy": "accuracy {:.2%}",
    "log_loss": "log loss {:.3f}",
    "rmse": "RMSE {:.3g}",
    "mae": "mean absolute error {:.3g}",
    "r2": "R² {:.3f}",
}


def score(figures: Mapping[str, Any]) -> str:
    return ", ".join(
        form.format(figures[name]) for name, form in _METRICS.items() if figures.get(name) is not None
    )


def scores(metrics: Mapping[str, Any]) -> Iterator[str]:
    for name, found in metrics.items():
        yield f"{MODELS[name]}: {score(found['held_out'] or found['fitted'])}"


def gaps(groups: Mapping[str, Any]) -> Iterator[str]:
    for name, found in groups.items():
        first, second = (group["label"] for group in found["groups"][:2])
        listed = ", ".join(f"{GAPS[key]} {gap:+.3g}" for key, gap in found["gaps"].items() if gap is not None)
        yield f"{MODELS[name]}, {first} minus {second}: {listed or 'too few rows'}"
