"""Each imposed belief as a table of rows in the model's units: what the sampler and exported code share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import limits
from ..arrays import Floats
from ..beliefs.cost import ODDS_SCALE, Cost, Subject
from ..beliefs.field import Field
from ..beliefs.kinds import kind_of
from ..errors import at
from ..scene import Scene
from ..units import Units
from .functions import Functions

# A union of the data and shapes has points for both.
CAPACITY = 2 * limits.BELIEFS * limits.POINTS_PER_BELIEF


@dataclass(frozen=True, eq=False)
class Clause:
    index: int  # among the scene's beliefs
    cost: Cost
    rows: Floats
    odds: float | None
    tilts_its_row: bool

    def tilted_part(self, functions: Functions, smoothing: float) -> Floats:
        """For each draw, what this belief's tilt multiplies."""
        inputs = functions.architecture.inputs
        f = Subject(
            np,
            lambda x: functions.bare_values(x.T),
            lambda x: functions.bare_gradient(x.T).transpose(2, 0, 1),
            inputs,
            smoothing,
            tilts=np.arange(2.0),
        )
        table = self.in_slot(1).T
        found = self.cost(table[:inputs], table[inputs:], f)
        return np.asarray(found if self.tilts_its_row else np.log1p(found / ODDS_SCALE))

    def in_slot(self, slot: int) -> Floats:
        """The rows, where one that is tilted by itself names the slot of its tilt."""
        return np.column_stack([self.rows[:, :-1], [slot]]) if self.tilts_its_row else self.rows


def clauses_of(fields: Sequence[Field], scene: Scene, units: Units, *, minibatches: bool) -> list[Clause]:
    """One for each of the imposed beliefs. For minibatches they have more points to draw from."""
    imposed = {index: field for index, field in enumerate(fields) if field.belief.imposed}
    most = CAPACITY // (2 * max(len(imposed), 1)) if minibatches else limits.POINTS_PER_BELIEF
    clauses = []
    for index, field in imposed.items():
        kind = kind_of(field.belief)
        with at(f"beliefs[{index}].region"):
            rows = kind.rows(field, scene, units, most)
        clauses.append(
            Clause(index, kind.cost(field.belief), rows, field.belief.probability, kind.tilts_its_row)
        )
    return clauses
