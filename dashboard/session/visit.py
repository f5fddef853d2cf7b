"""All that one visitor has open: a scene on each page, a lesson, and a figure."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias, cast

from priorpad.core.editing.answers import is_an_answer, with_saved_answers
from priorpad.core.editing.opening import columns_for, first_scene, stacked_for
from priorpad.core.editing.tables import for_pad, has_given_model
from priorpad.core.errors import InputError, listed, quote
from priorpad.core.loading import load, load_untrusted
from priorpad.core.loading.files import carried, is_figure, parse_json
from priorpad.core.models.kind import model_kind
from priorpad.core.scene import AnyScene, Scene
from priorpad.core.scene.data import Data
from priorpad.core.scene.schema import Look
from priorpad.core.tables import Table

from .editor import AnyEditor, History, Source
from .figure_draft import Draft, Drafts, Pin
from .host import Host
from .lessons import USUAL, Lesson, LessonPlace, Mode, is_lesson, read_lesson, with_drawing
from .simulator_editor import SimulatorEditor
from .sketch_editor import SketchEditor
from .table_file import TableFile

EDITORS: dict[str, Any] = {"sketch": SketchEditor, "simulators": SimulatorEditor}
Opened: TypeAlias = AnyScene | Lesson | Draft
BRING_ROWS = "Drop the table on the page to fit it again."
_OPENING = {"sketch": "cars", "simulators": "flat-1d"}


def editor_for(scene: AnyScene, result: Any = None) -> AnyEditor:
    """A fresh editor of the scene, for a figure. Given a result, it uses that result's own model."""
    model = None
    if result is not None:
        scene = result.scene.model_copy(update={"view": scene.view})
        model = result.model if isinstance(scene, Scene) else result.problem
    return cast(AnyEditor, EDITORS[page_of(scene)](scene, model=model))


def page_of(scene: AnyScene) -> str:
    return "sketch" if isinstance(scene, Scene) else "simulators"


def read_file(content: bytes) -> Opened:
    """A scene, lesson or figure that is not trusted: it may name no file and no code."""
    if is_figure(content):
        return Draft.read(carried(content))
    document = parse_json(content)
    return read_lesson(document) if is_lesson(document) else load_untrusted(document)


def _refuse_new_rows_alone(table: Table, scene: Scene) -> None:
    """With the inputs and no outputs, it is meant to be predicted, and would take the fit's place."""
    output = table.get(scene.output_name)
    if all(map(table.get, scene.names)) and (output is None or (table.column(output).codes < 0).all()):
        raise InputError(
            f"it has no values of {quote(scene.output_name)} to fit. To predict its rows, "
            "add them to the fitted table with that column left empty, and drop the whole table."
        )


class Visit:
    def __init__(self) -> None:
        self.editors: dict[str, AnyEditor] = {}
        self.usual: dict[str, AnyScene] = {}  # what each page opens on, which an address need not carry
        self.mode = Mode()
        self.drafts = Drafts(Draft())
        self.page = "sketch"  # the last one with a scene
        self.destination: str | None = None  # the page to switch to at the next script run
        self.notice: str | None = None
        self.hosts: list[Host] = []  # of the rooms that this tab has the keys to
        self.host: Host | None = None  # the one on the screen
        self._panel: tuple[Pin, str, int] | None = None  # under edit, its plot, and its editor's `openings`
        self._arrival: tuple[LessonPlace | None, Any] = None, None  # the last step, as it began

    @property
    def draft(self) -> Draft:
        return self.drafts.draft

    @draft.setter
    def draft(self, draft: Draft) -> None:
        self.drafts.change(draft)

    def history(self, page: str) -> History[Any]:
        """What Undo acts on in that page."""
        return self.drafts if page == "figure" else self.editor(page)

    @property
    def place(self) -> LessonPlace | None:
        """The lesson and step that the last page's scene is from, if any."""
        editor = self.editors.get(self.page)
        return editor.source.place if editor else None

    def shows(self, control: str) -> bool:
        """A lesson's task brings the controls that it needs, unless an embedded view has its own chosen."""
        place = self.place
        mode = self.mode
        open_to_more = mode.kind == "present" or set(mode.controls) == set(USUAL)
        needed = place.lesson.written.steps[place.step].controls if place and open_to_more else ()
        return mode.shows(control) or control in needed

    def editor(self, page: str) -> AnyEditor:
        if page not in self.editors:
            scene = load(_OPENING[page])
            self.editors[page] = EDITORS[page](scene, Source(scene))
            self.usual[page] = self.editors[page].document
        return self.editors[page]

    @contextmanager
    def refusing(self, what: str) -> Iterator[None]:
        """Turns an InputError in the block into a notice that `what` was not opened."""
        try:
            yield
        except InputError as error:
            self.notice = f"{what} was not opened: {error}"

    def open(self, opened: Opened, *, example: bool = False) -> None:
        """Open a scene, lesson or figure on its own page, as an undo step."""
        if isinstance(opened, Lesson):
            self.go_to(LessonPlace(opened, 0))
        elif isinstance(opened, Draft):
            self.show(opened.panels[0].scene, Source())
            self.draft = self.draft.joined(opened)
            self.notice = opened.missing_rows and f"{opened.missing_rows} {BRING_ROWS}"
        else:
            self.show(opened, Source(opened if example else None))

    def edit_panel(self, pin: Pin, plot: str) -> None:
        """Open one of the figure's panels on its page."""
        self.open(pin.scene)
        self._panel = pin, plot, self.editors[self.page].openings

    @property
    def edited_panel(self) -> int | None:
        """The index of the figure's panel that the last page's scene was opened from, if any."""
        if self._panel is None:
            return None
        pin, _, openings = self._panel
        is_open = page_of(pin.scene) == self.page and self.editors[self.page].openings == openings
        return next((index for index, each in enumerate(self.draft.panels) if each is pin and is_open), None)

    def leave_panel(self, *, updating: bool) -> None:
        """Go back to the figure. `updating`, the panel takes the open scene and its view."""
        if updating and self._panel and (index := self.edited_panel) is not None:
            pin, plot, _ = self._panel
            scene = self.editors[self.page].pictured
            view = (scene.view or Look()).model_copy(
                update={"plot": plot, "first": (pin.scene.view or Look()).first}
            )
            panels = list(self.draft.panels)
            panels[index] = pin.showing(scene.model_copy(update={"view": view}))
            self.draft = self.draft.with_panels(panels)
        self._panel = None
        self.destination = "figure"

    def is_answer(self, opened: Opened, page: str | None) -> bool:
        """Whether a file that was dropped on this page is meant to be collected, and not opened."""
        if page == "room" and self.host is not None:
            return isinstance(opened, Scene)
        return isinstance(opened, Scene) and is_an_answer(opened, self.editor("sketch").scene)

    def take_answers(self, saved: Sequence[tuple[str, AnyScene]], page: str | None) -> None:
        """Saved scenes with their files' names, into the room on that page or else the open scene."""
        if page == "room" and self.host is not None:
            self.host.add(saved)
            self.notice = None
            return
        found = with_saved_answers(self.editor("sketch").document, saved)
        self.show(found.scene)
        names = listed(expert.name for expert in (found.scene.experts or ())[-len(saved) :])
        self.notice = " ".join([f"Added as experts: {names}. Undo takes that back.", *found.remarks])

    def take_room(self, host: Host) -> None:
        self.hosts = [*(each for each in self.hosts if each.key != host.key), host]
        self.host = host

    def forget_room(self, host: Host) -> None:
        self.hosts = [each for each in self.hosts if each is not host]
        self.host = None

    def drop(self, file: TableFile) -> None:
        """As `take_table`. A file that is refused stays above the pad, to be read another way."""
        editor = cast(SketchEditor, self.editor("sketch"))
        try:
            self.take_table(Data(csv=file.text), file)
        except InputError as error:
            editor.refused_table = file, str(error).removeprefix("data: ")
            self.page = "sketch"
            self.destination = "sketch"
            self.notice = None

    def take_table(self, data: Data, file: TableFile | None = None) -> None:
        """Put a table into the open scene if it has that scene's columns, or else into a new one.

        An example, or a scene that only the last table gave, makes way for a new one unless it has a formula.
        """
        editor = cast(SketchEditor, self.editor("sketch"))
        scene = editor.scene
        tab = editor.tab
        own = stacked_for(data, scene)
        if tab == "predictions":
            _refuse_new_rows_alone(own.table, scene)
        is_work = not (editor.source.is_unedited(scene) or editor.is_only_a_table)
        has_formula = not model_kind(scene).nonparametric
        chosen = columns_for(own, scene) if is_work or has_formula or tab == "predictions" else None
        if chosen is None:
            keeps_model = not has_formula and (editor.keeps_model or not has_given_model(scene))
            self.show(first_scene(data, scene if keeps_model else None), Source())
            editor.took_table(file, alone=not keeps_model)
            return
        replacement = for_pad(scene, own, chosen, keeps_model=editor.keeps_model)
        self.show(replacement.scene(), Source())
        self.notice = " ".join(replacement.consequences) or None
        editor.took_table(file, alone=False)
        editor.open_tab(tab)

    def go_to(self, place: LessonPlace) -> None:
        """Show a lesson's step. Across one that keeps the drawing, that comes along either way."""
        given = scene = place.lesson.scenes[place.step]
        if (here := self.place) is not None and here.lesson is place.lesson:
            later = place.lesson.written.steps[max(here.step, place.step)]
            if here == place and later.keep and self._arrival[0] == place:
                scene = self._arrival[1]
            elif later.keep and abs(here.step - place.step) <= 1:
                scene = with_drawing(given, place.lesson.scenes[here.step], self.editors[self.page].scene)
        self.show(scene, Source(None, place))
        self._arrival = place, scene
        editor = self.editors[self.page]
        editor.source = Source(editor.document if scene is given else given, place)
        if isinstance(editor, SketchEditor):  # a step with an open tab is about that tab
            editor.open_tab(editor.tab, editor.first)

    def leave_lesson(self) -> None:
        for editor in self.editors.values():
            editor.leave_lesson()

    def show(self, scene: AnyScene, source: Source | None = None) -> None:
        """Put a scene on its page and go there, or raise InputError. Left out, the source stays as it is."""
        page = page_of(scene)
        if (editor := self.editors.get(page)) is None:
            self.editors[page] = EDITORS[page](scene, source)
        else:
            editor.open(lambda: scene, source=source)
            if (refused := editor.notice) is not None:
                editor.notice = None
                raise InputError(refused.text)
        self.page = page
        self.destination = page
        self.notice = None
