"""What is drawn of the rows beside their points: subjects' lines and curves, and the arrows of bounds."""

from collections.abc import Iterator

import numpy as np

from priorpad.core import limits
from priorpad.core.arrays import Floats
from priorpad.core.fitting.draws import Draws
from priorpad.core.questions.answers import as_stated
from priorpad.core.scene import Rows
from priorpad.core.scene.subjects import TYPICAL

from .marks import Curve, Filled, Mark, Marker, Points, Symbol, band_outline, joined
from .section import Section, heights, row_marks
from .style import Palette, tint

_ARROW = 0.11  # in scaled units
_MANY_LINES = 40
_DRAWS = 400
_HEADS: dict[int, tuple[Symbol, str]] = {-1: ("triangle down", "below this"), 1: ("triangle", "above this")}


def all_of_the_rows(section: Section, palette: Palette, some: Rows | None = None) -> Iterator[Mark]:
    """The rows, or `some` of them, on a plot of one input: their points, over their lines and arrows."""
    rows = (section.model.data if some is None else some).sample(limits.SKETCH_ROWS)
    yield from _subject_lines(section, palette, rows)
    yield from _bound_arrows(section, palette, rows)
    yield from row_marks(section, palette, rows)


def _subject_lines(section: Section, palette: Palette, rows: Rows) -> Iterator[Mark]:
    """Each subject's rows, joined along the axis. Where it has several at one place, through their mean."""
    model = section.model
    if model.pooling is None or rows.subjects is None or not len(rows):
        return
    scene = section.scene
    by = rows.compact[:, model.scene.names.index(section.cut.by)] if section.cut.by else np.zeros(len(rows))
    keys = np.column_stack([rows.subjects[:, model.pooling.inner.index], by, section.places(rows)[:, 0]])
    places, where = np.unique(keys, axis=0, return_inverse=True)
    y = np.bincount(where, heights(rows, scene)) / np.bincount(where)
    paths = np.split(
        np.column_stack([places[:, 2], y]), 1 + np.flatnonzero(np.diff(places[:, :2], axis=0).any(axis=1))
    )
    opacity = 0.22 * min(1, (_MANY_LINES / len(paths)) ** 0.5)
    name = f"rows of one {(model.scene.subjects or ())[model.pooling.inner.index].column}"
    yield Curve(
        *joined(paths), tint(palette.ink, max(opacity, 0.05)), 1, name=name, layer="subjects", role="subjects"
    )


def _bound_arrows(section: Section, palette: Palette, rows: Rows) -> Iterator[Mark]:
    """From each censored row towards the side that its value lies on."""
    scaling = section.scene.output_scaling
    for side, (symbol, words) in _HEADS.items() if rows.side is not None else ():
        if len(own := rows[rows.side == side]):
            x = section.places(own)[:, 0]
            tips = scaling.to_user(scaling.to_scaled(own.y) + side * _ARROW)
            shafts = np.stack([np.column_stack([x, own.y]), np.column_stack([x, tips])], axis=1)
            yield Curve(*joined(shafts), palette.ink, 1.5, layer="data")
            yield Points(x, tips, Marker(palette.ink, 9, symbol), name=words, layer="data", role="bounds")


def subject_curve(section: Section, draws: Draws, code: int, x: Floats, palette: Palette) -> Iterator[Mark]:
    """One inner subject's median and band, and its rows. Inputs that it keeps at one value are held there."""
    model = section.model
    data = model.data
    # Draws of an earlier model may number their subjects otherwise.
    if (
        model.pooling is None
        or data.subjects is None
        or not (draws.has_data and draws.model.stands_for(model))
    ):
        return
    column = model.pooling.inner.index
    rows = data[data.subjects[:, column] == code].sample(limits.SKETCH_ROWS)
    assert rows.subjects is not None and model.scene.subjects
    features = section.cut.features(x)
    for axis, block, values in zip(model.scene.inputs, data.encoding.blocks, rows.compact.T, strict=True):
        if axis.name not in section.cut.along and not np.ptp(values):
            features[:, block] = rows.x[0, block]
    whose = np.where(np.ptp(rows.subjects, axis=0), TYPICAL, rows.subjects[0])
    low, median, high = np.quantile(as_stated(draws, features, _DRAWS, whose), [0.05, 0.5, 0.95], axis=0)
    colour = palette.value
    name = f"{model.scene.subjects[column].column} {data.subject_labels[column][code]}"
    yield Filled(*band_outline(x, low, high), tint(colour, 0.12), colour, layer="one subject")
    yield Curve(x, median, colour, 2.5, "longdash", name=name, layer="one subject", role="one subject")
    ring = Marker(colour, 13, "open circle", colour, 2)
    yield Points(section.places(rows)[:, 0], heights(rows, section.scene), ring, layer="one subject")
