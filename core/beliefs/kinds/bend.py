"""`convex` and `concave`: the function bends one way along an input.

Err = min(± f″, 0)²,  from divided differences on runs of points that are even on the warped axis

The bend is that on the screen. With h₋ and h₊ the gaps to a point's neighbours, in scaled units,

    f″ ∝ (1 + lean)·f₋ − 2·f + (1 − lean)·f₊,     lean = (h₊ − h₋) / (h₊ + h₋)
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from ...arrays import Floats, Mask
from ...errors import InputError, at, suggest
from ...regions import TableArea
from ...scene import AnyScene, Belief, Scene
from ...space import Units
from ..field import Field
from ..kind import (
    BLOCK,
    OPEN,
    STRAY,
    BeliefKind,
    Cost,
    Curves,
    ExportedCost,
    Gauge,
    Hinges,
    Lattice,
    Subject,
    collapse_constant,
)

_SIGNS = {"convex": 1, "concave": -1}
_LINES = 12
_MOST_CROWDING = 8
_SOURCE = '''def bends(layers, x, factor, lean):
    """The function bends one way along runs of points. `lean` allows for uneven gaps."""
    f = network(layers, x)
    bend = f[:-2] - 2 * f[1:-1] + f[2:] + lean * (f[:-2] - f[2:])
    return (xp.minimum(bend * factor, 0) ** 2).sum()'''


class ConvexityPenalty(Cost):
    """A row has the signed weight of the bend at its place, which is 0 at the ends of a run, and its lean."""

    name = "bends"
    reads_neighbours = True

    def columns(self, inputs: int) -> int:
        return 2

    def hinges(self, x: Any, rest: Any, f: Subject) -> Hinges:
        values = f.value(x)
        before, after = values[..., :-2], values[..., 2:]
        factor, lean = rest[:, 1:-1]
        bends = (before - 2 * values[..., 1:-1] + after + lean * (before - after)) * factor
        return Hinges(bends, 0.0, OPEN, 1.0)

    def exported(self, x: Floats, rest: Floats) -> ExportedCost:
        factor, lean = rest[1:-1].T
        return ExportedCost(self.name, _SOURCE, {"x": x, "factor": factor, "lean": collapse_constant(lean)})


class BendGauge(Gauge):
    def holds(self, curves: Curves) -> Mask:
        sign = _SIGNS[self.field.belief.type]
        axis = _axis(self.field.belief, self.scene)
        violations = [
            _convexity_violation(run[:, axis], sign * self.heights(curves, run)) for run in self._runs
        ]
        return np.asarray(np.max([np.zeros(len(curves)), *violations], axis=0) < STRAY)

    @cached_property
    def _runs(self) -> list[Floats]:
        lines = 9 if self.scene.sketchable else 24
        return _even_runs(
            self.field, self.scene, self.units.refined(41 if len(self.scene.inputs) == 1 else 21), lines
        )


class Bend(BeliefKind):
    takes = frozenset({"along", "region", "only", "strength"})
    costs = (ConvexityPenalty(),)
    gauge = BendGauge

    def __init__(self, name: str, way: str, rank: int) -> None:
        self.name = name
        self.label = f"bends {way} ({name})"
        self.rank = rank
        self._way = way

    def suits(self, scene: Scene) -> bool:
        return bool(scene.numeric_names)

    def check(self, belief: Belief, scene: Scene, place: str) -> None:
        with at(f"{place}.along"):
            if belief.along not in scene.numeric_names and (
                belief.along or not scene.sketchable or len(scene.inputs) > 1
            ):
                hint = suggest(belief.along or "", scene.numeric_names)
                raise InputError(f"name the input along which it bends. {hint}")

    def firm_strength(self, belief: Belief, features: int) -> float:
        return 1_000.0 if features == 1 else 3_000.0

    def subject(self, scene: AnyScene) -> str:
        if isinstance(scene, Scene) and scene.predicts_chance:
            return f"the log-odds of {scene.event}"
        if isinstance(scene, Scene) and scene.link == "log":
            return f"the logarithm of {scene.subject}"
        return scene.subject

    def claim(self, belief: Belief, scene: AnyScene) -> str:
        along = f" along {belief.along}" if len(scene.inputs) > 1 else ""
        return f"bends {self._way}{along} ({self.name})"

    def rows(self, field: Field, scene: Scene, units: Units, most: int) -> Floats:
        inputs = len(scene.features)
        strength = self.working_strength(field.belief, inputs)
        # Where the rows push hard, a fit would bend the wrong way between few lines.
        pressure = strength / self.firm_strength(field.belief, inputs) if field.belief.firm else 1
        crowding = np.clip(np.sqrt(pressure), 1, _MOST_CROWDING / units.refinement)
        # It would also ripple between ticks that are no closer than a spline's knots.
        along = 2 if inputs == 1 or pressure > 1 else 1
        lines = round(_LINES * max(crowding / along, 1))
        runs = _even_runs(field, scene, units.refined(16 * along), lines)
        if not runs:
            raise InputError("it is too narrow for anything to bend in it.")
        weight = strength / sum(len(run) - 2 for run in runs)
        axis = _axis(field.belief, scene)
        parts: list[Floats] = []
        for run in runs:
            # Of a short span the bend is hard to see, and a wall against it would be needlessly stiff.
            factor = _SIGNS[self.name] * np.sqrt(weight) * ((len(run) - 1) / 2) ** 2 / units.output_stretch
            # A bend is taken from the rows before and after, so each piece of a run keeps to one block.
            for piece in (run[first : first + BLOCK] for first in range(0, len(run) - 2, BLOCK - 2)):
                room = -sum(map(len, parts)) % BLOCK
                if room < len(piece):
                    parts.append(np.zeros((room, inputs + 2)))
                gaps = np.diff(piece[:, axis])
                leans = np.diff(gaps) / (gaps[1:] + gaps[:-1]) if units.warp.bent[axis] else 0 * gaps[1:]
                own = np.column_stack([np.full(len(leans), factor), leans])
                parts.append(np.column_stack([piece, np.pad(own, ((1, 1), (0, 0)))]))
        rows = np.concatenate(parts)
        return np.column_stack([units.from_scaled(rows[:, :inputs]), rows[:, inputs:]])

    def inequalities(self, field: Field, scene: Scene, lattice: Lattice) -> Iterator[Floats]:
        axis = _axis(field.belief, scene)
        inside = field.area.contains(lattice.nodes)
        for line in lattice.lines(axis):
            for first in np.flatnonzero(inside[line[:-2]] & inside[line[1:-1]] & inside[line[2:]]):
                before, after = _SIGNS[self.name] / np.diff(lattice.ticks[axis][first : first + 3])
                yield lattice.inequality(line[first : first + 3].tolist(), [-before, before + after, -after])


def _axis(belief: Belief, scene: Scene) -> int:
    return scene.features.index(belief.along or scene.names[0])


def _even_runs(field: Field, scene: Scene, ticks: int, lines: int) -> list[Floats]:
    """Runs of scaled points (n, inputs) across the region, even on the warped axis along which f bends."""
    axis = _axis(field.belief, scene)
    runs = []
    for line, kept in zip(*_lines(field, scene, ticks, lines), strict=True):
        cuts = np.flatnonzero(np.diff(kept)) + 1
        runs += [run[keep] for run, keep in zip(np.split(line, cuts), np.split(kept, cuts), strict=True)]
    return [run for run in runs if len(run) >= 3 and np.ptp(run[:, axis]) > 0]


def _lines(field: Field, scene: Scene, ticks: int, count: int) -> tuple[Floats, Mask]:
    """As `Area.lines`. On the pad they are evenly spaced."""
    axis = _axis(field.belief, scene)
    if isinstance(field.area, TableArea):
        return field.area.lines(axis, 2 * count, ticks)
    inputs = len(scene.inputs)
    inside = np.concatenate([field.area.spread(1_024, most_rows=512)[0], field.area.boundary_points()])
    low = inside.min(axis=0)
    high = inside.max(axis=0)
    warp = field.area.warp
    across = warp.linspace(low, high, count)[:, 1 - axis] if inputs == 2 else np.zeros(1)
    lines = np.tile(across[:, None, None], (1, ticks, inputs))
    lines[:, :, axis] = warp.linspace(low, high, ticks)[:, axis]
    # "data" stands for their span.
    return lines, np.array([field.area.contains(line) | (field.area.rows is not None) for line in lines])


def _convexity_violation(places: Floats, values: Floats) -> Floats:
    """For each draw, how far its values (draws, points) at `places` rise above their lower convex hull.

    The hull's slopes are the isotonic regression of the draw's own.
    """
    gaps = np.diff(places)
    defined = np.asarray(np.isfinite(values).all(axis=1))
    slopes = np.diff(np.where(defined[:, None], values, 0)) / gaps
    # One regression serves all draws, once each one's slopes lie above those of the last.
    sizes = np.abs(slopes).max(axis=1, keepdims=True) + 1
    stacked = slopes / sizes + 2 * np.arange(len(slopes))[:, None]
    hull = scipy.optimize.isotonic_regression(stacked.ravel(), weights=np.tile(gaps, len(slopes))).x
    above = np.cumsum((stacked - hull.reshape(stacked.shape)) * sizes * gaps, axis=1)
    return np.where(defined, above.max(axis=1), np.inf)


KINDS = [Bend("convex", "up", 40), Bend("concave", "down", 41)]
