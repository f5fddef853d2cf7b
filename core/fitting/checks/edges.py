"""Parameters that the beliefs or the data press against the edge of what their priors allow."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

from ...arrays import Floats
from ...wording import number, rounded
from ..draws import Draws

# Half of the draws lie within this share of the range from an end,
_CROWDED = 0.12
# and a twentieth within this share of that distance. A normal cut at its peak has 0.09.
_TOUCHING = 0.15
_FAR_SCORE = 3.0


def pressed(name: str, draws: Draws) -> dict[str, str]:
    """A sentence for each such parameter, by its name. `name` is "prior" or "posterior"."""
    priors = draws.model.family.priors
    if not priors or not draws.done or draws.method == "exact":
        return {}
    cause = "beliefs" if name == "prior" else "data"
    found = {}
    for parameter, scores in zip(priors, draws.functions.weights.T.astype(float), strict=False):
        if parameter.range is not None:
            for side in _touched_ends(scores):
                found[parameter.name] = (
                    f"The {cause} press {parameter.name} against the {('lower', 'upper')[side]} end of its "
                    f"range, {number(parameter.range[side])}, so that end shapes the {name}. "
                    "Widen the range, unless the end is a fact."
                )
        elif abs(np.median(scores)) > _FAR_SCORE:
            value = rounded(draws.parameters[parameter.name].median())
            found[parameter.name] = (
                f"The {cause} press {parameter.name} to {value}, far into the tail of its prior, "
                "which holds it back. Widen that prior."
            )
    return found


def _touched_ends(scores: Floats) -> Iterator[int]:
    """0 for the lower and 1 for the upper. A peak that is merely near an end does not count."""
    for side, distances in enumerate([ndtr(scores), ndtr(-scores)]):
        nearest, median = np.quantile(distances, [0.05, 0.5])
        touching = nearest <= _TOUCHING * median if len(scores) > 1 else median < 1e-3
        if median < _CROWDED and touching:
            yield side
