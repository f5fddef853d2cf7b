"""From text to an expression tree, with messages that point at the mistake.

A model is taken as people type it: perhaps as an equation, and with parameters that nobody has declared.
"""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import zip_longest
from typing import cast

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from .. import limits
from ..errors import InputError, quote, suggest
from .functions import ELEMENTARY, called, is_function
from .tree import Call, Node

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_NAME = rf"[^\W\d{_RAISED}][^\W{_RAISED}]*"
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
?named_power: named | named _POWER signed -> raised | named SUPERSCRIPT -> raised
?power: atom | atom _POWER signed -> raised | atom SUPERSCRIPT -> raised
?atom: NUMBER | named
?named: NAME | QUOTED | NAME "(" either ("," either)* ")" -> call | _ROOT atom -> root
    | "(" either ")" -> group | "[" either "]" -> group | "{{" either "}}" -> group

_OR.2: /or\b/
_AND.2: /and\b/
_NOT.2: /not\b/
_POWER.2: "^" | "**"
COMPARE: "<=" | ">=" | "==" | "!=" | "<" | ">" | "≤" | "≥"
PLUS: "+"
MINUS: "-" | "−" | "–"
TIMES: "*" | "×" | "·" | "⋅" | "∗"
OVER: "/" | "÷"
_ROOT: "√"
SUPERSCRIPT: /[⁻⁺]?[{_RAISED}]+/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
NAME: /{_NAME}/
QUOTED: /`[^`]+`/
LIBRARY.3: /(np|jnp|numpy|math)\.(?=[a-z])/
%ignore LIBRARY
%ignore /\s+/
"""

_OPERATORS = {
    **dict.fromkeys("-−–", "subtract"),
    **dict.fromkeys("*×·⋅∗", "multiply"),
    **dict.fromkeys("/÷", "divide"),
    **dict.fromkeys(["<=", "≤"], "less_equal"),
    **dict.fromkeys([">=", "≥"], "greater_equal"),
    **{"+": "add", "<": "less", ">": "greater", "==": "equal", "!=": "not_equal"},
}
CONSTANTS = {"e": math.e, **dict.fromkeys(["pi", "PI", "π"], math.pi)}
_LOWERED = str.maketrans(f"{_RAISED}⁻⁺", "0123456789-+")


def parse(text: str, names: Sequence[str]) -> Node:
    """Parse a formula over the variables `names`. Raises InputError, which says where the mistake is."""
    if len(text) > limits.FORMULA_LENGTH:
        raise InputError(f"the formula has {len(text):,} characters; the limit is {limits.FORMULA_LENGTH}.")
    if not text.strip():
        raise InputError("the formula is empty.")
    return _parse(_with_names_whole(text, names), tuple(names))


def tokens_of(text: str, names: Iterable[str]) -> list[Token]:
    """Up to the first character that no formula has, which `parse` reports."""
    tokens = []
    with suppress(UnexpectedCharacters):
        for token in _parser().lex(_with_names_whole(text[: limits.FORMULA_LENGTH], names)):
            tokens.append(token)
    return tokens


def _with_names_whole(text: str, names: Iterable[str]) -> str:
    """A variable such as m² goes into backticks, so that it is not read as a power."""
    powers = {name for name in names if re.search(f"[{_RAISED}]", name)}
    return re.sub(r"`[^`]*`|[^\W\d]\w*", lambda word: f"`{word[0]}`" if word[0] in powers else word[0], text)


def spell(name: str) -> str:
    """A variable's name as a formula has to write it."""
    return name if re.fullmatch(_NAME, name) and name not in ("and", "or", "not") else f"`{name}`"


def rename(text: str, names: Mapping[str, str]) -> str:
    """A valid formula with its variables renamed, and all else as it was typed."""
    text = _with_names_whole(text, names)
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
                if operator in ("/", "÷"):
                    _refuse_juxtaposed(written, "1/2x", "1/(2x) or (1/2)*x")
                result = Call(_OPERATORS[str(operator)], (result, term))
            return result
        case "raised":
            _refuse_juxtaposed(children[1], "x^2y", "x^(2y) or x^2*y")
            return _power(*built(children))
        case "root":
            return Call("sqrt", built(children))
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
    if token.type == "SUPERSCRIPT":
        size = _leaf(Token("NUMBER", token.translate(_LOWERED).lstrip("-+")), names)
        return Call("negative", (size,)) if token[0] == "⁻" else size
    if token.type == "NUMBER":
        if not math.isfinite(float(token)):
            raise InputError(f"the number {quote(str(token))} is too large.")
        return float(token)
    name = token.strip("`")
    if name in names:
        return name
    if name in CONSTANTS:
        return CONSTANTS[name]
    if is_function(name):
        raise InputError(f"{name} is a function; write {name}(…).")
    raise InputError(f"unknown name {quote(name)}. {suggest(name, names)}")


def _call(name: str, arguments: tuple[Node, ...], names: tuple[str, ...]) -> Node:
    if name in names and not is_function(name):
        raise InputError(f"{quote(name)} is not a function. Write {name}*(…) to multiply.")
    return called(name, arguments)


def _power(base: Node, exponent: Node) -> Node:
    return Call("exp", (exponent,)) if base == math.e else Call("power", (base, exponent))


_LEFT_SIDE = r"(?:`[^`]+`|[^\W\d][\w ]*?)"
_EQUATION = re.compile(
    rf"\s*(?:(?P<name>{_LEFT_SIDE})\s*(?:\((?P<arguments>[^()=]*)\))?)?\s*(?:=(?!=)|~|:=)(?P<right>.*)",
    re.DOTALL,
)
_INVERSES = {"log": "exp({})", "ln": "exp({})", "log10": "10^({})", "log2": "2^({})", "logit": "plogis({})"}


def right_side(text: str, inputs: Sequence[str], output: str) -> str:
    """The right side of `y = …`, `f(x) = …` or `log(y) = …`, as a formula for the output itself.

    Args:
        text: As it was typed. Any other text is left as it is.
        inputs: The names of the features.
        output: The name of the output.
    """
    if len(text) > limits.FORMULA_LENGTH or (equation := _EQUATION.fullmatch(text)) is None:
        return text
    name = (equation["name"] or "").strip("`")
    arguments = [each.strip(" `") for each in re.split("[,;]", equation["arguments"] or "") if each.strip()]
    right = equation["right"].strip()
    of_an_input = bool(arguments) and arguments[0] in inputs
    if name in inputs or (of_an_input and name.lower() in ELEMENTARY):
        raise InputError(f"an input stands on its left side. Write it as {output} = ….")
    if arguments and is_function(name) and not of_an_input:
        if name.lower() not in _INVERSES or name == "LOG" or len(arguments) > 1:
            raise InputError(f"its left side has {quote(name)}. Solve it for {output}.")
        return _INVERSES[name.lower()].format(right)
    # f(t) = … calls the only input t.
    if len(inputs) == 1 and arguments and inputs[0] not in [*arguments, *_words(right, inputs)]:
        parse(right, _words(right, inputs))
        return rename(right, {arguments[0]: inputs[0]})
    return right


def parameters_in(text: str, inputs: Sequence[str], known: Collection[str] = ()) -> list[str]:
    """The names that are no input, function or constant, in their order. Raises InputError as `parse` does.

    Args:
        text: A formula's right side.
        inputs: The names of the inputs.
        known: Names that stay parameters, whatever else they could mean.
    """
    found = []
    tokens = tokens_of(text, [*inputs, *known])
    for token, following in zip_longest(tokens, tokens[1:]):
        name = token.strip("`")
        raised = following is not None and following.type in ("_POWER", "SUPERSCRIPT")
        if token.type not in ("NAME", "QUOTED") or name in inputs or following == "(":
            continue
        if token.type == "NAME" and name not in known:
            # An e that is not raised to a power is the fifth parameter, or the ED50 of a log-logistic curve.
            if name in ELEMENTARY or (name in CONSTANTS and (name != "e" or raised)):
                continue
            _refuse_run_together(name, [*inputs, "e"] if following in ("^", "**") else inputs)
        found.append(name)
    parse(text, [*inputs, *found])
    return list(dict.fromkeys(found))


def _words(text: str, inputs: Sequence[str]) -> list[str]:
    return [token.strip("`") for token in tokens_of(text, inputs) if token.type in ("NAME", "QUOTED")]


def _refuse_run_together(name: str, endings: Sequence[str]) -> None:
    """As a parameter, the kx of exp(-kx) would silently take x out of the formula."""
    for ending in endings:
        if name.endswith(ending) and re.fullmatch(r"[^\W\d_]\d?", factor := name.removesuffix(ending)):
            raise InputError(
                f"{quote(name)} is ambiguous. Write {factor}*{ending} to multiply, "
                f"or `{name}` in backticks for a parameter."
            )
