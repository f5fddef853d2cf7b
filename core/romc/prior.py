"""The prior on the parameters, in scaled units: its support is [−1, 1] on each axis."""

import numpy as np
from scipy.special import ndtri

from ..arrays import Floats, Mask
from ..errors import InputError, at
from ..regions import Area, area_of
from ..scene import Scaling, Shape, SimulatorScene, region_parts
from ..scene.resolve_simulator import formula_names
from ..scene.simulator import NORMAL_REACH, builtin_simulators
from ..space import Space


class Prior:
    """Independent uniforms and normals, times the indicator of a region, which is not renormalised."""

    def __init__(self, scene: SimulatorScene) -> None:
        self.scaling = Scaling.of([parameter.span() for parameter in scene.parameters])
        self.normal = np.array([parameter.normal is not None for parameter in scene.parameters])
        self.size = len(self.normal)
        no_data = np.zeros((0, self.size))
        self.space = Space(scene.parameter_names, self.scaling, no_data)
        self.areas: list[Area] = []
        with at("prior_region"):
            if "data" in (parts := region_parts(scene.prior_region)):
                raise InputError('"data" is no region of the parameters.')
            if parts:
                self.areas.append(area_of(parts, self.space))
        if support := builtin_simulators().get(scene.simulator.builtin or "", {}).get("support"):
            with at("parameters"):
                self.areas.append(
                    area_of([Shape(where=support)], Space(formula_names(scene), self.scaling, no_data))
                )

    def from_uniform(self, shares: Floats) -> Floats:
        """Points of the unrestricted prior, from points of the unit cube."""
        return np.where(self.normal, np.clip(ndtri(shares) / NORMAL_REACH, -1, 1), 2 * shares - 1)

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        return self.from_uniform(rng.random((count, self.size)))

    def unrestricted(self, points: Floats) -> Floats:
        """The density that `draw` draws from."""
        bell = NORMAL_REACH / np.sqrt(2 * np.pi) * np.exp(-((NORMAL_REACH * points) ** 2) / 2)
        return np.asarray(np.prod(np.where(self.normal, bell, 0.5) * (np.abs(points) <= 1), axis=-1))

    def allows(self, points: Floats) -> Mask:
        inside: Mask = np.all(np.abs(points) <= 1, axis=1)
        for area in self.areas:
            inside &= area.contains(points)
        return inside

    def density(self, points: Floats) -> Floats:
        return np.asarray(self.unrestricted(points) * self.allows(points))
