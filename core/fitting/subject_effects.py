"""The scale on which each parameter of a formula differs among subjects.

It is normal where f is linear in it, or its prior holds both signs. Otherwise it keeps its sign, as a rate or
an ED50 has to, and is log-normal. A chance stays one, and is logit-normal.
"""

import numpy as np

from ..arrays import Floats
from ..scene import Scene
from ..subjects.pooling import Effect, ParameterLink
from .functions import Functions

# A parameter's prior may be wider than its subjects are apart by any factor.
_SHARE = 0.012  # of its span
_SHARE_DEVIATION = 2.5
_RATIO = 0.25
_RATIO_DEVIATION = 1.25


def parameter_effects(scene: Scene, free: Functions, places: Floats) -> dict[str, Effect]:
    """An effect for each declared parameter, by name. One that differs by group moves all its labels.

    Args:
        scene: Resolved.
        free: A few draws of the parameters' priors.
        places: Where f is looked at, (points, features) in the user's units.
    """
    labels = {axis.name: len(axis.categories or ()) for axis in scene.inputs}
    typical = free.parameters
    found = {}
    first = 0
    for parameter in scene.model.declared:
        indices = tuple(range(first, first := first + labels.get(parameter.by or "", 1)))
        low, high = parameter.span(deviations=2)
        three = np.repeat(typical[None], 3, axis=0)
        three[..., indices] = (low + (high - low) * np.array([0.3, 0.5, 0.7]))[:, None, None]
        each = np.repeat(np.concatenate(three)[..., None], len(places), axis=2)
        below, middle, above = np.split(np.nan_to_num(free.pointwise(each, places)[:, 0]), 3)
        is_linear = np.median(np.abs(below - 2 * middle + above).max(axis=1)) <= 1e-6 * np.median(
            np.abs(above - below).max(axis=1)
        )
        link: ParameterLink = "log"
        if is_linear or parameter.normal or np.prod(parameter.span()) < 0:
            link = "identity"
        elif low >= 0 and high <= 1 and ((high == 1 and low == 0) or scene.predicts_chance):
            link = "logit"
        prior = (
            (_SHARE * (high - low), _SHARE_DEVIATION) if link == "identity" else (_RATIO, _RATIO_DEVIATION)
        )
        found[parameter.name] = Effect(parameter.name, *prior, parameters=indices, link=link)
    return found
