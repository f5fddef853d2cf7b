"""A scene under edit: its history, and why an edit was refused. Knows no Streamlit."""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeAlias, TypeVar, cast

from priorpad.core.errors import InputError
from priorpad.core.scene import Belief, edits
from priorpad.core.scene.edits import Edited
from priorpad.core.scene.look import Look

from .lines import sentence
from .sharing import model_of

UNDO_STEPS = 100

Prepared = TypeVar("Prepared")


@dataclass(frozen=True)
class Notice:
    """Why an edit was refused, to be shown at the control that it came from."""

    text: str
    origin: str


class Editor(Generic[Edited, Prepared]):
    """`model` is the scene, checked and ready to run. The view is kept apart, as it needs no new run."""

    def __init__(self, scene: Edited) -> None:
        self.scene = _viewless(scene)
        self.model: Prepared = model_of(self.scene)
        self.revision = 0
        self.selected: str | None = None
        self.notice: Notice | None = None
        self._past: deque[Edited] = deque(maxlen=UNDO_STEPS)
        self._future: list[Edited] = []
        self._drag: object = None
        self._take_view(scene.view or Look())

    @property
    def choices(self) -> dict[str, Any]:
        """The keys of the scene's `view`, with None for a default."""
        return {}

    @property
    def document(self) -> Edited:
        """The scene as it is saved and shared: with its view."""
        look = Look(**self.choices)
        return cast(Edited, self.scene.model_copy(update={"view": None if look == Look() else look}))

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def belief(self, belief_id: str | None) -> Belief | None:
        return next((belief for belief in self.scene.beliefs if belief.id == belief_id), None)

    def edit(self, change: Callable[[Edited], Edited], origin: str = "pad", drag: object = None) -> None:
        """Apply a change as one undo step, which the changes of one `drag` share.

        A refused one leaves all as it was, and a notice.
        """
        try:
            before, after = self.scene, change(self.scene)
            if after != before:
                continues = drag is not None and drag == self._drag
                self._become(after)
                self._past.extend([] if continues else [before])
                self._future.clear()
                self._drag = drag
        except InputError as error:
            self.refuse(error, origin)
        else:
            self.notice = None

    def attributed(self, scene: Edited) -> Edited:
        """A changed scene, with its new beliefs marked as whoever stated them."""
        return scene

    def refuse(self, error: InputError, origin: str) -> None:
        # The cards count from 1.
        text = re.sub(r"^beliefs\[(\d+)]\.", lambda found: f"belief {int(found[1]) + 1}, ", str(error))
        self.notice = Notice(sentence(text), origin)

    def open(self, read: Callable[[], Edited], origin: str = "pad") -> None:
        read = cache(read)
        self.edit(lambda _: _viewless(read()), origin)
        if self.notice is None:
            self._take_view(read().view or Look())

    def remember(self, earlier: Edited) -> None:
        """Let Undo lead back to a scene."""
        if (scene := _viewless(earlier)) != self.scene:
            model_of(scene)
            self._past.appendleft(scene)

    def undo(self) -> None:
        if self._past:
            self._future.append(self.scene)
            self._become(self._past.pop())

    def redo(self) -> None:
        if self._future:
            self._past.append(self.scene)
            self._become(self._future.pop())

    def _take_view(self, look: Look) -> None:
        self.selected = None

    def _become(self, scene: Edited) -> None:
        self.model, self.scene = model_of(scene), scene
        self.revision += 1
        self.notice = self._drag = None
        if self.belief(self.selected) is None:
            self.selected = None


def _viewless(scene: Edited) -> Edited:
    return edits.self_contained(cast(Edited, scene.model_copy(update={"view": None})))


AnyEditor: TypeAlias = Editor[Any, Any]
