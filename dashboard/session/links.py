"""A visit as an address, and as packed texts that the browser keeps for its tab. The server stores none."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlencode

from priorpad.core.errors import InputError
from priorpad.core.loading import load_untrusted
from priorpad.core.loading.files import parse_json
from priorpad.core.loading.packing import pack, unpack
from priorpad.core.scene import AnyScene

from .editor import Source
from .editors import EDITORS, page_of
from .figure_draft import Draft
from .lessons import Lesson, LessonPlace, builtin_lesson, read_lesson
from .mode import Mode
from .visit import Visit

# Proxies commonly refuse addresses past 8 kB, and browsers keep about 5 MB for a tab.
LINK_LENGTH = 6_000
QR_LENGTH = 2_900
KEPT_LENGTH = 4_000_000
KEPT = "kept"  # stands in an address for what is too large for it, and is in the tab's storage
_BEFORE = ", before "  # in the name of a scene that another was opened over
_NOT_HERE = "its scene was too large for an address, and stayed in its author's browser. Ask for the file."


class Links:
    """Writes a visit out and reads it back.

    A `query` holds an address's parameters. `work` holds packed documents by name: a page's, "lesson",
    "figure", and such as "sketch, before 0" for a scene that Undo leads back to.
    """

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._arrived: dict[str, str] = {}
        self._linked_page: str | None = None  # the page that the address has filled
        self._packed: dict[str, tuple[object, str]] = {}

    def query(self, page: str, *, whole: bool = False) -> dict[str, str]:
        """A scene that the page opens on anyway is left out, unless the link has to be `whole`."""
        visit = self._visit
        work = self._packed_work()
        query = visit.mode.query
        source = visit.editor(page).source if page in EDITORS else Source()
        if (place := source.place) is not None:
            query |= {
                "lesson": place.lesson.name or self._packed_lesson(place.lesson),
                "step": str(place.step + 1),
            }
        if page in work and not ("lesson" in query and visit.editor(page).document == source.given):
            query["scene"] = work[page]
        elif whole and "lesson" not in query and page in EDITORS:
            query["scene"] = pack(visit.editor(page).document.to_dict())
        for key in ("lesson", "scene"):
            if key in query and len(urlencode(query)) > LINK_LENGTH and len(query[key]) > LINK_LENGTH / 3:
                query[key] = KEPT
        return query

    def work(self) -> tuple[dict[str, str], list[str]]:
        """What the browser is to keep, and a sentence on each thing that is too large for that."""
        kept: dict[str, str] = {}
        packed = self._packed_work()
        for name in sorted(packed, key=lambda name: (_BEFORE in name, len(packed[name]))):
            if sum(map(len, kept.values())) + len(packed[name]) <= KEPT_LENGTH:
                kept[name] = packed[name]
        return kept, list(dict.fromkeys(_too_large(name) for name in packed if name not in kept))

    def follow(self, query: Mapping[str, str], work: Mapping[str, str] | None = None) -> None:
        """Open an address. `work` is None until the browser has said what it kept."""
        visit = self._visit
        query = dict(query)
        wanted = {key: (query.get(key) or "") for key in ("lesson", "scene")}
        if query == self._arrived and KEPT not in wanted.values():
            return
        self._arrived = query
        visit.mode = Mode.of(query.get("mode"), query.get("controls"))
        if work is None and KEPT in wanted.values():
            return
        with visit.refusing("The link"):
            for key, name in (("lesson", "lesson"), ("scene", visit.page)):
                if wanted[key] == KEPT:
                    wanted[key] = (work or {}).get(name, "")
                    if not wanted[key]:
                        raise InputError(_NOT_HERE)
            scene = _scene(wanted["scene"]) if "scene" in query else None
            if name := wanted["lesson"]:
                lesson = read_lesson(parse_json(unpack(name))) if "." in name else builtin_lesson(name)
                steps = [str(number + 1) for number in range(len(lesson.scenes))]
                if (step := query.get("step", "1")) not in steps:
                    raise InputError(f"the lesson has steps 1 to {len(steps)}.")
                visit.go_to(LessonPlace(lesson, steps.index(step)))
            if scene is not None:
                visit.show(scene, None if name else Source())
            self._linked_page = visit.page if name or scene else None

    def restore(self, query: Mapping[str, str], work: Mapping[str, str]) -> None:
        """Take back what the browser kept. The address goes first, and Undo leads to what it displaced."""
        visit = self._visit
        self.follow(query, work)
        destination = visit.destination
        page = visit.page
        notice = visit.notice
        for name in sorted(work, key=lambda name: (name == self._linked_page, name)):
            with visit.refusing("What this tab had kept"):
                if name == "figure":
                    visit.draft = Draft.read(parse_json(unpack(work[name])))
                elif name in EDITORS and name != self._linked_page:
                    visit.show(_scene(work[name]), Source(), name)
                elif _kept_page(name) in EDITORS:
                    earlier = _scene(work[name])
                    if page_of(earlier, _kept_page(name)) == _kept_page(name):
                        visit.editor(_kept_page(name)).remember(earlier)
        visit.destination = destination
        visit.page = page
        visit.notice = notice or visit.notice

    def _packed_work(self) -> dict[str, str]:
        visit = self._visit
        packed = {}
        for page, editor in visit.editors.items():
            if (document := editor.document) != visit.usual.get(page):
                packed[page] = self._pack_once(page, document, document.to_dict)
            for index, earlier in enumerate(editor.displaced):
                name = f"{page}{_BEFORE}{index}"
                packed[name] = self._pack_once(name, earlier, earlier.to_dict)
        if visit.place is not None and visit.place.lesson.name is None:
            packed["lesson"] = self._packed_lesson(visit.place.lesson)
        if visit.draft != Draft():
            packed["figure"] = self._pack_once("figure", visit.draft, visit.draft.to_dict)
        return packed

    def _packed_lesson(self, lesson: Lesson) -> str:
        return self._pack_once("lesson", lesson, lambda: lesson.written.model_dump(mode="json"))

    def _pack_once(self, name: str, subject: object, written: Callable[[], Any]) -> str:
        if name not in self._packed or self._packed[name][0] != subject:
            self._packed[name] = subject, pack(written())
        return self._packed[name][1]


def _too_large(name: str) -> str:
    if _BEFORE in name:
        return "A scene that you had open before is too large to outlast a reload. Undo to it, and save it."
    return f"The work under {name.capitalize()} is too large to outlast a reload. Save it as a file."


def _kept_page(name: str) -> str:
    return name.partition(_BEFORE)[0]


def _scene(packed: str) -> AnyScene:
    return load_untrusted(parse_json(unpack(packed)))
