"""log P(ε < z) for normal and Student-t noise, which is the log likelihood of a censored row.

JAX's incomplete beta function has no derivative by the degrees of freedom ν. With r² = ν · log(1 + t²/ν),

    P(T > t)  ∝  ∫ exp(−s²/2) · s / √(1 − exp(−s²/ν)) ds     from r to ∞

whose integrand is so smooth that twelve nodes of Gauss and Legendre give six digits, far into either tail.
"""

from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)

SOURCE = """\
def log_below(z):
    \"\"\"log P(T < z), by a quadrature that has a derivative by the degrees of freedom.\"\"\"
    nodes, weights = np.polynomial.legendre.leggauss(12)

    def log_integral(r):
        length = 32 / (xp.sqrt(r**2 + 32) + r)
        s = r + length * (nodes[:, None] + 1) / 2
        terms = xp.exp((r**2 - s**2) / 2) * s / xp.sqrt(-xp.expm1(-(s**2) / freedom))
        return xp.log(length * xp.dot(weights, terms)) - r**2 / 2

    tail = log_integral(xp.sqrt(freedom * xp.log1p(z**2 / freedom) + 1e-12)) - log_integral(xp.zeros(1))
    return xp.where(z < 0, tail - np.log(2), xp.log1p(-xp.exp(tail) / 2))
"""


def log_below(xp: ModuleType, z: Any, freedom: Any = None) -> Any:
    """In the shape of `z`. `freedom` broadcasts to it, and is None for normal noise."""
    if freedom is None:
        return import_module("scipy.special" if xp is np else "jax.scipy.special").log_ndtr(z)

    def log_integral(r: Any) -> Any:
        length = 32 / (xp.sqrt(r**2 + 32) + r)  # over which the integrand falls by e¹⁶
        steps = length[..., None] * ((_NODES + 1) / 2).astype(z.dtype)
        s = r[..., None] + steps
        stretch = s / xp.sqrt(-xp.expm1(-(s**2) / xp.asarray(freedom)[..., None]))
        terms = xp.exp(-steps * (r[..., None] + steps / 2)) * stretch
        return xp.log(length * (terms @ _WEIGHTS.astype(z.dtype))) - r**2 / 2

    # The root has no slope at 0, where the distribution function has one.
    far = xp.abs(z) + 1e-6
    tail = log_integral(xp.sqrt(freedom * xp.log1p(far**2 / freedom))) - log_integral(xp.zeros_like(freedom))
    return xp.where(z < 0, tail - xp.log(2.0), xp.log1p(-xp.exp(tail) / 2))
