"""Columns that tell rows apart and say nothing else, which nobody means as an input or an output."""

import re

from .. import limits
from .table import Table

_ANYWHERE = re.compile(r"(?i:(^|[\W_])(id|uuid|identifier)($|[\W_]))|[a-z](Id|ID)$")
# These can also name a measurement, as in "price index", so the values have to look the part too.
_IF_COUNTING = re.compile(
    r"(^|[\W_])(no|nr|num|number|row|rownames|index|idx|key|obs|record|case|subject|patient|participant|sample)\.?$"
    r"|^(#+|column \d+|unnamed: 0)$",
    re.IGNORECASE,
)


def informative_columns(table: Table) -> list[str]:
    return [name for name in table.columns if _says_something(table, name)]


def _says_something(table: Table, name: str) -> bool:
    column = table.columns[name]
    distinct = len(column.values)
    if distinct < 2 or _ANYWHERE.search(name):
        return False
    if column.kind == "category":
        return distinct <= min(limits.CATEGORIES, max(2, table.size / 2))
    all_different = (
        column.kind == "number" and distinct == table.size and bool((column.numbers % 1 == 0).all())
    )
    return not (all_different and (column.codes_as_text or _IF_COUNTING.search(name)))
