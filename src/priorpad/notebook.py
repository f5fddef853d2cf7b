"""`priorpad.figure`: a result as a picture, which shows in a notebook and saves to a file."""

import warnings
from base64 import b64encode
from pathlib import Path
from typing import Any

from priorpad.core.editing.edits import self_contained
from priorpad.core.errors import InputError
from priorpad.core.results.result import Result
from priorpad.core.romc.calibration import RankCalibration
from priorpad.core.romc.result import SimulatorResult
from priorpad.core.scene.look import Look
from priorpad.core.scene.validate import validate
from priorpad.dashboard.export.caption import caption
from priorpad.dashboard.export.catalogue import check_plot
from priorpad.dashboard.export.figure_panels import figure_panels
from priorpad.dashboard.export.files import figure_file, kind_of
from priorpad.dashboard.export.images import image_file
from priorpad.dashboard.export.offline_html import render
from priorpad.dashboard.session.figure_draft import Draft, Pin
from priorpad.dashboard.session.visit import editor_for

from .outputs import write
from .overview import as_html, as_text


class Picture:
    def __init__(self, draft: Draft, result: Result | SimulatorResult | RankCalibration) -> None:
        self._draft = draft
        self._panels = figure_panels(draft, [result])
        self.caption = caption(self._panels)

    def save(self, path: str | Path) -> None:
        """As .svg, .pdf, .png or .html."""
        content, (*faults, _) = figure_file(self._draft, self._panels, kind_of(Path(path)))
        write(Path(path), content)
        for text in faults:
            warnings.warn(text, stacklevel=2)

    def __repr__(self) -> str:
        return f"Picture: {self.caption}"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        return self.bundle()

    def bundle(self) -> dict[str, str]:
        """By media type. The caption has the findings."""
        content, faults = image_file(self._panels, self._draft.style, "png", dpi=130)
        png = b64encode(content).decode()
        lines = [self.caption, *(f"Warning: {fault}" for fault in faults)]
        html = render("notebook", png=png, caption=self.caption, lines=lines)
        return {"text/html": html, "image/png": png, "text/plain": "\n".join(lines)}


def as_bundle(result: Result | SimulatorResult | RankCalibration) -> dict[str, str]:
    """Its overview, above its picture if it has one."""
    words = {"text/plain": as_text(result), "text/html": as_html(result)}
    try:
        picture = figure(result).bundle()
    except InputError:  # as with no samples
        return words
    return picture | words | {"text/html": words["text/html"] + picture["text/html"]}


def figure(result: Result | SimulatorResult | RankCalibration, **options: Any) -> Picture:
    """`options` are keys of a scene's view, such as plot, and of a figure's style, such as title."""
    view = {key: options.pop(key) for key in Look.model_fields if key in options}
    scene = result.scene
    scene = scene.model_copy(update={"view": validate(Look, (scene.view or Look()).model_dump() | view)})
    if view.get("plot") is not None:
        check_plot(editor_for(scene, result), view["plot"])
    return Picture(Draft(single=Pin(self_contained(scene))).restyled(**options), result)
