"""What a sampler is given: a log density, what is known of its shape, and a way to evaluate it in batches."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats
from ..programs import compiled, precision_of

# (position, arguments, relaxation) -> (log density, gradient). Hashable, as it keys the compiled code.
# The relaxation is the logarithm of the factor by which a penalty's walls are widened: 0 is the true density.
ValueAndGradient: TypeAlias = Callable[[Array, Any, Array], tuple[Array, Array]]

# The log density outside its support. A trajectory that ends there is rejected, and has not diverged.
OUTSIDE = -1e30

BATCH = 8
_AT_ONCE = 8
_LARGE_SIZE = 1_024


class Walls(NamedTuple):
    """The penalty in a density, whose walls may be made up to `widest` times as wide."""

    widest: float
    # (positions, relaxation) -> for each, the relaxed log density less the true one
    excess: Callable[[Floats, float], Floats]
    least_kept: float | None = None  # the share of draws down to which relaxing pays, if not the usual


class Reparameterisation(Protocol):
    """A change of variables, in which chains move in place of the positions."""

    @property
    def target(self) -> "Target":
        """The density of the coordinates."""

    def to_coordinates(self, positions: Floats, rng: np.random.Generator) -> Floats:
        """From (chains, size), with any auxiliary variables drawn afresh."""

    def to_positions(self, coordinates: Floats) -> Floats:
        """To (…, size)."""


@dataclass(frozen=True)
class Target:
    """A density in which each coordinate has about unit scale.

    Attributes:
        mirror: ±1 for each coordinate: a reflection that may carry a chain from one mode to another.
        mass: The diagonal of HMC's mass matrix.
        walls: What a relaxation eases.
        correction: Where `density` is a surrogate, what its logarithm lacks of the true one at positions
            (chains, size), up to a constant.
        reparameterise: Gives the coordinates in which to move on this target.
        jump: A global move of positions (chains, size) that leaves the density invariant.
        adapt: Gives the same density in coordinates that suit some draws (count, size) at a relaxation.
    """

    density: ValueAndGradient
    arguments: Any
    mirror: Floats
    mass: Floats | float = 1.0
    walls: Walls | None = None
    correction: Callable[[Floats], Floats] | None = None
    reparameterise: Callable[["Target"], Reparameterisation] | None = None
    jump: Callable[[Floats], Floats] | None = None
    adapt: Callable[[Floats, float], "Target"] | None = None


def most_at_once(size: int) -> int:
    """How many iterations, or batches, go into one call. A small model's cost less than the call itself."""
    return _AT_ONCE if size <= _LARGE_SIZE else 1


def in_batches(function: Callable[..., Array], owner: Hashable, positions: Floats, *arguments: Any) -> Floats:
    """Apply a function to any number of positions, with one compiled program and few calls of it.

    Args:
        function: Called as function(owner, position, *arguments). With its owner it keys the compiled code.
        positions: (count, size).

    Returns:
        The results as (count, …), in double precision.
    """
    size = positions.shape[1]
    shape = most_at_once(size), BATCH, size
    bound = _Bound(function, owner)
    found = []
    for first in range(0, len(positions), shape[0] * BATCH):
        some = positions[first : first + shape[0] * BATCH].astype(bound.dtype)
        results = _apply(bound, np.resize(some, shape), np.int32(-(-len(some) // BATCH)), arguments)
        found.append(np.asarray(results)[: len(some)])
    return np.concatenate(found, dtype=float)


class _Bound(NamedTuple):
    function: Callable[..., Array]
    owner: Hashable

    @property
    def dtype(self) -> Any:
        return precision_of(self.owner)


@compiled
def _apply(bound: _Bound, batches: Array, used: Array, arguments: tuple[Any, ...]) -> Array:
    of_batch = jax.jit(jax.vmap(lambda position: bound.function(bound.owner, position, *arguments)))
    each = jax.eval_shape(of_batch, batches[0])
    blank = jnp.zeros((len(batches), *each.shape), each.dtype)
    filled: Array = jax.lax.fori_loop(0, used, lambda at, rows: rows.at[at].set(of_batch(batches[at])), blank)
    return filled.reshape(-1, *each.shape[1:])
