"""Text to tree, with messages that point at the mistake."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import zip_longest
from typing import cast

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from .. import limits
from ..errors import InputError, quote, suggest
from .tree import Call, Node

_NAME = r"[^\W\d]\w*"
_GRAMMAR = rf"""
?start: either
?either: both (_OR both)*
?both: negation (_AND negation)*
?negation: _NOT negation -> logical_not | comparison
?comparison: sum (COMPARE sum)*
?sum: product ((PLUS | MINUS) product)*
?product: signed ((TIMES | OVER) signed)*
?signed: (PLUS | MINUS) signed -> sign | power | juxtaposed
juxtaposed: NUMBER named_power
?named_power: named | named _POWER signed -> raised
?power: atom | atom _POWER signed -> raised
?atom: NUMBER | named
?named: NAME | QUOTED | NAME "(" either ("," either)* ")" -> call | "(" either ")" -> group

_OR.2: /or\b/
_AND.2: /and\b/
_NOT.2: /not\b/
_POWER.2: "^" | "**"
COMPARE: "<=" | ">=" | "==" | "!=" | "<" | ">" | "≤" | "≥"
PLUS: "+"
MINUS: "-" | "−"
TIMES: "*" | "×" | "·"
OVER: "/"
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
NAME: /{_NAME}/
QUOTED: /`[^`]+`/
%ignore /\s+/
"""

_OPERATORS = {
    **dict.fromkeys("-−", "subtract"),
    **dict.fromkeys("*×·", "multiply"),
    **dict.fromkeys(["<=", "≤"], "less_equal"),
    **dict.fromkeys([">=", "≥"], "greater_equal"),
    **{"+": "add", "/": "divide", "<": "less", ">": "greater", "==": "equal", "!=": "not_equal"},
}
# Name in a formula: (name in NumPy, number of arguments or None for two and more).
_FUNCTIONS: dict[str, tuple[str, int | None]] = {
    **{name: (name, 1) for name in ("abs", "sqrt", "exp", "log", "sin", "cos", "tan", "tanh")},
    "atan2": ("arctan2", 2),
    "min": ("minimum", None),
    "max": ("maximum", None),
    "where": ("where", 3),
}


def parse(text: str, names: Sequence[str]) -> Node:
    """Parse a formula over the variables `names`. Raises InputError, which says where the mistake is."""
    if len(text) > limits.FORMULA_LENGTH:
        raise InputError(f"the formula has {len(text):,} characters; the limit is {limits.FORMULA_LENGTH}.")
    if not text.strip():
        raise InputError("the formula is empty.")
    return _parse(text, tuple(names))


def names_in(text: str) -> list[str]:
    """The variables of a formula in their order, whatever they are. Raises InputError as `parse` does."""
    words = []
    with suppress(UnexpectedCharacters):  # which `parse` reports
        for token in _parser().lex(text[: limits.FORMULA_LENGTH]):
            if token.type == "QUOTED" or (token.type == "NAME" and token not in (*_FUNCTIONS, "pi", "ln")):
                words.append(token.strip("`"))
    parse(text, words)
    return list(dict.fromkeys(words))


def spell(name: str) -> str:
    """A variable's name as a formula has to write it."""
    return name if re.fullmatch(_NAME, name) and name not in ("and", "or", "not") else f"`{name}`"


def rename(text: str, names: Mapping[str, str]) -> str:
    """A valid formula with its variables renamed, and all else as it was typed."""
    tokens = list(_parser().lex(text))
    for token, following in reversed(list(zip_longest(tokens, tokens[1:]))):
        if token.type in ("NAME", "QUOTED") and following != "(" and token.strip("`") in names:
            # The space keeps 2x from becoming a number when x is renamed e1.
            gap = " " if text[: token.start_pos][-1:].isdigit() else ""
            text = text[: token.start_pos] + gap + spell(names[token.strip("`")]) + text[token.end_pos :]
    return text


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic")


@lru_cache(maxsize=512)
def _parse(text: str, names: tuple[str, ...]) -> Node:
    try:
        return _build(_parser().parse(text), names, depth=0)
    except UnexpectedCharacters as error:
        found = error.char
        position = error.pos_in_stream
    except UnexpectedToken as error:
        if error.token.type == "$END":
            missing = "a closing bracket" if text.count("(") > text.count(")") else "something at the end"
            raise InputError(f"the formula {quote(text)} is missing {missing}.") from None
        found = str(error.token)
        position = error.token.start_pos or 0
    hint = " Write == to compare." if found == "=" else ""
    if found[0].isalnum() or found[0] == "(":
        hint = " Write * to multiply, and put a name with spaces in `backticks`."
    raise InputError(f"unexpected {quote(found)} at character {(position or 0) + 1} of {quote(text)}.{hint}")


def _build(node: Tree[Token] | Token, names: tuple[str, ...], depth: int) -> Node:
    if depth > limits.FORMULA_DEPTH:
        raise InputError(f"the formula is nested too deeply; the limit is {limits.FORMULA_DEPTH} levels.")
    if isinstance(node, Token):
        return _leaf(node, names)

    def built(children: Sequence[Tree[Token] | Token]) -> tuple[Node, ...]:
        return tuple(_build(child, names, depth + 1) for child in children)

    children = node.children
    match node.data:
        case "group":
            return built(children)[0]
        case "sign":
            return built(children[1:])[0] if children[0] == "+" else Call("negative", built(children[1:]))
        case "call":
            return _call(str(children[0]), built(children[1:]), names)
        case "comparison":  # a < x < b means a < x and x < b
            terms = built(children[::2])
            links = [Call(_OPERATORS[str(op)], terms[i : i + 2]) for i, op in enumerate(children[1::2])]
            return links[0] if len(links) == 1 else Call("logical_and", tuple(links))
        case "sum" | "product":
            result, *rest = built(children[::2])
            for operator, written, term in zip(children[1::2], children[2::2], rest, strict=True):
                if operator == "/":
                    _refuse_juxtaposed(written, "1/2x", "1/(2x) or (1/2)*x")
                result = Call(_OPERATORS[str(operator)], (result, term))
            return result
        case "raised":
            _refuse_juxtaposed(children[1], "x^2y", "x^(2y) or x^2*y")
            return Call("power", built(children))
        case "juxtaposed":
            return Call("multiply", built(children))
        case rule:
            return Call({"either": "logical_or", "both": "logical_and"}.get(rule, rule), built(children))


def _refuse_juxtaposed(node: Tree[Token] | Token, form: str, choices: str) -> None:
    while isinstance(node, Tree) and node.data == "sign":
        node = cast(Tree[Token], node.children[1])
    if isinstance(node, Tree) and node.data == "juxtaposed":
        raise InputError(f"a formula like {form} is ambiguous. Write {choices}.")


def _leaf(token: Token, names: tuple[str, ...]) -> Node:
    if token.type == "NUMBER":
        if not math.isfinite(float(token)):
            raise InputError(f"the number {quote(str(token))} is too large.")
        return float(token)
    name = token.strip("`")
    if name in names:
        return name
    if name == "pi":
        return math.pi
    if name in _FUNCTIONS:
        raise InputError(f"{name} is a function; write {name}(…).")
    raise InputError(f"unknown name {quote(name)}. {suggest(name, names)}")


def _call(name: str, arguments: tuple[Node, ...], names: tuple[str, ...]) -> Node:
    if name not in _FUNCTIONS:
        if name in names:
            raise InputError(f"{quote(name)} is not a function. Write {name}*(…) to multiply.")
        hint = "Write log, which is natural." if name == "ln" else suggest(name, _FUNCTIONS)
        raise InputError(f"unknown function {quote(name)}. {hint}")
    operation, count = _FUNCTIONS[name]
    if len(arguments) != count and (count is not None or len(arguments) < 2):
        raise InputError(f"{name} takes {count or 'two or more'} argument(s), not {len(arguments)}.")
    return Call(operation, arguments)
