"""The address /tables and the work kept under that name, from when tables had a page of their own."""

from collections.abc import Mapping

from priorpad.core.loading import load

from .links import BEFORE, Links
from .sketch_editor import SketchEditor
from .visit import Visit

PAGE = "tables"
_EXAMPLE = "concrete"


def renamed(work: Mapping[str, str], *, in_front: bool) -> dict[str, str]:
    """The same work under Sketch. Of the two pages' scenes one is shown, and Undo leads to the other."""
    if not any(name.startswith(PAGE) for name in work):
        return dict(work)
    front = PAGE if in_front else "sketch"

    def new(name: str) -> str:
        page, before, number = name.partition(BEFORE)
        if page not in (PAGE, "sketch"):
            return name
        # They are restored in alphabetical order, the latest last.
        return "sketch" if name == front else f"sketch{BEFORE}{page + number if before else 'z' + page}"

    return {new(name): packed for name, packed in work.items()}


def arrive(visit: Visit, links: Links, query: Mapping[str, str], work: Mapping[str, str]) -> None:
    """Open what that page would have shown, with its tab in view. A view that names none meant the scores."""
    visit.page = "sketch"
    served = visit.editors.get("sketch")
    links.restore(query, renamed(work, in_front=True))
    names_a_scene = "scene" in query or "lesson" in query or PAGE in work
    if not names_a_scene and not (served and served.scene.tabular):
        visit.open(load(_EXAMPLE), example=True)
    editor = visit.editor(visit.page)
    if isinstance(editor, SketchEditor):
        editor.open_tab(editor.tab or ("fit" if editor.scene.tabular else "slices"), editor.first)
    visit.destination = visit.page
