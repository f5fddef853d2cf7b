"""What building a model checks: that the rows lie within its ranges, and that it is defined there.

Values of its parameters for which it is not are left out of the prior.
"""

import numpy as np

from .. import thresholds
from ..arrays import Floats, Mask
from ..errors import InputError, listed
from ..findings import Code, Finding, Remedy
from ..scene import Dataset, Scene
from ..space import Space
from ..wording import counted, number
from .functions import Functions

DRAWS = 2_048
# In half-widths of a range. Beyond it single precision overflows or loses the data.
_FARTHEST_DATA = 1e4
_LEAST_DEFINED = 0.01
_DRAWS_AT_ROWS = 64
_CAUSES = "a division by zero, a root or logarithm of a negative number, or a number too large to compute"


def check_rows(scene: Scene, data: Dataset) -> list[Finding]:
    """The reader's notes and the rows outside the ranges. Raises InputError for those far outside."""
    found = [Finding(Code.TABLE_READING, "note", text) for text in data.notes]
    outside = np.zeros(len(data), dtype=bool)
    wider = {}
    for index, (axis, values) in enumerate(zip(scene.inputs, data.compact.T, strict=True)):
        if axis.range is not None:
            scaled = scene.input_scaling.axis(data.encoding.blocks[index].start).to_scaled(values)
            if (own := _distances(scaled, axis.name) > 1 + 1e-9).any():
                outside |= own
                wider[f"inputs.{index}.range"] = _around(values, axis.range)
    if count := int(outside.sum()):
        text = f"The fit has {counted(count, 'data row')} outside the input ranges, and so off the plot."
        found.append(
            Finding(Code.ROWS_OUTSIDE_INPUTS, "note", text, {"rows": count}, Remedy("Widen them", wider))
        )
    # A share, or a count of 0, has no place on the function's scale.
    rows = data[:0] if scene.predicts_chance else data
    observed = rows.observed[rows.y > 0] if scene.link == "log" else rows.y
    beyond = _distances(scene.output_scaling.to_scaled(observed), scene.output_name) > thresholds.WELL_OUTSIDE
    if (count := int(beyond.sum())) and scene.model.prior_follows_axes:
        text = (
            f"The fit has {counted(count, 'data row')} well outside the output's range. That range sets "
            "the prior's scale, so the fit may fall short. Widen it."
        )
        remedy = Remedy("Widen the range", {"output.range": _around(observed, scene.output_range)})
        found.append(Finding(Code.ROWS_OUTSIDE_OUTPUT, "caution", text, {"rows": count}, remedy))
    return found


def _distances(scaled: Floats, name: str) -> Floats:
    if np.any(np.abs(scaled) > _FARTHEST_DATA):
        raise InputError(
            f"data: values of {name!r} lie far outside its range. Check the range and the units."
        )
    return np.asarray(np.abs(scaled))


def _around(values: Floats, span: tuple[float, float]) -> list[float]:
    return [min(span[0], float(values.min())), max(span[1], float(values.max()))]


def check_domain(scene: Scene, free: Functions, space: Space, path: Floats, rows: Floats) -> list[Finding]:
    """Checks that the model is defined under its parameters' priors.

    Args:
        scene: Resolved.
        free: Draws of those priors.
        space: For the words on where it is not.
        path: Where every draw has to be defined, (points, features) in the user's units.
        rows: The data's features, likewise. Some draw has to be defined at each.

    Returns:
        A finding if some draws are undefined.

    Raises:
        InputError: Nearly all are, or all are at some row.
    """
    key, noun = scene.model.key, scene.model.noun
    defined = free.defined()
    causes = f"a value below zero, {_CAUSES}" if scene.models_logarithm else _CAUSES
    if defined.mean() < _LEAST_DEFINED:
        raise InputError(
            f"{key}: {noun} is undefined{_place(free, path, space)} for nearly all values of its "
            f"parameters. Look for {causes}. Change {noun}, or the ranges of its parameters or inputs."
        )
    if place := _place(free.chosen(defined).subset(_DRAWS_AT_ROWS), rows, space):
        raise InputError(f"{key}: {noun} is undefined at the data's rows{place}. Look for {causes}.")
    if defined.all():
        return []
    share = f"{max(1 - defined.mean(), 0.001):.1%}".replace(".0%", "%")
    suspects = _suspect_parameters(free, defined)
    text = (
        f"{noun.capitalize()} is undefined on {share} of its parameters' prior{suspects}: "
        f"look for {causes}. Those values are left out. Narrow the ranges to avoid them."
    )
    return [Finding(Code.PARTLY_UNDEFINED, "caution", text, {"share": float(1 - defined.mean())})]


def _place(draws: Functions, features: Floats, space: Space) -> str:
    """Where none of the draws has a value, if anywhere."""
    never = ~np.isfinite(draws.subset(_DRAWS_AT_ROWS).values(features)).any(axis=0)
    return f" where {space.describe(space.scaling.to_scaled(features[never]))}" if never.any() else ""


def _suspect_parameters(free: Functions, defined: Mask) -> str:
    """The parameters whose values are much narrower among the undefined draws than among all."""
    found = []
    for name, column in free.architecture.named(free.weights).items():
        low, high = np.quantile(column[~defined], [0, 1]).tolist()
        below = np.mean(column < low)
        above = np.mean(column > high)
        # By chance alone, n draws leave about 1/n on either side.
        unusual = max(0.1, 6 / np.sum(~defined))
        decimals = 1 - int(np.floor(np.log10(np.ptp(np.quantile(column, [0.25, 0.75])))))
        sides = [f"above {number(round(low, decimals))}"] if below > unusual else []
        sides += [f"below {number(round(high, decimals))}"] if above > unusual else []
        if sides:
            found.append(f"{name} {' and '.join(sides)}")
    return f", with {listed(found)}" if found else ""
