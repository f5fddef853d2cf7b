"""Reading draws back in the expert's units: values, differences, and where a level is first crossed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import listed
from ..fitting.draws import Draws
from ..fitting.pooled_draws import assign_components
from ..scene.questions import Crossing, Difference, Place, Question
from ..wording import rounded

QUANTILES = (5, 25, 50, 75, 95)
_TICKS = 257
# The cells in which draws cross are divided again, with this many more ticks among them.
_FINER_TICKS = 256
_REFINEMENTS = 2
_MANY = 4_000
_FEW = 128


def as_stated(draws: Draws, x: Any, most: int = 100_000, subjects: Any = None) -> Floats:
    """Draws of the function in the terms that beliefs use: for classes and proportions, a chance.

    Args:
        draws: Of the prior or the posterior.
        x: In the user's units, (points, features).
        most: How many draws to take.
        subjects: As `Functions.values` takes them.

    Returns:
        Shape (draws, points).
    """
    values = draws.functions.subset(most).values(np.asarray(x, dtype=float), subjects)
    return draws.model.likelihood.expected(values)


def answer(parts: Sequence[tuple[float, Draws]], question: Question) -> dict[str, Any]:
    """Answers a question from draws.

    Args:
        parts: The draws of a mixture, with their shares.
        question: As `read_question` gave it.

    Returns:
        `quantiles` or, where it has bounds, the `probability` within them. A crossing also has `never`: its
        quantiles are of the draws that cross, and None if none does.
    """
    each = [_values(draws, question) for _, draws in parts]
    count = min(own.shape[1] for own in each)
    owners = assign_components([share for share, _ in parts], count)
    values, within = np.stack([own[:, :count] for own in each])[owners, :, np.arange(count)].T
    crosses = isinstance(question.about, Crossing)
    missing = float(np.mean(~np.isfinite(values)))
    more = {"never": missing} if crosses else {"undefined": missing} if missing else {}
    if question.low is None and question.high is None:
        finite = values[np.isfinite(values)]
        levels = {f"{each}%": float(np.percentile(finite, each)) for each in QUANTILES if len(finite)}
        return {"quantiles": levels or None} | more
    return {"probability": float(np.mean(within))} | more


def _values(draws: Draws, question: Question) -> Floats:
    """For each draw what the question is about, and whether that is within its bounds: (2, draws)."""

    def at(bound: float | Place) -> Floats | float:
        return (
            as_stated(draws, [bound], subjects=question.subjects)[:, 0] if isinstance(bound, tuple) else bound
        )

    about = question.about
    if isinstance(about, Crossing):
        values = _first_crossings(draws, about, question.subjects)
    else:
        values = np.asarray(
            at(about.first) - at(about.second) if isinstance(about, Difference) else at(about)
        )
    above = True if question.low is None else values > at(question.low)
    below = True if question.high is None else values < at(question.high)
    return np.array([values, np.broadcast_to(above & below, values.shape)], dtype=float)


def _first_crossings(draws: Draws, crossing: Crossing, subjects: Any) -> Floats:
    """For each draw, in the input's units, and NaN where it stays on one side all over the range."""
    model = draws.model
    functions = draws.functions.subset(_MANY if draws.done else _FEW)
    axis = model.scene.input_scaling.axis(crossing.axis)

    def excess_at(ticks: Floats) -> Floats:
        places = np.tile(np.array(crossing.start, dtype=float), (len(ticks), 1))
        places[:, crossing.axis] = axis.to_user(ticks)
        return np.asarray(model.likelihood.expected(functions.values(places, subjects)) - crossing.level)

    ticks = model.units.warp.ticks(crossing.axis, model.family.tick_count(crossing.axis, _TICKS))
    excess = excess_at(ticks)
    for _ in range(_REFINEMENTS):
        cells, crosses = _first_cells(excess)
        used = np.unique(cells[crosses])
        inner = np.linspace(ticks[used], ticks[used + 1], 2 + _FINER_TICKS // max(len(used), 1))[1:-1].ravel()
        order = np.argsort(np.append(ticks, inner))
        ticks = np.append(ticks, inner)[order]
        excess = np.hstack([excess, excess_at(inner)])[:, order]
    cells, crosses = _first_cells(excess)
    before, after = np.take_along_axis(excess, np.column_stack([cells, cells + 1]), axis=1).T
    share = before / np.where(before == after, 1, before - after)
    found = ticks[cells] + np.clip(share, 0, 1) * np.diff(ticks)[cells]
    return np.where(crosses, axis.to_user(found), np.nan)


def _first_cells(excess: Floats) -> tuple[Floats, Floats]:
    """For each draw, the first cell whose ends are not on one side, and whether it has one."""
    passes = np.sign(excess[:, :-1]) * np.sign(excess[:, 1:]) <= 0
    return passes.argmax(axis=1), np.asarray(passes.any(axis=1))


def answer_lines(question: str, answers: Mapping[str, Any], *, pooled: bool = False) -> Iterator[str]:
    """A line for each distribution's answer to a question, and one for any note. Experts' are `pooled`."""
    for key in [key for key in ("prior", "posterior") if key in answers]:
        found = answers[key]
        name = f"pooled {key}" if pooled else key
        if "probability" in found:
            text = f"{found['probability']:.0%} in the {name}"
        elif (levels := found["quantiles"]) is None:
            text = f"no draw of the {name} has one"
        else:
            spread = levels["95%"] - levels["5%"]
            low, lower, median, upper, high = (rounded(level, spread=spread) for level in levels.values())
            text = f"{name} median {median}, half in {lower} to {upper}, 90% in {low} to {high}"
        for key, words in (
            ("never", "never cross it within the range"),
            ("undefined", "are undefined there"),
        ):
            if found.get(key):
                text += f"; {max(found[key], 0.01):.0%} of the draws {words}"
        if held := found.get("held"):
            text += f", with {_held_in_words(held)}"
        yield f"{question}: {text}"
    notes = [answers[name].get("note") for name in ("prior", "posterior") if name in answers]
    yield from (f"{question}: {note}" for note in dict.fromkeys(notes) if note)


def _held_in_words(held: Mapping[str, Any]) -> str:
    parts = [
        f"{name} held at {rounded(value, 6) if isinstance(value, float) else value}"
        for name, value in held.items()
    ]
    return listed(parts, len(parts))
