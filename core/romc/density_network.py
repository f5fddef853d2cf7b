"""A conditional density of a simulator's outputs, learned from its runs: a mixture density network.

    q(y | x) = Σ_k π_k(x) · skewed t_k(y | mean_k(x), precision_k(x)),   and a chance that y is undefined

It starts as the linear regression with normal noise, and leaves that only where held-out runs gain by it. Two
members each learn from half of the runs and are judged on the other, so their gap shows their error.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from jax.scipy.special import gammaln

from ..arrays import Floats
from ..programs import compiled
from ..steps import Steps
from .distance import norms, robust_sd
from .kernels import in_tiles

_WIDTH = 64
_LAYERS = 3
# The last components start rare and with heavy tails.
_FIRST_LOGITS = (0.0, 0.0, 0.0, -3.0, -5.0)
_FIRST_DEGREES = (300.0, 300.0, 300.0, 20.0, 2.0)
_CORRELATED_UP_TO = 6  # outputs. More have the same correlation everywhere
_BATCH = 256
_STEPS_A_CALL = 100
_HELD_OUT = 4_096
_LEARNING_RATE = 5e-3
_TILE_NUMBERS = 2**16
_MOST_SKEW = 0.8
_FURTHEST = 1e6
_OPTIMISER = optax.chain(optax.clip_by_global_norm(3.0), optax.scale_by_adam())
_Weights: TypeAlias = dict[str, Any]


class _Standard(NamedTuple):
    """The units in which the network works: inputs that spread by 1, and whitened residuals of a line."""

    centre: Floats
    spread: Floats
    line: Floats  # (1 + inputs, outputs)
    whitening: Floats  # (outputs, outputs)

    @classmethod
    def of(cls, x: Floats, y: Floats) -> "_Standard":
        centre, spread = x.mean(axis=0), x.std(axis=0) + 1e-300
        defined = np.isfinite(y).all(axis=1)
        design = np.column_stack([np.ones(len(x)), (x - centre) / spread])[defined]
        y = np.clip(y[defined], -1e100, 1e100)
        residuals = y - np.median(y, axis=0)
        # Iteratively reweighted, so that the runs with the most noise do not set it.
        for _ in range(4):
            scales = robust_sd(residuals) + 1e-300
            weights = 1 / np.maximum(norms(residuals / scales) / (2 + np.sqrt(y.shape[1])), 1)[:, None]
            line = np.linalg.lstsq(design * weights, y * weights)[0]
            residuals = y - design @ line
        sized = residuals * weights / scales
        root = np.linalg.cholesky(sized.T @ sized / len(y) + 1e-6 * np.eye(y.shape[1]))
        return cls(centre, spread, line, np.linalg.inv(root).T / scales[:, None])

    def __call__(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        x = (x - self.centre) / self.spread
        with np.errstate(all="ignore"):
            residuals = (y - self.line[0] - x @ self.line[1:]) @ self.whitening
        return x.astype(np.float32), np.clip(residuals, -_FURTHEST, _FURTHEST).astype(np.float32)


@dataclass(frozen=True)
class DensityNetwork:
    """A trained pair."""

    standard: _Standard
    members: _Weights

    @classmethod
    def trained(cls, x: Floats, y: Floats, steps: int, rng: np.random.Generator) -> Steps["DensityNetwork"]:
        """By maximum likelihood. If all of y that is defined is 0, only the chance of that is learned.

        Args:
            x: (runs, uses of each, inputs).
            y: (runs, uses of each, outputs), NaN where undefined.
        """
        halves = (
            np.arange(len(x) // 2 * 2 * x.shape[1]).reshape(-1, 2, x.shape[1]).swapaxes(0, 1).reshape(2, -1)
        )
        halves = rng.permuted(halves, axis=1)
        x, y = (each.reshape(-1, each.shape[2]) for each in (x, y))
        defined = np.isfinite(y).all(axis=1)
        outputs = y.shape[1] if y[defined].any() else 0
        standard = _Standard.of(x, y)
        x, y = standard(x, y)
        held_out = halves[::-1, np.arange(_HELD_OUT) % halves.shape[1]]
        members = _first_weights(x.shape[1], outputs, float(defined.mean()), rng)
        state = _first_state(None, members)
        best = members
        least = np.asarray(_losses(None, members, x[held_out], y[held_out]))
        for rates in _schedule(steps):
            batches = halves[:, rng.integers(halves.shape[1], size=(_STEPS_A_CALL, _BATCH))]
            members, state = _descend(None, members, state, x[batches], y[batches], rates)
            losses = np.asarray(_losses(None, members, x[held_out], y[held_out]))
            # Where they are level within chance, the later is the steadier.
            better = losses < least + 0.002 * (rates[-1] < 0.1 * _LEARNING_RATE)
            best = jax.tree.map(
                lambda new, old, better=better: np.where(better, new.T, old.T).T, members, best
            )
            least = np.fmin(losses, least)
            yield
        return cls(standard, best)

    def log_likelihood(self, x: Floats, y: Floats, counts: Floats) -> Floats:
        """Each member's Σ log q(y | x) over the rows, up to a constant: (2, points).

        Args:
            x: (points, rows, inputs), or (points, 1, inputs) where the rows share theirs.
            y: (rows, outputs).
            counts: (rows,): how often each was observed.
        """

        def of_tile(some: Floats) -> Any:
            return np.asarray(_by_member(None, self.members, *self.standard(some, y))) @ counts

        tile = int(np.clip(_TILE_NUMBERS // y.size, 32, 2_048))
        return np.nan_to_num(in_tiles(of_tile, tile, x, axis=1), nan=-np.inf)


def _schedule(steps: int) -> Floats:
    count = -(-steps // _STEPS_A_CALL) * _STEPS_A_CALL
    done = np.arange(count) / count
    rates = _LEARNING_RATE * np.minimum(done * 25 + 0.02, 1) * (1 + np.cos(np.pi * done)) / 2
    return np.asarray(rates, np.float32).reshape(-1, _STEPS_A_CALL)


def _first_weights(inputs: int, outputs: int, defined: float, rng: np.random.Generator) -> _Weights:
    components = len(_FIRST_LOGITS)
    slopes = outputs * (outputs - 1) // 2 * (outputs <= _CORRELATED_UP_TO)
    head = np.zeros((2, components, 1 + 3 * outputs + slopes))
    head[..., 0] = _FIRST_LOGITS
    head[..., 1 : 1 + 2 * outputs] = 0.03 * rng.standard_normal((2, components, 2 * outputs))
    undefined = np.full((2, 1), np.log(3 * (1 - defined + 1e-6) / defined))
    bias = np.hstack([undefined, head.reshape(2, -1)])
    sizes = [inputs, *[_WIDTH] * (_LAYERS - 1)]
    weights = {
        "hidden": [
            (rng.standard_normal((2, size, _WIDTH)) * np.sqrt(2 / size), np.zeros((2, _WIDTH)))
            for size in sizes
        ],
        "head": (np.zeros((2, _WIDTH + inputs, bias.shape[1])), bias),
        "log_degrees": np.log([_FIRST_DEGREES] * 2),
    }
    found: _Weights = jax.tree.map(lambda each: each.astype(np.float32), weights)
    return found


def _log_density(weights: _Weights, x: Array, y: Array) -> Array:
    """x and y broadcast against each other, but for their last axes."""
    hidden = x
    for matrix, bias in weights["hidden"]:
        hidden = jax.nn.silu(hidden @ matrix + bias)
    head = jnp.concatenate([hidden, x], axis=-1) @ weights["head"][0] + weights["head"][1]
    parts = head[..., 1:].reshape(*head.shape[:-1], len(_FIRST_LOGITS), -1)
    size = y.shape[-1] if parts.shape[-1] > 1 else 0
    logits, means, log_scales, skews, slopes = jnp.split(parts, 1 + size * np.arange(4), axis=-1)
    log_shares = jax.nn.log_softmax(jnp.concatenate([head[..., :1], logits[..., 0]], axis=-1))
    log_scales = jnp.clip(log_scales, -12, 16)
    gaps = jnp.nan_to_num(y)[..., None, :size] - means
    z = gaps * jnp.exp(-log_scales)
    if slopes.shape[-1]:  # each output is regressed on those before it
        earlier = [
            jnp.sum(slopes[..., i * (i - 1) // 2 : i * (i + 1) // 2] * z[..., :i], -1) for i in range(size)
        ]
        z = z + jnp.stack(earlier, axis=-1)
    # A skew of each output, which components that start alike would be slow to learn.
    skews, root = jnp.tanh(skews) * _MOST_SKEW, jnp.sqrt(1 + z**2)
    log_scales -= jnp.log1p(-skews * z / root)
    z = z - skews * root
    degrees = jnp.exp(jnp.clip(weights["log_degrees"], -1, 6))
    heights = gammaln((degrees + size) / 2) - gammaln(degrees / 2) - size / 2 * jnp.log(degrees)
    by_component = (
        heights - log_scales.sum(axis=-1) - (degrees + size) / 2 * jnp.log1p(jnp.sum(z**2, -1) / degrees)
    )
    defined = jax.nn.logsumexp(log_shares[..., 1:] + by_component, axis=-1)
    return jnp.where(jnp.isnan(y).any(axis=-1), log_shares[..., 0], defined)


def _loss(weights: _Weights, x: Array, y: Array) -> Array:
    return -jnp.mean(_log_density(weights, x, y))


@compiled
def _first_state(owner: None, members: _Weights) -> Any:
    return jax.vmap(_OPTIMISER.init)(members)


@compiled
def _losses(owner: None, members: _Weights, x: Array, y: Array) -> Array:
    return jax.vmap(_loss)(members, x, y)


@compiled
def _by_member(owner: None, members: _Weights, x: Array, y: Array) -> Array:
    return jax.vmap(_log_density, (0, None, None))(members, x, y)


@compiled
def _descend(
    owner: None, members: _Weights, state: Any, x: Array, y: Array, rates: Array
) -> tuple[_Weights, Any]:
    def step(
        carried: tuple[_Weights, Any], given: tuple[Array, Array, Array]
    ) -> tuple[tuple[_Weights, Any], None]:
        weights, own_state = carried
        directions, own_state = _OPTIMISER.update(jax.grad(_loss)(weights, *given[:2]), own_state)
        return (jax.tree.map(lambda each, way: each - given[2] * way, weights, directions), own_state), None

    def one_member(given: tuple[_Weights, Any, Array, Array]) -> tuple[_Weights, Any]:
        return jax.lax.scan(step, given[:2], (*given[2:], rates))[0]

    found: tuple[_Weights, Any] = jax.lax.map(one_member, (members, state, x, y))
    return found
