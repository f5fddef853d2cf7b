"""Laplace's approximation about one fit: linearised in its weights, the function has a Gaussian posterior.

    f(x; z) = f(x; w₀) + Σₖ ∇w f(x; wₖ) · δₖ,     δ = centre + basis · z,     z ~ N(0, I)

With J the function's derivatives by the weights at the rows, W the rows' information and s their scores:

    precision of δ = I + Jᵀ W J,     centre = precision⁻¹ (Jᵀ s − the fit's own weights)

MAP switches off the units that it does not need, and their derivatives with them, so that a flat fit would
have no doubt left. So a network has two anchors wₖ: the fit, and a draw of its prior.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import scipy
from jax import Array

from ..arrays import Floats
from ..models.family import FunctionFamily, ParameterBlock
from ..programs import on_device
from ..scene import Rows
from ..space import Units
from .functions import Functions
from .model import Model

_MOST_WEIGHTS = 600  # for each anchor
_BAND_ROWS = 4_096
_CHUNK = 512
_PRIOR_DRAWS = 64
_DELTA = 1e-4


class Expansion(NamedTuple):
    anchors: Any  # (anchors, the family's size)
    varied: Any  # (size,): which of the anchors' weights take a step, counted through all of them
    centre: Any  # (size,)
    basis: Any  # (size, size)
    family: Any  # its constants


@dataclass(frozen=True)
class Linearised(FunctionFamily):
    """Another family to first order about some anchors. Its constants are an `Expansion`."""

    family: FunctionFamily
    count: int  # of the weights
    takes_scores: bool = True  # or else the steps themselves, of all the anchors' weights

    @property
    def blocks(self) -> tuple[ParameterBlock, ...]:
        return (ParameterBlock("steps", self.count, "latent"),)

    @property
    def dtype(self) -> Any:
        return self.family.dtype

    def value(self, weights: Array, x: Array) -> Array:
        family = self.family.using(self.constants.family)
        return self._expanded(lambda own: family.value(own, x), weights)

    def gradient(self, weights: Array, x: Array) -> Array:
        family = self.family.using(self.constants.family)
        return self._expanded(lambda own: family.gradient(own, x), weights)

    def converted(self, weights: Array) -> tuple["Linearised", Array]:
        steps = self._steps(weights)
        return replace(self, count=len(steps), takes_scores=False), steps

    def starting_weights(self, units: Units, rng: np.random.Generator) -> Floats:
        """Those of f(x; w₀)."""
        return np.linalg.solve(np.asarray(self.constants.basis), -np.asarray(self.constants.centre))

    def _steps(self, weights: Array) -> Array:
        if not self.takes_scores:
            return weights
        anchors, varied, centre, basis, _ = self.constants
        return jnp.zeros(anchors.size, weights.dtype).at[varied].set(centre + basis @ weights)

    def _expanded(self, function: Callable[[Array], Array], weights: Array) -> Array:
        def at_anchor(anchor: Array, step: Array) -> tuple[Array, Array]:
            # The network has no forward mode, so this is the transpose of the reverse one.
            value, pull_back = jax.vjp(function, anchor)
            return value, jax.vjp(pull_back, value)[1]((step,))[0]

        anchors = self.constants.anchors
        values, changes = jax.vmap(at_anchor)(anchors, self._steps(weights).reshape(anchors.shape))
        return values[0] + changes.sum(axis=0)


def laplace(model: Model, best: Functions) -> Linearised:
    """The family whose standard normal weights give the posterior without beliefs, near the fit `best`."""
    return _approximation(model, best, model.data)


def linearised(model: Model, best: Functions, draws: int) -> Callable[[Floats], Floats]:
    """A quick Laplace approximation that is centred on a fit. The beliefs are left out.

    Args:
        model: Gives the rows.
        best: The one fit.
        draws: How many to make, in antithetic pairs.

    Returns:
        A function from features (points, features) to values (draws, points), in the user's units.
    """
    family = _approximation(model, best, model.data.sample(_BAND_ROWS))
    centred = family.using(family.constants._replace(centre=np.zeros(family.size, family.dtype)))
    scores = np.random.default_rng(model.scene.seed).standard_normal((draws // 2, family.size))
    return replace(best, architecture=centred, weights=np.concatenate([scores, -scores])).values


def _approximation(model: Model, best: Functions, rows: Rows) -> Linearised:
    """`rows` stand for all of the model's."""
    rng = np.random.default_rng(model.scene.seed)
    anchors, varied, scales = _anchors(model, best, rng)
    share = len(rows) / len(model.data)
    information, scores = _at_rows(model, best, rows, rng)
    curvature = np.zeros((len(varied), len(varied)))
    pull = np.zeros(len(varied))
    for first in range(0, len(rows), _CHUNK):
        chunk = slice(first, first + _CHUNK)
        slopes = _slopes(model, anchors, rows[chunk].x)[:, varied] * scales
        weighted = slopes * np.sqrt(information[chunk] / share)[:, None]
        curvature += weighted.T @ weighted
        pull += scores[chunk] @ slopes / share
    gains, axes = scipy.linalg.eigh(curvature)
    gains = np.maximum(gains, 0)
    # A fit's residuals are too small by the weights that it has spent on them (MacKay 1992).
    spent = np.sum(gains / (1 + gains)) if model.likelihood.integrates_noise(model.scene) else 0
    trust = max(len(model.data) - spent, 1) / len(model.data)
    size = model.family.size
    own = np.where(varied < size, anchors[0, varied % size] / scales, 0)
    variances = 1 / (1 + trust * gains)
    centre = axes @ (variances * ((trust * pull - own) @ axes))
    parts = anchors, varied, scales * centre, scales[:, None] * axes * np.sqrt(variances)
    anchors, varied, centre, basis = on_device(parts, model.family.dtype)
    expansion = Expansion(anchors, varied, centre, basis, model.family.constants)
    return Linearised(model.family.inputs, model.family, len(varied), constants=expansion)


def _anchors(model: Model, best: Functions, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """The weights to linearise about, which of them vary, and the prior deviation of each that does."""
    size = model.family.size
    x = model.data.sample(_CHUNK).x
    importance = model.family.importance(model.units.inputs.to_scaled(x).std(axis=0))
    varied = np.argsort(-importance, kind="stable")[:_MOST_WEIGHTS]
    if not model.family.linear.start:  # there are no hidden units
        return best.weights[:, :size], varied, model.scales[varied].astype(float)
    free = model.functions(model.free_positions(rng, _PRIOR_DRAWS))
    anchors = np.stack([best.weights[0, :size], free.weights[0, :size]])
    # By lot, so that even a rare label has some.
    added = rng.permutation(size)[:_MOST_WEIGHTS]
    slopes = _slopes(model, anchors[1:], x)[:, added] * model.scales[added]
    wanted = np.mean(free.bare_values(model.units.inputs.to_scaled(x)) ** 2)
    gain = np.sqrt(wanted / np.mean(np.sum(slopes**2, axis=1)))
    return (
        anchors,
        np.append(varied, size + added),
        np.append(model.scales[varied], gain * model.scales[added]),
    )


def _slopes(model: Model, anchors: Floats, x: Floats) -> Floats:
    """Of the model's raw output by all the anchors' weights, as (points, weights)."""
    size = model.family.size
    padded = np.pad(anchors, ((0, 0), (0, model.architecture.size - size)))
    each = [model.with_weights(anchor[None]).weight_slopes(x)[0, :, :size] for anchor in padded]
    return np.asarray(np.hstack(each, dtype=float) / model.units.output.half_width[0])


def _at_rows(model: Model, best: Functions, rows: Rows, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Each row's information about the model's raw output, and the slope of its log likelihood."""
    likelihood = model.likelihood
    output = model.units.output
    fit = model.fit_of(best)
    constants = jax.tree.map(np.float64, likelihood.constants(model.scene, output, len(model.data)))
    information = []
    misfits = []
    for chunk in rows.chunks():
        raw = best.bare_values(model.units.inputs.to_scaled(chunk.x))[0].astype(float)
        targets = likelihood.targets(chunk, model.scene, output).T
        information.append(likelihood.precisions(best.values(chunk.x)[0], chunk, fit, rng))
        nudged = (raw - _DELTA, raw, raw + _DELTA)
        misfits.append([likelihood.misfit(np, f, targets, fit.own[0], constants) for f in nudged])
    below, here, above = np.concatenate(misfits, axis=1)
    total = here.mean() * len(model.data)
    step = _DELTA * (abs(total) or 1)
    rise = likelihood.loss(np, total + step, constants) - likelihood.loss(np, total, constants)
    scores = rise / step * (below - above) / (2 * _DELTA)
    return np.concatenate(information) * output.half_width[0] ** 2, scores
