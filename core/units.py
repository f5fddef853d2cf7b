"""The units in which the model sees its inputs and output."""

from dataclasses import dataclass, replace

import numpy as np

from .arrays import Floats
from .linear import standard_scaling
from .scene import Dataset, Scaling, Scene, load_dataset


@dataclass(frozen=True)
class Units:
    ranges: Scaling  # the features' ranges, which define scaled units
    inputs: Scaling
    output: Scaling
    output_range: Scaling
    power: float  # the mean of ‖x‖² in the model's units

    @classmethod
    def of(cls, scene: Scene, data: Dataset) -> "Units":
        """As the model's `coordinates` ask."""
        ranges = scene.input_scaling
        output = scene.output_scaling
        coordinates = scene.model.coordinates
        if coordinates == "uncentred":
            inputs = replace(ranges, centre=np.where(ranges.log, ranges.centre, 0))
            return cls(ranges, inputs, output, output, len(scene.ranges) / 3)
        if coordinates == "standard":
            data = data if len(data) else load_dataset(scene)  # hidden data set the scales too
            inputs = standard_scaling(data, ranges)
            power = float(np.sum(inputs.to_scaled(data.sample(20_000).x) ** 2, axis=1).mean())
            return cls(ranges, inputs, output, output, max(power, 1 / 3))
        if coordinates == "scaled":
            return cls(ranges, ranges, output, output, len(scene.ranges) / 3)
        power = float(np.sum(ranges.centre**2 + ranges.half_width**2 / 3))
        return cls(ranges, Scaling.of([(-1, 1)] * len(scene.ranges)), Scaling.of([(-1, 1)]), output, power)

    @property
    def stretch(self) -> Floats:
        """The length of a scaled unit on each of the model's axes."""
        return np.asarray(self.ranges.half_width / self.inputs.half_width)

    @property
    def output_stretch(self) -> float:
        """The same for the output."""
        return float(self.output_range.half_width[0] / self.output.half_width[0])

    def from_scaled_output(self, values: Floats) -> Floats:
        """From units in which the output's range is [−1, 1] to the model's."""
        origin = (self.output_range.centre - self.output.centre) / self.output.half_width
        return np.asarray(origin + self.output_stretch * values)

    def from_scaled(self, points: Floats) -> Floats:
        """The same for points (points, inputs)."""
        return points if self.inputs is self.ranges else self.inputs.to_scaled(self.ranges.to_user(points))
