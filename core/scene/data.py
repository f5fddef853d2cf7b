"""Where a scene's table comes from, and how its fit is to be judged."""

from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field, StrictBool, Tag, model_validator

from .. import limits
from ..tables import Table, read_bytes, read_table, table_of_rows, table_text
from ..tables.builtin import builtin_table
from ..tables.column import MISSING
from ..tables.dates import DateOrder
from ..tables.numbers import Decimal
from .beliefs import OneOf
from .fields import TEXT_OR_OBJECT, Cell, Name, Number, Part, ShortText, Whole, within

_Sources = Annotated[tuple[str, ...], Field(min_length=2, max_length=limits.COLUMNS)]
_NewColumn = Annotated[dict[Name, _Sources], Field(max_length=1)]
_Limit = Annotated[
    Annotated[Number, Tag("<object>")] | Annotated[Literal["missing"], Tag("<text>")], TEXT_OR_OBJECT
]


def _records(frame: Any) -> Any:
    def cells(column: Any) -> list[Any]:
        found = column.astype(object).where(column.notna(), None)
        is_cut = isinstance(getattr(column.dtype, "categories", None), pd.IntervalIndex)  # as by pandas.cut
        return [None if each is None else str(each) for each in found] if is_cut else list(found.to_numpy())

    names = list(frame.columns)
    columns = [cells(column) for _, column in frame.items()]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _categorical(frame: Any) -> list[str]:
    return [name for name, dtype in frame.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]


class Data(OneOf):
    options = ("sheet", "decimal", "dates", "keep", "categorical", "total", "stack", "limit", "hidden")

    rows: Annotated[tuple[dict[str, Cell], ...], Field(max_length=limits.ROWS)] | None = None
    builtin: str | None = None
    file: str | None = None
    csv: str | None = Field(None, repr=False)  # a file's text
    sheet: ShortText | None = None
    decimal: Decimal | None = None
    dates: DateOrder | None = None
    keep: dict[str, tuple[ShortText, ...]] | None = None  # by column: labels that would count as missing
    categorical: tuple[str, ...] | None = None  # columns whose numbers or dates are labels
    total: _NewColumn | None = None  # the sum of several, as trials are of successes and failures
    stack: _NewColumn | None = None  # with a row for each cell of several
    limit: dict[str, _Limit] | None = None  # by column: what BLQ and ND lie below, unless they are missing
    hidden: StrictBool | None = None  # kept in the scene, but neither shown nor fitted

    @model_validator(mode="before")
    @classmethod
    def _from_frame(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not hasattr(frame := given.get("rows"), "columns"):
            return given
        return {"categorical": _categorical(frame) or None} | given | {"rows": _records(frame)}

    def to_dict(self) -> dict[str, Any]:
        # Cells are plain values already, and pydantic would take seconds over a million of them.
        rows = {} if self.rows is None else {"rows": list(map(dict, self.rows))}
        return rows | self.model_dump(mode="json", exclude={"rows"}, exclude_none=True)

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
        for name, columns in (self.total or {}).items() if table.size else ():
            table = table.with_total(name, columns)
        for name, columns in (self.stack or {}).items() if table.size else ():
            table = table.stacked(name, columns)
        if self.limit and table.size:
            stated = {name: None if limit == "missing" else limit for name, limit in self.limit.items()}
            table = table.with_limits(stated)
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
    TEXT_OR_OBJECT,
]


class Evaluation(Part):
    holdout: _Holdout | None = None  # a share of the rows, or a condition that picks them
    group: Name | None = None
    sweep: Sweep | None = None
