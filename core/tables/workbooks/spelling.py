"""A workbook's cell as the text that it would have in the sheet saved as CSV."""

import datetime
import re
from functools import lru_cache
from typing import Any

PERCENT = "%"


def spelled(value: Any) -> str:
    if isinstance(value, float) or type(value) is int:
        text = repr(float(value)).removesuffix(".0")
        # A fourth decimal shows that the point does not separate thousands.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return "" if value is None else " ".join(str(value).splitlines())


def as_shown(value: Any, number_format: str) -> str:
    """Two of Excel's formats change what a number says: a percentage, and leading zeros as in 02139."""
    if type(value) not in (int, float):
        return spelled(value)
    bare = _bare(number_format)
    if PERCENT in bare:
        return spelled(float(f"{100 * value:.15g}")) + PERCENT
    if bare.startswith("00") and not bare.strip("0") and value >= 0 and value == int(value):
        return str(int(value)).zfill(len(bare))
    return spelled(value)


@lru_cache(maxsize=256)
def _bare(number_format: str) -> str:
    """A quoted or escaped sign is only decoration."""
    return re.sub(r'"[^"]*"|[\\_*].|\[[^]]*]', "", number_format).partition(";")[0]
