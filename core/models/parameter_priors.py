"""A formula's parameters as functions of standard normal scores z:  θ = F⁻¹(Φ(z)), with F its prior."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any, Literal, TypeAlias

import jax
import numpy as np
import scipy

from ..arrays import Floats
from ..scene.parameters import Parameter

PriorKind: TypeAlias = Literal["range", "normal", "distribution"]

# SciPy's quantile functions cannot be compiled, so they are tabulated at these scores.
SCORES = np.linspace(-5.2, 5.2, 521)


def prior_kind(parameter: Parameter) -> PriorKind:
    return "range" if parameter.range else "normal" if parameter.normal else "distribution"


def prior_numbers(parameter: Parameter) -> Floats:
    """Its two ends, its mean and deviation, or its quantiles at SCORES."""
    if parameter.distribution is None:
        return np.array(parameter.range or parameter.normal, dtype=float)
    return np.asarray(parameter.distribution.frozen.ppf(scipy.special.ndtr(SCORES)))


def from_scores(xp: ModuleType, kinds: Sequence[PriorKind], numbers: Sequence[Any], scores: Any) -> Any:
    """The parameters (parameters, …) from their scores in that shape, with NumPy or `jax.numpy`."""
    return xp.stack([_from_score(xp, *each) for each in zip(kinds, numbers, scores, strict=True)])


def _from_score(xp: ModuleType, kind: PriorKind, numbers: Any, score: Any) -> Any:
    if kind == "normal":
        return numbers[0] + numbers[1] * score
    if kind == "distribution":
        return xp.interp(score, SCORES, numbers)
    special = scipy.special if xp is np else jax.scipy.special
    low, high = numbers
    half = (high - low) / 2
    # From the nearer end or from the middle, so that a small value in a wide range keeps its digits.
    tail = half * special.erfc(xp.abs(score) / 2**0.5)
    central = low + half + half * special.erf(score / 2**0.5)
    return xp.where(score < -1, low + tail, xp.where(score > 1, high - tail, central))
