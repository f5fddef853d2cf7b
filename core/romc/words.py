"""A posterior's figures as lines of text, for the terminal and the page."""

from collections.abc import Iterator, Mapping, Sequence
from math import floor, log10
from typing import Any

from ..wording import number, rounded


def estimate(name: str, moments: Mapping[str, Any]) -> str:
    """One entry of `Weighted.describe` as a line, rounded to three digits of its standard deviation."""
    places = 2 - floor(log10(moments["sd"])) if moments["sd"] else 6
    mean, deviation, low, high = (
        number(round(value, places)) for value in (moments["mean"], moments["sd"], *moments["interval_90"])
    )
    return f"{name}: {mean} ± {deviation}, 90% in {low} to {high}"


def answers(
    expectations: Mapping[str, float | None], predictions: Sequence[Mapping[str, Any]]
) -> Iterator[str]:
    """A line for each of a summary's expectations and predicted outputs."""
    for text, value in expectations.items():
        yield f"Mean of {text}: {'undefined' if value is None else rounded(value, 4)}"
    for found in predictions:
        place = ", ".join(f"{name} {rounded(value, 6)}" for name, value in found["at"].items())
        where = f" at {place}" if place else ""
        for name, moments in (found["outputs"] or {}).items():
            yield estimate(f"Predicted {name}{where}", moments)
        if found["undefined"]:
            yield f"{found['undefined']:.1%} of the predictions{where} are NaN or infinite, and left out"
