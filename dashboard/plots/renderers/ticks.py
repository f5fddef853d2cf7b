"""Ticks that both renderers draw alike: round numbers on a log axis, and dates."""

import math
from dataclasses import replace

import pandas as pd

from priorpad.core.tables.dates import moments, years
from priorpad.core.wording import rounded

from ..description import Axis, Panel
from ..marks import Ticks

_MOST = 7
_FEWEST = 3
_PLAIN = (1e-4, 1e6)
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# By their rough length in years: pandas' name of a step, and how its ticks read.
_DATE_STEPS = {
    1 / 8_766: ("h", "%H:%M"),
    1 / 1_461: ("6h", "%d %b %H:%M"),
    1 / 365: ("D", "%d %b %Y"),
    1 / 52: ("W-MON", "%d %b %Y"),
    1 / 12: ("MS", "%b %Y"),
    1 / 4: ("QS", "%b %Y"),
}
_FEWEST_YEARS = 3
_DATED_YEARS = (1_700, 2_250)  # within which pandas counts days


def with_clean_ticks(panel: Panel) -> Panel:
    return replace(panel, x=_ticked(panel.x), y=_ticked(panel.y))


def _ticked(axis: Axis) -> Axis:
    if axis.ticks is not None or axis.range is None:
        return axis
    low, high = sorted(axis.range)
    if axis.scale == "log":
        return replace(axis, ticks=log_ticks(low, high))
    return replace(axis, ticks=_date_ticks(low, high)) if axis.is_date else axis


def log_ticks(low: float, high: float) -> Ticks:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for leads in ((1, 2, 5), (1, 3), (1,)):
        values = [
            value for power in powers for lead in leads if low <= (value := float(f"{lead}e{power}")) <= high
        ]
        if len(values) <= _MOST:
            break
    values = values[:: math.ceil(len(values) / _MOST) or 1]
    if len(values) < _FEWEST:
        values = _even(low, high)
    is_plain = _PLAIN[0] <= values[0] and values[-1] < _PLAIN[1]
    return Ticks(tuple(values), tuple(rounded(each, 10) if is_plain else _as_power(each) for each in values))


def _even(low: float, high: float) -> list[float]:
    unit = 10.0 ** math.floor(math.log10((high - low) / _MOST))
    step = next(unit * lead for lead in (1, 2, 5, 10) if (high - low) / (unit * lead) < _MOST)
    return [step * each for each in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _as_power(value: float) -> str:
    lead, power = f"{value:.9e}".split("e")
    lead = lead.rstrip("0").rstrip(".")
    return f"{lead}×" * (lead != "1") + f"10{str(int(power)).translate(_RAISED)}"


def _date_ticks(low: float, high: float) -> Ticks | None:
    if high - low >= _FEWEST_YEARS:
        whole = [each for each in _even(low, high) if each.is_integer()]
        return Ticks(tuple(whole), tuple(f"{each:.0f}" for each in whole))
    fitting = [each for length, each in _DATE_STEPS.items() if (high - low) / length >= _FEWEST]
    if not fitting or not _DATED_YEARS[0] < low < _DATED_YEARS[1]:
        return None
    step, form = fitting[-1]
    start, end = pd.to_datetime(moments([low, high]))
    dates = pd.date_range(start.floor("D"), end, freq=step)
    dates = dates[dates >= start]
    dates = dates[:: math.ceil(len(dates) / (_MOST - 1))]
    return Ticks(
        tuple(years(dates).tolist()),
        tuple(each.strftime(form).removeprefix("0" * (step != "h")) for each in dates),
    )
