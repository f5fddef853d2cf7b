"""Where a scene's table comes from, and how its fit is to be judged."""

from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import Discriminator, Field, StrictBool, Tag, model_validator

from .. import limits
from ..tables import Table, read_bytes, read_table, table_of_rows, table_text
from ..tables.builtin import builtin_table
from ..tables.column import MISSING
from ..tables.dates import DateOrder
from ..tables.numbers import Decimal
from .beliefs import OneOf
from .fields import Cell, Name, Number, Part, ShortText, Whole, within


def _records(frame: Any) -> Any:
    cells = frame.astype(object).where(frame.notna(), None)
    for name in _categorical(frame):
        if isinstance(frame[name].cat.categories, pd.IntervalIndex):  # as from pandas.cut
            cells[name] = cells[name].map(str, na_action="ignore")
    return cells.to_dict("records")


def _categorical(frame: Any) -> list[str]:
    return [name for name, dtype in frame.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]


class Data(OneOf):
    options = ("sheet", "decimal", "dates", "keep", "categorical", "hidden")

    rows: Annotated[tuple[dict[str, Cell], ...], Field(max_length=limits.ROWS)] | None = None
    builtin: str | None = None
    file: str | None = None
    csv: str | None = Field(None, repr=False)  # a file's text
    sheet: ShortText | None = None
    decimal: Decimal | None = None
    dates: DateOrder | None = None
    keep: dict[str, tuple[ShortText, ...]] | None = None  # by column: labels that would count as missing
    categorical: tuple[str, ...] | None = None  # columns whose numbers or dates are labels
    hidden: StrictBool | None = None  # kept in the scene, but neither shown nor fitted

    @model_validator(mode="before")
    @classmethod
    def _from_frame(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not hasattr(frame := given.get("rows"), "columns"):
            return given
        return {"categorical": _categorical(frame) or None} | given | {"rows": _records(frame)}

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
            table = builtin_table(self.builtin)
        elif (text := self.text) is None:
            table = table_of_rows(self.rows or ())
        else:
            table = read_table(text, self.decimal, self.dates, tuple((self.keep or {}).items()))
        return table.with_categorical(self.categorical) if self.categorical and table.size else table

    def with_labels(self, listed: Mapping[str, Collection[Any] | None]) -> "Data":
        """The data, with a word such as "NA" read as a label just where the scene lists it as one.

        Args:
            listed: By column, the scene's categories or classes. None leaves a column as it is.
        """
        if self.builtin or self.rows is not None:
            return self
        keep = dict(self.keep or {})
        for name, labels in listed.items():
            if not labels:
                continue
            column = self.table.column(name)
            key = next((key for key in keep if self.table.column(key) is column), name)
            taken = [word for word in column.labels if str(word).lower() in MISSING]
            known = {*labels, *keep.get(key, ())}
            wanted = [word for word in (*taken, *column.gap_words) if word in known]
            if wanted != taken:
                keep[key] = tuple(wanted)
        return self if keep == (self.keep or {}) else Data(**self.model_dump() | {"keep": keep})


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
