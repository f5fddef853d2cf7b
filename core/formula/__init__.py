"""Formulas as a scientist would type them. They are parsed, never handed to `eval`."""

from .functions import log_odds_of
from .parse import parameters_in, parse, rename, right_side, spell
from .tree import Call, Node, evaluate, is_linear, quotients, source, substituted, variables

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
