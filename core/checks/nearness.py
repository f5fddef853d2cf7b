"""How far the rows lie from a slice, in standard deviations of the inputs that it holds."""

import numpy as np
import scipy

from .. import thresholds
from ..arrays import Floats
from ..findings import Code, Finding
from ..fitting.model import Model
from ..linear import standard_scaling
from ..scene import Rows
from ..scene.places import Slice

_SAMPLE = 2_000


def distances(model: Model, cut: Slice, rows: Rows) -> Floats:
    """Each row's root mean square distance from the slice over the held inputs, as (rows,).

    Another label counts as √2. The category `by` is left out.
    """
    gaps = _placed(model, cut, rows.x) - _placed(model, cut, cut.features(np.zeros(len(cut.along))[None]))
    return np.asarray(np.linalg.norm(gaps, axis=1) / np.sqrt(max(1, len(cut.held) - (cut.by is not None))))


def far_from_rows(model: Model, cut: Slice) -> list[Finding]:
    """A finding for each group whose nearest row is much further off than the rows are from each other."""
    if cut.is_whole or not len(model.data):
        return []
    rows = model.data.sample(20 * _SAMPLE).x
    found = []
    for group in cut.groups.values():
        placed = _placed(model, group, rows)
        here = _placed(model, group, group.features(np.zeros(len(cut.along))[None]))
        if (nearest := np.linalg.norm(placed - here, axis=1).min()) <= thresholds.FAR_DEVIATIONS:
            continue
        some = placed[:: len(placed) // _SAMPLE + 1]
        neighbours = np.asarray(scipy.spatial.KDTree(some).query(some, 2)[0])[:, 1]
        usual = np.quantile(neighbours, 0.9) if len(some) > 1 else 0
        if nearest > thresholds.FAR_OVER_USUAL * usual:
            text = (
                f"No row lies near {group.held_in_words}, so there the picture rests on the prior and the "
                "beliefs, not on data. Hold the other inputs at more usual values."
            )
            found.append(Finding(Code.FAR_FROM_ROWS, "caution", text, {"distance": float(nearest)}))
    return found[:2]


def _placed(model: Model, cut: Slice, features: Floats) -> Floats:
    scaling = standard_scaling(model.data, model.space.scaling)
    held = [axis.name in cut.held and axis.name != cut.by for axis in cut.inputs for _ in axis.features]
    if any(model.space.scaling.log):  # on log axes a quarter of a range stands for a deviation
        return 2 * model.space.scaling.to_scaled(features)[:, held]
    return scaling.to_scaled(features)[:, held]
