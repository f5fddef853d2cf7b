"""The coordinates of `density.py`, fitted to a Gaussian stand-in for the rows and the beliefs.

With Q = diag(p) + G the coefficients' precision at the typical hyperparameters, Cholesky's factorisation Q =
Uᵀ D U  makes a = U β independent, with the precisions D = p + g. Its pivots put first the coefficients that
the rows determine best, and those make up for the later ones. So when a scale changes, f stays where the rows
pin it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from ...arrays import Floats
from ...models.family import ScalePrior
from .density import Centring, rounded_up

_LEAST_INFORMATION = 1e-3  # beside the prior's. Less would be lost to rounding
_HYPER_ROOM = 24


class StandIn(NamedTuple):
    """With K coefficients. "Nuisance" are the likelihood's own parameters, and any others but θ."""

    precision: Floats  # G, (K, K)
    pull: Floats  # (K,): G times the stand-in's mean
    hyper: Floats  # θ
    nuisance: Floats
    information: Floats  # (nuisance, nuisance), with the prior's
    # From directions (K, count) to the derivatives of G's curvature along them, (nuisance, count).
    by_nuisance: Callable[[Floats], Floats]


def centring_of(prior: ScalePrior, stand_in: StandIn) -> Centring:
    hyper = stand_in.hyper
    size = len(stand_in.pull)
    precisions = prior.precisions(np, hyper)
    scales = precisions**-0.5
    standard = scales[:, None] * stand_in.precision * scales
    lower, pivots, *_ = scipy.linalg.lapack.dpstrf(
        standard + np.diag(1 + 1e-12 * np.diag(standard)), tol=0, lower=True
    )
    back = np.argsort(pivots)
    roots = np.diag(lower)
    # Its column k is what β does when aₖ alone moves, in units of the prior's scales.
    moves = scipy.linalg.lapack.dtrtri(np.tril(lower) / roots, lower=True)[0].T[back][:, back]
    totals = roots[back] ** 2
    information = np.maximum(totals - 1, _LEAST_INFORMATION)
    shares = information / (1 + information)
    others = moves - np.eye(size)

    slopes = prior.slopes(hyper)
    raw = scales[:, None] * moves
    by_hyper = slopes @ others**2
    explained = np.eye(size) - (moves / totals) @ moves.T
    hyper_information = np.eye(len(hyper)) + slopes @ explained**2 @ slopes.T / 2

    room = rounded_up(size)
    count = -(-(len(hyper) + len(stand_in.nuisance)) // _HYPER_ROOM) * _HYPER_ROOM
    used = np.r_[: len(hyper), count - len(stand_in.nuisance) : count]
    centre = np.zeros(count)
    centre[used] = np.append(hyper, stand_in.nuisance)
    loadings = np.zeros((count, 2 * room + count))
    loadings[: len(hyper), :size] = 2 * prior.loadings
    loadings[used, room : room + size] = np.vstack([by_hyper, stand_in.by_nuisance(raw)]) / information
    loadings[:, 2 * room :] = np.eye(count)
    sizes, axes = np.linalg.eigh(scipy.linalg.block_diag(hyper_information, stand_in.information))
    loadings[used] = (axes / np.sqrt(sizes)) @ axes.T @ loadings[used]

    def padded(values: Floats, fill: float = 0.0) -> Floats:
        return np.pad(values, (0, room - size), constant_values=fill)

    offsets = 2 * (prior.offsets + hyper @ prior.loadings)
    return Centring(
        np.concatenate([padded(offsets), padded(np.log(information * precisions), -50), centre]),
        loadings,
        padded(prior.floors),
        padded(prior.least),
        padded(scales * (stand_in.pull @ raw) / totals / shares),
        padded((-scales[:, None] * others / scales).T),
        padded(shares, 1),
        np.append(pivots - 1, np.arange(size, room)),
    )
