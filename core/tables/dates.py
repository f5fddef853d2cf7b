"""Dates as numbers: years of even length, so that 2020.5 is early July of 2020."""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Floats, Mask

DateOrder: TypeAlias = Literal["day first", "month first"]

_YEAR = np.timedelta64(31_556_952, "s")  # 365.2425 days
# A two-digit year past this one is more likely to be of the century before.
_LATEST_LIKELY = 2035
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE_SHAPE = rf"\d[-/.]\d{{1,2}}[-/.]\d|^\d{{4}}-\d\d$|(?:{_MONTH}).* \d{{4}}|-(?:{_MONTH})-\d\d"
_UNAMBIGUOUS = ["%Y/%m/%d", "%Y.%m.%d", "%b %Y", "%B %Y", "%d-%b-%Y", "%d-%b-%y"]
_UNAMBIGUOUS += [
    form.replace("%b", month) for form in ("%d %b %Y", "%b %d, %Y", "%b %d %Y") for month in ("%b", "%B")
]
_YEARS = ("%Y", "%y")
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_ORDERED: dict[DateOrder, list[str]] = {
    "day first": [f"%d{mark}%m{mark}{year}" for year in _YEARS for mark in "/.-"],
    "month first": [f"%m{mark}%d{mark}{year}" for year in _YEARS for mark in "/-"],
}


class DateReading(NamedTuple):
    years: Floats  # NaN where a text is no date
    guessed: Mask  # where its century is not written


def years(moments: Any) -> Floats:
    """1970 + (moment − 1 January 1970) / 365.2425 days, in UTC. NaN where a moment is missing."""
    # Nanoseconds would reach no further back than 1677.
    exact = pd.to_datetime(pd.Series(moments), utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")
    return np.asarray(1970 + (exact - np.datetime64(0, "us")) / _YEAR, dtype=float)


def moments(counted: Any) -> Any:
    """The inverse of `years`, to the second."""
    return np.datetime64("1970", "s") + (np.asarray(counted) - 1970) * _YEAR


def date_readings(texts: "pd.Series[str]") -> dict[DateOrder, DateReading] | None:
    """What stripped texts say as dates.

    Returns:
        For each order, arrays of shape (len(texts),). None unless most of the texts look like dates.
    """
    shaped = texts.str.contains(_DATE_SHAPE, case=False).to_numpy()
    if not shaped.any() or shaped.mean() <= 0.5:
        return None
    year_first = texts.str.match(r"[0-9]{4}[-/.]").to_numpy()
    worded = shaped & (year_first | texts.str.contains("[A-Za-z]{3}").to_numpy())
    unread = DateReading(np.full(len(texts), np.nan), np.zeros(len(texts), dtype=bool))
    clear = _parsed(texts, _UNAMBIGUOUS, _parsed(texts, ["ISO8601"], unread, year_first), worded)
    return {order: _in_centuries(_parsed(texts, forms, clear, shaped)) for order, forms in _ORDERED.items()}


def _parsed(texts: "pd.Series[str]", forms: list[str], known: DateReading, wanted: Mask) -> DateReading:
    """`known`, with each `wanted` text that it lacks read by the first of the forms that fits."""
    found = known.years.copy()
    guessed = known.guessed.copy()
    for form in [form + time for time in _TIMES for form in forms if form != "ISO8601" or not time]:
        open_rows = np.flatnonzero(np.isnan(found) & wanted)
        if not len(open_rows):
            break
        moments = pd.to_datetime(texts.iloc[open_rows], format=form, errors="coerce", utc=True)
        found[open_rows] = years(moments)
        guessed[open_rows] = moments.notna() & ("%y" in form)
    return DateReading(found, guessed)


def _in_centuries(reading: DateReading) -> DateReading:
    """pandas puts two-digit years in 1969 to 2068. Where that reaches too far, the shortest span is taken."""
    short = reading.years[reading.guessed]
    if not len(short) or short.max() < _LATEST_LIKELY + 1:
        return reading
    ordered = np.sort(short)
    last = ordered[np.diff(ordered, append=ordered[0] + 100).argmax()]
    too_late = short > (last if last >= 2000 and short.min() < _LATEST_LIKELY + 1 else _LATEST_LIKELY + 1)
    # By the calendar, as a century has 24 or 25 leap days.
    moments = pd.Series(pd.to_datetime(np.round((short - 1970) * _YEAR.astype(float)), unit="s"))
    earlier = years(moments - pd.DateOffset(years=100))
    found = reading.years.copy()
    found[reading.guessed] = np.where(too_late, earlier, short)
    return DateReading(found, reading.guessed)
