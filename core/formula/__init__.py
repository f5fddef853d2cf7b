"""Formulas as a scientist would type them. They are parsed, never handed to `eval`."""

from .evaluate import evaluate
from .functions import log_odds_of
from .parse import parse, rename, spell
from .source import source
from .tree import Call, Node, is_linear, quotients, substituted, variables
from .typed import parameters_in, right_side

__all__ = [
    "Call",
    "Node",
    "evaluate",
    "is_linear",
    "log_odds_of",
    "parameters_in",
    "parse",
    "quotients",
    "rename",
    "right_side",
    "source",
    "spell",
    "substituted",
    "variables",
]
