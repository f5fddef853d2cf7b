"""Where a model is undefined. Such values of its parameters are left out of the prior."""

import numpy as np

from ..arrays import Floats, Mask
from ..errors import InputError, listed
from ..scene import Scene
from ..space import Space
from ..wording import number
from .functions import Functions

DRAWS = 2_048
_LEAST_DEFINED = 0.01
_DRAWS_AT_ROWS = 64
_CAUSES = "a division by zero, a root or logarithm of a negative number, or a number too large to compute"


def check_domain(scene: Scene, free: Functions, space: Space, path: Floats, rows: Floats) -> list[str]:
    """A warning if some of these draws of the parameters' priors are undefined, and InputError if most are.

    Every draw has to be defined along `path`, and some draw at each of the data's `rows`. Both are
    (points, features).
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
    return [
        f"{noun.capitalize()} is undefined on {share} of its parameters' prior{_culprit(free, defined)}: "
        f"look for {causes}. Those values are left out. Narrow the ranges to avoid them."
    ]


def _place(draws: Functions, features: Floats, space: Space) -> str:
    """Where none of the draws has a value, if anywhere."""
    never = ~np.isfinite(draws.subset(_DRAWS_AT_ROWS).values(features)).any(axis=0)
    return f" where {space.describe(space.scaling.to_scaled(features[never]))}" if never.any() else ""


def _culprit(free: Functions, defined: Mask) -> str:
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
