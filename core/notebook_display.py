"""How a result shows in a notebook. The core knows no figures, so a way to draw is registered."""

from collections.abc import Callable
from typing import Any, ClassVar


class NotebookDisplay:
    # From a result to an object that has a `_repr_mimebundle_` of its own.
    picture_of: ClassVar[Callable[..., Any]]

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return NotebookDisplay.picture_of(self)._repr_mimebundle_(**options)
