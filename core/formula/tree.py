"""A formula's expression tree: its structure, its value, and its source code in Python or Stan."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from importlib import import_module
from types import ModuleType
from typing import Any, Literal, TypeAlias

import numpy as np


@dataclass(frozen=True)
class Call:
    """An operator or function, by its name in NumPy."""

    operation: str
    arguments: tuple["Node", ...]


# A float is a constant and a string is a variable.
Node: TypeAlias = float | str | Call


def variables(node: Node) -> set[str]:
    if isinstance(node, Call):
        return set().union(*map(variables, node.arguments))
    return {node} if isinstance(node, str) else set()


def substituted(node: Node, values: Mapping[str, Node]) -> Node:
    """The tree with these `values` in place of its variables."""
    if isinstance(node, Call):
        return Call(node.operation, tuple(substituted(each, values) for each in node.arguments))
    return values.get(node, node) if isinstance(node, str) else node


def is_linear(node: Node, names: Collection[str]) -> bool:
    """Whether it is a sum of these variables, each times something free of them, and a rest."""

    def free(part: Node) -> bool:
        return variables(part).isdisjoint(names)

    match node:
        case Call("add" | "subtract" | "negative", terms):
            return all(is_linear(term, names) for term in terms)
        case Call("multiply", (left, right)):
            return is_linear(right, names) if free(left) else free(right) and is_linear(left, names)
        case Call("divide", (top, bottom)):
            return free(bottom) and is_linear(top, names)
        case Call("where", (condition, *branches)):
            return free(condition) and all(is_linear(branch, names) for branch in branches)
    return isinstance(node, str) or free(node)


def quotients(node: Node) -> Iterator[tuple[Node, Node]]:
    """Each numerator with its denominator. A `where` may be there to guard those within it."""
    if not isinstance(node, Call) or node.operation == "where":
        return
    match node:
        case Call("divide", (top, bottom)):
            yield top, bottom
        case Call("power", (base, Call("negative", (float(),)))):
            yield 1.0, base
    for argument in node.arguments:
        yield from quotients(argument)


_TRUTH_VALUED = {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal"}
_TRUTH_VALUED |= {"logical_and", "logical_or", "logical_not"}


def evaluate(node: Node, values: Mapping[str, Any], xp: ModuleType = np) -> Any:
    """Evaluate with NumPy or `jax.numpy`. Truth is 1 or 0, and what is undefined is NaN or infinite.

    Args:
        node: The tree.
        values: A number or an array for each variable. They broadcast together.
        xp: The array module.

    Returns:
        Its value, in the broadcast shape of the variables that it uses.
    """
    with np.errstate(all="ignore"):
        return _evaluate(node, values, xp)


def _evaluate(node: Node, values: Mapping[str, Any], xp: ModuleType) -> Any:
    if not isinstance(node, Call):
        return values[node] if isinstance(node, str) else node
    arguments = [_evaluate(argument, values, xp) for argument in node.arguments]
    function = _normal_cdf(xp) if node.operation == "ndtr" else getattr(xp, node.operation)
    if node.operation == "where":
        return function(arguments[0] != 0, *arguments[1:])
    result = function(*arguments) if len(arguments) == 1 else reduce(function, arguments)
    return xp.where(result, 1.0, 0.0) if node.operation in _TRUTH_VALUED else result


def _normal_cdf(xp: ModuleType) -> Any:
    return import_module("scipy.special" if xp is np else "jax.scipy.special").ndtr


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
    """The tree as an expression. Truth is 1 or 0, as in `evaluate`.

    Args:
        node: The tree.
        names: The identifier for each variable.
        language: Python on the array module `xp`, or Stan on reals.
    """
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
