"""A scene under edit: its history, the browser's events, and why an edit was refused."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar, cast

from priorpad.core.editing import edits
from priorpad.core.editing.edits import Edited, apply_remedy
from priorpad.core.errors import InputError
from priorpad.core.findings import Finding
from priorpad.core.scene import AnyScene, Belief
from priorpad.core.scene.schema import Look

from ..server.models import model_of
from .lessons import LessonPlace
from .status import in_words, remedy_key

_UNDO_STEPS = 100
_DISPLACED_SCENES = 3

Prepared = TypeVar("Prepared")
Step = TypeVar("Step")


@dataclass(frozen=True)
class Notice:
    """Why an edit was refused, to be shown at the control that it came from."""

    text: str
    origin: str


class Source(NamedTuple):
    """Where the open scene came from. With neither part, it is the visitor's own."""

    given: AnyScene | None = None  # the example or the lesson's step, before any edit
    place: LessonPlace | None = None

    def is_unedited(self, scene: AnyScene) -> bool:
        """Whether the scene is still as it came, and so holds no work of the visitor's."""
        return self.given is not None and _viewless(self.given) == scene


class _Moment(NamedTuple):
    """A step of the undo history."""

    scene: Any
    source: Source
    view: Look | None = None  # only where another scene was opened: an edit leaves the view alone


class History(Generic[Step]):
    """The two stacks behind Undo and Redo."""

    def __init__(self) -> None:
        self._past: deque[Step] = deque(maxlen=_UNDO_STEPS)
        self._future: deque[Step] = deque()

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def undo(self) -> None:
        self._step(self._past, self._future)

    def redo(self) -> None:
        self._step(self._future, self._past)

    def _step(self, towards: deque[Step], away: deque[Step]) -> None:
        """Become the last of `towards`, if there is one, and leave the present on `away`."""
        raise NotImplementedError


class Editor(History[_Moment], Generic[Edited, Prepared]):
    """A scene with its undo history. The view is kept apart from it, as a change of view needs no new run.

    Attributes:
        scene: Without its view.
        model: The scene, checked and ready to run.
        revision: Counts the changes of the scene.
        selected: The id of the selected belief.
        notice: Why the last edit was refused.
    """

    def __init__(self, scene: Edited, source: Source | None = None, model: Prepared | None = None) -> None:
        super().__init__()
        self.scene = _viewless(scene)
        self.model: Prepared = model or model_of(self.scene)
        self.source = source or Source()
        self.revision = 0
        self.openings = 0  # how often another scene has taken this one's place
        self.selected: str | None = None
        self.notice: Notice | None = None
        self._drag: object = None
        self._take_view(scene.view or Look())

    @property
    def choices(self) -> dict[str, Any]:
        """The keys of the scene's `view`, with None for a default."""
        return {}

    @property
    def subjects(self) -> list[Any]:
        """What has to run for the screen, as `Runner.follow` takes it."""
        return [self.model]

    @property
    def document(self) -> Edited:
        """The scene as it is saved and shared: with its view."""
        return _with_view(self.scene, Look(**self.choices))

    @property
    def pictured(self) -> Edited:
        """The document with its view on the main plot, whichever tab is open."""
        return self.document

    @property
    def displaced(self) -> list[Edited]:
        """The last few scenes of the visitor's own that others were opened over, the oldest first."""
        own = [
            _with_view(moment.scene, moment.view)
            for moment in self._past
            if moment.view is not None
            and moment.source.place is None
            and not moment.source.is_unedited(moment.scene)
        ]
        return own[-_DISPLACED_SCENES:]

    @property
    def shown_beliefs(self) -> list[int]:
        """The indices of those that get a card."""
        return list(range(len(self.scene.beliefs)))

    def belief(self, belief_id: str | None) -> Belief | None:
        return next((belief for belief in self.scene.beliefs if belief.id == belief_id), None)

    def edit(self, change: Callable[[Edited], Edited], origin: str = "pad", drag: object = None) -> None:
        """Apply a change as one undo step, which the changes of one `drag` share.

        If `change` raises InputError, all stays as it was, and a notice is left for the control `origin`.
        """
        try:
            before = _Moment(self.scene, self.source)
            after = change(self.scene)
            if after != self.scene:
                continues = drag is not None and drag == self._drag
                self._become(after)
                if not continues:
                    self._past.append(before)
                self._future.clear()
                self._drag = drag
        except InputError as error:
            self.refuse(error, origin)
        else:
            self.notice = None

    def take_remedy(self, key: object, findings: Iterable[Finding]) -> None:
        """Apply the remedy with this key, as one undo step. A key that no finding has does nothing."""
        offered = (each.remedy for each in findings if each.remedy and remedy_key(each.remedy) == key)
        if (remedy := next(offered, None)) is not None:
            self.edit(lambda scene: apply_remedy(scene, remedy))

    def attributed(self, scene: Edited) -> Edited:
        """A changed scene, with its new beliefs assigned to the expert who is speaking."""
        return scene

    def refuse(self, error: InputError, origin: str) -> None:
        self.notice = Notice(in_words(error), origin)

    def open(self, read: Callable[[], Edited], origin: str = "pad", source: Source | None = None) -> None:
        """Put another scene in this one's place, with its view. Left out, the source stays as it is."""
        try:
            scene = read()
            opened = _Moment(_viewless(scene), source or self.source, scene.view or Look())
            before = _Moment(self.scene, self.source, Look(**self.choices))
            self._return_to(opened)
        except InputError as error:
            self.refuse(error, origin)
            return
        if (opened.scene, opened.source.place) != (before.scene, before.source.place):
            self._past.append(before)
            self._future.clear()

    def remember(self, earlier: Edited) -> None:
        """Let the next Undo lead back to a scene."""
        if (scene := _viewless(earlier)) != self.scene:
            model_of(scene)
            self._past.append(_Moment(scene, Source(), earlier.view or Look()))

    def leave_lesson(self) -> None:
        self.source = self.source._replace(place=None)

    def _step(self, towards: deque[_Moment], away: deque[_Moment]) -> None:
        if towards:
            moment = towards.pop()
            view = None if moment.view is None else Look(**self.choices)
            away.append(_Moment(self.scene, self.source, view))
            self._return_to(moment)

    def _return_to(self, moment: _Moment) -> None:
        if moment.scene != self.scene:
            self._become(moment.scene)
        self.notice = None
        if moment.view is not None:
            self.source = moment.source
            self.openings += 1
            self._take_view(moment.view)

    def _take_view(self, look: Look) -> None:
        """Called whenever a scene is opened, the first too. Each page sets its own choices here."""
        self.selected = None

    def _become(self, scene: Edited) -> None:
        self.model = model_of(scene)
        self.scene = scene
        self.revision += 1
        self.notice = None
        self._drag = None
        if self.belief(self.selected) is None:
            self.selected = None


def _viewless(scene: Edited) -> Edited:
    return edits.self_contained(_with_view(scene, Look()))


def _with_view(scene: Edited, look: Look) -> Edited:
    return cast(Edited, scene.model_copy(update={"view": None if look == Look() else look}))


AnyEditor: TypeAlias = Editor[Any, Any]


@dataclass
class Inbox:
    """The server's end of assets/pad/outbox.js, which resends numbered events. Each is taken exactly once."""

    token: str
    acknowledged: int = 0
    attempt: int = 0  # of the last sending that has arrived

    def take(self, outbox: Any) -> list[dict[str, Any]]:
        """The events of the browser's last outbox that have not been taken before."""
        if not isinstance(outbox, Mapping) or outbox.get("token") != self.token:
            return []  # meant for a visit that a server restart has ended
        self.attempt = outbox.get("attempt", 0)
        fresh = [dict(event) for event in outbox["events"] if event["n"] > self.acknowledged]
        self.acknowledged = max((event["n"] for event in fresh), default=self.acknowledged)
        return fresh
