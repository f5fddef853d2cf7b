"""One cell as Matplotlib's axes."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from .cells import Cell
from .marks import colour, draw_note, draw_shape, draw_trace
from .text import for_matplotlib, unmarked


def draw_cell(axes: Axes, cell: Cell, unit: float, room: tuple[int, int]) -> dict[tuple[str, str], Any]:
    """Gives its legend's entries, by name and colour. `room` is how many letters fit across and up."""
    axes.set(xscale="log" if cell.x["type"] == "log" else "linear")
    axes.set(yscale="log" if cell.y["type"] == "log" else "linear")
    entries = {}
    bars = [trace for trace in cell.traces if trace["type"] == "bar"]
    for shape in cell.shapes:
        draw_shape(axes, shape, unit)
    layers = [(trace, {"transform": axes.get_xaxis_transform()}) for trace in cell.backdrop]
    for trace, more in [*layers, *((trace, {}) for trace in cell.traces)]:
        place = next((i for i, each in enumerate(bars) if each is trace), 0)
        handle = draw_trace(axes, trace | {"group": (place, len(bars))}, unit, **more)
        if trace["type"] == "heatmap":
            if "colorbar" in trace and trace.get("showscale", True):
                _colour_bar(axes, handle, trace["colorbar"])
        elif trace.get("name") and trace.get("showlegend", True) and len(trace["x"]):
            entries[unmarked(trace["name"]), trace.get("line", {}).get("color", "")] = handle
    for note in cell.notes:
        draw_note(axes, note, unit)
    if cell.y.get("rangemode") == "tozero":
        axes.update_datalim([(0, 0)], updatex=False)
    axes.autoscale_view()
    for letter, given, letters in zip("xy", (cell.x, cell.y), room, strict=True):
        _dress(axes, letter, given, letters)
    return entries


def _colour_bar(axes: Axes, image: Any, given: dict[str, Any]) -> None:
    bar = axes.figure.colorbar(image, cax=axes.inset_axes((1.025, 0, 0.035, 1)))
    if "tickvals" in given:
        bar.set_ticks(given["tickvals"], labels=given["ticktext"])


def _dress(axes: Axes, letter: str, given: dict[str, Any], letters: int) -> None:
    axis = getattr(axes, f"{letter}axis")
    log = given["type"] == "log"
    limit = getattr(axes, f"set_{letter}lim")
    if "tickvals" in given:
        axis.set_ticks(given["tickvals"], [for_matplotlib(unmarked(text)) for text in given["ticktext"]])
        if given.get("tickangle"):
            axis.set_tick_params(labelrotation=90, labelsize="x-small")
    elif log:
        axis.set_minor_formatter(NullFormatter())
        if "range" in given and given["range"][1] - given["range"][0] < 2.5:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    elif given["type"] != "category":
        most = min(max(2, letters // (7 if letter == "x" else 5)), given.get("nticks", 8))
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer="dtick" in given))
    if "range" in given:
        limit([10**end for end in given["range"]] if log else given["range"])
    elif given.get("rangemode") == "tozero" and not given.get("zeroline"):
        limit(0, None)
    if given.get("zeroline"):
        axes.axhline(0, color=colour(given["zerolinecolor"]), linewidth=0.6)
    axis.set_label_text(for_matplotlib(unmarked(given["title"]["text"]), letters))
    axis.grid(given.get("showgrid", True))
    if not given.get("showticklabels", True):
        axis.set_tick_params(label1On=False)
    if given.get("ticks") == "":
        axis.set_ticks([])
    if not given.get("visible", True):
        axis.set_visible(False)
        for side in ("bottom", "top") if letter == "x" else ("left", "right", "top"):
            axes.spines[side].set_visible(False)
