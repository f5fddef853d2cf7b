"""What a belief subtracts from the log density.

A belief is reduced to a table of rows, such as a place with a direction and a weight. Its cost is a function
of that table. The sampler is compiled once for all costs, so an edit only changes numbers.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from types import ModuleType
from typing import Any, ClassVar, NamedTuple

from ..arrays import Floats

# With odds, a belief whose firm penalty is E costs tilt · log(1 + E / ODDS_SCALE) instead.
ODDS_SCALE = 3.0
# Rows are summed in blocks of this many.
BLOCK = 64


class Subject(NamedTuple):
    """A function in the model's units, and what else its costs depend on. Values may have draws in front."""

    xp: ModuleType  # jax.numpy in the sampler, NumPy outside it
    value: Callable[[Any], Any]  # (inputs, points) -> (..., points)
    gradient: Callable[[Any], Any]  # (inputs, points) -> (inputs, ..., points)
    inputs: int
    smoothing: Any
    tilts: Any  # by slot; that of slot 0 is 0
    widening: Any = 1.0  # above 1 every wall is softer, which must raise no cost


class ExportedCost(NamedTuple):
    """A cost in exported code, where `network(layers, x)`, `gradient(layers, x)` and `xp` are at hand."""

    name: str
    source: str  # defines name(layers, **arrays)
    arrays: dict[str, Floats]
    needs_gradient: bool = False


class Cost(ABC):
    name: ClassVar[str]
    # Whether a row's cost depends on the rows beside it, so that each belief needs blocks of its own.
    reads_neighbours: ClassVar[bool] = False

    @abstractmethod
    def columns(self, inputs: int) -> int:
        """How many numbers a row has after its place."""

    @abstractmethod
    def __call__(self, x: Any, rest: Any, f: Subject) -> Any:
        """The sum over rows, from their places (inputs, rows) and their other numbers (columns, rows).

        A row of zeros is padding, and has to cost nothing.
        """

    @abstractmethod
    def exported(self, x: Floats, rest: Floats) -> ExportedCost:
        """The same as code, from places (rows, inputs) and the other numbers (rows, columns)."""


def written_once(column: Floats) -> Floats:
    """For exported code: a column that is the same all the way down, as its first row."""
    return column[0] if (column == column[0]).all() else column
