"""Apply a compiled function to any number of positions, in batches of one fixed size."""

from collections.abc import Callable

import numpy as np
from jax import Array

from ..arrays import Floats

BATCH = 8


def in_batches(function: Callable[[Floats], Array], positions: Floats) -> Floats:
    """From positions (count, size) to a row of results for each, in double precision."""
    count, size = positions.shape
    batches = np.resize(positions.astype(np.float32), (-(-count // BATCH), BATCH, size))
    return np.concatenate([function(batch) for batch in batches], dtype=float)[:count]
