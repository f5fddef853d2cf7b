"""What a drawn 1D curve says: where it rises, falls and is level."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..arrays import Floats
from ..errors import InputError

# All relative to the curve's own width and height, as a guide's units mean nothing.
_TREMOR = 0.025
_LEVEL_SLOPE = 0.15
_LEVEL_RISE = 0.06
_TURN_WIDTH = 0.15


@dataclass(frozen=True)
class Stretch:
    start: float
    end: float
    sign: int  # 1 rises, -1 falls, 0 level


def stretches(curve: Floats) -> list[Stretch]:
    """The curve's stretches from left to right. The rounded top of a turn is left free."""
    x, g = curve[np.argsort(curve[:, 0], kind="stable")].T
    x, group = np.unique(x, return_inverse=True)
    g = np.bincount(group, g) / np.bincount(group)
    if len(x) < 2:
        raise InputError("the curve has no width: its points all stand at one place on the axis.")
    across = (x - x[0]) / np.ptp(x)
    up = (g - g.min()) / (np.ptp(g) or 1.0)
    if len(x) > 20:
        up = _smooth(across, up)
    found: list[Stretch] = []
    for left, right in pairwise(_corners(across, up)):
        rise = up[right] - up[left]
        run = across[right] - across[left]
        sign = 0 if abs(rise) < min(_LEVEL_RISE, _LEVEL_SLOPE * run) else int(np.sign(rise))
        start = found.pop().start if found and found[-1].sign == sign else x[left]
        found.append(Stretch(float(start), float(x[right]), sign))
    turns = [
        middle
        for before, middle, after in zip(found, found[1:], found[2:], strict=False)
        if middle.sign == 0
        and before.sign != after.sign
        and middle.end - middle.start < _TURN_WIDTH * np.ptp(x)
    ]
    return [stretch for stretch in found if stretch not in turns]


def _smooth(x: Floats, y: Floats) -> Floats:
    kernel = np.exp(-0.5 * ((x[:, None] - x) / 0.015) ** 2)
    return np.asarray(kernel @ y / kernel.sum(axis=1))


def _corners(x: Floats, y: Floats) -> list[int]:
    """Douglas–Peucker on vertical distance: the points that a polyline needs to stay within the tremor."""
    kept = {0, len(x) - 1}
    spans = [(0, len(x) - 1)]
    while spans:
        left, right = spans.pop()
        miss = np.abs(y[left:right] - np.interp(x[left:right], x[[left, right]], y[[left, right]]))
        if miss.max() > _TREMOR:
            corner = left + int(miss.argmax())
            kept.add(corner)
            spans += [(left, corner), (corner, right)]
    return sorted(kept)
