"""Laplace's approximation about one fit: linearised in its weights, the function has a Gaussian posterior.

    f(x; z) = f(x; w₀) + Σₖ ∇w f(x; wₖ) · δₖ,     δ = centre + basis · z,     z ~ N(0, I)

With J the function's derivatives by the weights at the rows, W the rows' information and s their scores:

    precision of δ = I + Jᵀ W J,     centre = precision⁻¹ (Jᵀ s − the fit's own weights)

MAP switches off the units that it does not need, and their derivatives with them, so that a flat fit would
have no doubt left. So a network has two anchors wₖ: the fit, and a draw of its prior. The second's steps get
the widest prior that the marginal likelihood allows.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import scipy
from jax import Array

from ..arrays import Floats
from ..likelihoods.base import Fit
from ..models.family import FunctionFamily, ParameterBlock
from ..programs import compiled, on_device
from ..scene import Rows
from ..space import Units
from ..steps import finished
from .functions import Functions
from .methods import Choice
from .model import Model
from .residuals import fit_of

_FITTED_WEIGHTS = 1_000  # of the fit, that take a step
_ADDED_WEIGHTS = 500  # of the prior's draw
_BAND_ROWS = 4_096
_CHUNK = 512
_DRAWS = 64
_DELTA = 1e-4
_ROUNDS = 3
# Of the second anchor's variance, over that of the free prior.
_GAINS = np.geomspace(1e-8, 100, 41)
_ALLOWED = 2.0  # nats below the best marginal likelihood
_MOST_TRUST = 100.0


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

    @property
    def of_steps(self) -> "Linearised":
        """The same functions by their steps, which spares each evaluation the product with the basis."""
        return replace(self, count=self.constants.anchors.size, takes_scores=False)

    def value(self, weights: Array, x: Array) -> Array:
        return _value(self.family.using(None), self.constants, self._steps(weights), x)

    def gradient(self, weights: Array, x: Array) -> Array:
        return _gradient(self.family.using(None), self.constants, self._steps(weights), x)

    def converted(self, weights: Array) -> tuple["Linearised", Array]:
        return self.of_steps, self._steps(weights)

    def starting_weights(self, units: Units, rng: np.random.Generator) -> Floats:
        """Those of f(x; w₀)."""
        basis, centre = (np.asarray(each, float) for each in (self.constants.basis, self.constants.centre))
        return np.linalg.solve(basis, -centre)

    def _steps(self, weights: Array) -> Array:
        if not self.takes_scores:
            return weights[: self.count]
        anchors, varied, centre, basis, _ = self.constants
        return jnp.zeros(anchors.size, weights.dtype).at[varied].set(centre + basis @ weights)


# Programs of their own, so that a density traces each once, and not for every kind of belief.
@compiled
def _value(family: FunctionFamily, expansion: Expansion, steps: Array, x: Array) -> Array:
    return _expanded(lambda own: family.using(expansion.family).value(own, x), expansion.anchors, steps)


@compiled
def _gradient(family: FunctionFamily, expansion: Expansion, steps: Array, x: Array) -> Array:
    return _expanded(lambda own: family.using(expansion.family).gradient(own, x), expansion.anchors, steps)


def _expanded(function: Callable[[Array], Array], anchors: Array, steps: Array) -> Array:
    def at_anchor(anchor: Array, step: Array) -> tuple[Array, Array]:
        # The network has no forward mode, so this is the transpose of the reverse one.
        value, pull_back = jax.vjp(function, anchor)
        return value, jax.vjp(pull_back, value)[1]((step,))[0]

    values, changes = zip(*map(at_anchor, anchors, steps.reshape(anchors.shape)), strict=True)
    return jnp.asarray(values[0] + sum(changes))


@dataclass(frozen=True, eq=False)
class Laplace:
    """The posterior without beliefs, as a map from standard normal positions.

    A position has the `family`'s weights z, and then u for the likelihood's own parameters, which are
    own_centre + own_basis · u.
    """

    family: Linearised
    own_centre: Floats
    own_basis: Floats

    @property
    def size(self) -> int:
        """Of a position."""
        return self.family.size + len(self.own_centre)

    @property
    def nbytes(self) -> int:
        return int(self.family.constants.basis.nbytes)

    def as_prior(self, model: Model) -> Model:
        """A model of the same scene whose free prior this is, so that its beliefs can act on it."""
        return Model(model.scene, self.family, model.data, Choice("hmc", model.method_reason))

    def functions(self, model: Model, positions: Floats) -> Functions:
        """Those at positions (draws, size). Their weights end with the likelihood's own parameters."""
        anchors, varied, centre, basis, _ = jax.device_get(self.family.constants)
        scores, own = np.split(positions.astype(centre.dtype), [self.family.size], axis=1)
        weights = np.zeros((len(positions), anchors.size + own.shape[1]), centre.dtype)
        weights[:, varied] = centre + scores @ basis.T
        weights[:, anchors.size :] = self.own_centre + own @ self.own_basis.T
        return replace(model.with_weights(weights), architecture=self.family.of_steps)

    def turned(self, axes: Floats) -> "Laplace":
        """The same distribution, with z along these orthonormal axes (size, size)."""
        expansion = self.family.constants
        basis = on_device(np.asarray(expansion.basis) @ axes, self.family.dtype)
        return replace(self, family=self.family.using(expansion._replace(basis=basis)))


def laplace_about(model: Model, weights: Floats) -> Generator[None, None, Laplace]:
    """The approximation on all the rows, near the fit with these weights (size,). It yields between steps."""
    family = yield from _linearised(model, model.with_weights(weights[None]), model.data)
    own = weights[model.family.size :].astype(float)
    found = Laplace(family, own, np.zeros((len(own), len(own))))
    yield
    return _with_own(model, found) if len(own) else found


def linearised(model: Model, best: Functions, draws: int) -> Callable[[Floats], Floats]:
    """A quick Laplace approximation that is centred on a fit. The beliefs are left out.

    Args:
        model: Gives the rows.
        best: The one fit.
        draws: How many to make, in antithetic pairs.

    Returns:
        A function from features (points, features) to values (draws, points), in the user's units.
    """
    family = finished(_linearised(model, best, model.data.sample(_BAND_ROWS)))
    centred = family.using(family.constants._replace(centre=np.zeros(family.size, family.dtype)))
    scores = np.random.default_rng(model.scene.seed).standard_normal((draws // 2, family.size))
    return Laplace(centred, np.zeros(0), np.eye(0)).functions(model, np.concatenate([scores, -scores])).values


def _linearised(model: Model, best: Functions, rows: Rows) -> Generator[None, None, Linearised]:
    """`rows` stand for all of the model's."""
    rng = np.random.default_rng(model.scene.seed)
    anchors, varied, scales = _anchors(model, best, rng)
    yield
    information, scores = yield from _at_rows(model, best, rows)
    places, where = np.unique(rows.compact, axis=0, return_inverse=True)
    information, scores = (np.bincount(where.ravel(), each) for each in (information, scores))
    curvature = np.zeros((len(varied), len(varied)))
    pull = np.zeros(len(varied))
    for first in range(0, len(places), _CHUNK):
        yield
        chunk = slice(first, first + _CHUNK)
        slopes = _slopes(model, anchors, rows.encoding.expand(places[chunk]))[:, varied] * scales
        weighted = slopes * np.sqrt(information[chunk])[:, None]
        curvature += weighted.T @ weighted
        pull += scores[chunk] @ slopes
    size = model.family.size
    fitted = anchors[0, varied[varied < size]] / scales[varied < size]
    share = len(rows) / len(model.data)
    centre, basis = yield from _gaussian(model, curvature / share, pull / share, fitted)
    expansion = Expansion(anchors, varied, scales * centre, scales[:, None] * basis, None)
    expansion = on_device(expansion, model.family.dtype)._replace(family=model.family.constants)
    return Linearised(model.family.inputs, model.family, len(varied), constants=expansion)


def _gaussian(
    model: Model, curvature: Floats, pull: Floats, fitted: Floats
) -> Generator[None, None, tuple[Floats, Floats]]:
    """The steps' mean and a root of their covariance, in deviations of their prior.

    A fit's residuals are too small by the γ weights that it has spent on them, and too large by what the
    steps gain. So where the scatter is inferred, the rows are trusted (n − γ) / (n − gain) times as much as
    at the fit (MacKay 1992).

    Args:
        model: Says how the rows scatter.
        curvature: Jᵀ W J, (steps, steps).
        pull: Jᵀ s, (steps,).
        fitted: The fit's own weights, for the first of the steps. The rest are the second anchor's.
    """
    rows = len(model.data)
    likelihood = model.likelihood
    integrated = likelihood.integrates_noise(model.scene)
    inferred = integrated or (model.architecture.size > model.family.size and not model.scene.output.noise)
    own = np.pad(fitted, (0, len(pull) - len(fitted)))
    trust = 1.0
    for _ in range(_ROUNDS if inferred else 1):
        yield
        widths = np.ones(len(pull))
        widths[len(fitted) :] = np.sqrt(_widest_gain(trust * curvature, trust * pull - own, len(fitted)))
        yield
        precision = np.eye(len(pull)) + trust * widths * curvature * widths[:, None]
        root = scipy.linalg.lapack.dtrtri(scipy.linalg.cholesky(precision))[0]
        spent = len(pull) - np.sum(root**2)
        basis = widths[:, None] * root
        centre = basis @ ((trust * pull - own) @ basis)
        gain = 2 * pull @ centre - centre @ curvature @ centre
        trust = max(rows - spent, 1) / max(rows - gain, rows / _MOST_TRUST)
        trust = trust if integrated else min(trust, 1)
    return centre, basis


def _widest_gain(curvature: Floats, pull: Floats, first: int) -> float:
    """The largest prior variance of the steps from `first` on that the marginal likelihood allows."""
    if first == len(pull):
        return 1.0
    root = scipy.linalg.cholesky(np.eye(first) + curvature[:first, :first], lower=True)
    shared = scipy.linalg.solve_triangular(root, curvature[:first, first:], lower=True)
    met = scipy.linalg.solve_triangular(root, pull[:first], lower=True)
    # With the steps before them integrated out.
    stiffness, axes = np.linalg.eigh(curvature[first:, first:] - shared.T @ shared)
    left = (pull[first:] - met @ shared) @ axes
    narrowing = 1 + _GAINS[:, None] * np.maximum(stiffness, 0)
    log_marginal = np.sum(_GAINS[:, None] * left**2 / narrowing - np.log(narrowing), axis=1) / 2
    allowed = _GAINS[log_marginal >= log_marginal.max() - _ALLOWED]
    # Past the free prior's own, only what the rows call for.
    return float(max(allowed[0], min(allowed[-1], 1)))


def _with_own(model: Model, found: Laplace) -> Laplace:
    """With the likelihood's own parameters fitted to the draws, whose residuals are not too small."""
    rows = model.data.sample(_BAND_ROWS)
    count = len(found.own_centre)
    rng = np.random.default_rng(model.scene.seed)
    values = found.functions(model, rng.standard_normal((_DRAWS // 4, found.size))).values(rows.x)

    def log_densities(own: Floats) -> Floats:
        each = model.likelihood.log_density(values, rows, Fit(model.scene, model.data, None, own[None]))
        return np.asarray(np.nan_to_num(each.mean(axis=0), posinf=0, neginf=0))

    def cost(own: Floats) -> float:
        return float(own @ own / 2 * len(rows) / len(model.data) - log_densities(own).sum())

    options: Any = {"maxiter": 20, "eps": _DELTA}
    centre = scipy.optimize.minimize(cost, found.own_centre, bounds=[(-12, 12)] * count, options=options).x
    scores = np.array([log_densities(centre + step) for step in _DELTA * np.eye(count)]) - log_densities(
        centre
    )
    information, axes = np.linalg.eigh(scores @ scores.T / _DELTA**2)
    return Laplace(found.family, centre, axes / np.sqrt(1 + np.maximum(information, 0)))


def _anchors(model: Model, best: Functions, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """The weights to linearise about, which of them vary, and the prior deviation of each that does."""
    size = model.family.size
    x = _with_every_label(model)
    fit = best.weights[:, :size]
    # By the most that each does to any row, so that a rare label counts as much as a common one.
    reach = np.abs(_slopes(model, fit, x)).max(axis=0) * model.scales[:size]
    varied = np.sort(np.argsort(-reach, kind="stable")[:_FITTED_WEIGHTS])
    if not model.family.linear.start:  # there are no hidden units
        return fit, varied, model.scales[varied].astype(float)
    free = model.functions(model.free_positions(rng, _DRAWS))
    anchors = np.stack([fit[0], free.weights[0, :size]])
    added = np.sort(rng.permutation(size)[:_ADDED_WEIGHTS])
    slopes = _slopes(model, anchors[1:], x)[:, added] * model.scales[added]
    wanted = np.mean(free.bare_values(model.units.inputs.to_scaled(x)) ** 2)
    gain = np.sqrt(wanted / np.mean(np.sum(slopes**2, axis=1)))
    return (
        anchors,
        np.append(varied, size + added),
        np.append(model.scales[varied], gain * model.scales[added]),
    )


def _with_every_label(model: Model) -> Floats:
    """The features of some rows, (rows, features)."""
    data = model.data
    labelled = [index for index, axis in enumerate(model.scene.inputs) if axis.categories]
    firsts = [data[np.unique(data.compact[:, index], return_index=True)[1]].x for index in labelled]
    return np.concatenate([data.sample(_CHUNK).x, *firsts])


def _slopes(model: Model, anchors: Floats, x: Floats) -> Floats:
    """Of the model's raw output by all the anchors' weights, as (points, weights)."""
    size = model.family.size
    padded = np.pad(anchors, ((0, 0), (0, model.architecture.size - size)))
    each = [model.with_weights(anchor[None]).weight_slopes(x)[0, :, :size] for anchor in padded]
    return np.asarray(np.hstack(each, dtype=float) / model.units.output.half_width[0])


def _at_rows(model: Model, best: Functions, rows: Rows) -> Generator[None, None, tuple[Floats, Floats]]:
    """Each row's information about the model's raw output, and the slope of its log likelihood."""
    likelihood = model.likelihood
    output = model.units.output
    fit = fit_of(model, best)
    rng = np.random.default_rng(model.scene.seed)
    constants = jax.tree.map(np.float64, likelihood.constants(model.scene, output, len(model.data)))
    information = []
    misfits = []
    for chunk in rows.chunks():
        yield
        raw = best.bare_values(model.units.inputs.to_scaled(chunk.x))[0].astype(float)
        targets = likelihood.targets(chunk, model.scene, output).T
        information.append(likelihood.precisions(output.to_user(raw), chunk, fit, rng))
        nudged = (raw - _DELTA, raw, raw + _DELTA)
        misfits.append([likelihood.misfit(np, f, targets, fit.own[0], constants) for f in nudged])
    below, here, above = np.concatenate(misfits, axis=1)
    total = here.mean() * len(model.data)
    step = _DELTA * (abs(total) or 1)
    rise = likelihood.loss(np, total + step, constants) - likelihood.loss(np, total, constants)
    scores = rise / step * (below - above) / (2 * _DELTA)
    return np.concatenate(information) * output.half_width[0] ** 2, scores
