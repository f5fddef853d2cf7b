"""Plotly's figures as JSON for the browser."""

import json
from base64 import b64encode
from typing import Any

import numpy as np


def encode(value: Any) -> str:
    """JSON, with arrays in Plotly's binary form, which can hold the NaN that separates curves."""
    return json.dumps(value, default=_typed_array, allow_nan=False)


def _typed_array(array: Any) -> dict[str, str]:
    with np.errstate(all="ignore"):
        numbers = np.ascontiguousarray(array, dtype="<f8")
        finite = numbers[np.isfinite(numbers)]
        # Half the bytes, unless the values differ only in late digits.
        short = finite.size > 256 and np.abs(finite.astype("f4") - finite).max() <= 1e-6 * np.ptp(finite)
    dtype = "f4" if short else "f8"
    content = b64encode(numbers.astype(f"<{dtype}").tobytes()).decode()
    return {"dtype": dtype, "bdata": content, "shape": ",".join(map(str, array.shape))}
