"""A model's beliefs and data as the arrays that its density takes."""

from typing import TYPE_CHECKING

import jax
import numpy as np

from .. import limits
from ..arrays import Floats
from ..beliefs.costs import KINDS, Kind, columns_of
from ..scene import Rows
from .blocks import BLOCK, Blocks
from .clauses import CAPACITY, Clause
from .density import BELIEF_BLOCKS, NOISE_SCALE, Odds, Terms

if TYPE_CHECKING:
    from .model import Model

_DATA_CAPACITY = limits.SKETCH_ROWS + BLOCK
_FEW_ROWS = 256
_SLOTS = 1 + limits.BELIEFS


def terms_of(
    model: "Model", clauses: list[Clause], tilts: dict[int, float], rows: Rows, *, minibatches: bool
) -> Terms:
    """On the pad the arrays have fixed shapes, so that no edit compiles. Only many rows get a leaner set."""
    scene = model.scene
    units = model.units
    inputs = model.architecture.inputs
    half_width = units.output.half_width[0]
    numbers = {
        "scales": model.scales,
        "smoothing": scene.network.smoothing,
        "rows": len(rows),
        "log_odds": [units.output.centre[0], half_width] if scene.classifies else [0, 1],
        "noise": (scene.output.noise or 0) / half_width,
        "noise_scale": NOISE_SCALE * (scene.output_scaling.half_width[0] / half_width) ** 2,
    }

    def columns(chunk: Rows) -> Floats:
        y = chunk.y if scene.classifies else units.output.to_scaled(chunk.y)
        return np.column_stack([units.inputs.to_scaled(chunk.x), y, np.ones(len(y))])

    plain = all(b.guided and b.form == "cosine" and b.probability is None for b in scene.beliefs)
    if scene.sketchable and not (plain and minibatches and len(model.data) > _FEW_ROWS):
        tables, odds = _by_slot(clauses, tilts, inputs)
    else:
        kinds: list[Kind] = ["cosines"] if scene.sketchable else sorted({clause.kind for clause in clauses})
        join = _mixed if minibatches else np.concatenate
        empty = np.zeros((0, 2 * inputs + 2))
        tables = {kind: join([empty, *(c.rows for c in clauses if c.kind == kind)]) for kind in kinds}
        odds = None
    least = (CAPACITY + BLOCK * _SLOTS) * scene.sketchable
    return Terms(
        beliefs={
            kind: Blocks.of([table], (len(table), table.shape[1]), least) for kind, table in tables.items()
        },
        odds=odds,
        data=Blocks.of(
            map(columns, rows.chunks()), (len(rows), inputs + 2), _DATA_CAPACITY * scene.sketchable
        ),
        **{name: jax.device_put(np.asarray(value, dtype=np.float32)) for name, value in numbers.items()},
    )


def _by_slot(clauses: list[Clause], tilts: dict[int, float], inputs: int) -> tuple[dict[Kind, Floats], Odds]:
    tilted = sorted((clause for clause in clauses if clause.odds), key=lambda clause: clause.is_interval)
    slots = {clause: slot for slot, clause in enumerate(tilted, start=1)}
    groups = [
        [c for c in clauses if c.is_interval or not c.odds],
        *([c] for c in tilted if not c.is_interval),
    ]
    tables = {}
    spans = {}
    for kind in KINDS:
        parts = []
        for group in groups:
            own = [clause.in_slot(slots.get(clause, 0)) for clause in group if clause.kind == kind]
            own = [_whole_blocks(rows) for rows in own] if kind == "bends" else own
            parts.append(_whole_blocks(np.concatenate([np.zeros((0, columns_of(kind, inputs))), *own])))
        ends = np.cumsum([0, *(len(part) // BLOCK for part in parts)], dtype=np.int32)
        tables[kind] = np.concatenate(parts)
        spans[kind] = np.resize(np.column_stack([ends[:-1], ends[1:]]), (_SLOTS, 2))
    by_slot = np.zeros(_SLOTS, dtype=np.float32)
    by_slot[1 : 1 + len(tilted)] = [tilts[clause.index] for clause in tilted]
    return tables, Odds(*jax.device_put((spans, np.int32(len(groups)), by_slot)))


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
