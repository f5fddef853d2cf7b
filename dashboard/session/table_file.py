"""A visitor's file of rows. It is kept, so that it can be read another way without being sent again."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from uuid import uuid4

from priorpad.core.editing.opening import first_sheet
from priorpad.core.tables import table_text


@dataclass(frozen=True, eq=False)
class TableFile:
    content: bytes = field(repr=False)
    name: str
    chosen_sheet: str | None = None
    key: str = field(default_factory=lambda: uuid4().hex)  # for its widgets
    _texts: dict[str | None, str] = field(default_factory=dict, repr=False)  # of the last sheet that was read

    @cached_property
    def sheet(self) -> str | None:
        """None unless it has several. Raises InputError, as `text` does, if the file cannot be read."""
        return self.chosen_sheet or first_sheet(self.content)

    @property
    def text(self) -> str:
        if self.sheet not in self._texts:
            self._texts.clear()
            self._texts[self.sheet] = table_text(self.content, self.sheet)
        return self._texts[self.sheet]

    def at(self, sheet: str) -> "TableFile":
        return replace(self, chosen_sheet=sheet)
