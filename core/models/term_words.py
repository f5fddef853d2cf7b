"""What the rows have chosen of the smooth model's terms, in words.

Every term is in the model, at a size that is inferred. One is named if its coefficients pass Wald's test in
the fit without beliefs. With m their mean, Σ their covariance and p their prior's precisions:

    W = mᵀ Σ⁻¹ m,     which by chance is about the effective degrees of freedom   ν = Σₖ (1 − pₖ Σₖₖ)
"""

from typing import Any

import numpy as np

from ..arrays import Mask
from ..errors import listed
from ..scene import Scene
from .smooth.axes import Unwarped
from .smooth.basis import Basis
from .smooth.variational import Approximation

_DEVIATIONS = 3.0
_LEAST_WALD = 3.0
_FINE = 12.0  # effective degrees of freedom
_NAMED = 4
_WORDS = {
    "fine": "a fine curve in",
    "coarse": "a gentle curve in",
    "cycle": "a cycle in",
    "line": "a straight line in",
    "labels": "a difference by",
    "none": "no clear effect of",
}


def terms_in_words(basis: Basis, fit: Approximation, scene: Scene) -> dict[str, Any]:
    """The summary's `terms`: each input's shape in `effects`, the clear `interactions`, and a `text`."""
    owners = [axis for axis in scene.inputs for _ in axis.features]
    names = [tuple(owners[axis.feature].name for axis in term.axes) for term in basis.terms]
    places = np.repeat(np.arange(-1, len(names)), [1, *(term.size for term in basis.terms)])
    # A line on a warped axis is a curve on the screen.
    warped = {axis.feature for axis in basis.intervals if isinstance(axis, Unwarped)}
    lines = [
        (term.spectrum[1] == 0) & (isinstance(term.axes[0], Unwarped) or term.axes[0].feature not in warped)
        for term in basis.terms
    ]
    bends = ~np.concatenate([[True], *lines])
    freedom = 1 - basis.prior.precisions(np, fit.hyper) * np.sum(fit.root**2, axis=0)

    def coefficients(*inputs: str) -> Mask:
        return np.isin(places, [index for index, each in enumerate(names) if each == inputs])

    def is_clear(some: Mask) -> bool:
        root = fit.root[:, some]
        wald = fit.mean[some] @ np.linalg.solve(root.T @ root, fit.mean[some])
        chance = max(freedom[some].sum(), 0)
        return bool(wald > chance + _DEVIATIONS * np.sqrt(2 * chance) + _LEAST_WALD)

    effects = {}
    for axis in scene.inputs:
        own = coefficients(axis.name)
        if not is_clear(own):
            effects[axis.name] = "none"
        elif axis.categories or axis.period:
            effects[axis.name] = "labels" if axis.categories else "cycle"
        elif is_clear(own & bends):
            effects[axis.name] = "fine" if freedom[own].sum() > _FINE else "coarse"
        else:
            effects[axis.name] = "line"
    interactions = [list(each) for each in names if len(each) > 1 and is_clear(coefficients(*each))]
    return {"effects": effects, "interactions": interactions, "text": _sentence(effects, interactions)}


def _sentence(effects: dict[str, str], interactions: list[list[str]]) -> str:
    interacting = {name for each in interactions for name in each}
    parts = []
    for shape, words in _WORDS.items():
        inputs = [name for name, own in effects.items() if own == shape]
        if inputs := [name for name in inputs if shape != "none" or name not in interacting]:
            parts.append(f"{words} {listed(inputs, _NAMED)}")
    if interactions:
        pairs = listed((" with ".join(each) for each in interactions), _NAMED)
        parts.append(f"{'interactions' if len(interactions) > 1 else 'an interaction'} of {pairs}")
    elif len(effects) > 1:
        parts.append("no clear interaction")
    return f"The rows show {'; '.join(parts)}."
