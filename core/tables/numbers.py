"""Numbers as people write them: with either decimal mark, grouped thousands, percent and currency signs."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Floats, Mask

Decimal: TypeAlias = Literal[".", ","]
MARKS: tuple[Decimal, Decimal] = (".", ",")
_SIGNS = "%$€£¥"


@dataclass(frozen=True)
class Readings:
    """Of a column's distinct texts: the number under each decimal mark, or NaN where it makes none."""

    under: dict[Decimal, Floats]
    percent: Mask
    with_units: Mask

    @property
    def possible(self) -> list[Decimal]:
        return [mark for mark in MARKS if not np.isnan(self.under[mark]).any()]

    @property
    def readable(self) -> Mask:
        return np.asarray(~np.isnan(self.under["."]) | ~np.isnan(self.under[","]))


def readings(texts: "pd.Series[str]") -> Readings:
    if not texts.str.isascii().all():
        texts = texts.str.normalize("NFKC").str.replace("[−–]", "-", regex=True).str.replace("’", "'")
    bare = texts.str.replace(rf"\s*[{_SIGNS}]\s*", "", regex=True)
    for loss in (r"^\((.*)\)$", r"^(.*[0-9])-$"):  # as accountants write one
        bare = bare.str.replace(loss, r"-\1", regex=True)
    return Readings(
        {mark: _under(bare, mark) for mark in MARKS},
        texts.str.endswith("%").to_numpy(),
        texts.str.fullmatch(r"[<>~]?\s*-?[0-9][0-9.,]*\s*[^0-9]{0,12}").to_numpy(),
    )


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
