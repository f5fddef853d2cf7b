"""The functions that a formula can call, under the names that R, Python, Stan and spreadsheets give them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..errors import InputError, quote, suggest
from ..wording import plural
from .tree import Call, Node


class _Function(NamedTuple):
    build: Callable[..., Node]
    counts: tuple[int, ...] | None  # of its arguments; None for two and more


def _applied(operation: str, *arguments: Node) -> Call:
    return Call(operation, arguments)


def _plain(operation: str, count: int | None = 1) -> _Function:
    return _Function(partial(_applied, operation), None if count is None else (count,))


def _log(value: Node, base: Node | None = None) -> Node:
    natural = Call("log", (value,))
    return natural if base is None else Call("divide", (natural, Call("log", (base,))))


def _negative(value: Node) -> Node:
    return Call("negative", (value,))


def expit(log_odds: Node) -> Node:
    """1 / (1 + exp(−z)), written so that neither it nor its derivative overflows."""
    return Call("exp", (_negative(Call("logaddexp", (0.0, _negative(log_odds)))),))


def logit(chance: Node) -> Node:
    """log(p / (1 − p)). It names p once, so that nesting does not double the tree."""
    return _negative(_log(Call("subtract", (Call("divide", (1.0, chance)), 1.0))))


def log_odds_of(chance: Node) -> Node:
    """As `logit`, but exact for a logistic curve, and finite for a chance of 0 or 1."""
    match chance:
        case Call("exp", (Call("negative", (Call("logaddexp", (0.0, Call("negative", (inner,)))),)),)):
            return inner
        case Call("divide", (top, Call("add", (1.0, Call("exp", (inner,))) | (Call("exp", (inner,)), 1.0)))):
            if top in (1.0, Call("exp", (inner,))):
                return _negative(inner) if top == 1.0 else inner
    # Code that is pasted elsewhere may run in single precision, where nothing lies closer to 1.
    return logit(Call("add", (1e-12, Call("multiply", (1 - 2e-7, chance)))))


_TRIGONOMETRIC = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
# These are never a parameter's name, so without brackets they are a mistake.
ELEMENTARY = ("abs", "sqrt", "exp", "expm1", "log", "ln", "log10", "log2", "log1p", *_TRIGONOMETRIC)
_FUNCTIONS = {
    **{name: _plain(name) for name in ELEMENTARY},
    **{prefix + name: _plain(f"arc{name}") for prefix in ("a", "arc") for name in _TRIGONOMETRIC},
    "ln": _plain("log"),
    "log": _Function(_log, (1, 2)),
    **dict.fromkeys(["atan2", "arctan2"], _plain("arctan2", 2)),
    **dict.fromkeys(["pow", "power"], _plain("power", 2)),
    **dict.fromkeys(["min", "pmin", "fmin", "minimum"], _plain("minimum", None)),
    **dict.fromkeys(["max", "pmax", "fmax", "maximum"], _plain("maximum", None)),
    **dict.fromkeys(["where", "if", "ifelse"], _plain("where", 3)),
    **dict.fromkeys(
        ["plogis", "expit", "logistic", "sigmoid", "inv_logit", "invlogit", "ilogit"], _Function(expit, (1,))
    ),
    **dict.fromkeys(["logit", "qlogis"], _Function(logit, (1,))),
    **dict.fromkeys(["pnorm", "ndtr", "Phi"], _plain("ndtr")),
}


def is_function(name: str) -> bool:
    return name in _FUNCTIONS or name.lower() in _FUNCTIONS


def called(name: str, arguments: tuple[Node, ...]) -> Node:
    """In any letter case. Raises InputError for an unknown function, or the wrong number of arguments."""
    if not is_function(name):
        raise InputError(
            f"unknown function {quote(name)}. {suggest(name.lower(), _FUNCTIONS)} "
            f"If it is a factor, write {name}*(…) to multiply."
        )
    if name == "LOG" and len(arguments) == 1:
        raise InputError("LOG has the base 10 in a spreadsheet, and e elsewhere. Write log10 or ln.")
    if name == "ATAN2":
        raise InputError("ATAN2 takes x first in a spreadsheet, and y first elsewhere. Write atan2(y, x).")
    build, counts = _FUNCTIONS.get(name) or _FUNCTIONS[name.lower()]
    if len(arguments) < 2 if counts is None else len(arguments) not in counts:
        wanted = " or ".join(map(str, counts)) if counts else "two or more"
        raise InputError(
            f"{name} takes {wanted} {plural('argument', max(counts or [2]))}, not {len(arguments)}."
        )
    return build(*arguments)
