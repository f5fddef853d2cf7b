"""Questions about all texts of a column at once, answered from their bytes."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from ..arrays import Mask

DIGITS = b"0123456789"
_MAYBE_SPACE = bytes([*range(ord("!")), *range(128, 256)])


class Packed(NamedTuple):
    """Texts as Arrow stores them: end to end in UTF-8, with the offset at which each begins."""

    content: bytes
    offsets: Any  # one more than there are texts

    @classmethod
    def of(cls, texts: "pd.Series[str]") -> "Packed":
        array = pa.array(texts, pa.large_string())
        if isinstance(array, pa.ChunkedArray):
            array = array.combine_chunks()
        if not len(array):
            return cls(b"", np.zeros(1, np.int64))
        _, offset_buffer, content = array.buffers()
        offsets = np.frombuffer(offset_buffer, np.int64, len(array) + 1, 8 * array.offset)
        return cls(content[offsets[0] : offsets[-1]].to_pybytes(), offsets - offsets[0])

    @property
    def lengths(self) -> Any:
        """In bytes."""
        return np.diff(self.offsets)

    def array(self) -> Any:
        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.content)]
        return pa.Array.from_buffers(pa.large_string(), len(self.offsets) - 1, buffers)

    def holds_only(self, characters: bytes) -> bool:
        # The first few bytes mostly settle that it does not.
        return not any(part.translate(None, characters) for part in (self.content[:100], self.content))

    def holds_only_from(self, lowest: str) -> bool:
        """Whether all characters are ASCII, and none comes before `lowest`."""
        # As signed numbers, the bytes of all other characters are negative.
        return not self.content or bool(np.frombuffer(self.content, np.int8).min() >= ord(lowest))

    def has_double_space(self) -> bool:
        spaces = np.frombuffer(self.content, np.uint8) == ord(" ")
        return bool((spaces[1:] & spaces[:-1]).any())

    def common_shape(self) -> bytes | None:
        """With 0 for each digit, if that makes all texts the same."""
        shapes = self.content.translate(bytes.maketrans(DIGITS, b"0" * len(DIGITS)))
        lengths = self.lengths
        if not len(lengths) or (lengths != lengths[0]).any():
            return None
        first = shapes[: lengths[0]]
        return first if shapes == first * len(lengths) else None

    def contains(self, characters: bytes) -> Mask:
        """Which texts have one of `characters`."""
        found = np.zeros(len(self.offsets) - 1, bool)
        for character in characters:
            if character in self.content:
                places = np.flatnonzero(np.frombuffer(self.content, np.uint8) == character)
                found[self.offsets.searchsorted(places, "right") - 1] = True
        return found

    def has(self, characters: bytes, place: int) -> Mask:
        """Which texts have one of `characters` as the byte at `place`. From the end, if that is negative."""
        if not self.content:
            return np.zeros(len(self.offsets) - 1, bool)
        wanted = np.zeros(256, bool)
        wanted[list(characters)] = True
        places = (self.offsets[1:] if place < 0 else self.offsets[:-1]) + place
        found = np.frombuffer(self.content, np.uint8).take(places, mode="clip")
        return np.asarray(wanted.take(found) & (self.lengths >= max(place + 1, -place)))


def stripped(texts: "pd.Series[str]") -> "pd.Series[str]":
    packed = Packed.of(texts)
    if packed.holds_only_from("!") or not any(packed.has(_MAYBE_SPACE, end).any() for end in (0, -1)):
        return pd.Series(packed.array(), dtype="str")
    return texts.str.strip()
