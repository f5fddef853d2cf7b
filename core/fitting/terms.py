"""Beliefs and data as the arrays that the density takes. Each imposed belief is a `Clause` of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax
import numpy as np

from .. import limits
from ..arrays import Floats
from ..beliefs.direction_costs import CosinePenalty
from ..beliefs.field import Field
from ..beliefs.kind import BLOCK, ODDS_SCALE, Cost, Subject
from ..beliefs.kinds import COSTS, kind_of
from ..errors import at
from ..likelihoods import Likelihood
from ..models.family import FunctionFamily
from ..programs import on_device
from ..scene import Rows, Scene
from ..space import Units
from .density import BELIEF_BLOCKS, Blocks, Odds, Terms
from .functions import Functions

# A union of the data and shapes has points for both.
CAPACITY = 2 * limits.BELIEFS * limits.POINTS_PER_BELIEF
DATA_CAPACITY = limits.SKETCH_ROWS + BLOCK
_FEW_ROWS = 256
_MOST_FEATURES = 32  # with more, room for every belief would take too much memory
_SLOTS = 1 + limits.BELIEFS


@dataclass(frozen=True, eq=False)
class Clause:
    """One imposed belief's rows in the model's units, as the sampler and exported code both take them."""

    index: int  # among the scene's beliefs
    cost: Cost
    rows: Floats
    odds: float | None
    tilts_its_row: bool

    @property
    def first_tilt(self) -> float:
        """About right for the odds of an interval that the prior knows nothing of."""
        return float(-0.85 * np.log2(1 - (self.odds or 0)))

    def tilted_part(self, functions: Functions, smoothing: float) -> Floats:
        """The statistic T that this belief's tilt multiplies, for each draw: (draws,). `smoothing` is δ."""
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
    """A clause for each imposed belief. For `minibatches` they have more points to draw from."""
    imposed = {index: field for index, field in enumerate(fields) if field.belief.imposed}
    most = CAPACITY // (2 * max(len(imposed), 1)) if minibatches else limits.POINTS_PER_BELIEF
    clauses = []
    for index, field in imposed.items():
        kind = kind_of(field.belief)
        belief = kind.imposed_as(field.belief, scene)
        with at(f"beliefs[{index}].region"):
            rows = kind.rows(replace(field, belief=belief), scene, units, most)
        clauses.append(Clause(index, kind.cost(belief), rows, belief.probability, kind.tilts_its_row))
    return clauses


@dataclass(frozen=True)
class TermsBuilder:
    """On the pad the arrays have fixed shapes, so that no edit compiles. Only many rows get a leaner set."""

    scene: Scene
    units: Units
    scales: Floats  # of the weights
    all_rows: int
    family: FunctionFamily
    likelihood: Likelihood

    def build(
        self, clauses: list[Clause], tilts: dict[int, float], rows: Rows, *, minibatches: bool
    ) -> Terms:
        """The arguments of the density.

        Args:
            clauses: The beliefs to impose.
            tilts: By the index of each belief with odds.
            rows: The data to fit, which may be none.
            minibatches: Whether it is for an optimiser, and not for HMC.
        """
        scene = self.scene
        dtype = self.family.dtype
        tables, odds = self._belief_tables(clauses, tilts, minibatches=minibatches)
        least = CAPACITY + BLOCK * _SLOTS if self._holds_its_shapes(minibatches=minibatches) else 0
        constants = self.likelihood.constants(scene, self.units.output, len(rows))
        return Terms(
            scales=self._on_device(self.scales),
            smoothing=self._on_device(scene.smoothing),
            beliefs={name: Blocks.of([table], table.shape, least, dtype) for name, table in tables.items()},
            odds=odds and on_device(odds, dtype),
            data=self._data_blocks(rows),
            rows=self._on_device(len(rows)),
            likelihood={name: self._on_device(value) for name, value in constants.items()},
            family=self.family.constants,
        )

    def _belief_tables(
        self, clauses: list[Clause], tilts: dict[int, float], *, minibatches: bool
    ) -> tuple[dict[str, Floats], Odds | None]:
        scene = self.scene
        inputs = len(scene.features)
        plain = all(b.guided and b.form == "cosine" and b.probability is None for b in scene.beliefs)
        lean = plain and minibatches and self.all_rows > _FEW_ROWS and not any(b.axes for b in scene.beliefs)
        if scene.elicits or (self._holds_its_shapes(minibatches=minibatches) and not lean):
            return _by_slot(clauses, tilts, inputs)
        join = _mixed if minibatches else np.concatenate
        tables = {}
        for name in (
            [CosinePenalty.name] if scene.sketchable else sorted({clause.cost.name for clause in clauses})
        ):
            tables[name] = join([_no_rows(name, inputs), *(c.rows for c in clauses if c.cost.name == name)])
        return tables, None

    def _holds_its_shapes(self, *, minibatches: bool) -> bool:
        return self.scene.sketchable or (not minibatches and len(self.scene.features) <= _MOST_FEATURES)

    def _data_blocks(self, rows: Rows) -> Blocks:
        def columns(chunk: Rows) -> Floats:
            targets = self.likelihood.targets(chunk, self.scene, self.units.output)
            return np.column_stack([self.units.inputs.to_scaled(chunk.x), targets, np.ones(len(chunk))])

        least = DATA_CAPACITY if self.scene.sketchable else 0
        shape = len(rows), columns(rows[:0]).shape[1]
        return Blocks.of(map(columns, rows.chunks()), shape, least, self.family.dtype)

    def _on_device(self, value: Any) -> jax.Array:
        placed: jax.Array = on_device(np.asarray(value, dtype=float), self.family.dtype)
        return placed


def _no_rows(cost: str, inputs: int) -> Floats:
    return np.zeros((0, inputs + COSTS[cost].columns(inputs)))


def _by_slot(clauses: list[Clause], tilts: dict[int, float], inputs: int) -> tuple[dict[str, Floats], Odds]:
    tilted = sorted((clause for clause in clauses if clause.odds), key=lambda clause: clause.tilts_its_row)
    slots = {clause: slot for slot, clause in enumerate(tilted, start=1)}
    groups = [
        [clause for clause in clauses if clause.tilts_its_row or not clause.odds],
        *([clause] for clause in tilted if not clause.tilts_its_row),
    ]
    tables = {}
    spans = {}
    for name, cost in COSTS.items():
        parts = []
        for group in groups:
            own = [clause.in_slot(slots.get(clause, 0)) for clause in group if clause.cost.name == name]
            if cost.reads_neighbours:
                own = [_whole_blocks(rows) for rows in own]
            parts.append(_whole_blocks(np.concatenate([_no_rows(name, inputs), *own])))
        ends = np.cumsum([0, *(len(part) // BLOCK for part in parts)], dtype=np.int32)
        tables[name] = np.concatenate(parts)
        spans[name] = np.resize(np.column_stack([ends[:-1], ends[1:]]), (_SLOTS, 2))
    by_slot = np.zeros(_SLOTS)
    by_slot[1 : 1 + len(tilted)] = [tilts[clause.index] for clause in tilted]
    return tables, Odds(spans, np.int32(len(groups)), by_slot)


def _whole_blocks(rows: Floats) -> Floats:
    return np.pad(rows, ((0, -len(rows) % BLOCK), (0, 0)))


def _mixed(tables: list[Floats]) -> Floats:
    """Shuffled, with the small ones repeated, so that every minibatch has points of every belief."""
    longest = max(map(len, tables))
    if sum(map(len, tables)) > BELIEF_BLOCKS * BLOCK:
        for index, table in enumerate(tables):
            repeats = longest // max(len(table), 1)
            tables[index] = np.tile(table, (repeats, 1))
            tables[index][:, -2:] /= repeats
    return np.random.default_rng(0).permutation(np.concatenate(tables))
