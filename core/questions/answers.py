"""Reading draws back in the expert's units: values, differences, and where a level is first crossed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import listed
from ..fitting.draws import Draws
from ..fitting.pooled_draws import assign_components
from ..scene.quantities import (
    About,
    AlongAnInput,
    Crossing,
    Difference,
    EffectiveDose,
    Extreme,
    Parameter,
    Place,
    Question,
    Ratio,
)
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

    values = quantity(draws, question.about, question.subjects)
    above = True if question.low is None else values > at(question.low)
    below = True if question.high is None else values < at(question.high)
    return np.array([values, np.broadcast_to(above & below, values.shape)], dtype=float)


def quantity(draws: Draws, about: About, subjects: Any = None) -> Floats:
    """What each draw gives it, as (draws,). It is NaN where a draw has none."""
    if isinstance(about, Parameter):
        return np.asarray(draws.parameters[about.name])
    if isinstance(about, Extreme):
        line = _Line(draws, about, subjects)
        return line.axis.to_user(peaks(line.at(line.ticks) * (1 if about.is_highest else -1), line.ticks))
    if isinstance(about, Crossing | EffectiveDose):
        return _first_crossings(_Line(draws, about, subjects), about)
    if not isinstance(about, Difference | Ratio):
        return as_stated(draws, [about], subjects=subjects)[:, 0]
    first, second = as_stated(draws, list(about), subjects=subjects).T
    with np.errstate(all="ignore"):
        return np.asarray(first / second if isinstance(about, Ratio) else first - second)


class _Line:
    """Some draws along one input, with the others held. Places on it are in scaled units."""

    def __init__(self, draws: Draws, about: AlongAnInput, subjects: Any) -> None:
        model = draws.model
        self._expected = model.likelihood.expected
        self._functions = draws.functions.subset(_MANY if draws.done else _FEW)
        self._about = about
        self._subjects = subjects
        self.axis = model.scene.input_scaling.axis(about.axis)
        self.ticks = model.units.warp.ticks(about.axis, model.family.tick_count(about.axis, _TICKS))

    def at_places(self, places: Any) -> Floats:
        return self._expected(self._functions.values(np.array(places, dtype=float), self._subjects))

    def at(self, ticks: Floats) -> Floats:
        places = np.tile(np.array(self._about.start, dtype=float), (len(ticks), 1))
        places[:, self._about.axis] = self.axis.to_user(ticks)
        return self.at_places(places)


def peaks(heights: Floats, ticks: Floats) -> Floats:
    """Each curve's best tick, moved to the top of the parabola through it and its neighbours."""
    heights = np.nan_to_num(heights.astype(float), nan=-1e300)
    best = heights.argmax(axis=1)
    around = np.clip(best, 1, len(ticks) - 2)[:, None] + [-1, 0, 1]
    x = ticks[around]
    with np.errstate(all="ignore"):
        rise, fall = (np.diff(np.take_along_axis(heights, around, axis=1)) / np.diff(x)).T
        top = (x[:, 0] + x[:, 1] + (x[:, 2] - x[:, 0]) * rise / (rise - fall)) / 2
    return np.asarray(np.where((best == around[:, 1]) & np.isfinite(top), top, ticks[best]))


def _first_crossings(line: _Line, about: Crossing | EffectiveDose) -> Floats:
    """For each draw, in the input's units, and NaN where it stays on one side all over the range."""
    level: Floats | float
    if isinstance(about, EffectiveDose):
        level = line.at(np.array([-1.0, 1.0])) @ [[1 - about.share], [about.share]]
    else:
        level = about.level + (line.at_places([about.baseline]) if about.baseline else 0)

    def excess_at(ticks: Floats) -> Floats:
        return np.asarray(line.at(ticks) - level)

    ticks = line.ticks
    excess = excess_at(ticks)
    for _ in range(_REFINEMENTS):
        cells, crosses = _first_cells(excess)
        used = np.unique(cells[crosses])
        inner = np.linspace(ticks[used], ticks[used + 1], 2 + _FINER_TICKS // max(len(used), 1))[1:-1].ravel()
        order = np.argsort(np.append(ticks, inner))
        ticks = np.append(ticks, inner)[order]
        excess = np.hstack([excess, excess_at(inner)])[:, order]
    return line.axis.to_user(crossings(excess, ticks))


def crossings(excess: Floats, ticks: Floats) -> Floats:
    """Where each curve (curves, ticks) first passes 0, by straight lines between the ticks, or else NaN."""
    cells, crosses = _first_cells(excess)
    before, after = np.take_along_axis(excess, np.column_stack([cells, cells + 1]), axis=1).T
    share = before / np.where(before == after, 1, before - after)
    found = ticks[cells] + np.clip(share, 0, 1) * np.diff(ticks)[cells]
    return np.where(crosses, found, np.nan)


def _first_cells(excess: Floats) -> tuple[Floats, Floats]:
    """For each draw, the first cell whose ends are not on one side, and whether it has one."""
    passes = excess[:, :-1] * excess[:, 1:] <= 0
    return passes.argmax(axis=1), np.asarray(passes.any(axis=1))


def answer_lines(question: str, answers: Mapping[str, Any], *, pooled: bool = False) -> Iterator[str]:
    """`answer_texts`, each after the question."""
    return (f"{question}: {text}" for text in answer_texts(answers, pooled=pooled))


def answer_texts(answers: Mapping[str, Any], *, pooled: bool = False, brief: bool = False) -> Iterator[str]:
    """The posterior's answer, the prior's, and any note. With groups there is one for each.

    Args:
        answers: As `Result.ask` gives them.
        pooled: Whether they are of several experts.
        brief: Whether to leave out the middle half.
    """
    keys = [key for key in ("posterior", "prior") if key in answers]
    for key in keys:
        found = answers[key]
        name = f"pooled {key}" if pooled else key
        by = found.get("by")
        held = {axis: value for axis, value in (found.get("held") or {}).items() if axis != by}
        ending = f", with {_held_in_words(held)}" if held else ""
        for each in found.get("groups") or [found]:
            whose = f"{by} {each['label']}: " if by else ""
            yield whose + _in_words(each, name, brief) + ending
    yield from filter(None, dict.fromkeys(answers[key].get("note") for key in keys))


def _in_words(found: Mapping[str, Any], name: str, brief: bool) -> str:
    if "probability" in found:
        text = f"{found['probability']:.0%} in the {name}"
    elif (levels := found["quantiles"]) is None:
        text = f"no draw of the {name} has one"
    else:
        spread = levels["95%"] - levels["5%"]
        low, lower, median, upper, high = (rounded(level, spread=spread) for level in levels.values())
        half = "" if brief else f" half in {lower} to {upper},"
        text = f"{name} median {median},{half} 90% in {low} to {high}"
    for key, words in (("never", "never cross it within the range"), ("undefined", "are undefined there")):
        if found.get(key):
            text += f"; {max(found[key], 0.01):.0%} of the draws {words}"
    return text


def _held_in_words(held: Mapping[str, Any]) -> str:
    parts = [
        f"{name} held at {rounded(value, 6) if isinstance(value, float) else value}"
        for name, value in held.items()
    ]
    return listed(parts, len(parts))
