"""Cells that give a bound in place of a value: <0.5, >8064, or a word for "below the assay's limit"."""

import numpy as np
import pandas as pd

from ..arrays import Floats

BELOW = -1
ABOVE = 1
# These may also mean "not determined", and are gaps wherever a bound makes no sense.
NOT_DETECTED = {"nd", "n.d.", "n.d", "n/d"}
_LIMITS = ("lod", "loq", "lloq", "llod", "dl", "mdl", "ql", "rl")
UNDETECTED = NOT_DETECTED | {f"<{space}{limit}" for limit in _LIMITS for space in ("", " ")}
UNDETECTED |= {"blq", "bql", "bloq", "blod", "bld", "bdl", "not detected", "undetected", "undetectable"}
_SIGN = "^(?:[<>]=?|[≤≥＜＞]) ?"


def unsigned(texts: "pd.Series[str]") -> tuple["pd.Series[str]", Floats | None]:
    """The texts without their signs, and on which side of its number each lies: BELOW, ABOVE or 0.

    Where none has a sign, or all have, as the labels "<50" and ">=50" do, they stay and there are no sides.
    """
    signed = texts.str.contains(f"{_SIGN}[-+−$€£¥]?[.,]?[0-9]").to_numpy()
    if signed.all() or not signed.any():
        return texts, None
    sides = signed * np.where(texts.str.contains("^[<≤＜]"), BELOW, ABOVE)
    return texts.mask(signed, texts[signed].str.replace(_SIGN, "", regex=True)), sides


def bound_text(number: float, side: int) -> str:
    return f"{'<' if side == BELOW else '>'}{number:.15g}"
