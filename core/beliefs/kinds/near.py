"""`near`: the function follows a drawn `curve`, give or take a `tolerance`.

Err = (f − curve)² / (2 tolerance²)

On two inputs the curve is a line across the map, with one `value` all along it.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Floats, Mask
from ...errors import InputError, at
from ...likelihoods import likelihood_of
from ...regions import Area
from ...scene import AnyScene, Belief, Scene
from ...space import Space
from ...warp import Warp
from ...wording import number
from ..bounds import (
    Bounds,
    ValueKind,
    bound_inequalities,
    check_values,
    scaled_values,
    unit_in_words,
    usual_values,
)
from ..field import Field, area_field, area_for, checked_stroke, drawn_axes, span_patch
from ..guides import stroke_tangents
from ..kind import Curves, Gauge, Lattice

_WAYPOINTS = 4_096


def _bounds(field: Field, scene: Scene, count: int) -> Bounds:
    return _bounds_at(field.area.spread(count, most_rows=512)[0], field.belief, scene)


def _bounds_at(points: Floats, belief: Belief, scene: Scene) -> Bounds:
    """One tolerance either side of the curve."""
    if belief.value is None:
        x, heights = np.array(sorted(belief.curve or ())).T
        axis = scene.features.index((belief.axes or scene.names)[0])
        along = scene.input_scaling.axis(axis).to_scaled(x)
        drawn = np.interp(points[:, axis], along, scene.output_scaling.log_transformed(heights))
        stated = np.exp(drawn) if scene.models_logarithm else drawn
    else:
        stated = np.full(len(points), belief.value)
    stated, tolerance = likelihood_of(scene).linked_tolerance(stated, belief.tolerance or 0.0, scene)
    middle = scaled_values(stated, scene)
    spread = np.clip(tolerance / scene.output_scaling.half_width, 1e-3, 1e3)
    return Bounds(points, middle - spread, middle + spread, np.full(len(points), 1 / len(points)))


def _along(path: Floats, warps: list[Warp]) -> Floats:
    """Scaled places (places, 2) on a line across the map (points, 2), evenly spaced on its warped axes."""
    if any(warp.bends for warp in warps):  # its straight pieces are curved there
        marks = np.linspace(0, len(path) - 1, _WAYPOINTS)
        path = np.column_stack([np.interp(marks, np.arange(len(path)), column) for column in path.T])
    warped = np.column_stack([warp.forward(column) for warp, column in zip(warps, path.T, strict=True)])
    places = stroke_tangents([warped])[0]
    return np.column_stack([warp.inverse(column) for warp, column in zip(warps, places.T, strict=True)])


class NearGauge(Gauge):
    def holds(self, curves: Curves) -> Mask:
        stated = self._stated
        tolerances = (2 * self.heights(curves, stated.points) - stated.low - stated.high) / (
            stated.high - stated.low
        )
        return np.asarray(tolerances**2 @ stated.weights < 4)

    @cached_property
    def _stated(self) -> Bounds:
        return _bounds(
            self.field, self.scene, self.units.refined(128 if len(self.scene.inputs) == 1 else 512)
        )


class Near(ValueKind):
    name = "near"
    label = "near a curve"
    rank = 30
    needs = frozenset({"curve", "tolerance"})
    takes = frozenset({"value", "axes", "only", "strength"})
    gauge = NearGauge

    def check(self, belief: Belief, scene: Scene, place: str) -> None:
        if not scene.sketchable and belief.axes is None:
            raise InputError(f'{place}: among so many inputs, a curve has to name its "axes".')
        if (belief.value is None) != (len(belief.axes or scene.inputs) == 1):
            raise InputError(
                f"{place}.value: a curve on two inputs needs the value along it, "
                "and one on one input has none."
            )
        heights = [height for _, height in belief.curve or ()]
        with at(place):
            check_values(heights if belief.value is None else [belief.value], scene)

    def firm_strength(self, belief: Belief, features: int) -> float:
        """About the number of places at which a draw can stray independently."""
        return 6.0

    def starting_values(self, scene: Scene) -> dict[str, Any]:
        low, middle, high = usual_values(scene)
        return {
            "tolerance": float(f"{(high - low) / 8:.1g}"),
            "value": middle if len(scene.inputs) == 2 else None,
        }

    def claim(self, belief: Belief, scene: AnyScene) -> str:
        target = "the drawn curve" if belief.value is None else f"{number(belief.value)} along the drawn line"
        return f"is near {target}, give or take {number(belief.tolerance or 0)}{unit_in_words(scene)}"

    def test_in_words(self, belief: Belief, scene: Scene) -> str:
        return "strays by under two tolerances"

    def field(self, belief: Belief, space: Space, place: str) -> Field:
        with at(f"{place}.curve"):
            axes = drawn_axes(belief, space)
            path = space.scaled_on(axes, np.array(belief.curve)[:, : len(axes)])
            if len(axes) == 1:
                if not np.ptp(path):
                    raise InputError("the curve has no width: its points all stand at one place on the axis.")
                return area_field(
                    belief, area_for(belief, [span_patch(path, axes[0], len(space.names))], space)
                )
            places = _along(checked_stroke(path), [space.warp.axis(axis) for axis in axes])
            if belief.axes is None:
                return area_field(belief, Area([], places, space.warp))
            points = area_for(belief, [], space).spread(256, most_rows=256)[0].copy()
            points[:, axes] = np.resize(places, (len(points), 2))
            warp = space.warp
            distinct = np.unique(warp.forward(points).round(6), axis=0)
            return area_field(belief, Area([], warp.inverse(distinct), warp))

    def bounds(self, field: Field, scene: Scene, count: int) -> Bounds:
        return _bounds(field, scene, count)

    def walls(self, stated: Bounds, scene: Scene, strength: float) -> Bounds:
        # A short curve has fewer places at which to stray.
        reach = 0.35 + 0.65 * min(1, np.linalg.norm(np.ptp(stated.points, axis=0)) / 2)
        middle = (stated.low + stated.high) / 2
        weights = strength * stated.weights * reach * 2 / (stated.high - stated.low) ** 2
        return Bounds(stated.points, middle, middle, weights)

    def inequalities(self, field: Field, scene: Scene, lattice: Lattice) -> Iterator[Floats]:
        inside = np.flatnonzero(field.area.contains(lattice.nodes))
        if not len(inside):
            return iter(())
        stated = _bounds_at(lattice.nodes[inside], field.belief, scene)
        return bound_inequalities(stated, stated.high - stated.low, inside, lattice)


KINDS = [Near()]
