"""A draft's panels with their results: ready to draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from priorpad.core.errors import at

from ..plots.style import GREY, LIGHT, Figure, Trace
from ..session.editor import AnyEditor
from ..session.editors import editor_for
from ..session.figure_draft import Draft, Pin
from .plots import plot_figure, plot_of
from .text import unmarked


@dataclass(frozen=True)
class Shown:
    pin: Pin
    letter: str  # empty for a lone panel
    editor: AnyEditor
    plot: str
    result: Any
    figure: Figure  # without the hidden layers
    layers: list[str]  # all that it could have


def shown(draft: Draft, results: Sequence[Any]) -> list[Shown]:
    found = []
    for index, (pin, result) in enumerate(zip(draft.panels, results, strict=True)):
        editor = editor_for(pin.scene, result)
        letter = chr(ord("a") + index) * (len(results) > 1)
        plot = plot_of(pin, editor)
        with at(f"panel {letter or 'a'}"):
            figure = plot_figure(editor, plot, result, GREY if draft.style.greyscale else LIGHT)
        found.append(
            Shown(pin, letter, editor, plot, result, _without(figure, draft.style.hide), _layers(figure))
        )
    return found


def layer_of(trace: Trace) -> str:
    return str(unmarked(trace.get("layer") or trace.get("name") or trace.get("meta") or ""))


def _layers(figure: Figure) -> list[str]:
    layout = figure["layout"]
    marked = ["beliefs"] * any(_of_beliefs(each) for each in layout.get("annotations", ()))
    return list(dict.fromkeys(filter(None, [*map(layer_of, figure["data"]), *marked, "headings", "grid"])))


def _of_beliefs(mark: dict[str, Any]) -> bool:
    return mark.get("name") == "beliefs"


def _without(figure: Figure, hidden: Sequence[str]) -> Figure:
    layout = dict(figure["layout"])
    for part in ("shapes", "annotations"):
        layout[part] = [
            mark
            for mark in layout.get(part, ())
            if mark.get("name", "headings" * (mark.get("xref") == "paper" and "text" in mark)) not in hidden
        ]
    if "grid" in hidden:
        layout |= {key: axis | {"showgrid": False} for key, axis in layout.items() if key[1:5] == "axis"}
    return {"data": [trace for trace in figure["data"] if layer_of(trace) not in hidden], "layout": layout}
