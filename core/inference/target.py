"""What a sampler is given: a density, and what is known of its shape."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from jax import Array

from ..arrays import Floats

# (position, arguments, softness) -> (log density, gradient). Hashable, as it keys the compiled code.
ValueAndGradient: TypeAlias = Callable[[Array, Any, Array], tuple[Array, Array]]

# The log density where there is none. A trajectory that ends there is rejected, and has not diverged.
OUTSIDE = -1e30


class Whitening(NamedTuple):
    """The stand-in b ≈ A·v of `whitening.py`, with A·v = f(nodes) · projection."""

    nodes: Any  # (inputs, nodes)
    projection: Any  # (nodes, directions)
    centre: Any  # b, (directions,)
    own_basis: Any  # (own, own): the last coordinates are multiplied by it


class Walls(NamedTuple):
    """The part of a density that `softness` eases: it is `widest` ** softness times as wide."""

    widest: float
    # (positions, softness) -> for each, the soft log density less the true one
    excess: Callable[[Floats, float], Floats]


@dataclass(frozen=True)
class Target:
    """A density in which each coordinate has about unit scale.

    `softness` eases its `walls`, and is 0 for the real thing. `mirror` holds ±1 for each coordinate:
    a reflection that may carry a chain from one mode to another. `mass` slows the stiff coordinates.

    Where `density` is only close to the true one, `correction` gives what its logarithm lacks at positions
    (chains, size), up to a constant.
    """

    density: ValueAndGradient
    arguments: Any
    mirror: Floats
    mass: Floats | float = 1.0
    whitening: Whitening | None = None
    correction: Callable[[Floats], Floats] | None = None
    walls: Walls | None = None
