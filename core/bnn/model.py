"""A resolved scene as arrays: the densities to sample, and the functions that positions stand for."""

from functools import cached_property
from itertools import product

import jax
import numpy as np

from .. import limits
from ..arrays import Floats
from ..beliefs.conflicts import conflicts
from ..beliefs.field import field_of
from ..beliefs.holds import holds
from ..beliefs.penalty import penalty_table
from ..errors import InputError
from ..inference.kernel import Target
from ..regions import Space
from ..scene import Scaling, Scene, load_dataset
from .density import BELIEF_CAPACITY, NOISE_SCALE, NOISE_SHAPE, Blocks, LogDensity, Terms
from .functions import Functions
from .network import Architecture
from .scales import weight_scales

# In half-widths of a range. Beyond it single precision overflows or loses the data.
_FARTHEST_DATA = 1e4


class Model:
    """Building one checks all that a scene's text alone cannot show, and compiles nothing."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.data = load_dataset(scene)
        network, inputs = scene.network, len(scene.inputs)
        self.architecture = Architecture(inputs, network.hidden, network.activation)
        self._output_scaling = Scaling.of([scene.output_range])
        input_scaling = Scaling.of(scene.ranges)
        self.space = Space(scene.names, input_scaling, input_scaling.to_scaled(self.data.x))
        self._check_data()
        self.fields = [
            field_of(belief, self.space, f"beliefs[{i}]") for i, belief in enumerate(scene.beliefs)
        ]
        raw = network.units == "raw"
        self._network_in = Scaling.of([(-1, 1)] * inputs) if raw else input_scaling
        self._network_out = Scaling.of([(-1, 1)]) if raw else self._output_scaling
        self._scales = (
            weight_scales(self.architecture, network.wiggle)
            if network.weight_sd is None
            else np.full(self.architecture.size, network.weight_sd)
        ).astype(np.float32)

    @property
    def has_beliefs(self) -> bool:
        return any(belief.imposed for belief in self.scene.beliefs)

    @cached_property
    def probes(self) -> Floats:
        """Where convergence is judged: an even grid over the input ranges, in the user's units."""
        inputs = self.architecture.inputs
        ticks = np.linspace(-1, 1, 25 if inputs == 1 else 7)
        return self.space.scaling.to_user(list(product(ticks, repeat=inputs)))

    @cached_property
    def conflicts(self) -> list[str]:
        return conflicts(self.fields, self.space)

    @cached_property
    def warnings(self) -> list[str]:
        """What the user should know before any draw is made."""
        found = list(self.conflicts)
        if self.data.dropped:
            found.append(f"{self.data.dropped:,} data row(s) with a missing value were left out.")
        if outside := int(np.sum(np.abs(self.space.data).max(axis=1) > 1 + 1e-9)):
            found.append(
                f"{outside:,} data row(s) lie outside the input ranges. They count, but are not shown."
            )
        return found

    def functions(self, positions: Floats) -> Functions:
        weights = self._scales * positions
        return Functions(self.architecture, self.scene.names, self._network_in, self._network_out, weights)

    def target(self, *, beliefs: bool, data: bool) -> Target:
        """The density with or without the beliefs and the data. All of them share one compiled sampler."""
        scene, table = self.scene, self._data_table() if data else self._data_table()[:0]
        half_width = self._network_out.half_width[0]
        numbers = {
            "smoothing": scene.network.smoothing,
            "rows": len(table),
            "log_odds": [self._network_out.centre[0], half_width] if scene.classifies else [0, 1],
            "noise": (scene.output.noise or 0) / half_width,
            "noise_scale": NOISE_SCALE * (self._output_scaling.half_width[0] / half_width) ** 2,
        }
        terms = Terms(
            scales=jax.device_put(self._scales),
            beliefs=Blocks.of(self._belief_table if beliefs else self._belief_table[:0], BELIEF_CAPACITY),
            data=Blocks.of(table, limits.ROWS),
            **{name: jax.device_put(np.asarray(value, dtype=np.float32)) for name, value in numbers.items()},
        )
        mirror = np.ones(self.architecture.size)
        mirror[-self.architecture.shapes[-1][0] :] = -1  # f -> −f
        return Target(LogDensity(self.architecture, scene.classifies), terms, mirror)

    def holding(self, functions: Functions) -> list[float]:
        """For each belief, imposed or not, the share of the draws that visibly obey it."""
        to_scaled = self.space.scaling.half_width / self._output_scaling.half_width
        shares = []
        for field in self.fields:
            demand = field.demand(192 if self.architecture.inputs == 1 else 576)
            gradients = functions.gradient(self.space.scaling.to_user(demand.points)) * to_scaled
            shares.append(float(holds(demand, field.area.share, gradients).mean()))
        return shares

    def noise_draws(self, posterior: Functions, rng: np.random.Generator) -> Floats:
        """The inferred noise level for each posterior draw, from its inverse-gamma conditional."""
        misfit = np.sum((posterior.predict(self.data.x) - self.data.y) ** 2, axis=1)
        scale = NOISE_SCALE * self._output_scaling.half_width[0] ** 2 + misfit / 2
        return np.asarray(np.sqrt(scale / rng.gamma(NOISE_SHAPE + len(self.data) / 2, size=len(misfit))))

    @cached_property
    def _belief_table(self) -> Floats:
        inputs, scaling = self.architecture.inputs, self.space.scaling
        stretch = scaling.half_width / self._network_in.half_width
        table = penalty_table(self.fields, self.scene.network.wiggle, stretch)
        table[:, :inputs] = self._network_in.to_scaled(scaling.to_user(table[:, :inputs]))
        return table

    def _data_table(self) -> Floats:
        y = self.data.y if self.scene.classifies else self._network_out.to_scaled(self.data.y)
        return np.column_stack([self._network_in.to_scaled(self.data.x), y, np.ones(len(y))])

    def _check_data(self) -> None:
        y = self.data.y if self.scene.classifies else self._output_scaling.to_scaled(self.data.y)
        for name, scaled in zip(
            [*self.scene.names, self.scene.output_name], [*self.space.data.T, y], strict=True
        ):
            if np.any(np.abs(scaled) > _FARTHEST_DATA):
                raise InputError(
                    f"data: values of {name!r} lie far outside its range. Check the range and the units."
                )
        if (
            self.scene.network.units == "raw"
            and np.abs([*self.scene.ranges, self.scene.output_range]).max() > 1e6
        ):
            raise InputError('network.units: "raw" needs ranges within ±1,000,000. Use "scaled".')
