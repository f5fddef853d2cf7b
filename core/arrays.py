"""Names for the NumPy arrays that the core passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[Any]  # single or double precision
Mask: TypeAlias = NDArray[np.bool_]
