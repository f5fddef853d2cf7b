"""A table's figures in words, for the page and the terminal."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ..fitting.methods import NAMES
from ..wording import rounded, signed
from .verdicts import SENTENCES, Verdict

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


def score(figures: Mapping[str, Any]) -> str:
    """One model's metrics on one line."""
    return ", ".join(form(figures[name]) for name, form in _METRICS.items() if figures.get(name) is not None)


def scores(metrics: Mapping[str, Any]) -> Iterator[str]:
    """A line for each model in the summary's `metrics`, on the held-out rows if there are any."""
    for name, found in metrics.items():
        yield f"{MODELS[name]}: {score(found['held_out'] or found['fitted'])}"


def gaps(groups: Mapping[str, Any]) -> Iterator[str]:
    """A line for each model in the summary's `groups`: the largest group minus the next."""
    for name, found in groups.items():
        first, second = (group["label"] for group in found["groups"][:2])
        listed = ", ".join(
            f"{GAPS[key]} {signed(gap)}" for key, gap in found["gaps"].items() if gap is not None
        )
        basis = f" (errors on {found['errors_on']})" if "errors_on" in found else ""
        yield f"{MODELS[name]}, {first} minus {second}: {listed or 'too few rows'}{basis}"


def sweep_method(trials: Sequence[Mapping[str, Any]]) -> str:
    """From the summary's `sweep`, whose method need not be that of the posterior."""
    expert = f", with the beliefs of {trials[0]['expert']}" if "expert" in trials[0] else ""
    return f"The sweep's fits are by {NAMES[trials[0]['method']]}{expert}."


def verdict_text(verdict: Verdict, no_evidence: str | None) -> str:
    """The verdict, with the reason why the data are no evidence if they are none."""
    if no_evidence is None or verdict == "contradicted":
        return SENTENCES[verdict]
    if verdict == "adds":
        return f"{SENTENCES[verdict]}, but the data cannot check it: {no_evidence}"
    return f"{SENTENCES[verdict]}: {no_evidence}"
