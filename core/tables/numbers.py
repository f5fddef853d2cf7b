"""Numbers as people write them: with either decimal mark, grouped thousands, percent and currency signs."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Floats, Mask

Decimal: TypeAlias = Literal[".", ","]
MARKS: tuple[Decimal, Decimal] = (".", ",")
_SIGNS = "%$€£¥"
_DECORATED = r".*([%$(^]|[^ -~]).*|.*-"  # what has to be rewritten before it can be a number
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"
_LOWERED = str.maketrans(_RAISED, "0123456789+-")
_POWER = re.compile(rf"([-+]?)(?:([0-9.,]+) ?[x×*·⋅] ?)?10(?:\^([-+]?[0-9]+)|([{_RAISED}]+))")
# Unicode's own normalisation would also flatten 10² to 102, and a footnote's mark into the number.
_PLAIN = str.maketrans(
    {chr(code): unicodedata.normalize("NFKC", chr(code)) for code in [*range(0xFF01, 0xFF5F), 0xFFE1, 0xFFE5]}
    | dict.fromkeys("\u00a0\u2007\u2009\u202f\u3000", " ")
    | {"−": "-", "–": "-", "’": "'"}
)


@dataclass(frozen=True)
class Readings:
    """Of a column's distinct texts: the number under each decimal mark, or NaN where it makes none."""

    under: dict[Decimal, Floats]
    percent: Mask
    powers: Mask  # written as powers of ten
    with_units: Mask  # of those that are not readable, the ones that begin as a number

    @property
    def possible(self) -> list[Decimal]:
        return [mark for mark in MARKS if not np.isnan(self.under[mark]).any()]

    @property
    def readable(self) -> Mask:
        return ~_unread(self.under)


@lru_cache(maxsize=1_024)  # it takes milliseconds
def read_number(text: str) -> float | None:
    """One typed number with a decimal point. Commas may group its thousands, as in 1,500."""
    value = float(readings(pd.Series([text.strip()], dtype="str")).under["."][0])
    return None if np.isnan(value) or set(text) & set("%()") else value


def readings(texts: "pd.Series[str]") -> Readings:
    """What stripped texts say as numbers. Each array of the result has shape (len(texts),)."""
    under = _under_each_mark(texts)
    decorated = _matching(texts, _unread(under), _DECORATED)
    texts = rewritten(texts, decorated, lambda some: some.str.translate(_PLAIN))
    powers = _matching(texts, decorated, f".*10[\\^{_RAISED}].*")
    if decorated.any():
        texts = rewritten(texts, powers, lambda some: some.map(_with_exponent))
        for mark, numbers in _under_each_mark(_without_signs(texts[decorated])).items():
            under[mark][decorated] = numbers
    with_units = _matching(texts, _unread(under), "[<>~]? ?-?[0-9][0-9.,]* ?[^0-9]{0,12}")
    return Readings(under, _matching(texts, decorated, ".*%"), powers, with_units)


def rewritten(
    texts: "pd.Series[str]", chosen: "Mask | pd.Series[bool]", rewrite: Callable[["pd.Series[str]"], Any]
) -> "pd.Series[str]":
    """The texts, with the `chosen` ones put through `rewrite`."""
    return texts.mask(chosen, rewrite(texts[chosen])) if chosen.any() else texts


def _matching(texts: "pd.Series[str]", among: Mask, pattern: str) -> Mask:
    found = among.copy()
    if among.any():
        found[among] = texts[among].str.fullmatch(pattern)
    return found


def _unread(under: dict[Decimal, Floats]) -> Mask:
    return np.asarray(np.isnan(under["."]) & np.isnan(under[","]))


def _without_signs(texts: "pd.Series[str]") -> "pd.Series[str]":
    """$5 as 5, and the accountants' (3) and 3- as -3."""
    bare = texts.str.replace(rf"\s*[{_SIGNS}]\s*", "", regex=True)
    for loss in (r"^\((.*)\)$", r"^(.*[0-9])-$"):
        bare = bare.str.replace(loss, r"-\1", regex=True)
    return bare


def _with_exponent(text: str) -> str:
    """1.5×10³ as 1.5e3."""
    if (found := _POWER.fullmatch(text)) is None:
        return text
    sign, factor, typed, raised = found.groups()
    return f"{sign}{factor or 1}e{typed or raised.translate(_LOWERED)}"


def _under_each_mark(texts: "pd.Series[str]") -> dict[Decimal, Floats]:
    """A text with neither mark means the same under both."""
    marked = (texts.str.contains(".", regex=False) | texts.str.contains(",", regex=False)).to_numpy()
    with_point = _under(texts, ".")
    with_comma = with_point.copy()
    with_comma[marked] = _under(texts[marked], ",")
    return {".": with_point, ",": with_comma}


def _under(texts: "pd.Series[str]", mark: Decimal) -> Floats:
    """With this decimal mark. The other, a space or an apostrophe can group thousands, or India's lakhs."""
    separators = ", '" if mark == "." else ". '"
    group = f"[{separators}]"
    lakhs = rf"|[1-9][0-9]?(,[0-9]{{2}})+{group}[0-9]{{3}}" if mark == "." else ""
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+{lakhs})"
    number = rf"[-+]?({whole}([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][-+]?[0-9]+)?"
    fits = texts.str.fullmatch(number).to_numpy()
    numbers = np.full(len(texts), np.nan)
    if fits.any():
        plain = texts[fits]
        for separator in separators:
            plain = plain.str.replace(separator, "")
        plain = plain.str.replace(",", ".") if mark == "," else plain
        numbers[fits] = plain.astype("float64[pyarrow]").to_numpy(float)
    return numbers
