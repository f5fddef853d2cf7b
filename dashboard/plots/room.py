"""A room's answers with their pool, and after the reveal the rows, the best guess and the posterior."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from priorpad.core import limits
from priorpad.core.arrays import Floats
from priorpad.core.fitting.draws import Draws, once_for_each
from priorpad.core.fitting.model import Model
from priorpad.core.fitting.pooled_draws import assign_components
from priorpad.core.questions.answers import as_stated
from priorpad.core.scene import Belief

from .axes import output_axis, variable_axis
from .description import Panel, Plot
from .marks import Curve, Dash, Filled, Mark, band_outline, joined
from .rows import all_of_the_rows
from .section import Section
from .style import Palette, expert_style, faint_curves, tint

_GRID = 96
_DRAWS = 400
_POOLED = 2_000
_LEVELS = (0.05, 0.5, 0.95)


class Shown(NamedTuple):
    """One answer."""

    label: str
    weight: float
    beliefs: Sequence[Belief]
    draws: Draws | None  # until there are some, what was drawn stands in for them


class _Curves(NamedTuple):
    x: Floats
    values: Floats  # (draws, points)
    quantiles: Floats  # (_LEVELS, points)


@once_for_each
def _curves(draws: Draws) -> _Curves:
    x = Section.of(draws.model).ticks(_GRID)
    values = as_stated(draws, x, _DRAWS).astype(np.float32)
    return _Curves(x[:, 0], values, np.quantile(values, _LEVELS, axis=0))


def room_plot(
    blank: Model, answers: Sequence[Shown], posterior: Draws | None, best: Shown | None, palette: Palette
) -> Plot:
    """`blank` is the model of the guests' pad. The rows come with their `posterior`."""
    marks = list(_answers(answers, palette))
    if drawn := [(each.weight, _curves(each.draws)) for each in answers if each.draws]:
        marks += _band("the pool", drawn[0][1].x, _pooled(drawn), palette.prior, "dash")
    if best and best.draws:
        x, _, (_, median, _) = _curves(best.draws)
        marks.append(
            Curve(x, median, palette.value, 3, "dashdot", name=f"best guess: {best.label}", role="best")
        )
    if posterior:
        x, _, quantiles = _curves(posterior)
        marks += _band("the posterior", x, quantiles, palette.posterior, "solid")
        marks += all_of_the_rows(Section.of(posterior.model), palette)
    scene = blank.scene
    return Plot(palette, [Panel(variable_axis(scene.inputs[0]), output_axis(scene), marks)])


def with_rows(plot: Plot, model: Model) -> Plot:
    """A guest's own plot, with this model's rows over it."""
    pad, *others = plot.panels
    rows = all_of_the_rows(Section.of(model), plot.palette)
    return replace(plot, panels=[replace(pad, marks=[*pad.marks, *rows]), *others])


def _answers(answers: Sequence[Shown], palette: Palette) -> Iterator[Mark]:
    if len(answers) > limits.FEW_EXPERTS:
        paths = [path for each in answers for path in _paths(each)]
        yield faint_curves(paths, len(answers), "each answer's median", palette)
        return
    for index, each in enumerate(answers):
        colour, dash = expert_style(index, palette)
        if each.draws:
            x, _, (low, _, high) = _curves(each.draws)
            yield Curve(
                *joined(np.column_stack([x, end]) for end in (low, high)), tint(colour, 0.45), 1, dash
            )
        yield Curve(*joined(_paths(each)), tint(colour, 0.7), 2, dash, name=each.label, role="expert")


def _paths(answer: Shown) -> list[Floats]:
    if answer.draws:
        x, _, (_, median, _) = _curves(answer.draws)
        return [np.column_stack([x, median])]
    bars = [[[x, b.low], [x, b.high]] for b in answer.beliefs for x in (b.at or {}).values()]
    return [np.array(path, dtype=float) for path in [*bars, *(b.curve for b in answer.beliefs if b.curve)]]


def _pooled(parts: Sequence[tuple[float, _Curves]]) -> Floats:
    counts = np.bincount(assign_components([weight for weight, _ in parts], _POOLED), minlength=len(parts))
    some = [
        own.values[np.linspace(0, len(own.values) - 1, count).astype(int)]
        for count, (_, own) in zip(counts, parts, strict=True)
    ]
    return np.quantile(np.concatenate(some), _LEVELS, axis=0)


def _band(name: str, x: Floats, quantiles: Floats, colour: str, dash: Dash) -> list[Mark]:
    low, median, high = quantiles
    return [
        Filled(*band_outline(x, low, high), tint(colour, 0.14), colour, name=f"middle 90% of {name}"),
        Curve(x, median, colour, 4, dash, name=f"median of {name}", role=name),
    ]
