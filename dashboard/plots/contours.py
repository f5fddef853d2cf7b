"""Lines of equal value on a grid."""

from collections.abc import Sequence
from typing import cast

from contourpy import contour_generator

from priorpad.core.arrays import Floats


def contours(ticks: Sequence[Floats], values: Floats, level: float) -> list[Floats]:
    """The paths (points, 2) on which `values` (len(y), len(x)) equal `level`. `ticks` are x and y."""
    generator = contour_generator(ticks[0], ticks[1], values, line_type="Separate")
    return cast(list[Floats], generator.lines(level))
