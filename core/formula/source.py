"""A parsed formula as source code: Python on the array module `xp`, or Stan on reals."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

from .tree import Call, Node

Language: TypeAlias = Literal["python", "stan"]

# How tightly each binds. Both languages bind a power more tightly than a sign.
_SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(5)
_OPERATORS = {
    "add": ("+", _SUM),
    "subtract": ("-", _SUM),
    "multiply": ("*", _PRODUCT),
    "divide": ("/", _PRODUCT),
}
_COMPARISONS = {
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
}
_STAN_NAMES = {"minimum": "fmin", "maximum": "fmax", "logaddexp": "log_sum_exp", "ndtr": "Phi"}


def source(node: Node, names: Mapping[str, str], language: Language) -> str:
    """`names` has the identifier for each variable. Truth is 1 or 0, as in `evaluate`."""
    return _written(node, names, language)[0]


def _function_name(operation: str, language: Language) -> str:
    if language == "stan":
        return _STAN_NAMES.get(operation, operation.replace("arc", "a"))
    return operation if operation == "ndtr" else f"xp.{operation}"  # the program defines that one


def _written(node: Node, names: Mapping[str, str], language: Language) -> tuple[str, int]:
    def within(inner: Node, least: int = _SUM) -> str:
        text, binding = _written(inner, names, language)
        return text if binding >= least else f"({text})"

    def choice(test: str, left: Node, right: Node, then: Node, otherwise: Node) -> tuple[str, int]:
        if language == "stan":
            condition = f"{within(left)} {_COMPARISONS[test]} {within(right)}"
            return f"({condition} ? {within(then)} : {within(otherwise)})", _ATOM
        return (
            f"xp.where(xp.{test}({within(left)}, {within(right)}), {within(then)}, {within(otherwise)})",
            _ATOM,
        )

    match node:
        case str():
            return names[node], _ATOM
        case Call(operation, (first, second, third, *rest)) if operation != "where":
            return _written(
                Call(operation, (Call(operation, (first, second)), third, *rest)), names, language
            )
        case Call(operation, (left, right)) if operation in _OPERATORS:
            sign, binding = _OPERATORS[operation]
            return f"{within(left, binding)} {sign} {within(right, binding + 1)}", binding
        case Call("negative", (inner,)):
            return f"-{within(inner, _POWER)}", _SIGN
        case Call("power", (base, exponent)):
            return (
                f"{within(base, _ATOM)}{'^' if language == 'stan' else '**'}{within(exponent, _ATOM)}",
                _POWER,
            )
        case Call(test, (left, right)) if test in _COMPARISONS:
            return choice(test, left, right, 1.0, 0.0)
        case Call("where", (Call(test, (left, right)), then, otherwise)) if test in _COMPARISONS:
            return choice(test, left, right, then, otherwise)
        case Call("where", (condition, then, otherwise)):
            return choice("not_equal", condition, 0.0, then, otherwise)
        case Call("logical_not", (inner,)):
            return choice("equal", inner, 0.0, 1.0, 0.0)
        case Call("logical_and", (left, right)):
            return choice("not_equal", left, 0.0, Call("not_equal", (right, 0.0)), 0.0)
        case Call("logical_or", (left, right)):
            return choice("not_equal", left, 0.0, 1.0, Call("not_equal", (right, 0.0)))
        case Call(operation, arguments):
            return f"{_function_name(operation, language)}({', '.join(map(within, arguments))})", _ATOM
    return repr(node), _ATOM
