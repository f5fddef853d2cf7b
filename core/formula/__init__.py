"""Formulas as a scientist would type them. They are parsed, never handed to `eval`."""

from .evaluate import evaluate
from .parse import names_in, parse, rename, spell
from .source import source
from .tree import Call, Node, substituted, variables

__all__ = [
    "Call",
    "Node",
    "evaluate",
    "names_in",
    "parse",
    "rename",
    "source",
    "spell",
    "substituted",
    "variables",
]
