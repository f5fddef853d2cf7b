"""`priorpad figure`."""

import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from priorpad.core import limits
from priorpad.core.editing import edits
from priorpad.core.errors import InputError, at, quote, suggest
from priorpad.core.loading import load
from priorpad.core.loading.files import carried
from priorpad.core.loading.packing import is_figure
from priorpad.core.scene.look import Look
from priorpad.core.scene.validate import validate
from priorpad.core.tables import read_bytes
from priorpad.dashboard.export.caption import caption, doubts
from priorpad.dashboard.export.catalogue import check_plot
from priorpad.dashboard.export.figure_panels import figure_panels, offered_layers
from priorpad.dashboard.export.files import figure_file, kind_of
from priorpad.dashboard.export.page_size import PageSize
from priorpad.dashboard.export.plotted_numbers import numbers_csv
from priorpad.dashboard.session.figure_draft import Draft, Pin
from priorpad.dashboard.session.visit import editor_for
from priorpad.outputs import check_writable, write
from priorpad.terminal import compute, printable

_MM_IN = {"mm": 1.0, "cm": 10.0, "in": 25.4, "pt": 25.4 / 72}


def make_figure(
    sources: Sequence[str],
    files: Mapping[str, Path | None],
    style: dict[str, Any],
    view: dict[str, Any],
    titles: Sequence[str],
) -> None:
    out = files["--out"]
    assert out is not None
    with at("--out"):
        kind = kind_of(out)
    for side in ("width", "height"):
        with at(f"--{side}"):
            style[f"{side}_mm"] = _millimetres(style.pop(side))
    draft = _draft(sources, files, _given(view), titles).restyled(**_given(style))
    PageSize.of(draft.style, len(draft.panels))
    models = [editor_for(pin.scene).model for pin in draft.panels]
    results = {model: compute(model.scene) for model in dict.fromkeys(models)}
    panels = figure_panels(draft, [results[model] for model in models])
    layers = offered_layers(panels)
    for layer in set(style["hide"] or ()) - set(layers):
        raise InputError(f"--hide: there is no layer {quote(layer)}. {suggest(layer, layers)}")
    for doubt in filter(None, [draft.missing_rows, *doubts(panels)]):
        print(printable(f"Warning: {doubt}"), file=sys.stderr)
    content, notes = figure_file(draft, panels, kind)
    write(out, content)
    if files["--caption"] is not None:
        write(files["--caption"], caption(panels) + "\n")
    if files["--csv"] is not None:
        write(files["--csv"], numbers_csv(panels))
    notes.append("--carry changes that.")
    print(*notes, file=sys.stderr)
    print(printable(caption(panels)))


def _draft(
    sources: Sequence[str], files: Mapping[str, Path | None], view: dict[str, Any], titles: Sequence[str]
) -> Draft:
    """A figure brings its panels, and the first one its style."""
    drafts = []
    for source in sources:
        scene = load(source)
        check_writable(files, source, scene)
        content = read_bytes(Path(source)) if Path(source).is_file() else b""
        drafts.append(Draft.read(carried(content)) if is_figure(content) else Draft(single=Pin(scene)))
    pins = [pin for each in drafts for pin in each.panels]
    if len(pins) > limits.PANELS or len(titles) > len(pins):
        raise InputError(
            f"there are {len(pins)} panel(s) and {len(titles)} title(s); the limit is {limits.PANELS} "
            f"panels, with a title each."
        )
    for index, pin in enumerate(pins):
        look = validate(Look, (pin.scene.view or Look()).model_dump() | view)
        scene = edits.self_contained(pin.scene).model_copy(update={"view": look if view else pin.scene.view})
        if "plot" in view:
            with at("--plot"):
                check_plot(editor_for(scene), view["plot"])
        title = titles[index][: limits.NAME_LENGTH] if index < len(titles) else pin.title
        pins[index] = Pin(scene, title, pin.rows_left_out)
    return Draft(drafts[0].style, tuple(pins))


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None and value is not False}


def _millimetres(length: str | None) -> float | None:
    if length is None:
        return None
    found = re.fullmatch(r"\s*(\d+\.?\d*)\s*(mm|cm|in|pt)\s*", length)
    if not found:
        raise InputError(f"write a length such as 85mm, 8.5cm, 3.3in or 240pt, not {quote(length)}.")
    return float(found[1]) * _MM_IN[found[2]]
