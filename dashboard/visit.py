"""All that one visitor has open: a scene on each page, a lesson, and a figure. Knows no Streamlit."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

from priorpad.core.errors import InputError
from priorpad.core.scene import AnyScene, load, load_untrusted
from priorpad.core.scene.files import carried, parse_json
from priorpad.core.scene.packing import is_figure

from .editor import AnyEditor
from .lessons import Lesson, is_lesson, read_lesson
from .mode import Mode
from .placing import EDITORS, placed
from .publishing.draft import Draft

Opened: TypeAlias = AnyScene | Lesson | Draft

_OPENING = {"sketch": "cars", "simulators": "flat-1d", "tables": "concrete"}


def read_file(content: bytes) -> Opened:
    """A stranger's scene, lesson or figure."""
    if is_figure(content):
        return Draft.read(carried(content))
    document = parse_json(content)
    return read_lesson(document) if is_lesson(document) else load_untrusted(document)


@dataclass(frozen=True)
class Place:
    lesson: Lesson
    step: int

    @property
    def page(self) -> str:
        return placed(self.lesson.scenes[self.step])[0]


class Visit:
    def __init__(self) -> None:
        self.editors: dict[str, AnyEditor] = {}
        self.usual: dict[str, AnyScene] = {}  # what each page opens on, which an address need not carry
        self.place: Place | None = None
        self.as_taught: AnyScene | None = None  # the lesson's step before any edit
        self.mode = Mode()
        self.draft = Draft()
        self.page = "sketch"  # the last one with a scene
        self.destination: str | None = None
        self.notice: str | None = None

    def editor(self, page: str) -> AnyEditor:
        if page not in self.editors:
            self.editors[page] = EDITORS[page](load(_OPENING[page]))
            self.usual[page] = self.editors[page].document
        return self.editors[page]

    @contextmanager
    def refusing(self, what: str) -> Iterator[None]:
        """Bad input inside leaves a notice, and the work as it was."""
        try:
            yield
        except InputError as error:
            self.notice = f"{what} was not opened: {error}"

    def open(self, opened: Opened) -> None:
        """On its own page, as a step that Undo takes back."""
        if isinstance(opened, Lesson):
            self.go_to(Place(opened, 0))
            return
        self.show(opened.panels[0].scene if isinstance(opened, Draft) else opened)
        self.place = None
        if isinstance(opened, Draft):
            self.draft = self.draft.joined(opened)

    def go_to(self, place: Place) -> None:
        self.show(place.lesson.scenes[place.step])
        self.place = place
        self.as_taught = self.editors[self.page].document

    def show(self, scene: AnyScene) -> None:
        page, scene = placed(scene)
        if (editor := self.editors.get(page)) is None:
            self.editors[page] = EDITORS[page](scene)
        else:
            editor.open(lambda: scene)
            if (refused := editor.notice) is not None:
                editor.notice = None
                raise InputError(refused.text)
        self.page = self.destination = page
        self.notice = None
