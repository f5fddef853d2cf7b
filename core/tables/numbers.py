"""Numbers as people write them: with either decimal mark, grouped thousands, percent and currency signs."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from ..arrays import Floats, Mask
from .texts import DIGITS, Packed

Decimal: TypeAlias = Literal[".", ","]
MARKS: tuple[Decimal, Decimal] = (".", ",")
_SIGNS = "%$€£¥"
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
        return np.asarray(~np.isnan(self.under["."]) | ~np.isnan(self.under[","]))


@lru_cache(maxsize=1_024)  # it takes milliseconds
def read_number(text: str) -> float | None:
    """One typed number with a decimal point. Commas may group its thousands, as in 1,500."""
    value = float(readings(pd.Series([text.strip()], dtype="str")).under["."][0])
    return None if np.isnan(value) or set(text) & set("%()") else value


def plain_readings(texts: "pd.Series[str]") -> Readings | None:
    """As `readings`, but quick. None unless all are as programs write them: -1.5e3, or else -1,5e3."""
    packed = Packed.of(texts)
    mark, other = MARKS[::-1] if b"," in packed.content else MARKS
    if not packed.holds_only(DIGITS + b"+-eE" + mark.encode()):
        return None
    try:
        # Of these characters Arrow reads only what `_under` does, and rounds as `float` does.
        pointed = packed._replace(content=packed.content.replace(b",", b"."))
        numbers = np.array(pointed.array().cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    none = np.zeros(len(texts), bool)
    return Readings({mark: numbers, other: _as_thousands(texts, packed, numbers, other)}, none, none, none)


def _as_thousands(texts: "pd.Series[str]", packed: Packed, numbers: Floats, other: Decimal) -> Floats:
    """Plain numbers under the decimal mark that they do not have. Theirs can then only group, as in 1.234."""
    if b"." not in packed.content and b"," not in packed.content:
        return numbers.copy()
    found = np.full(len(numbers), np.nan)
    # A fraction has a mark or an exponent, so only whole numbers need a look.
    whole = numbers == np.floor(numbers)
    unmarked = ~Packed.of(texts[whole]).contains(b".,")
    found[whole] = np.where(unmarked, numbers[whole], np.nan)
    grouped = packed.has(b".,", -len(".234"))
    if grouped.any():
        signed = packed.has(b"+-", 0)
        leading_zero = np.where(signed, packed.has(b"0", 1), packed.has(b"0", 0))
        whole_digits = packed.lengths - signed - len(".234")
        grouped &= ~leading_zero & (whole_digits >= 1) & (whole_digits <= 3)
        found[grouped] = np.round(1_000 * numbers[grouped])
    with_exponent = packed.contains(b"eE")
    if with_exponent.any():
        found[with_exponent] = _under(texts[with_exponent], other)
    return found


def readings(texts: "pd.Series[str]") -> Readings:
    if not texts.str.isascii().all():
        texts = texts.str.translate(_PLAIN)
    powers = texts.str.contains(f"10[\\^{_RAISED}]").to_numpy()
    if powers.any():
        texts = texts.mask(powers, texts[powers].map(_with_exponent))
    bare = texts.str.replace(rf"\s*[{_SIGNS}]\s*", "", regex=True)
    for loss in (r"^\((.*)\)$", r"^(.*[0-9])-$"):  # as accountants write one
        bare = bare.str.replace(loss, r"-\1", regex=True)
    under = {mark: _under(bare, mark) for mark in MARKS}
    begun = texts.str.fullmatch(r"[<>~]?\s*-?[0-9][0-9.,]*\s*[^0-9]{0,12}").to_numpy()
    with_units = begun & np.isnan(under["."]) & np.isnan(under[","])
    return Readings(under, texts.str.endswith("%").to_numpy(), powers, with_units)


def _with_exponent(text: str) -> str:
    """1.5×10³ as 1.5e3."""
    if (found := _POWER.fullmatch(text)) is None:
        return text
    sign, factor, typed, raised = found.groups()
    return f"{sign}{factor or 1}e{typed or raised.translate(_LOWERED)}"


def _under(texts: "pd.Series[str]", mark: Decimal) -> Floats:
    group = "[, ']" if mark == "." else "[. ']"
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+|[1-9][0-9]?(,[0-9]{{2}})+{group}[0-9]{{3}})"
    fits = texts.str.fullmatch(
        rf"[-+]?({whole}([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][-+]?[0-9]+)?"
    ).to_numpy()
    plain = texts[fits].str.replace(group, "", regex=True).str.replace(",", ".")
    numbers = np.full(len(texts), np.nan)
    numbers[fits] = plain.to_numpy(dtype=object).astype(float)
    return numbers
