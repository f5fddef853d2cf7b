"""Formulas as a scientist would type them. They are parsed, never handed to `eval`."""

from .evaluate import evaluate
from .parse import parse, spell
from .tree import Node

__all__ = ["Node", "evaluate", "parse", "spell"]
