"""Beliefs and data as the arrays that the density takes."""

from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from .. import limits
from ..arrays import Floats
from ..beliefs.cost import BLOCK
from ..beliefs.direction_costs import Cosines
from ..beliefs.kinds import COSTS
from ..likelihoods import Likelihood
from ..models.family import FunctionFamily
from ..programs import on_device
from ..scene import Rows, Scene
from ..units import Units
from .blocks import Blocks
from .clauses import CAPACITY, Clause
from .density import BELIEF_BLOCKS, Odds, Terms

DATA_CAPACITY = limits.SKETCH_ROWS + BLOCK
_FEW_ROWS = 256
_MOST_FEATURES = 32  # with more, room for every belief would take too much memory
_SLOTS = 1 + limits.BELIEFS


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
        """For these of the scene's beliefs and rows. `tilts` are by the index of each belief with odds."""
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
        for name in [Cosines.name] if scene.sketchable else sorted({clause.cost.name for clause in clauses}):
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
