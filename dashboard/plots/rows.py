"""The rows on a plot of one input, sized by their trials or exposure, and the styles of pooled experts."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from priorpad.core import limits
from priorpad.core.arrays import Floats
from priorpad.core.fitting.draws import Draws
from priorpad.core.scene import Rows, Scene

from .marks import Dash, Marker, Points
from .section import Section
from .style import GroupStyle, Palette, group_name, group_style

_LARGEST = 20
_SMALLEST = 6
_FEW = 100
_CROWD = 1_000
_DASHES: tuple[Dash, ...] = ("dot", "dashdot", "longdash", "dash", "longdashdot", "solid")


def heights(rows: Rows, scene: Scene) -> Floats:
    """Where each row is drawn. On a log axis a count of 0 stands on the axis's foot."""
    if scene.output.scale != "log":
        return rows.observed
    return np.where(rows.y > 0, rows.observed, scene.output_scaling.to_user(-0.96))


def marker_sizes(rows: Rows, usual: float) -> float | Floats:
    """The area goes with the trials or the exposure."""
    if not len(rows) or not np.ptp(rows.size):
        return usual
    return np.asarray(np.maximum(_LARGEST * np.sqrt(rows.size / rows.size.max()), _SMALLEST))


def rows_name(rows: Rows, scene: Scene, usual: str = "data") -> str:
    return f"{usual}, sized by {scene.output.size_column}" if len(rows) and np.ptp(rows.size) else usual


def faded_name(name: str, section: Section) -> str:
    return f"{name}, fainter when further from this slice" if section.fades else name


def row_marks(section: Section, palette: Palette, some: Rows | None = None) -> Iterator[Points]:
    """Each group has its colour and symbol."""
    scene = section.scene
    by = section.cut.by
    rows = (section.model.data if some is None else some).sample(limits.SKETCH_ROWS)
    x = section.places(rows)[:, 0]
    y = heights(rows, scene)
    sizes = np.broadcast_to(marker_sizes(rows, 4 if len(rows) > _CROWD else 8), len(rows))
    # A few rows would be lost among curves of their own colour.
    edge = palette.ink if by and len(rows) <= _FEW else palette.paper
    off_axis = (rows.y == 0) & (scene.output.scale == "log")
    groups = rows.compact[:, section.model.scene.names.index(by)] if by else np.zeros(len(rows))
    classes = list(section.by_nearness(rows))
    name = faded_name(rows_name(rows, scene), section)
    explained: set[str] = set()
    marks = []
    for (near, opacity), (index, label) in product(classes[::-1], enumerate(section.cut.groups)):
        style = group_style(index, palette) if by else GroupStyle(palette.ink, "solid", "circle")
        own = f"{group_name(by, label)}: rows" if by else name
        for part, symbol, words in (
            (~off_axis, style.symbol, own),
            (off_axis, "open diamond", "a count of 0"),
        ):
            if (chosen := part & near & (groups == index)).any():
                size = sizes[chosen] if np.ptp(sizes) else float(sizes[0])
                outline = style.colour if symbol.startswith("open") else edge
                marker = Marker(style.colour, size, symbol, outline, 1)
                first = words not in explained
                marks.append(
                    Points(
                        x[chosen],
                        y[chosen],
                        marker,
                        name=words,
                        in_legend=first,
                        layer="data",
                        opacity=opacity,
                    )
                )
                explained.add(words)
    yield from marks[::-1] if len(classes) > 1 else marks
    if by and len(rows) and name != "data":
        nowhere = np.full(1, np.nan)
        yield Points(nowhere, nowhere, Marker(palette.ink, 8), name=name, layer="data", opacity=0.4)


def expert_styles(draws: Draws, palette: Palette) -> Iterator[tuple[Draws, str, str, Dash]]:
    """Their draws, name, colour and dash."""
    colours = (palette.rises, palette.falls, palette.classes[0], palette.value, palette.flat, palette.ink)
    names = [expert.name for expert in draws.model.scene.experts or ()]
    for name, (share, own) in draws.pooled.items():
        # Until a posterior is done, its shares are still the stated ones.
        label = f"{name}, {share:.0%} given the data" if draws.has_data and draws.done else name
        yield own, label, colours[names.index(name)], _DASHES[names.index(name)]
