"""Pareto smoothing of importance ratios (Vehtari and others 2024), by ArviZ."""

import numpy as np

from ..arrays import Floats


def pareto_smoothed(log_ratios: Floats) -> tuple[Floats, Floats]:
    """Importance ratios whose largest are replaced by a generalised Pareto fit.

    Args:
        log_ratios: Shape (quantities, draws), with 25 draws or more.

    Returns:
        The smoothed logarithms in the same shape, up to a constant for each quantity, and Pareto's k
        (quantities,). Where no tail can be fitted, k is NaN and the ratios stay.
    """
    from arviz_stats.base import array_stats  # slow to load, so the first samples do not wait for it

    with np.errstate(all="ignore"):
        # It refuses a tail of equal values, which a stuck chain can leave. Only near 0 can they be parted.
        parted = log_ratios - log_ratios.max(axis=1, keepdims=True)
        parted = parted + np.linspace(1e-6, 0, log_ratios.shape[1])
        smoothed, k = array_stats.psislw(-parted)  # it negates them itself
    # Where one draw has all the weight, the rest of the tail underflows, and its k comes out small.
    fitted = np.isfinite(smoothed).all(axis=1)
    return np.where(fitted[:, None], smoothed, log_ratios), np.where(fitted, k, np.nan)
