"""Figures from Python and from the command line: `priorpad.figure` and `priorpad figure`."""

import re
import sys
import warnings
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from priorpad.core import limits
from priorpad.core.editing import edits
from priorpad.core.editing.edits import self_contained
from priorpad.core.errors import InputError, at, quote, suggest
from priorpad.core.loading import load
from priorpad.core.loading.files import carried, is_figure
from priorpad.core.results.result import Result
from priorpad.core.romc.calibration import RankCalibration
from priorpad.core.romc.result import SimulatorResult
from priorpad.core.scene.fields import validate
from priorpad.core.scene.schema import Look
from priorpad.core.tables import read_bytes
from priorpad.core.wording import counted
from priorpad.dashboard.export.caption import caption, doubts
from priorpad.dashboard.export.files import figure_file, kind_of, numbers_csv
from priorpad.dashboard.export.images import image_file
from priorpad.dashboard.export.layout import PageSize
from priorpad.dashboard.export.offline_html import render
from priorpad.dashboard.export.panels import check_plot, figure_panels, offered_layers
from priorpad.dashboard.plots.description import message_plot
from priorpad.dashboard.plots.style import LIGHT
from priorpad.dashboard.session.figure_draft import Draft, Pin
from priorpad.dashboard.session.visit import editor_for
from priorpad.outputs import check_writable, write
from priorpad.overview import as_html, as_text
from priorpad.terminal import compute, printable

_MM_IN = {"mm": 1.0, "cm": 10.0, "in": 25.4, "pt": 25.4 / 72}


class Picture:
    """A figure, as `priorpad.figure` gives it. It shows in a notebook, and saves to a file.

    Attributes:
        caption: What is drawn, what was believed, how it was computed, and the findings.
    """

    def __init__(self, draft: Draft, result: Result | SimulatorResult | RankCalibration) -> None:
        self._draft = draft
        self._panels = figure_panels(draft, [result])
        self.caption = caption(self._panels)

    def save(self, path: str | Path) -> None:
        """Write the figure, with the scene that it carries.

        Args:
            path: Its suffix chooses the format: .svg, .pdf, .png or .html.

        Raises:
            InputError: The suffix is another, or the file cannot be written.
        """
        content, (*faults, _) = figure_file(self._draft, self._panels, kind_of(Path(path)))
        write(Path(path), content)
        for text in faults:
            warnings.warn(text, stacklevel=2)

    def __repr__(self) -> str:
        return f"Picture: {self.caption}"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        return self.bundle()

    def bundle(self) -> dict[str, str]:
        """The picture and its caption as a MIME bundle, for a notebook."""
        content, faults = image_file(self._panels, self._draft.style, "png", dpi=130)
        png = b64encode(content).decode()
        lines = [self.caption, *(f"Warning: {fault}" for fault in faults)]
        html = render("notebook", png=png, caption=self.caption, lines=lines)
        return {"text/html": html, "image/png": png, "text/plain": "\n".join(lines)}


def as_bundle(result: Result | SimulatorResult | RankCalibration) -> dict[str, str]:
    """A result as a MIME bundle: its overview, above its picture if it has one."""
    words = {"text/plain": as_text(result), "text/html": as_html(result)}
    try:
        picture = figure(result).bundle()
    except InputError:  # as with no samples
        return words
    return picture | words | {"text/html": words["text/html"] + picture["text/html"]}


def figure(result: Result | SimulatorResult | RankCalibration, **options: Any) -> Picture:
    """Draw a result for a paper, a slide or a notebook.

    Args:
        result: A finished run, or a calibration.
        **options: Keys of a scene's view, such as plot and show, and of a figure's style, such as title,
            preset and carry. docs/figures.md lists them.

    Returns:
        The picture, with `caption` and `save(path)`.

    Raises:
        InputError: An option is bad, or the plot has nothing to show.
    """
    view = {key: options.pop(key) for key in Look.model_fields if key in options}
    scene = result.scene
    scene = scene.model_copy(update={"view": validate(Look, (scene.view or Look()).model_dump() | view)})
    if view.get("plot") is not None:
        check_plot(editor_for(scene, result), view["plot"])
    return Picture(Draft(single=Pin(self_contained(scene))).restyled(**options), result)


def make_figure(
    sources: Sequence[str],
    files: Mapping[str, Path | None],
    style: dict[str, Any],
    view: dict[str, Any],
    titles: Sequence[str],
) -> None:
    """`priorpad figure`: run each scene, write the files, and print the caption.

    Args:
        sources: A scene, a built-in's name or an exported figure for each panel.
        files: The path, if any, for each of --out, --caption and --csv.
        style: Keys of a `Style`, but with `width` and `height` as typed. None and False mean not given.
        view: Keys of a scene's view, for all panels.
        titles: Of the first panels.
    """
    out = files["--out"]
    assert out is not None
    with at("--out"):
        kind = kind_of(out)
    for side in ("width", "height"):
        with at(f"--{side}"):
            style[f"{side}_mm"] = _millimetres(style.pop(side))
    draft = _draft(sources, files, _given(view), titles).restyled(**_given(style))
    PageSize.of(draft.style, [message_plot("", LIGHT)] * len(draft.panels))  # so that a slip waits for no run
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
    """A draft of the sources. An exported figure brings its panels, and if it is first its style."""
    drafts = []
    for source in sources:
        scene = load(source)
        check_writable(files, source, scene)
        content = read_bytes(Path(source)) if Path(source).is_file() else b""
        drafts.append(Draft.read(carried(content)) if is_figure(content) else Draft(single=Pin(scene)))
    pins = [pin for each in drafts for pin in each.panels]
    if len(pins) > limits.PANELS or len(titles) > len(pins):
        raise InputError(
            f"that makes {counted(len(pins), 'panel')} and {counted(len(titles), 'title')}; the limit is "
            f"{limits.PANELS} panels, with a title each."
        )
    for index, pin in enumerate(pins):
        look = validate(Look, (pin.scene.view or Look()).model_dump() | view)
        scene = edits.self_contained(pin.scene).model_copy(update={"view": look if view else pin.scene.view})
        if "plot" in view:
            with at("--plot"):
                check_plot(editor_for(scene), view["plot"])
        title = titles[index][: limits.NAME_LENGTH] if index < len(titles) else pin.title
        pins[index] = replace(pin, scene=scene, title=title)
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
