"""Work in short steps: a generator that yields wherever it can pause, and returns what it has found."""

from collections.abc import Generator
from typing import TypeAlias, TypeVar

Found = TypeVar("Found")
Shown = TypeVar("Shown")
Steps: TypeAlias = Generator[None, None, Found]


def meanwhile(steps: Steps[Found], shown: Shown) -> Generator[Shown, None, Found]:
    """The same steps, with this to show between them."""
    while True:
        try:
            next(steps)
        except StopIteration as end:
            found: Found = end.value
            return found
        yield shown


def finished(steps: Steps[Found]) -> Found:
    """What they find, without a pause."""
    while True:
        try:
            next(steps)
        except StopIteration as end:
            found: Found = end.value
            return found
