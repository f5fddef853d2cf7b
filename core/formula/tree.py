"""The parsed form of a formula."""

from collections.abc import Mapping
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
