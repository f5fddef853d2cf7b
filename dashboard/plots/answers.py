"""Answers to questions: marked on a curve's plot, and as intervals under each variant of the scene."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from priorpad.core.fitting.draws import Draws
from priorpad.core.questions.answers import as_stated, quantity
from priorpad.core.scene.quantities import AlongAnInput, Difference, Question, Ratio, places_of
from priorpad.core.scene.questions import for_each_group, read_question

from .axes import category_axis
from .description import Axis, Margins, Panel, Plot
from .marks import Curve, Label, Mark, Marker, Points, VerticalLine, Words, joined
from .section import Section
from .style import Palette, tint

LAYER = "answers"
_LEVELS = (0.05, 0.5, 0.95)
_DRAWS = 256


def answer_marks(
    section: Section, draws: Draws, questions: Sequence[str], palette: Palette
) -> tuple[list[Mark], list[Label]]:
    """Each answer that lies on this slice as its median and 90% interval, with its question's letter."""
    marks: list[Mark] = []
    labels = []
    for index, text in enumerate(questions):
        _, groups = for_each_group(text, section.model.scene) or (
            None,
            {None: read_question(text, section.model.scene)},
        )
        for x, y in [bar for question in groups.values() for bar in _bar(section, draws, question)]:
            dot = Marker(palette.paper, 10, "diamond", palette.ink, 2)
            marks.append(
                Curve(
                    x[::2],
                    y[::2],
                    palette.ink,
                    2.5,
                    name="an answer, with 90%",
                    in_legend=not marks,
                    layer=LAYER,
                )
            )
            marks.append(Points(x[1:2], y[1:2], dot, layer=LAYER))
            words = Words(bold=letter_of(index))
            labels.append(
                Label(
                    words,
                    x[2],
                    y[2],
                    anchor_x="right" if x[0] == x[2] else "left",
                    anchor_y="bottom" if x[0] == x[2] else "top",
                    shift=(-3, 0) if x[0] == x[2] else (3, 0),
                    size=16,
                    background=tint(palette.paper, 0.7),
                    layer=LAYER,
                )
            )
    return marks, labels


def letter_of(index: int) -> str:
    """Beliefs have the numbers."""
    return chr(ord("A") + index)


def _bar(section: Section, draws: Draws, question: Question) -> Iterator[tuple[list[float], list[float]]]:
    """Its ends and middle, if it is on the slice. A contrast stands on its second place's median."""
    about = question.about
    [column] = section.cut.columns
    if not (places := places_of(about)) or (isinstance(about, AlongAnInput) and about.axis != column):
        return
    place = np.array([places[0]])
    if not any(np.allclose(group.features(place[:, column]), place) for group in section.cut.groups.values()):
        return
    values = quantity(draws, about, question.subjects)
    if np.isfinite(values).mean() < 0.5:
        return
    levels = np.quantile(values[np.isfinite(values)], _LEVELS)

    def median_at(where: Any) -> float:
        return float(np.median(as_stated(draws, where, _DRAWS, question.subjects)))

    if isinstance(about, AlongAnInput):
        place[0, column] = levels[1]
        yield levels.tolist(), [median_at(place)] * 3
        return
    if isinstance(about, Difference | Ratio):
        levels = (np.multiply if isinstance(about, Ratio) else np.add)(levels, median_at([about.second]))
    yield [float(place[0, column])] * 3, levels.tolist()


def sensitivity_plot(question: str, rows: Sequence[Mapping[str, Any]], palette: Palette) -> Plot:
    """`rows` are those of `Result.sensitivity`."""
    is_a_chance = "probability" in rows[0]
    middles = np.array([row["probability" if is_a_chance else "median"] for row in rows])
    places = np.arange(len(rows), dtype=float)
    bars = (
        []
        if is_a_chance
        else [np.array([[row["low"], y], [row["high"], y]]) for y, row in zip(places, rows, strict=True)]
    )
    marks: list[Mark] = [Curve(*joined(bars), palette.posterior, 3, name="middle 90%")] * bool(bars)
    marks.append(
        Points(middles, places, Marker(palette.ink, 10), name="probability" if is_a_chance else "median")
    )
    names = [row["variant"] + " (not converged)" * (not row["converged"]) for row in rows]
    ends = np.array([0, 1]) if is_a_chance else np.array(bars)[..., 0]
    ends = ends[np.isfinite(ends)]
    room = 0.04 * np.ptp(ends) if len(ends) else 0
    longest = min(max(map(len, names)), 40)
    panel = Panel(
        Axis(question, (ends.min() - room, ends.max() + room) if room else None),
        category_axis("", (len(rows) - 0.5, -0.5), names, longest),
        marks,
        shapes=[VerticalLine(float(middles[0]), palette.flat)] * bool(np.isfinite(middles[0])),
    )
    return Plot(palette, [panel], margins=Margins(left=16 + 8 * longest))
