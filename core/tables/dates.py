"""Dates as numbers: years of even length, so that 2020.5 is early July of 2020."""

from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Floats

DateOrder: TypeAlias = Literal["day first", "month first"]

_YEAR = pd.Timedelta(days=365.2425)
_SHAPES = [r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}", r"^\d{4}-\d\d$", r"[A-Za-z]{3}.* \d{4}", r"-[A-Za-z]{3}-\d\d"]
_LOOKS_LIKE = f".*({'|'.join(_SHAPES)}).*"
_CLEAR = ["%Y/%m/%d", "%Y.%m.%d", "%b %Y", "%B %Y", "%d-%b-%Y", "%d-%b-%y"]
_CLEAR += [
    form.replace("%b", month) for form in ("%d %b %Y", "%b %d, %Y", "%b %d %Y") for month in ("%b", "%B")
]
_YEARS, _TIMES = ("%Y", "%y"), ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_ORDERED: dict[DateOrder, list[str]] = {
    "day first": [f"%d{mark}%m{mark}{year}" for year in _YEARS for mark in "/.-"],
    "month first": [f"%m{mark}%d{mark}{year}" for year in _YEARS for mark in "/-"],
}


def years(moments: Any) -> Floats:
    elapsed = pd.to_datetime(pd.Series(moments), utc=True) - pd.Timestamp(0, tz="UTC")
    return np.asarray(1970 + elapsed / _YEAR, dtype=float)


def date_readings(texts: "pd.Series[str]") -> dict[DateOrder, Floats] | None:
    """In years under each order, with NaN where a text is no date. None if they do not look like dates."""
    shaped = texts.str.fullmatch(_LOOKS_LIKE).to_numpy()
    if not shaped.any() or shaped.mean() <= 0.5:
        return None
    year_first = texts.str.match(r"[0-9]{4}[-/.]").to_numpy()
    clear = _parsed(texts, ["ISO8601"], np.full(len(texts), np.nan), year_first)
    clear = _parsed(
        texts, _CLEAR, clear, shaped & (year_first | texts.str.contains("[A-Za-z]{3}").to_numpy())
    )
    return {order: _parsed(texts, forms, clear, shaped) for order, forms in _ORDERED.items()}


def _parsed(texts: "pd.Series[str]", forms: list[str], known: Floats, wanted: Floats) -> Floats:
    found = known.copy()
    for form in [form + time for time in _TIMES for form in forms if form != "ISO8601" or not time]:
        open_rows = np.flatnonzero(np.isnan(found) & wanted)
        if len(open_rows):
            found[open_rows] = years(
                pd.to_datetime(texts.iloc[open_rows], format=form, errors="coerce", utc=True)
            )
    return found
