"""The warped axes, on which an input's values lie about evenly, however they crowd on the screen.

    u = (asinh((s − centre) / width) − offset) / gain

takes a scaled input s to its warped one. It is straight within `width` of `centre` and logarithmic beyond,
and `offset` and `gain` keep −1 and 1 where they are. So du/ds is twice a density on the range, and `centre`
and `width` are its maximum likelihood estimates from the input's distinct values.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Mask
from .scene import Rows, Scaling, Scene

_SAMPLED_ROWS = 4_096
_MOST_VALUES = 128
_FEWEST_VALUES = 5
# In nats: what a warp has to gain over the even axis for each value, and once more for them all.
_LEAST_GAIN = 0.3
_PRICE = 0.7
# The thin tails of a normal sample are no crowding. For a million values a warp would gain about 0.65.
_LEAST_GAIN_IF_NORMAL = 0.8
_CENTRES = 17
_WIDTHS = 12
# Below this, scaled units have too few digits left to tell places apart.
_LEAST_WIDTH = 1e-8
_MOST_EXPONENT = 300


@dataclass(frozen=True, eq=False)
class Warp:
    """A map from scaled inputs s to warped ones u. Its arrays are (features,), and points (..., features).

    A feature that is not `bent` is left exactly as it is.
    """

    centre: Floats
    width: Floats
    offset: Floats
    gain: Floats
    bent: Mask

    @classmethod
    def identity(cls, features: int) -> "Warp":
        zeros = np.zeros(features)
        return cls(zeros, zeros + 1, zeros, zeros + 1, np.zeros(features, dtype=bool))

    @classmethod
    def of(cls, centre: Floats, width: Floats, bent: Mask) -> "Warp":
        """The warp with these centres and widths, in scaled units, that keeps −1 and 1 in their places."""
        low, high = (np.arcsinh((end - centre) / width) for end in (-1, 1))
        return cls(centre, width, (high + low) / 2, (high - low) / 2, bent)

    @classmethod
    def fitted(cls, scene: Scene, rows: Rows) -> "Warp":
        """The warp for the inputs of some rows of a resolved scene. It bends no indicator and no cycle."""
        whole = cls.identity(len(scene.features))
        centre, width, bent = whole.centre.copy(), whole.width.copy(), whole.bent
        scaling = scene.input_scaling
        columns = rows.sample(_SAMPLED_ROWS).compact.T
        for axis, block, column in zip(scene.inputs, rows.encoding.blocks, columns, strict=True):
            if axis.categories is None and axis.period is None:
                feature = block.start
                if found := _centre_and_width(scaling.axis(feature).to_scaled(column)):
                    centre[feature], width[feature] = found
                    bent[feature] = True
        return cls.of(centre, width, bent)

    @property
    def bends(self) -> bool:
        return bool(self.bent.any())

    def axis(self, index: int) -> "Warp":
        """The warp of one feature alone, whose points may have any shape."""
        if not self.bends:
            return NO_WARP
        return Warp(*(each[[index]] for each in (self.centre, self.width, self.offset, self.gain, self.bent)))

    def forward(self, scaled: ArrayLike) -> Floats:
        """u(s)."""
        s = np.asarray(scaled, dtype=float)
        if not self.bends:
            return s
        return self._where_bent(s, (np.arcsinh((s - self.centre) / self.width) - self.offset) / self.gain)

    def inverse(self, warped: ArrayLike) -> Floats:
        """s(u)."""
        u = np.asarray(warped, dtype=float)
        if not self.bends:
            return u
        angle = np.clip(self.offset + self.gain * u, -_MOST_EXPONENT, _MOST_EXPONENT)
        return self._where_bent(u, self.centre + self.width * np.sinh(angle))

    def slope(self, scaled: ArrayLike) -> Floats:
        """du/ds at s: the diagonal of the Jacobian J."""
        s = np.asarray(scaled, dtype=float)
        if not self.bends:
            return np.ones(s.shape)
        return np.where(self.bent, 1 / (self.gain * np.hypot(self.width, s - self.centre)), 1.0)

    def between(self, low: Floats, high: Floats, shares: Floats) -> Floats:
        """The scaled points that lie `shares` of the way from `low` to `high` on the warped axes."""
        plain = np.asarray(low + (high - low) * shares)
        if not self.bends:
            return plain
        start, end = self.forward(low), self.forward(high)
        found = np.clip(self.inverse(start + (end - start) * shares), low, high)
        return np.where(self.bent & (shares != 0), np.where(shares == 1, high, found), plain)

    def linspace(self, low: ArrayLike, high: ArrayLike, count: int) -> Floats:
        """As NumPy's, for scaled ends, but with even steps on the warped axes."""
        ends = np.array([low, high], dtype=float)
        start, end = self.forward(ends)
        points = self.inverse(np.linspace(start, end, count))
        points[[0, -1]] = ends
        return points

    def ticks(self, feature: int, count: int, low: float = -1, high: float = 1) -> Floats:
        """Scaled places (count,) at which to draw a curve: half even on the screen, half on the warp."""
        even = np.linspace(low, high, count)
        own = self.axis(feature)
        if not own.bends:
            return even
        known = np.union1d(even, own.linspace(low, high, count))
        blend = known + own.forward(known)
        return np.asarray(np.interp(np.linspace(blend[0], blend[-1], count), blend, known))

    def _where_bent(self, given: Floats, mapped: Floats) -> Floats:
        """The ends are kept to the last digit, as regions and log axes stop there."""
        return np.where(self.bent & (np.abs(given) != 1), mapped, given)


# For any number of features.
NO_WARP = Warp.identity(1)


@dataclass(frozen=True)
class WarpedScaling(Scaling):
    """From the user's units to `stretch` · u + `origin`, where u is on the warped axes of `ranges`.

    `centre` and `half_width` are those that would do the same if nothing were bent.
    """

    ranges: Scaling = field(kw_only=True)
    warp: Warp = field(kw_only=True)

    @property
    def stretch(self) -> Floats:
        return np.asarray(self.ranges.half_width / self.half_width)

    @property
    def origin(self) -> Floats:
        return np.asarray((self.ranges.centre - self.centre) / self.half_width)

    def from_ranges(self, scaled: Floats) -> Floats:
        """Points (..., features) from the scaled units of `ranges`."""
        return np.asarray(self.stretch * self.warp.forward(scaled) + self.origin)

    def to_scaled(self, values: ArrayLike) -> Floats:
        return self.from_ranges(self.ranges.to_scaled(values))

    def to_user(self, values: ArrayLike) -> Floats:
        return self.ranges.to_user(self._to_ranges(values))

    def axis(self, index: int) -> Scaling:
        return warped(super().axis(index), self.ranges.axis(index), self.warp.axis(index))

    def rate(self, scaled: Floats) -> Floats:
        points = self._to_ranges(scaled)
        return np.asarray(self.ranges.rate(points) / (self.stretch * self.warp.slope(points)))

    def _to_ranges(self, values: ArrayLike) -> Floats:
        return self.warp.inverse((np.asarray(values, dtype=float) - self.origin) / self.stretch)


class ClosedForm(NamedTuple):
    """A scaling as exported code writes it, with t an input or on a log axis its logarithm:

    (t − centre) / scale,   with asinh((t − a) / b) in place of t where the input has the warp (a, b)
    """

    warps: list[tuple[float, float] | None]
    centre: list[float]
    scale: list[float]

    @classmethod
    def of(cls, scaling: Scaling) -> "ClosedForm":
        if not isinstance(scaling, WarpedScaling):
            return cls([None] * len(scaling.centre), scaling.centre.tolist(), scaling.half_width.tolist())
        warp, ranges = scaling.warp, scaling.ranges
        middles = (ranges.centre + ranges.half_width * warp.centre).tolist()
        widths = (ranges.half_width * warp.width).tolist()
        scale = warp.gain / scaling.stretch
        return cls(
            [(a, b) if bent else None for a, b, bent in zip(middles, widths, warp.bent, strict=True)],
            np.where(warp.bent, warp.offset - scaling.origin * scale, scaling.centre).tolist(),
            np.where(warp.bent, scale, scaling.half_width).tolist(),
        )

    def in_stan(self, index: int) -> str:
        """One input's column, from Stan's matrix `straight` of t."""
        column = f"straight[ : , {index + 1}]"
        if warp := self.warps[index]:
            column = f"asinh(({column} - ({warp[0]})) / {warp[1]})"
        return f"({column} - ({self.centre[index]})) / {self.scale[index]}"


def warped(scaling: Scaling, ranges: Scaling, warp: Warp) -> Scaling:
    """`scaling`, applied after the `warp` of the axes that `ranges` scale. If nothing is bent, itself."""
    if not warp.bends:
        return scaling
    parts = scaling.centre, scaling.half_width, scaling.log, scaling.linear_below
    return WarpedScaling(*parts, ranges=ranges, warp=warp)


def standardised(scaling: Scaling, ranges: Scaling, warp: Warp, x: Floats) -> Scaling:
    """As `warped`, with each bent feature of the rows x (rows, features) at mean 0 and deviation 1."""
    u = warp.forward(ranges.to_scaled(x))
    centre = np.where(warp.bent, ranges.centre + ranges.half_width * u.mean(axis=0), scaling.centre)
    half_width = np.where(warp.bent, ranges.half_width * u.std(axis=0), scaling.half_width)
    return warped(replace(scaling, centre=centre, half_width=half_width), ranges, warp)


def _centre_and_width(column: Floats) -> tuple[float, float] | None:
    """The likeliest for the distinct values of a scaled column, or None unless they are clearly uneven."""
    values = np.unique(column[np.abs(column) <= 1 + 1e-9].round(12))
    if len(values) < _FEWEST_VALUES:
        return None
    least_gain = _LEAST_GAIN + _PRICE / len(values)
    if len(values) > _MOST_VALUES:
        values = values[((np.arange(_MOST_VALUES) + 0.5) * len(values) / _MOST_VALUES).astype(int)]
    # A grid over the centre's rank and the width's logarithm, and then a finer one around its best point.
    ranks = np.linspace(0, len(values) - 1, _CENTRES)
    shares = np.linspace(0, 1, _WIDTHS)
    for _ in range(2):
        centres = np.interp(ranks, np.arange(len(values)), values)[:, None]
        distances = np.abs(values - centres)
        # The likelihood would grow without bound as the warp closed in on one value.
        gaps = np.maximum(np.partition(distances, 2, axis=1)[:, 2:3] / 2, _LEAST_WIDTH)
        widths = gaps ** (1 - shares)
        gains = Warp.of(centres, widths, np.ones(1, dtype=bool)).gain
        scores = -np.log(gains) - np.log(widths[:, :, None] ** 2 + distances[:, None] ** 2).mean(axis=2) / 2
        row, place = np.unravel_index(scores.argmax(), scores.shape)
        if scores[row, place] < least_gain / 2:
            return None
        ranks, shares = _around(ranks, int(row)), _around(shares, int(place))
    gain = scores[row, place]
    as_normal = np.log(2) - (1 + np.log(2 * np.pi * values.var())) / 2
    if gain < least_gain or gain < min(as_normal, _LEAST_GAIN_IF_NORMAL):
        return None
    return float(centres[row, 0]), float(widths[row, place])


def _around(grid: Floats, index: int) -> Floats:
    return np.linspace(grid[max(index - 1, 0)], grid[min(index + 1, len(grid) - 1)], 9)
