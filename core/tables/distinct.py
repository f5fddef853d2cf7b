"""The distinct texts of a column, in the order of their first rows, and which of them each row has."""

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from .texts import Packed

_WORD = 8
_LONGEST = 4 * _WORD
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, so that a product with it loses nothing
_FIRST_BYTES = np.array([256**count - 1 for count in range(_WORD + 1)], np.uint64)


def distinct_texts(cells: "pd.Series[str]") -> tuple[Floats, "pd.Series[str]"]:
    """As `pandas.factorize`, which takes twice as long over many short texts as over their hashes."""
    packed = Packed.of(cells)
    if 0 < packed.lengths.max(initial=0) <= _LONGEST:
        codes, hashes = pd.factorize(_hashes(packed))
        texts = packed.array()
        if len(hashes) == len(texts):
            return codes, pd.Series(texts, dtype="str")
        # Codes count up, so a text is new where the highest code so far rises.
        firsts = texts.filter(np.diff(np.maximum.accumulate(codes), prepend=-1) > 0)
        # Two texts can have the same hash.
        if firsts.take(codes).equals(texts):
            return codes, pd.Series(firsts, dtype="str")
    codes, distinct = pd.factorize(cells)
    return codes, pd.Series(distinct, dtype="str")


def _hashes(packed: Packed) -> Any:
    padded = packed.content + bytes(_LONGEST + _WORD)
    # The eight bytes from each place on.
    words = np.ndarray(len(padded) - _WORD, "<u8", padded, strides=(1,))
    lengths = packed.lengths
    hashes = np.zeros(len(lengths), np.uint64)
    for start in range(0, lengths.max(), _WORD):
        word = words[start:][packed.offsets[:-1]]
        if lengths.min() < start + _WORD:
            word &= _FIRST_BYTES.take(lengths - start, mode="clip")
        hashes ^= hashes >> np.uint64(32)
        hashes ^= word
        hashes *= _MIXER
    return hashes
