"""The coordinates of a scene: its named axes with the rows on them, and the units that the model sees.

The *user's* units are those of the scene. In *scaled* units each range is [−1, 1]. The *warped* axes have the
same ends, but spread an input's values evenly. The *model's* units are the scaled ones, warped if it `warps`,
unless its `coordinates` ask for others. Along an input that repeats, they make one period 2 long, so that a
slope means the same however many the range holds.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import formula
from .arrays import Floats
from .errors import InputError
from .linear import standard_scaling
from .scene import Dataset, Rows, Scaling, Scene, load_dataset
from .scene.schema import NetworkInput
from .warp import NO_WARP, Warp, WarpedScaling, standardised, warped

# A region over the data has at most this many of its rows.
MOST_ROWS = 8_192
_MOST_REFINEMENT = 4.0


@dataclass(frozen=True)
class Space:
    """The axes that regions and guides refer to: one for each feature. Points are in scaled units."""

    names: tuple[str, ...]
    scaling: Scaling
    data: Floats  # (rows, axes), scaled
    dataset: Dataset | None = None
    warp: Warp = NO_WARP  # on which the points of a region are even

    @classmethod
    def of(cls, names: tuple[str, ...], scaling: Scaling, dataset: Dataset, warp: Warp = NO_WARP) -> "Space":
        """The space of these features, with at most MOST_ROWS of the dataset's rows."""
        return cls(names, scaling, scaling.to_scaled(dataset.sample(MOST_ROWS).x), dataset, warp)

    @property
    def inputs(self) -> tuple[NetworkInput, ...]:
        """The scene's inputs. A simulator's space has none."""
        return () if self.dataset is None else self.dataset.encoding.inputs

    @property
    def blocks(self) -> list[slice]:
        """Each input's axes."""
        return [] if self.dataset is None else self.dataset.encoding.blocks

    @property
    def periods(self) -> dict[int, float]:
        """In scaled units, by the index of each axis that has one."""
        pairs = zip(self.inputs, self.blocks, strict=True)
        return {block.start: 2 / axis.cycles for axis, block in pairs if axis.cycles}

    @property
    def has_categories(self) -> bool:
        return any(axis.categories for axis in self.inputs)

    def scaled_on(self, axes: list[int], points: Any) -> Floats:
        """Scales points that are given on some of the axes only.

        Args:
            axes: Their indices.
            points: In the user's units, (points, len(axes)).

        Returns:
            The same shape in scaled units.
        """
        return np.column_stack(
            [self.scaling.axis(a).to_scaled(c) for a, c in zip(axes, np.array(points).T, strict=True)]
        )

    def rows(self, condition: str | None = None) -> Floats:
        """The rows that meet a condition, or all, as scaled (rows, axes). Raises InputError for none."""
        if not len(self.data):
            raise InputError('the region "data" is empty: the scene has no data.')
        if condition is None:
            return self.data
        return self._scaled(self.table_rows().where(condition), f"no row has {condition}")

    def unlabelled(self) -> Floats:
        """The rows that have no output, as scaled (rows, axes). Raises InputError for none."""
        return self._scaled(self.table_rows().unlabelled, "no row has all inputs and an empty output")

    def table_rows(self) -> Dataset:
        """The scene's dataset. Raises InputError where it has no data."""
        if self.dataset is None or not len(self.dataset):
            raise InputError("this needs a table of data, and the scene has none.")
        return self.dataset

    def used_by(self, text: str) -> list[int]:
        """The axes that a formula names."""
        return sorted(map(self.names.index, formula.variables(formula.parse(text, self.names))))

    def evaluate(self, text: str, points: Floats) -> Floats:
        """The values of a formula.

        Args:
            text: It names the axes, and is in the user's units.
            points: Scaled, (points, axes).

        Returns:
            Shape (points,).
        """
        values = {self.names[i]: self.scaling.axis(i).to_user(points[:, i]) for i in self.used_by(text)}
        return np.broadcast_to(formula.evaluate(formula.parse(text, self.names), values), len(points))

    def describe(self, points: Floats, axes: list[int] | None = None) -> str:
        """The extent of some points in words and the user's units, as in "dose is between 0 and 5".

        Args:
            points: Scaled, (points, axes).
            axes: Those to tell where there are more than two. At most five are told.
        """
        user = self.scaling.to_user(points)
        lowest = points.min(axis=0)
        decimals = 2 - np.floor(np.log10(self.scaling.rate(lowest) / self.warp.slope(lowest))).astype(int)
        spans = []
        for axis in (axes if axes and len(self.names) > 2 else list(range(len(self.names))))[:5]:
            name = self.names[axis]
            ends = (user[:, axis].min(), user[:, axis].max())
            low, high = (f"{round(float(end), int(decimals[axis])) + 0:.10g}" for end in ends)
            spans.append(f"{name} is {low}" if low == high else f"{name} is between {low} and {high}")
        return " and ".join(spans)

    def _scaled(self, rows: Rows, otherwise: str) -> Floats:
        if not len(rows):
            raise InputError(f"the region is empty: {otherwise}.")
        return self.scaling.to_scaled(rows.sample(MOST_ROWS).x)


@dataclass(frozen=True)
class Units:
    """Maps from the user's units: `ranges` and `output_range` to scaled ones, the others to the model's."""

    ranges: Scaling  # the features' ranges, which define scaled units
    inputs: Scaling
    output: Scaling
    output_range: Scaling
    power: float  # the mean of ‖x‖² in the model's units
    warp: Warp  # which `inputs` includes
    fineness: float  # how many times the usual number of points a penalty needs
    cycles: Floats  # (features,): the periods in each range, and at least 1

    @classmethod
    def of(cls, scene: Scene, data: Dataset) -> "Units":
        """The units that the model's `coordinates` ask for. A warp and standardising depend on `data`."""
        ranges = scene.input_scaling
        output = scene.output_scaling
        coordinates = scene.model.coordinates
        features = len(scene.ranges)
        warp = Warp.fitted(scene, data) if scene.model.warps else Warp.identity(features)
        cycles = np.array([max(axis.cycles, 1) for axis in scene.inputs for _ in axis.features])
        rest = warp, scene.model.fineness(features), cycles
        if coordinates == "uncentred":
            inputs = replace(ranges, centre=np.where(ranges.log, ranges.centre, 0))
            return cls(ranges, warped(inputs, ranges, warp), output, output, features / 3, *rest)
        if coordinates == "standard":
            data = data if len(data) else load_dataset(scene)  # hidden data set the scales too
            x = data.sample(20_000).x
            inputs = standardised(standard_scaling(data, ranges), ranges, warp, x)
            power = float(np.sum(inputs.to_scaled(x) ** 2, axis=1).mean())
            return cls(ranges, inputs, output, output, max(power, 1 / 3), *rest)
        if coordinates == "scaled":
            inputs = replace(ranges, half_width=ranges.half_width / cycles) if cycles.max() > 1 else ranges
            return cls(ranges, warped(inputs, ranges, warp), output, output, features / 3, *rest)
        power = float(np.sum(ranges.centre**2 + ranges.half_width**2 / 3))
        inputs = warped(Scaling.of([(-1, 1)] * features), ranges, warp)
        return cls(ranges, inputs, Scaling.of([(-1, 1)]), output, power, *rest)

    @property
    def warped_ranges(self) -> Scaling:
        """From the user's units to the warped axes, whatever the model's `coordinates`."""
        return warped(self.ranges, self.ranges, self.warp)

    @property
    def refinement(self) -> float:
        """The factor on the points of gauges, bends and slopes. Their usual ones serve a fineness of 2."""
        return min(max(self.fineness / 2, 1.0), _MOST_REFINEMENT)

    def refined(self, count: int) -> int:
        """That many points, times the `refinement`."""
        return round(count * self.refinement)

    @property
    def stretch(self) -> Floats:
        """The length of a warped unit on each of the model's axes."""
        return np.asarray(self.ranges.half_width / self.inputs.half_width)

    @property
    def output_stretch(self) -> float:
        """The length of a scaled unit of the output, in the model's units."""
        return float(self.output_range.half_width[0] / self.output.half_width[0])

    def from_scaled_output(self, values: Floats) -> Floats:
        """Values of the output, in any shape, from scaled units to the model's."""
        origin = (self.output_range.centre - self.output.centre) / self.output.half_width
        return np.asarray(origin + self.output_stretch * values)

    def from_scaled(self, points: Floats) -> Floats:
        """Points (points, features) from scaled units to the model's."""
        if isinstance(self.inputs, WarpedScaling):
            return self.inputs.from_ranges(points)
        return points if self.inputs is self.ranges else self.inputs.to_scaled(self.ranges.to_user(points))
