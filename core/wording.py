"""Numbers and names as a reader expects them. Only very large or very small numbers have an exponent."""

import math
from collections.abc import Container

_PLAIN_FROM = 1e-6
_PLAIN_UP_TO = 1e15


def number(value: float) -> str:
    """A value that the user gave, with all its digits."""
    return rounded(value, 10)


def rounded(value: float, digits: int = 3, *, spread: float | None = None) -> str:
    """A number as text. Whole digits are never dropped, and commas group them from 10,000 on.

    Args:
        value: The number.
        digits: How many significant ones to show.
        spread: Its uncertainty. Further digits are shown where a tenth of it needs them.
    """
    if value == 0 or not math.isfinite(value):
        return f"{value + 0:g}"
    size = math.floor(math.log10(abs(value)))
    if spread:
        digits = min(15, max(digits, size - math.floor(math.log10(spread)) + 2))
    if not _PLAIN_FROM <= abs(value) < _PLAIN_UP_TO:
        return f"{value:.{digits}g}"
    text = f"{value:{',' if abs(value) >= 1e4 else ''}.{max(0, digits - 1 - size)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def signed(value: float, digits: int = 3) -> str:
    """As `rounded`, with a plus sign unless it is negative."""
    return ("+" if value >= 0 else "") + rounded(value, digits)


def plural(noun: str, count: float) -> str:
    return noun if count == 1 else f"{noun}s"


def counted(count: int, noun: str) -> str:
    """Such as "1 row" and "2,000 rows"."""
    return f"{count:,} {plural(noun, count)}"


def duration(seconds: float) -> str:
    """Roughly, such as "40 s" or "3 min"."""
    if seconds < 100:
        return f"{rounded(seconds, 2)} s"
    return f"{seconds / 60:.0f} min" if seconds < 6_000 else f"{seconds / 3_600:.1f} h"


def unused(name: str, taken: Container[str]) -> str:
    """The name, with underscores appended until it is not `taken`."""
    while name in taken:
        name += "_"
    return name
