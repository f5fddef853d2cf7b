"""A model's beliefs and data as the arrays that its density takes."""

from typing import TYPE_CHECKING

import jax
import numpy as np

from .. import limits
from ..arrays import Floats
from ..beliefs.penalty import penalty_rows, point_count
from ..scene import Rows
from .blocks import BLOCK, Blocks
from .density import BELIEF_BLOCKS, NOISE_SCALE, Terms

if TYPE_CHECKING:
    from .model import Model

# A union of the data and shapes has points for both.
_BELIEF_CAPACITY = 2 * limits.BELIEFS * limits.POINTS_PER_BELIEF
_DATA_CAPACITY = limits.SKETCH_ROWS + BLOCK


def belief_rows(model: "Model", *, minibatches: bool) -> dict[str, Floats]:
    """For `Terms.beliefs` and `Terms.pushes`, with places in the network's units."""
    units, inputs = model.units, model.architecture.inputs
    fields = [field for field in model.fields if field.belief.imposed]
    tables = []
    for field in fields:
        count = point_count(field.area.share, inputs, model.scene.network.wiggle)
        # A minibatch costs the same however many points it is drawn from.
        most = _BELIEF_CAPACITY // (2 * len(fields)) if minibatches else limits.POINTS_PER_BELIEF
        rows = penalty_rows(
            field, field.demand(min(most, 2_048) if inputs > 2 else count, most), units.stretch
        )
        for place in [slice(inputs), slice(inputs, -2)][: 1 if field.belief.form == "cosine" else 2]:
            rows[:, place] = units.from_scaled(rows[:, place])
        tables.append(rows)
    join = _mixed if minibatches else np.concatenate
    kinds = ["beliefs" if field.belief.form == "cosine" else "pushes" for field in fields]
    return {kind: join([t for t, k in zip(tables, kinds, strict=True) if k == kind]) for kind in set(kinds)}


def terms_of(model: "Model", beliefs: dict[str, Floats], rows: Rows) -> Terms:
    """On the pad all arrays have a fixed size, so that an edit compiles nothing."""
    scene, units, inputs = model.scene, model.units, model.architecture.inputs
    half_width = units.output.half_width[0]
    numbers = {
        "scales": model.scales,
        "smoothing": scene.network.smoothing,
        "rows": len(rows),
        "log_odds": [units.output.centre[0], half_width] if scene.classifies else [0, 1],
        "noise": (scene.output.noise or 0) / half_width,
        "noise_scale": NOISE_SCALE * (np.ptp(scene.output_range) / 2 / half_width) ** 2,
    }

    def blocks(table: Floats | None) -> Blocks | None:
        least = _BELIEF_CAPACITY if scene.sketchable else 0
        return None if table is None else Blocks.of([table], (len(table), 2 * inputs + 2), least)

    def columns(chunk: Rows) -> Floats:
        y = chunk.y if scene.classifies else units.output.to_scaled(chunk.y)
        return np.column_stack([units.inputs.to_scaled(chunk.x), y, np.ones(len(y))])

    nothing = np.zeros((0, 2 * inputs + 2)) if scene.sketchable else None
    return Terms(
        beliefs=blocks(beliefs.get("beliefs", nothing)),
        pushes=blocks(beliefs.get("pushes", nothing if model.has_pushes else None)),
        data=Blocks.of(
            map(columns, rows.chunks()), (len(rows), inputs + 2), _DATA_CAPACITY * scene.sketchable
        ),
        **{name: jax.device_put(np.asarray(value, dtype=np.float32)) for name, value in numbers.items()},
    )


def _mixed(tables: list[Floats]) -> Floats:
    """Shuffled, with the small ones repeated, so that every minibatch has points of every belief."""
    longest = max(map(len, tables))
    if sum(map(len, tables)) > BELIEF_BLOCKS * BLOCK:
        for index, table in enumerate(tables):
            repeats = longest // max(len(table), 1)
            tables[index] = np.tile(table, (repeats, 1))
            tables[index][:, -2:] /= repeats
    return np.random.default_rng(0).permutation(np.concatenate(tables))
