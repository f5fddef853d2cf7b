"""The prior of an inferred noise, in units where the output's range is [−1, 1].

    p(σ) ∝ σ^(−2·shape − 1) · exp(−scale² / σ²),   that is,   σ² ~ InverseGamma(shape, scale²)

It ends just below `scale`. Some end is needed where the model can run through its rows, as the posterior
would otherwise be a funnel. It is put where it does not hold the noise above what the rows show.
"""

from threading import Lock
from typing import NamedTuple

import numpy as np
import scipy
from cachetools import LRUCache, cached

from ..arrays import Floats
from ..scene import Rows, Scene
from ..warp import Warp

_SPARE_ROWS = 2  # beyond those that a parametric model can run through
_LEAST_IF_PARAMETRIC = 1e-9
# Any other model is sampled in single precision, and ever more slowly as its rows get more precise.
_LEAST = 0.002
_SMOOTHED_ROWS = 100
_FAR_APART = 1e3
_LENGTH_SCALES = np.geomspace(0.1, 6.4, 7)


class NoisePrior(NamedTuple):
    shape: float
    scale: float

    @property
    def is_scale_free(self) -> bool:
        """Whether it is Jeffreys's 1 / σ, down to the rows' rounding."""
        return self.shape == 0


# A median of 3% of the output's range.
USUAL = NoisePrior(1.0, 0.05)


def noise_prior(scene: Scene, rows: Rows, warp: Warp) -> NoisePrior:
    """The prior that suits the rows. They are smoothed on the axes of `warp`."""
    rows = rows if rows.side is None else rows[rows.is_exact]
    if scene.output.noise is not None or scene.output.noise_prior == "range" or not len(rows):
        return USUAL
    if not scene.parameters:
        rows = rows.sample(_SMOOTHED_ROWS)
        x = warp.forward(scene.input_scaling.to_scaled(rows.x))
        y = scene.output_scaling.to_scaled(rows.y)
        lengths = np.sum(x**2, axis=1)
        squares = (lengths + lengths[:, None] - 2 * x @ x.T) / len(scene.inputs)
        if scene.subjects and rows.subjects is not None:  # each has a curve of its own
            squares += _FAR_APART * np.any(rows.subjects[:, None] != rows.subjects, axis=2)
        scale = _smoothed_noise(squares, y)
        if scene.output.heavy_tails and len(rows) > 1:
            scale = min(scale, _median_step(squares, y))
        return USUAL._replace(scale=float(np.clip(scale, _LEAST, USUAL.scale)))
    # Under heavy tails a curve through half of the rows can pass the rest off as outliers.
    curves = 1 if rows.subjects is None else max(len(np.unique(each)) for each in rows.subjects.T)
    if len(rows) < curves * len(scene.parameters) * (2 if scene.output.heavy_tails else 1) + _SPARE_ROWS:
        return USUAL
    return NoisePrior(0.0, max(_rounding_error(scene, rows) / np.sqrt(2), _LEAST_IF_PARAMETRIC))


def _rounding_error(scene: Scene, rows: Rows) -> float:
    """The deviation that the last digit of the outputs stands for, where that is least."""
    y = rows.sample(_SMOOTHED_ROWS).y
    step = next((10.0**-digits for digits in range(30) if np.allclose(y, y.round(digits), 1e-13, 0)), 0.0)
    scaling = scene.output_scaling
    return float(np.min(step / scaling.rate(scaling.to_scaled(y))) / np.sqrt(12))


def _median_step(squares: Floats, y: Floats) -> float:
    """From a row to its nearest neighbour. It bounds the noise from above, and no outlier inflates it."""
    nearest = np.argmin(squares + np.diag(np.full(len(y), np.inf)), axis=1)
    return float(np.median(np.abs(y - y[nearest])))


# Each rival likelihood of a table asks, and so does each edit of a belief.
@cached(LRUCache(16), lambda squares, y: (squares.tobytes(), y.tobytes()), Lock())
def _smoothed_noise(squares: Floats, y: Floats) -> float:
    """The noise's median under a Gaussian process, with a half-Cauchy prior of about the usual median.

    `squares` (rows, rows) are the squared distances between the rows.
    """
    levels = np.geomspace(_LEAST / 10, 2, 60)
    log_marginals = [
        _log_marginal_likelihood(np.exp(-squares / (2 * each**2)), y, levels) for each in _LENGTH_SCALES
    ]
    log_prior = np.log(levels) - np.log1p((levels / (1.2 * USUAL.scale)) ** 2)
    shares = scipy.special.softmax(np.logaddexp.reduce(log_marginals) + log_prior)
    return float(levels[np.searchsorted(np.cumsum(shares), 0.5)])


def _log_marginal_likelihood(kernel: Floats, y: Floats, levels: Floats) -> Floats:
    """For each level of the noise, up to a constant."""
    signal, axes = np.linalg.eigh(kernel)
    variances = np.maximum(signal, 0) + levels[:, None] ** 2
    return np.asarray(-np.sum((y @ axes) ** 2 / variances + np.log(variances), axis=1) / 2)
