"""The figure under edit, and its history."""

from collections import deque

from .editor import UNDO_STEPS
from .figure_draft import Draft


class Drafts:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self._past: deque[Draft] = deque(maxlen=UNDO_STEPS)
        self._future: deque[Draft] = deque()

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def change(self, draft: Draft) -> None:
        """As one undo step. None leads back to having no figure."""
        if draft == self.draft:
            return
        if self.draft.panels:
            self._past.append(self.draft)
        self._future.clear()
        self.draft = draft

    def undo(self) -> None:
        self._step(self._past, self._future)

    def redo(self) -> None:
        self._step(self._future, self._past)

    def _step(self, towards: deque[Draft], away: deque[Draft]) -> None:
        if towards:
            away.append(self.draft)
            self.draft = towards.pop()
