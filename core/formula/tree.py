"""The parsed form of a formula."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias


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
    """With these in place of its variables."""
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
