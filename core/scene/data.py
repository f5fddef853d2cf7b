"""Where a scene's table comes from, and how its fit is to be judged."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Discriminator, Field, StrictBool, Tag

from .. import limits
from ..tables import Table, read_bytes, read_table, table_of_rows, table_text
from ..tables.builtin import builtin_table
from ..tables.dates import DateOrder
from ..tables.numbers import Decimal
from .beliefs import OneOf
from .fields import Cell, Name, Number, Part, ShortText, Whole, within


def _records(rows: Any) -> Any:
    if not hasattr(rows, "columns"):
        return rows
    return rows.astype(object).where(rows.notna(), None).to_dict("records")


class Data(OneOf):
    options = ("sheet", "decimal", "dates", "keep", "hidden")

    rows: (
        Annotated[tuple[dict[str, Cell], ...], Field(max_length=limits.ROWS), BeforeValidator(_records)]
        | None
    ) = None
    builtin: str | None = None
    file: str | None = None
    csv: str | None = Field(None, repr=False)  # a file's text
    sheet: ShortText | None = None
    decimal: Decimal | None = None
    dates: DateOrder | None = None
    keep: dict[str, tuple[ShortText, ...]] | None = None  # by column: labels that would count as missing
    hidden: StrictBool | None = None  # kept in the scene, but neither shown nor fitted

    @property
    def text(self) -> str | None:
        return self.csv if self.file is None else table_text(read_bytes(Path(self.file)), self.sheet)

    @cached_property
    def arrays(self) -> dict[str, Any]:
        """Where `load_dataset` keeps what it last made of the table."""
        return {}

    @cached_property
    def table(self) -> Table:
        if self.builtin is not None:
            return builtin_table(self.builtin)
        text = self.text
        if text is None:
            return table_of_rows(self.rows or ())
        return read_table(text, self.decimal, self.dates, tuple((self.keep or {}).items()))


class Sweep(Part):
    """Fits in which every imposed belief has each of these strengths in turn."""

    strengths: Annotated[
        tuple[Annotated[Number, within(0, limits.STRENGTH)], ...], Field(min_length=1, max_length=20)
    ] = (0.0, 10.0, 100.0, 1e3, 1e4, 1e5)
    restarts: Annotated[Whole, within(1, limits.SWEEP_FITS)] = 3


_Holdout = Annotated[
    Annotated[Number, within(0, 0.9), Tag("<object>")] | Annotated[str, Tag("<text>")],
    Discriminator(lambda given: "<text>" if isinstance(given, str) else "<object>"),
]


class Evaluation(Part):
    holdout: _Holdout | None = None  # a share of the rows, or a condition that picks them
    group: Name | None = None
    sweep: Sweep | None = None
