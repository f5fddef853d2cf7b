"""Numbers as people write them: with either decimal mark, grouped thousands, percent and currency signs."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Floats, Mask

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
    with_units: Mask

    @property
    def possible(self) -> list[Decimal]:
        return [mark for mark in MARKS if not np.isnan(self.under[mark]).any()]

    @property
    def readable(self) -> Mask:
        return np.asarray(~np.isnan(self.under["."]) | ~np.isnan(self.under[","]))


def read_number(text: str) -> float | None:
    """One typed number with a decimal point. Commas may group its thousands, as in 1,500."""
    value = float(readings(pd.Series([text.strip()], dtype="str")).under["."][0])
    return None if np.isnan(value) or set(text) & set("%()") else value


def readings(texts: "pd.Series[str]") -> Readings:
    if not texts.str.isascii().all():
        texts = texts.str.translate(_PLAIN)
    powers = texts.str.contains(f"10[\\^{_RAISED}]").to_numpy()
    if powers.any():
        texts = texts.mask(powers, texts[powers].map(_with_exponent))
    bare = texts.str.replace(rf"\s*[{_SIGNS}]\s*", "", regex=True)
    for loss in (r"^\((.*)\)$", r"^(.*[0-9])-$"):  # as accountants write one
        bare = bare.str.replace(loss, r"-\1", regex=True)
    return Readings(
        {mark: _under(bare, mark) for mark in MARKS},
        texts.str.endswith("%").to_numpy(),
        powers,
        texts.str.fullmatch(r"[<>~]?\s*-?[0-9][0-9.,]*\s*[^0-9]{0,12}").to_numpy(),
    )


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
