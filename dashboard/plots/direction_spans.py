"""Beliefs about direction on a plot of one input: where the function is to rise, fall or be flat."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.beliefs.field import Field
from priorpad.core.fitting.model import Model
from priorpad.core.scene.slices import Slice

from .annotations import Label, ShadedSpan, Words
from .marks import BELIEFS_LAYER
from .memory import remembered
from .section import Section
from .style import Palette, tint

# The types of belief whose guide gives the function's direction.
DIRECTION_TYPES = ("monotone", "invariant")

_CLAIMS = {1: ("↗", "rises"), -1: ("↘", "falls"), 0: ("→", "flat")}
_MOST_SPANS = 60
_CELLS_FOR_WORDS = 60  # of 800; a narrower span has room for its arrow alone


def direction_spans(section: Section, palette: Palette) -> tuple[tuple[ShadedSpan, ...], tuple[Label, ...]]:
    """A shaded stretch, and its label, wherever a belief asks one thing."""
    return _direction_spans(section.model, section.cut, palette)


@remembered
def _direction_spans(
    model: Model, cut: Slice, palette: Palette
) -> tuple[tuple[ShadedSpan, ...], tuple[Label, ...]]:
    section = Section(model, cut)
    found = [
        span
        for number, field in section.fields.items()
        if field.belief.type in DIRECTION_TYPES
        for span in _spans(section, field, number, palette)
    ]
    return tuple(span for span, _ in found), tuple(label for _, label in found)


def _spans(
    section: Section, field: Field, number: int, palette: Palette
) -> Iterator[tuple[ShadedSpan, Label]]:
    edges = np.linspace(-1, 1, 801)
    cells = (edges[1:, None] + edges[:-1, None]) / 2
    directions, level = field.read(cells)
    claims = np.where(level, 0, np.sign(directions[:, 0]))
    asked = field.area.contains(cells) & (directions[:, 0] != 0)
    runs = [list(run) for _, run in groupby(range(len(cells)), key=lambda cell: (asked[cell], claims[cell]))]
    on = field.belief.enabled
    for run in [run for run in runs if asked[run[0]]][:_MOST_SPANS]:
        arrow, word = _CLAIMS[int(claims[run[0]])]
        colour = getattr(palette, word)
        left, right = section.scaling.to_user(edges[[run[0], run[-1] + 1]]).tolist()
        fill = tint(colour, 0.07 if on else 0)
        span = ShadedSpan(left, right, fill, tint(colour, 0.55), "solid" if on else "dot", BELIEFS_LAYER)
        state = "" if on else " (off)"
        words = Words(bold=str(number), plain=f" {arrow} {word}{section.groups_in_words(field)}{state}")
        label = Label(
            words if len(run) > _CELLS_FOR_WORDS else Words(arrow),
            left,
            1,
            y_is_share=True,
            anchor_y="top",
            shift=(4, -3 - 19 * _row(section, number, run, cells)),
            size=16,
            colour=colour,
            layer=BELIEFS_LAYER,
        )
        yield span, label


def _row(section: Section, number: int, run: list[int], cells: Floats) -> int:
    """A label steps down a row for each earlier span that lies under it."""
    under_label = cells[run[len(run) // 20 + 1 : 70] or run]
    return sum(
        bool(earlier.belief.type in DIRECTION_TYPES and earlier.area.contains(under_label).any())
        for other, earlier in section.fields.items()
        if other < number
    )
