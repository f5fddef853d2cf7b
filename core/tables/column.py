"""One column: its distinct values, and which of them each row has."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ..arrays import Floats

Kind: TypeAlias = Literal["number", "date", "category"]

MISSING = {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "(null)", "\\n", "missing"}
MISSING |= {"?", "-", "--", "–", "—", ".", "..", "#div/0!", "#value!", "#num!", "#ref!"}
# Among labels these are answers; among numbers they mean that there is none.
MISSING_NUMBER = {"none", "nil", "unknown", "nd", "n.d."}


class Doubt(NamedTuple):
    """Why the cells with one code cannot be taken as a number or date."""

    code: int
    reason: str


@dataclass(frozen=True, eq=False)
class Column:
    """A doubt is raised only where the numbers are needed, so an unused column stops nothing."""

    kind: Kind
    codes: Floats  # (rows,): an index into `values`, or -1 where the cell is missing
    values: Any  # an array or Series of what was written: numbers, or text
    numbers: Floats  # for each of `values`; NaN where it has none
    doubt: Doubt | None = None
    note: str | None = None
    gap_words: tuple[str, ...] = ()  # what was written in cells that count as missing, such as "NA"
    codes_as_text: bool = False  # it has numbers, but `values` keep their digits as written, as in 02139

    @cached_property
    def labels(self) -> list[Any]:
        """The distinct values as a scene writes them."""
        return [int(v) if isinstance(v, float) and v.is_integer() else v for v in self.values.tolist()]

    @cached_property
    def sorted_labels(self) -> list[Any]:
        return sorted(set(self.labels), key=lambda label: (isinstance(label, str), label))

    def spread(self, per_value: Floats) -> Floats:
        """One number for each distinct value, as one for each row. NaN where the cell is missing."""
        return np.asarray(np.append(np.asarray(per_value, dtype=float), np.nan)[self.codes])
