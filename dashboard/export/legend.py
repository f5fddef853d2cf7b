"""A printed figure's one legend. A distribution, and each group, has one entry however many marks it has."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from ..plots.marks import Arrow, Curve, Filled, Mark
from ..plots.renderers.mathematics import for_matplotlib

Entries = list[tuple[str, Any]]  # the words, and Matplotlib's handle

_BAND = "middle 90%"
_PARTS = {"median": "median", _BAND: "90% band"}
_GREY = "#555555"


def entries_of(drawn: Sequence[tuple[Mark, Any]]) -> Entries:
    """From the marks of all panels that ask for an entry, with their handles."""
    joined: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)  # by words and colour, then by layer
    draws_colours = {_colour(mark) for mark, _ in drawn if _is_a_draw(mark)}
    for mark, handle in drawn:
        layer = mark.layer_name
        if mark.group:
            joined[mark.group, mark.group_colour].setdefault(layer, handle)
        elif mark.stands_for_groups or (_is_a_draw(mark) and len(draws_colours) > 1):
            joined["single draws" if _is_a_draw(mark) else layer, ""].setdefault(layer, _in_grey(mark))
        elif mark.distribution and layer in _PARTS:
            joined[mark.distribution, "distribution"].setdefault(layer, handle)
        else:
            joined[mark.name, _colour(mark)].setdefault(layer, handle)
    if any(kind == "distribution" and _BAND in parts for (_, kind), parts in joined.items()):
        joined.pop((_BAND, ""), None)
    found = []
    for (words, kind), parts in joined.items():
        if kind == "distribution":
            words += " " + " and ".join(text for layer, text in _PARTS.items() if layer in parts)
        handles = [
            each for handle in parts.values() for each in (handle if type(handle) is tuple else [handle])
        ]
        found.append((words, tuple(handles)))
    return found


def _is_a_draw(mark: Mark) -> bool:
    return isinstance(mark, Curve) and mark.name in ("prior draws", "posterior draws")


def _colour(mark: Mark) -> str:
    """One name may stand for lines of two colours."""
    return mark.colour if isinstance(mark, Curve | Filled | Arrow) else ""


def _in_grey(mark: Mark) -> Any:
    if isinstance(mark, Filled):
        return Rectangle(
            (0, 0), 1, 1, facecolor=(_GREY, 0.2), edgecolor=_GREY, linewidth=0.25 * mark.width, linestyle=":"
        )
    return Line2D([], [], color=(_GREY, 0.5), linewidth=0.5)


def add_legend(figure: Figure, entries: Entries, letters: int) -> Any:
    """Beneath the panels, in as many columns as fit in `letters`. With 0, beside them."""
    names = [name for name, _ in entries]

    def fits(columns: int) -> bool:
        rows = ceil(len(names) / columns)
        return sum(max(map(len, names[at : at + rows])) + 5 for at in range(0, len(names), rows)) <= letters

    rows = ceil(len(names) / max(filter(fits, range(1, len(names) + 1)), default=1))
    labels = [for_matplotlib(name, letters or 20) for name in names]
    return figure.legend(
        [handle for _, handle in entries],
        # Matplotlib leaves out a label that begins with an underscore.
        [f" {label}" if label.startswith("_") else label for label in labels],
        loc="outside lower center" if letters else "outside right center",
        ncols=ceil(len(names) / rows),
    )
