"""The models. Each module here lists its own in `KINDS`, and is found by that."""

from importlib import import_module
from pkgutil import iter_modules

from ..kind import ModelKind

_FOUND: list[type[ModelKind]] = [
    kind for module in iter_modules(__path__) for kind in import_module(f"{__name__}.{module.name}").KINDS
]
KINDS = {kind.key: kind for kind in sorted(_FOUND, key=lambda kind: kind.rank)}
