"""One panel on Matplotlib's axes. Its heading and the legend are left to whoever lays out the figure."""

import math
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, assert_never

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, NullLocator, StrMethodFormatter

from ..description import Axis, Panel
from ..marks import (
    Arrow,
    Bars,
    Curve,
    Filled,
    GraphEdge,
    HeatMap,
    Label,
    Mark,
    PanelShape,
    ShadedSpan,
    VerticalLine,
)
from .broken_axes import unbroken
from .mathematics import for_matplotlib
from .matplotlib_marks import draw_mark, rgba, stroke

# By name and line colour, since one name may stand for lines of two colours.
LegendHandles: TypeAlias = dict[tuple[str, str], Any]

_TRANSPARENT = "#ffffff00"


def draw_panel(
    axes: Axes, panel: Panel, pixel: float, letters: tuple[int, int], backdrop: Sequence[Mark] = ()
) -> LegendHandles:
    """Draws the panel, and gives its entries for the legend.

    Args:
        pixel: The size in points of what is one pixel on the screen.
        letters: How many letters fit across the panel, and up it.
        backdrop: Marks to go behind the panel's own. Their y runs from 0 to 1 over its height.
    """
    panel = unbroken(panel)
    axes.set_xscale("log" if panel.x.scale == "log" else "linear")
    axes.set_yscale("log" if panel.y.scale == "log" else "linear")
    for shape in panel.shapes:
        _draw_shape(axes, shape, pixel)
    drawn = [(mark, draw_mark(axes, mark, pixel, transform=axes.get_xaxis_transform())) for mark in backdrop]
    bars = [mark for mark in panel.marks if isinstance(mark, Bars)]
    for mark in panel.marks:
        slot = (bars.index(mark), len(bars)) if isinstance(mark, Bars) else (0, 1)
        drawn.append((mark, draw_mark(axes, mark, pixel, slot=slot)))
    for label in panel.labels:
        _draw_label(axes, label, pixel)
    if panel.y.from_zero:
        axes.update_datalim([(0, 0)], updatex=False)
    axes.autoscale_view()
    _draw_axis(axes, "x", panel.x, letters[0])
    _draw_axis(axes, "y", panel.y, letters[1])
    return {_legend_key(mark): handle for mark, handle in drawn if _is_explained(mark)}


def _is_explained(mark: Mark) -> bool:
    return mark.has_legend_entry and not isinstance(mark, HeatMap) and len(mark.x) > 0


def _legend_key(mark: Mark) -> tuple[str, str]:
    return mark.name, mark.colour if isinstance(mark, Curve | Filled | Arrow) else ""


def _draw_shape(axes: Axes, shape: PanelShape, pixel: float) -> None:
    match shape:
        case VerticalLine():
            axes.axvline(shape.x, **stroke(shape.colour, 1, shape.dash, pixel))
        case ShadedSpan():
            outline = stroke(shape.colour, 1, shape.dash, pixel)
            outline["edgecolor"] = outline.pop("color")
            axes.axvspan(shape.left, shape.right, facecolor=rgba(shape.fill), **outline)
        case GraphEdge():
            arrow = {
                "arrowstyle": "-|>",
                "color": rgba(shape.colour),
                "linewidth": 1.5 * pixel,
                "shrinkA": 0,
                "shrinkB": 0,
            }
            # The arrow starts at the rim of an empty text's box.
            box = {"visible": False, "linewidth": 0, "pad": 2 * pixel}
            edge = axes.annotate(
                "",
                shape.end,
                shape.start,
                arrowprops=arrow,
                bbox=box,
                fontsize=14 * pixel,
                va="bottom",
                annotation_clip=False,
            )
            edge.set_in_layout(False)
        case _:
            assert_never(shape)


def _draw_label(axes: Axes, label: Label, pixel: float) -> None:
    box = {
        "facecolor": rgba(label.background or _TRANSPARENT),
        "edgecolor": rgba(label.border or _TRANSPARENT),
        "linewidth": pixel,
        "pad": 2 * pixel,
    }
    text = axes.annotate(
        for_matplotlib(str(label.words)),
        (label.x, label.y),
        (label.shift[0] * pixel, label.shift[1] * pixel),
        xycoords=(
            "axes fraction" if label.x_is_share else "data",
            "axes fraction" if label.y_is_share else "data",
        ),
        textcoords="offset points",
        ha=label.anchor_x,
        va="center" if label.anchor_y == "middle" else label.anchor_y,
        color=rgba(label.colour or "#000000"),
        fontsize=min(label.size, 15) * pixel,
        bbox=box,
        annotation_clip=False,
    )
    # Only the names of rows need room of their own. Other labels lie on the marks.
    text.set_in_layout(label.x_is_share and not label.y_is_share)


def _draw_axis(axes: Axes, letter: Literal["x", "y"], axis: Axis, letters: int) -> None:
    drawn = axes.xaxis if letter == "x" else axes.yaxis
    set_limits = axes.set_xlim if letter == "x" else axes.set_ylim
    _place_ticks(drawn, axis, room=letters // (7 if letter == "x" else 5))
    if axis.range is not None:
        set_limits(axis.range[0], axis.range[1])
    elif axis.from_zero and axis.zero_line is None:
        set_limits(0, None)
    if axis.zero_line is not None:
        draw_line = axes.axvline if letter == "x" else axes.axhline
        draw_line(0, color=rgba(axis.zero_line), linewidth=0.6)
    drawn.set_label_text(for_matplotlib(axis.title, letters))
    if axis.small_title:
        drawn.label.set_fontsize("small")
    drawn.grid(axis.grid)
    if not axis.tick_labels:
        drawn.set_tick_params(label1On=False)
    if not axis.tick_marks:
        drawn.set_ticks([])
    if not axis.visible:
        drawn.set_visible(False)
        for side in ("bottom", "top") if letter == "x" else ("left", "right", "top"):
            axes.spines[side].set_visible(False)


def _place_ticks(drawn: Any, axis: Axis, room: int) -> None:
    """`room` is the number of ticks whose labels would fit."""
    if axis.ticks is not None:
        drawn.set_minor_locator(NullLocator())
        drawn.set_ticks(axis.ticks.values, [for_matplotlib(label) for label in axis.ticks.labels])
        if axis.tick_angle:
            drawn.set_tick_params(labelrotation=90, labelsize="x-small")
    elif axis.scale == "log":
        drawn.set_minor_formatter(NullFormatter())
        if axis.range is not None and math.log10(axis.range[1] / axis.range[0]) < 2.5:
            drawn.set_major_locator(LogLocator(subs=(1, 2, 5)))
            drawn.set_major_formatter(StrMethodFormatter("{x:g}"))
    elif axis.scale == "linear":
        most = min(max(2, room), axis.most_ticks or 8)
        drawn.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=axis.whole_ticks))
