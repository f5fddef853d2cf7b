"""A visit as an address, and as packed texts that the browser keeps for its tab. The server stores none.

A user's own rows go nowhere unasked.
"""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import Any, TypeAlias
from urllib.parse import urlencode

from priorpad.core.errors import InputError
from priorpad.core.loading import builtin_scenes, load, load_untrusted
from priorpad.core.loading.files import pack, parse_json, unpack
from priorpad.core.scene import AnyScene, Scene, SimulatorScene
from priorpad.core.scene.passing_on import as_passed_on, has_own_rows, needs_rows, without_rows

from .editor import Source
from .figure_draft import Draft, Pin
from .host import Host
from .lessons import Lesson, LessonPlace, Mode, builtin_lesson, read_lesson
from .visit import BRING_ROWS, EDITORS, Visit, page_of

_Subject: TypeAlias = AnyScene | Lesson | Draft

# Proxies commonly refuse addresses past 8 kB, and browsers keep about 5 MB for a tab.
LINK_LENGTH = 6_000
QR_LENGTH = 2_900
KEPT_LENGTH = 4_000_000
KEPT = "kept"  # stands in an address for what is too large or too private for it, and is in the tab's storage
BEFORE = ", before "  # in the name of a scene that another was opened over
_BARE = ", without rows"  # ends the name of work whose rows were too large for the tab
_ROOMS = "rooms"  # the hosts' keys. They are in no address, which a projector would show
_NOT_HERE = "its scene stayed in its author's browser. Ask for the file, or for the link under Share."
_ROWS_NOT_HERE = f"An address holds no rows, and this tab has not kept them. {BRING_ROWS}"


class Links:
    """Writes a visit out and reads it back.

    A `query` holds an address's parameters. `work` holds packed documents by name: a page's, "lesson",
    "figure", and such as "sketch, before 0" for a scene that Undo leads back to.
    """

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self.waiting = False  # for the browser to say what it kept, which the address needs
        self._arrived: dict[str, str] = {}
        self._linked_page: str | None = None  # the page that the address has filled
        self._brought: dict[str, tuple[object, str]] = {}  # what the address itself held, by its key
        self._packed: dict[str, tuple[object, str]] = {}

    def query(self, page: str, *, whole: bool = False) -> dict[str, str]:
        """For the address bar, which reaches history and logs, so that no rows of a user's own go in.

        A `whole` one is for Share. It has the columns in use, and the scene even if the page opens on it.
        """
        query = self._visit.mode.query
        if page not in EDITORS:
            return query
        editor = self._visit.editor(page)
        document = editor.document
        if (place := editor.source.place) is not None:
            query |= {"lesson": self._lesson_word(place.lesson, whole), "step": str(place.step + 1)}
        opens_on = editor.source.given if place else None if whole else self._visit.usual.get(page)
        if document != opens_on:
            query |= self._shared(document) if whole else self._addressed(document)
        for key in ("lesson", "scene"):
            if key in query and len(urlencode(query)) > LINK_LENGTH and len(query[key]) > LINK_LENGTH / 3:
                query[key] = KEPT
        return query

    def work(self) -> tuple[dict[str, str], list[str]]:
        """What the browser is to keep, and a sentence on each thing that is too large for that."""
        kept: dict[str, str] = {}
        warnings = []
        subjects = self._work()
        packed = {
            name: self._pack_once(name, each, partial(_written, each)) for name, each in subjects.items()
        }
        for name in sorted(packed, key=lambda name: (BEFORE in name, len(packed[name]))):
            if sum(map(len, kept.values())) + len(packed[name]) <= KEPT_LENGTH:
                kept[name] = packed[name]
                continue
            bare = _bare(subjects[name])
            if bare is not None:  # the browser's own limit leaves room for these
                kept[name + _BARE] = self._pack_once(name + _BARE, bare, bare.to_dict)
            warnings.append(_too_large(name, subjects[name]))
        if self._visit.hosts:
            kept[_ROOMS] = " ".join(host.key for host in self._visit.hosts)
        return kept, list(dict.fromkeys(warnings))

    def follow(self, query: Mapping[str, str], work: Mapping[str, str] | None = None) -> None:
        """Open an address. `work` is None until the browser has said what it kept."""
        visit = self._visit
        query = dict(query)
        needs_work = KEPT in map(query.get, ("lesson", "scene", "rows"))
        self.waiting = work is None and needs_work
        if query == self._arrived and not needs_work:
            return
        self._arrived = query
        visit.mode = Mode.of(query.get("mode"), query.get("controls"))
        if self.waiting:
            return
        with visit.refusing("The link"):
            name = _word(query, "lesson", (work or {}).get("lesson"))
            scene, lacks_rows = self._scene_of(query, work or {}) if "scene" in query else (None, False)
            if name:
                lesson = read_lesson(parse_json(unpack(name))) if "." in name else builtin_lesson(name)
                steps = [str(number + 1) for number in range(len(lesson.scenes))]
                if (step := query.get("step", "1")) not in steps:
                    raise InputError(f"the lesson has steps 1 to {len(steps)}.")
                visit.go_to(LessonPlace(lesson, steps.index(step)))
                self._brought["lesson"] = lesson, query["lesson"]
            if scene is not None:
                visit.show(scene, None if name else Source())
                visit.notice = _ROWS_NOT_HERE if lacks_rows else None
                if not needs_work:
                    self._brought["scene"] = visit.editor(visit.page).document, query["scene"]
            self._linked_page = visit.page if name or scene else None

    def restore(self, query: Mapping[str, str], work: Mapping[str, str]) -> None:
        """Take back what the browser kept. The address goes first, and Undo leads to what it displaced."""
        visit = self._visit
        self.follow(query, work)
        destination = visit.destination
        page = visit.page
        notice = visit.notice
        for key in sorted(work, key=lambda key: (key.removesuffix(_BARE) == self._linked_page, key)):
            name = key.removesuffix(_BARE)
            with visit.refusing("What this tab had kept"):
                if name == "figure":
                    visit.draft = Draft.read(parse_json(unpack(work[key])))
                elif name in EDITORS and name != self._linked_page:
                    visit.show(_scene(work[key]), Source())
                    if key != name:
                        notice = notice or f"The table was too large to keep. {BRING_ROWS}"
                elif _kept_page(name) in EDITORS:
                    earlier = _scene(work[key])
                    if page_of(earlier) == _kept_page(name):
                        visit.editor(_kept_page(name)).remember(earlier)
        for key in work.get(_ROOMS, "").split():
            with suppress(InputError):  # it has expired, or another tab has deleted it
                visit.take_room(Host(key))
        visit.destination = destination
        visit.page = page
        visit.notice = notice or visit.notice

    def _scene_of(self, query: Mapping[str, str], work: Mapping[str, str]) -> tuple[AnyScene, bool]:
        """The address's scene, and whether it lacks its rows. The tab's rows serve only the same scene."""
        own = work.get(self._visit.page)
        word = _word(query, "scene", own or work.get(self._visit.page + _BARE))
        scene = _scene(word)
        if "rows" not in query or word == own:
            return scene, False
        kept = _scene(own) if own else None
        if isinstance(kept, Scene) and scene == load_untrusted(without_rows(kept).to_dict()):
            return kept, False
        return scene, True

    def _addressed(self, document: AnyScene) -> dict[str, str]:
        # A link that is not yet edited stays as it came, so that it can be bookmarked or handed on.
        brought, word = self._brought.get("scene", (None, ""))
        if document == brought:
            return {"scene": word}
        if not holds_own_rows(document):
            return {"scene": self._pack_once("address", document, document.to_dict)}
        if not isinstance(document, Scene):  # which cannot be stated without its observation
            return {"scene": KEPT}
        bare = without_rows(document)
        return {"scene": self._pack_once("address", bare, bare.to_dict), "rows": KEPT}

    def _shared(self, document: AnyScene) -> dict[str, str]:
        return {"scene": self._pack_once("share", document, lambda: as_passed_on(document).to_dict())}

    def _lesson_word(self, lesson: Lesson, whole: bool) -> str:
        if lesson.name is not None:
            return lesson.name
        if whole:
            return self._pack_once("shared lesson", lesson, lambda: _written(lesson.passed_on))
        if not any(map(holds_own_rows, lesson.scenes)):
            return self._pack_once("lesson", lesson, partial(_written, lesson))
        brought, word = self._brought.get("lesson", (None, ""))
        return word if lesson is brought else KEPT

    def _work(self) -> dict[str, _Subject]:
        visit = self._visit
        work: dict[str, _Subject] = {}
        for page, editor in visit.editors.items():
            if (document := editor.document) != visit.usual.get(page):
                work[page] = document
            work |= {f"{page}{BEFORE}{index}": earlier for index, earlier in enumerate(editor.displaced)}
        if visit.place is not None and visit.place.lesson.name is None:
            work["lesson"] = visit.place.lesson
        if visit.draft != Draft():
            work["figure"] = visit.draft
        return work

    def _pack_once(self, name: str, subject: object, written: Callable[[], Any]) -> str:
        if name not in self._packed or self._packed[name][0] != subject:
            self._packed[name] = subject, pack(written())
        return self._packed[name][1]


def _written(subject: _Subject) -> dict[str, Any]:
    return subject.written.model_dump(mode="json") if isinstance(subject, Lesson) else subject.to_dict()


def _bare(subject: _Subject) -> Scene | Draft | None:
    """The subject without its rows, or None if it cannot do without them."""

    def bare_pin(pin: Pin) -> Pin:
        if isinstance(pin.scene, Scene) and holds_own_rows(pin.scene):
            return Pin(without_rows(pin.scene), pin.title, rows_left_out=True)
        return pin

    if isinstance(subject, Draft):
        return subject.changed(bare_pin)
    return without_rows(subject) if isinstance(subject, Scene) else None


def _too_large(name: str, subject: _Subject) -> str:
    if BEFORE in name:
        return "A table that you had open before is too large to outlast a reload. Undo to it, and save it."
    if isinstance(subject, Draft):
        return "The figure's rows are too large to outlast a reload. Its titles, style and beliefs will."
    if not isinstance(subject, Scene):
        return f"The work under {name.capitalize()} is too large to outlast a reload. Save it as a file."
    beliefs = "The beliefs that name no rows" if any(map(needs_rows, subject.beliefs)) else "The beliefs"
    return f"The table is too large to outlast a reload. {beliefs} will, and Save keeps everything."


def _word(query: Mapping[str, str], key: str, kept: str | None) -> str:
    """The value of an address's parameter, with the tab's `kept` text in the place of `KEPT`."""
    if query.get(key) != KEPT:
        return query.get(key) or ""
    if not kept:
        raise InputError(_NOT_HERE)
    return kept


def _kept_page(name: str) -> str:
    return name.partition(BEFORE)[0]


def _scene(packed: str) -> AnyScene:
    return load_untrusted(parse_json(unpack(packed)))


def holds_own_rows(scene: AnyScene) -> bool:
    return has_own_rows(scene) or has_own_observation(scene)


def has_own_observation(scene: AnyScene) -> bool:
    """Whether it is a simulator's scene whose observation is not that of a built-in one."""
    return isinstance(scene, SimulatorScene) and scene.observed not in _examples_observations()


@cache
def _examples_observations() -> list[object]:
    paths = [path for path in builtin_scenes().values() if "simulator" in json.loads(path.read_bytes())]
    return [scene.observed for scene in map(load, paths) if isinstance(scene, SimulatorScene)]
