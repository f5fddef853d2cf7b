"""A resolved scene as arrays: the densities to sample, and the functions that positions stand for."""

from functools import cached_property
from itertools import product

import numpy as np

from ..arrays import Floats
from ..beliefs.conflicts import conflicts
from ..beliefs.field import field_of
from ..errors import InputError
from ..inference.kernel import Target
from ..regions import even_points
from ..scene import Scaling, Scene, load_dataset
from ..space import Space
from .density import NOISE_SCALE, NOISE_SHAPE, LogDensity, Terms
from .functions import Functions
from .methods import choose
from .network import Architecture
from .obeying import Gauge
from .scales import weight_scales
from .terms import belief_rows, terms_of
from .units import Units

# In half-widths of a range. Beyond it single precision overflows or loses the data.
_FARTHEST_DATA = 1e4
_PROBES = 49


class Model:
    """Building one checks all that a scene's text alone cannot show, and compiles nothing."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.data = load_dataset(scene)
        network = scene.network
        self.architecture = Architecture(len(scene.features), network.hidden, network.activation or "tanh")
        self.density = LogDensity(self.architecture, scene.classifies)
        self.method, self.method_reason = choose(scene, len(self.data))
        self.space = Space.of(scene.features, Scaling.of(scene.ranges), self.data)
        self._outside = self._check_data()
        self.fields = [field_of(b, self.space, f"beliefs[{i}]") for i, b in enumerate(scene.beliefs)]
        self.units = Units.of(scene, self.data)
        self.gauges = [Gauge(field, self.units, float(np.ptp(scene.output_range))) for field in self.fields]
        power = self.architecture.inputs / 3 if network.units == "raw" else self.units.power
        self.scales = (
            weight_scales(self.architecture, network.wiggle, power, network.spread or 1)
            if network.weight_sd is None
            else np.full(self.architecture.size, network.weight_sd)
        ).astype(np.float32)

    @property
    def has_beliefs(self) -> bool:
        return any(belief.imposed for belief in self.scene.beliefs)

    @property
    def has_pushes(self) -> bool:
        return any(belief.form != "cosine" for belief in self.scene.beliefs)

    @cached_property
    def probes(self) -> Floats:
        """Where convergence is judged, in the user's units: on a grid, or for a table at some of its rows."""
        inputs = self.architecture.inputs
        if self.scene.sketchable:
            ticks = np.linspace(-1, 1, 25 if inputs == 1 else 7)
            return self.space.scaling.to_user(list(product(ticks, repeat=inputs)))
        rows = self.data.sample(_PROBES).x
        between = 0 if len(rows) and self.space.has_categories else _PROBES - len(rows) // 2
        return np.concatenate(
            [rows, self.space.scaling.to_user(2 * even_points(_PROBES, inputs)[:between] - 1)]
        )

    @cached_property
    def conflicts(self) -> list[str]:
        return conflicts(self.fields, self.space)

    @cached_property
    def warnings(self) -> list[str]:
        """What the user should know before any draw is made."""
        found = self.conflicts + self.data.notes
        if self._outside:
            found.append(
                f"{self._outside:,} data row(s) lie outside the input ranges. They count, but are not shown."
            )
        return found

    def functions(self, positions: Floats) -> Functions:
        return self.networks(self.scales * positions)

    def networks(self, weights: Floats) -> Functions:
        return Functions(self.architecture, self.data.encoding, self.units, weights)

    def target(self, *, beliefs: bool, data: bool) -> Target:
        """The density with or without the beliefs and the data. All of them share one compiled sampler."""
        terms = terms_of(self, self._belief_rows if beliefs else {}, self.data[: None if data else 0])
        mirror = np.ones(self.architecture.size)
        mirror[-self.architecture.shapes[-1][0] :] = -1  # f -> −f
        return Target(self.density, terms, mirror)

    def shuffled_terms(self, *, beliefs: bool, data: bool) -> Terms:
        """The same for minibatches."""
        order = np.random.default_rng(0).permutation(len(self.data) if data else 0)
        return terms_of(self, self._belief_pool if beliefs else {}, self.data[order])

    def noise_draws(self, posterior: Functions, rng: np.random.Generator) -> Floats:
        """The inferred noise level, from its inverse-gamma conditional on each of the draws in turn."""
        rows = self.data.sample(5_000)
        misfit = len(self.data) * np.mean((posterior.values(rows.x) - rows.y) ** 2, axis=1)
        scale = NOISE_SCALE * (np.ptp(self.scene.output_range) / 2) ** 2 + np.resize(misfit, 2_000) / 2
        return np.asarray(np.sqrt(scale / rng.gamma(NOISE_SHAPE + len(self.data) / 2, size=len(scale))))

    @cached_property
    def _belief_rows(self) -> dict[str, Floats]:
        return belief_rows(self, minibatches=False)

    @cached_property
    def _belief_pool(self) -> dict[str, Floats]:
        return belief_rows(self, minibatches=True)

    def _check_data(self) -> int:
        """Gives the number of rows outside the input ranges."""
        scene, data, outside = self.scene, self.data, np.zeros(len(self.data), dtype=bool)
        columns = [(axis.name, axis.range, data.compact[:, i]) for i, axis in enumerate(scene.inputs)]
        for name, span, values in [*columns, (scene.output_name, scene.output_range, data.y)]:
            if span is None or (values is data.y and scene.classifies):
                continue
            scaled = np.abs(Scaling.of([span]).to_scaled(values))
            if np.any(scaled > _FARTHEST_DATA):
                raise InputError(
                    f"data: values of {name!r} lie far outside its range. Check the range and the units."
                )
            outside |= (scaled > 1 + 1e-9) & (values is not data.y)
        return int(outside.sum())
