"""Each imposed belief as a table of rows in the network's units: what the sampler and exported code share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .. import limits
from ..arrays import Floats
from ..beliefs import values
from ..beliefs.costs import ODDS_SCALE, Kind, Subject, cost
from ..beliefs.field import Field
from ..beliefs.penalty import penalty_rows, point_count, working_strength
from ..errors import InputError
from .functions import Functions

if TYPE_CHECKING:
    from .model import Model

# A union of the data and shapes has points for both.
CAPACITY = 2 * limits.BELIEFS * limits.POINTS_PER_BELIEF


@dataclass(frozen=True, eq=False)
class Clause:
    index: int  # among the scene's beliefs
    kind: Kind
    rows: Floats
    odds: float | None
    is_interval: bool

    def tilted_part(self, functions: Functions, smoothing: float) -> Floats:
        """For each draw, what this belief's tilt multiplies."""
        f = Subject(
            np,
            lambda x: functions.bare_values(x.T),
            lambda x: functions.bare_gradient(x.T).transpose(2, 0, 1),
            functions.architecture.inputs,
            smoothing,
            tilts=np.arange(2.0),
        )
        found = cost(self.kind, self.in_slot(1).T, f)
        return np.asarray(found if self.is_interval else np.log1p(found / ODDS_SCALE))

    def in_slot(self, slot: int) -> Floats:
        """An interval's row names the slot of its tilt."""
        return np.column_stack([self.rows[:, :-1], [slot]]) if self.is_interval else self.rows


def clauses_of(model: "Model", *, minibatches: bool) -> list[Clause]:
    imposed = [(index, field) for index, field in enumerate(model.fields) if field.belief.imposed]
    # A minibatch costs the same however many points it is drawn from.
    most = CAPACITY // (2 * max(len(imposed), 1)) if minibatches else limits.POINTS_PER_BELIEF
    return [
        Clause(
            index,
            *_rows(model, field, most, index),
            field.belief.probability,
            field.belief.type == "interval",
        )
        for index, field in imposed
    ]


def _rows(model: "Model", field: Field, most: int, index: int) -> tuple[Kind, Floats]:
    scene = model.scene
    units = model.units
    belief = field.belief
    inputs = model.architecture.inputs
    count = point_count(field.area.share, inputs, scene.network.wiggle)
    strength = working_strength(belief, inputs)
    # One scaled unit of the output, in the network's units.
    unit = float(scene.output_scaling.half_width[0] / units.output.half_width[0])
    kind: Kind
    if belief.guided:
        kind = "cosines" if belief.form == "cosine" else "pushes"
        rows = penalty_rows(
            field, field.demand(min(most, 2_048) if inputs > 2 else count, most), units.stretch
        )
    elif belief.type in ("convex", "concave"):
        kind = "bends"
        rows = values.bend_rows(field, scene, strength)
        if not len(rows):
            raise InputError(f"beliefs[{index}].region: it is too narrow for anything to bend in it.")
        rows[:, -1] /= unit
    else:
        # Eight fewer points leave room for the intervals in the same block.
        kind = "values"
        rows = values.value_rows(field, scene, count - 8, strength)
        origin = (scene.output_scaling.centre - units.output.centre) / units.output.half_width
        rows[:, inputs:-2], rows[:, -2] = origin + unit * rows[:, inputs:-2], rows[:, -2] / unit**2
    for place in [slice(inputs), slice(inputs, -2)][: 1 + (kind == "pushes")]:
        rows[:, place] = units.from_scaled(rows[:, place])
    return kind, rows
