"""How a result shows in a notebook."""

from importlib import import_module
from typing import Any


class Pictured:
    def _repr_mimebundle_(self, **options: Any) -> Any:
        # Only when asked, as the core knows no figures.
        return import_module("priorpad.notebook").figure(self)._repr_mimebundle_(**options)
