"""Formulas as a scientist would type them. They are parsed, never handed to `eval`."""

from .evaluate import evaluate
from .parse import parse, rename, spell
from .tree import Call, Node, variables

__all__ = ["Call", "Node", "evaluate", "parse", "rename", "spell", "variables"]
