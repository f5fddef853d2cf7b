"""A figure as a file that carries its scene."""

from collections.abc import Sequence
from pathlib import Path

from priorpad.core.errors import InputError, quote
from priorpad.core.loading.packing import stamp

from ..session.figure_draft import Draft
from .carried import carried_draft
from .figure_panels import FigurePanel
from .images import image_file
from .webpage import webpage

KINDS = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png", "html": "text/html"}


def kind_of(path: Path) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in KINDS:
        raise InputError(f"{quote(path.name)} must end in .svg, .pdf, .png or .html.")
    return kind


def figure_file(draft: Draft, panels: Sequence[FigurePanel], kind: str) -> tuple[bytes, list[str]]:
    """The file, and what the author should know about it."""
    carried, sentence = carried_draft(draft, panels)
    word = stamp(carried.to_dict()) if carried else ""
    if kind == "html":
        return webpage(panels, draft.style, word), [sentence]
    content, notes = image_file(panels, draft.style, kind, word)
    return content, [*notes, sentence]
