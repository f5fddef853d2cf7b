"""`convex` and `concave`: the function bends one way along an input.

Err = min(± f″, 0)²,  from second differences on runs of even points
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Floats, Mask
from ...errors import InputError, at, suggest
from ...regions import TableArea
from ...scene import AnyScene, Belief, Scene
from ...space import Units
from ..field import Field
from ..kind import BLOCK, STRAY, BeliefKind, Cost, Curves, ExportedCost, Gauge, Lattice, Subject

_SIGNS = {"convex": 1, "concave": -1}
_LINES = 12
_MOST_CROWDING = 8
_SOURCE = '''def bends(layers, x, factor):
    """The function bends one way along runs of even points."""
    f = network(layers, x)
    return (xp.minimum((f[:-2] - 2 * f[1:-1] + f[2:]) * factor[1:-1], 0) ** 2).sum()'''


class ConvexityPenalty(Cost):
    """A row has the weight and sign of the bend at its place, which is 0 at the ends of a run."""

    name = "bends"
    reads_neighbours = True

    def columns(self, inputs: int) -> int:
        return 1

    def __call__(self, x: Any, rest: Any, f: Subject) -> Any:
        values = f.value(x)
        bends = (values[..., :-2] - 2 * values[..., 1:-1] + values[..., 2:]) * rest[0, 1:-1]
        return (f.xp.minimum(bends, 0) ** 2).sum(axis=-1) / f.widening**2

    def exported(self, x: Floats, rest: Floats) -> ExportedCost:
        return ExportedCost(self.name, _SOURCE, {"x": x, "factor": rest[:, 0]})


class BendGauge(Gauge):
    def holds(self, curves: Curves) -> Mask:
        sign = _SIGNS[self.field.belief.type]
        violations = [_convexity_violation(sign * self.heights(curves, run)) for run in self._runs]
        return np.asarray(np.max([np.zeros(len(curves)), *violations], axis=0) < STRAY)

    @cached_property
    def _runs(self) -> list[Floats]:
        lines = 9 if self.scene.sketchable else 24
        return _even_runs(self.field, self.scene, 41 if len(self.scene.inputs) == 1 else 21, lines)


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
        lines = round(_LINES * np.clip(np.sqrt(pressure), 1, _MOST_CROWDING))
        runs = _even_runs(field, scene, 32 if inputs == 1 else 16, lines)
        if not runs:
            raise InputError("it is too narrow for anything to bend in it.")
        weight = strength / sum(len(run) - 2 for run in runs)
        parts: list[Floats] = []
        for run in runs:
            # Of a short span the bend is hard to see, and a wall against it would be needlessly stiff.
            length = np.linalg.norm(run[-1] - run[0])
            spacing = np.linalg.norm(run[1] - run[0])
            factor = _SIGNS[self.name] * np.sqrt(weight) * (length / 2) ** 2 / spacing**2
            room = -sum(map(len, parts)) % BLOCK
            if room < len(run):  # a bend is taken from the rows before and after, so a run keeps to one block
                parts.append(np.zeros((room, inputs + 1)))
            parts.append(np.column_stack([run, np.pad(np.full(len(run) - 2, factor), 1)]))
        rows = np.concatenate(parts)
        return np.column_stack([units.from_scaled(rows[:, :-1]), rows[:, -1] / units.output_stretch])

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
    """Runs of even points (n, inputs) across the region, along the axis on which f bends."""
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
    across = np.linspace(low[1 - axis], high[1 - axis], count) if inputs == 2 else np.zeros(1)
    lines = np.tile(across[:, None, None], (1, ticks, inputs))
    lines[:, :, axis] = np.linspace(low[axis], high[axis], ticks)
    # "data" stands for their span.
    return lines, np.array([field.area.contains(line) | (field.area.rows is not None) for line in lines])


def _convexity_violation(values: Floats) -> Floats:
    """For each draw, how far its values (draws, points) on an even run rise above their lower convex hull."""
    hull = values.copy()
    count = values.shape[1]
    for gap in range(2, count):
        left = values[:, :-gap]
        right = values[:, gap:]
        for step in range(1, gap):
            inner = hull[:, step : count - gap + step]
            np.minimum(inner, left + (right - left) * step / gap, out=inner)
    return np.asarray((values - hull).max(axis=1))


KINDS = [Bend("convex", "up", 40), Bend("concave", "down", 41)]
