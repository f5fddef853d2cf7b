"""What a result offers in a notebook. The core knows no figures, so the package registers where they are."""

from collections.abc import Callable
from typing import Any, ClassVar


class NotebookDisplay:
    # Gives a function of the package by its name: figure, as_text, as_html, as_bundle or to_arviz.
    lookup: ClassVar[Callable[[str], Any]]

    def __repr__(self) -> str:
        return str(NotebookDisplay.lookup("as_text")(self))

    def _repr_html_(self) -> str:
        return str(NotebookDisplay.lookup("as_html")(self))

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return NotebookDisplay.lookup("as_bundle")(self)


class WithDraws(NotebookDisplay):
    def to_arviz(self) -> Any:
        """The draws as the installed ArviZ takes them, with all the groups that this result has."""
        return NotebookDisplay.lookup("to_arviz")(self)
