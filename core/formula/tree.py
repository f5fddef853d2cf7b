"""The parsed form of a formula."""

from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Call:
    """An operator or function, by its name in NumPy."""

    operation: str
    arguments: tuple["Node", ...]


# A float is a constant and a string is a variable.
Node: TypeAlias = float | str | Call
