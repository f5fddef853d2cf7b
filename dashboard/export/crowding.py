"""After the layout: ticks that would overprint are thinned, and labels on the marks step aside."""

from itertools import pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox

from ..plots.renderers.matplotlib_panel import CATEGORIES

_GAP = 1.5  # points between two ticks' labels
_STEPS = (0, 1, -1, 2, -2, 3, -3)  # lines by which a label may move


def make_room(figure: Figure) -> None:
    """Lays the figure out for good, and then mends what still overlaps."""
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            _thin(axis, _GAP * figure.dpi / 72)
        _spread(axes)


def shown_ticks(axis: Any) -> list[Text]:
    """The labels of those within its limits."""
    low, high = sorted(axis.get_view_interval())
    slack = 1e-9 * (high - low)
    ticks = zip(axis.get_majorticklocs(), axis.get_major_ticks(), strict=False)
    labels = [tick.label1 for place, tick in ticks if low - slack <= place <= high + slack]
    return [label for label in labels if axis.get_visible() and label.get_visible() and label.get_text()]


def _thin(axis: Any, gap: float) -> None:
    labels = shown_ticks(axis)
    boxes = [
        label.get_window_extent().padded(gap / 2 if axis.axis_name == "x" else -gap / 2) for label in labels
    ]
    stride = next(
        (step for step in range(1, len(boxes)) if not any(a.overlaps(b) for a, b in pairwise(boxes[::step]))),
        max(len(boxes), 1),
    )
    if axis.get_gid() == CATEGORIES:
        for label in labels if stride > 1 else ():
            label.set_fontsize(label.get_fontsize() / stride**0.5)
        return
    for index, label in enumerate(labels):
        label.set_visible(index % stride == 0)


def _spread(axes: Axes) -> None:
    frame = axes.get_window_extent()
    point = 72 / axes.figure.dpi
    taken: list[Bbox] = []
    for label in axes.texts:
        if not isinstance(label, Annotation) or not label.get_text() or label.get_in_layout():
            continue
        box = label.get_window_extent()
        if label.get_verticalalignment() != "center":  # else it names a place
            across = min(frame.x1 - box.x1, 0) + max(frame.x0 - box.x0, 0)
            moves = [box.translated(across, step * 1.05 * box.height) for step in _STEPS]
            inside = [each for each in moves if frame.y0 <= each.y0 and each.y1 <= frame.y1]
            free = next((each for each in inside if not any(map(each.overlaps, taken))), box)
            x, y = label.xyann
            label.xyann = x + (free.x0 - box.x0) * point, y + (free.y0 - box.y0) * point
            box = free
        taken.append(box)
