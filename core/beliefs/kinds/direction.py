"""`monotone`: the function rises with a guide g. `invariant`: it does not change with g.

Both are the controlled direct effect priors of Du and others (2019). `direction_costs` has their penalties.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ... import formula
from ...arrays import Floats, Mask
from ...errors import InputError
from ...formula import Call
from ...regions import TableArea
from ...scene import AnyScene, Belief, Scene, Shape
from ...scene.beliefs import function_name
from ...space import Space, Units
from .. import slopes
from ..direction_costs import CosinePenalty, EffectPenalty, penalty_rows, push
from ..field import Demand, Field, guide_field, penalty_points, point_count
from ..kind import BeliefKind, Cost, Curves, Gauge, Lattice

# Of the slope that a level draw may have.
_SHARED = 1 / 3
_LEVEL_WITH_PLAY = 5_000.0
_OVERSHOOT = 0.5  # of a jump, at most


class DirectionGauge(Gauge):
    """Each measure has a row for each draw."""

    @property
    def output_span(self) -> float:
        return 2 * float(self.scene.output_scaling.half_width[0])

    @cached_property
    def demand(self) -> Demand:
        """With its directions in the model's units, where angles are measured."""
        directions = self.field.headings(self._scaled.points, self._scaled.directions, self.units.stretch)
        return replace(self._scaled, directions=directions)

    @cached_property
    def moves(self) -> tuple[Floats, Floats]:
        """The points and where they are pushed to, in the user's units."""
        pushed = push(self.field, self._scaled, self.units.stretch)
        return self.units.ranges.to_user(self._scaled.points), self.units.ranges.to_user(pushed)

    def cosines(self, curves: Curves) -> Floats:
        """The cosine between each draw's gradient and the guide's, as (draws, points)."""
        return slopes.cosines(self.demand, self._gradients(curves))

    def effects(self, curves: Curves) -> Floats:
        """f(push(x)) − f(x) as (draws, points), in the output's units or, on a log axis, as a log ratio."""
        before, after = (self.units.output.log_transformed(curves.values(points)) for points in self.moves)
        return np.asarray(after - before)

    def errors(self, curves: Curves) -> Floats:
        """Each draw's mean Err, which λ multiplies, without smoothing: (draws,)."""
        if self.field.belief.form == "slope":
            return slopes.mean_error(self._steps.demand, self._slopes(curves, self._steps))
        if self.field.belief.form == "cosine":
            return slopes.mean_error(self.demand, self.cosines(curves))
        return slopes.mean_error(self.demand, self.effects(curves) / self.units.output.half_width)

    def holds(self, curves: Curves) -> Mask:
        belief = self.field.belief
        if belief.has_reach:
            return slopes.effects_hold(self.demand, self.effects(curves) / self.output_span)
        if self._over_steps:
            return self._steps.hold(self._slopes(curves, self._steps), slopes.limits_of(belief, self.scene))
        if belief.axes:
            return slopes.slopes_hold(self, curves)
        if self.units.warp.bends and self.field.area.rows is None:
            return slopes.cells_hold(self, self._scaled, curves)
        to_scaled = self.units.stretch * 2 / self.output_span
        return slopes.holds(self.demand, self.field.area.share, self._gradients(curves) * to_scaled)

    def outvoted(self, posterior: Curves) -> bool:
        """Each draw may wobble about a level. An effect that they share is the rows' doing."""
        if self.field.belief.has_reach or not self._over_steps:
            return super().outvoted(posterior)
        against, along = slopes.limits_of(self.field.belief, self.scene)
        shared = self._slopes(posterior, self._steps).mean(axis=0)
        return super().outvoted(posterior) or not self._steps.hold(shared, (against, along * _SHARED))

    def breach(self, curves: Curves) -> float:
        """The root mean square of the slopes that it forbids. A cosine would shrink as other slopes grow."""
        steps = self._long_steps
        return float(np.sqrt(slopes.mean_error(steps.demand, self._slopes(curves, steps)).mean()))

    def shared_breach(self, curves: Curves) -> float:
        """A smooth fit overshoots beside a jump, so a move that is small beside one does not count."""
        steps = self._long_steps
        found = self._slopes(curves, steps)
        against, _ = slopes.limits_of(self.field.belief, self.scene)
        falling = np.mean(found < -against, axis=0)
        rising = np.mean(found > against, axis=0) * steps.demand.level
        shares = np.maximum(falling, rising)
        heights = np.array(
            [self.heights(curves, each).mean(axis=0) for each in slopes.around_the_ends(steps, self.units)]
        )
        jumps = np.abs(heights[2:] - heights[:-2]).reshape(-1, len(shares)).max(axis=0)
        return float(np.max(shares * (np.abs(found.mean(axis=0)) * steps.lengths > _OVERSHOOT * jumps)))

    @property
    def _over_steps(self) -> bool:
        """Along one axis a draw is judged by its whole course instead."""
        return len(self.field.belief.axes or self.scene.features) > 1

    @cached_property
    def _steps(self) -> slopes.Steps:
        far = self.field.belief.form == "slope" or len(self.scene.features) > 2
        return slopes.steps_along(self.field, self._scaled, self.units, far=far)

    @cached_property
    def _long_steps(self) -> slopes.Steps:
        return slopes.steps_along(self.field, self._scaled, self.units, far=True)

    def _slopes(self, curves: Curves, steps: slopes.Steps) -> Floats:
        before, after = (self.heights(curves, end) for end in (steps.starts, steps.ends))
        return np.asarray((after - before) / steps.lengths)

    @cached_property
    def _scaled(self) -> Demand:
        return self.field.demand(self.units.refined(192 if len(self.units.stretch) == 1 else 576))

    def _gradients(self, curves: Curves) -> Floats:
        """By the model's inputs."""
        points = self._scaled.points
        rates = self.units.inputs.half_width / self.units.warp.slope(points)
        return np.asarray(curves.gradient(self.units.ranges.to_user(points)) * rates.astype(np.float32))


class Direction(BeliefKind):
    needs = frozenset({"guide"})
    takes = frozenset({"region", "only", "axes", "form", "epsilon", "strength"})
    costs = (CosinePenalty(), EffectPenalty())
    gauge = DirectionGauge

    def __init__(self, name: str, *, level: bool) -> None:
        self.name = name
        self.label = "rises, falls or is constant"
        self.rank = int(level)
        self.level = level

    def check_keys(self, belief: Belief) -> None:
        super().check_keys(belief)
        if self.level and belief.guide_curve is not None:
            raise InputError('a curve is for "monotone" only; its level stretches are flat already.')

    def firm_strength(self, belief: Belief, features: int) -> float:
        """A flat span in 1D needs more, as its error is not divided by the small δ².

        An invariance in 2D needs less, or a guide that the network cannot follow exactly is met by going
        flat; at the data, they prevent that. A squared cosine shrinks with the number of features, and a
        squared effect is small throughout.
        """
        if belief.has_reach:
            return 300_000.0
        if belief.form == "slope" and self.level and features > 2:
            return 100_000.0
        if belief.axes or belief.form == "slope":
            return slopes.FIRM_LEVEL if self.level else slopes.FIRM_RISING
        if features > 2:
            return 10_000.0 * min(features, 30) if self.level else 500.0 * min(features, 100)
        if not self.level:
            return 1_000.0
        if features == 1:
            return 10_000.0
        return 2_500.0 if belief.region == "data" else 500.0

    def imposed_as(self, belief: Belief, scene: Scene) -> Belief:
        """Where each effect has its own size, a firm cosine on two inputs gives way to the slope.

        Such a model can meet a cosine by growing steep along one input, and an invariance splits it into the
        modes f and −f. The slope leaves an invariance the same play.
        """
        is_plane = len(scene.features) == 2 and not belief.axes
        if not (belief.firm and belief.form == "cosine" and is_plane and scene.model.sizes_each_effect):
            return belief
        firmness = self.working_strength(belief, 2) / self.firm_strength(belief, 2)
        strength = firmness * (_LEVEL_WITH_PLAY if self.level else slopes.FIRM_RISING)
        return belief.model_copy(update={"form": "slope", "strength": strength})

    def stiffened(self, belief: Belief, features: int, factor: float) -> Belief:
        """A cosine gives way to the slope. Its cost has a ceiling, and falls as other slopes grow."""
        if belief.form == "cosine":
            belief = belief.model_copy(update={"form": "slope", "strength": None})
        return super().stiffened(belief, features, factor)

    def claim(self, belief: Belief, scene: AnyScene) -> str:
        on_axes = f" on {' and '.join(belief.axes)}" if belief.axes else ""
        if belief.guide_curve is not None:
            return f"rises and falls as the drawn curve does{on_axes}"
        if belief.strokes is not None:
            return ("is constant along the strokes" if self.level else "rises along the arrows") + on_axes
        name, sign = along_axis(belief, scene) or (_guide_name(belief), 1)
        if self.level:
            return "is flat" if len(scene.features) == 1 else f"does not change with {name}"
        verb = "rises" if sign > 0 else "falls"
        box = belief.region.box if isinstance(belief.region, Shape) else None
        named_by_region = (belief.axes or scene.names) == (name,) and list(box or ()) == [name]
        return verb if named_by_region else f"{verb} with {name}"

    def test_in_words(self, belief: Belief, scene: Scene) -> str:
        if belief.has_reach:
            return (
                f"has a typical effect the wrong way under {slopes.EFFECT_AGAINST:.1%} of the output's "
                f"range, or under {slopes.EFFECT_ALONG:.1%} either way where there should be none"
            )
        if len(belief.axes or scene.features) == 1:
            return (
                f"moves the wrong way by under {slopes.SETBACK:.0%} of the output's range, "
                f"and drifts by under {slopes.DRIFT:.0%} where it should be flat"
            )
        against, along = slopes.limits_of(belief, scene)
        return (
            f"typically moves the wrong way by under {against:.0%} of the output's range over an "
            f"axis's length, and by under {along:.0%} where it should be constant"
        )

    def field(self, belief: Belief, space: Space, place: str) -> Field:
        return guide_field(belief, space, place, level=self.level)

    def cost(self, belief: Belief) -> Cost:
        return self.costs[0] if belief.form == "cosine" and not belief.axes else self.costs[1]

    def rows(self, field: Field, scene: Scene, units: Units, most: int) -> Floats:
        inputs = len(units.stretch)
        strength = self.working_strength(field.belief, inputs)
        if field.belief.axes and field.belief.form == "cosine":
            axes = [scene.features.index(name) for name in field.belief.axes]
            return slopes.slope_rows(field, axes, units, strength)
        count = penalty_points(field.area, units)
        count = min(most, 2_048) if inputs > 2 and not isinstance(field.area, TableArea) else count
        if field.belief.form == "slope":
            # Half of the steps are long, and the short ones have to leave no gap.
            demand = slopes.with_the_outline(field, field.demand(min(2 * count, most), most))
            return slopes.steps_along(field, demand, units, far=True).rows(units, strength)
        rows = penalty_rows(field, field.demand(count, most), units.stretch, strength)
        rows[:, :inputs] = units.from_scaled(rows[:, :inputs])
        if field.belief.has_reach:
            rows[:, inputs:-2] = units.from_scaled(rows[:, inputs:-2])
        return rows

    def inequalities(self, field: Field, scene: Scene, lattice: Lattice) -> Iterator[Floats]:
        """Only where the guide points along an axis."""
        nodes = lattice.nodes
        inside = field.area.contains(nodes)
        for axis in [axis for axis, ticks in enumerate(lattice.ticks) if len(ticks) > 2]:
            for line in lattice.lines(axis):
                directions, level = field.read((nodes[line[:-1]] + nodes[line[1:]]) / 2)
                aligned = np.abs(directions[:, axis]) > 0.9999
                for step in np.flatnonzero(inside[line[:-1]] & inside[line[1:]] & aligned):
                    for sign in (1, -1) if level[step] else (np.sign(directions[step, axis]),):
                        yield lattice.inequality(line[step : step + 2].tolist(), [sign, -sign])


def along_axis(belief: Belief, scene: AnyScene) -> tuple[str, int] | None:
    """The input and the sign, where the guide is just an input or its negative."""
    if not isinstance(belief.guide, str):
        return None
    match formula.parse(belief.guide, scene.features):
        case str(name):
            return name, 1
        case Call("negative", (str(name),)):
            return name, -1
    return None


def penalty_table(fields: Sequence[Field], stretch: Floats, most: int = 512) -> Floats:
    """The `penalty_rows` of all imposed beliefs, as (rows, 2 · inputs + 2).

    Args:
        fields: The beliefs, all with guides.
        stretch: The length of a scaled unit on each axis of the space in which angles are measured.
        most: How many points each may have.
    """
    inputs = len(stretch)
    tables = [np.zeros((0, 2 * inputs + 2))]
    for field in fields:
        if field.belief.imposed and field.belief.strength is not None:
            count = min(most, point_count(field.area.share, inputs))
            tables.append(penalty_rows(field, field.demand(count), stretch, field.belief.strength))
    return np.concatenate(tables)


def _guide_name(belief: Belief) -> str:
    if belief.learned is not None:
        return f"what predicts {belief.learned}"
    return function_name(belief.guide) if callable(belief.guide) else str(belief.guide)


KINDS = [Direction("monotone", level=False), Direction("invariant", level=True)]
