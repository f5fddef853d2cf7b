"""The Gaussian stand-in for the rows that whitens a posterior, made from where its chains are."""

import jax.numpy as jnp
import numpy as np
import scipy
from jax import Array

from ..arrays import Floats
from ..inference.batches import in_batches
from ..inference.target import Target, Whitening
from ..inference.whitening import DIRECTIONS, NODES
from ..scene import Rows
from .density import LogDensity, Terms
from .functions import Functions
from .model import Model

_ROWS = 6 * NODES
_CHAINS = 8
_MOST_TERMS = 512
# How many times narrower than the prior the rows make a direction. Below the first, whitening costs more
# than it saves. Above the second, single precision could not follow it.
_LEAST_STIFFNESS = 10
_MOST_STIFFNESS = 3_000
_NUDGE = 0.01


def whitening_of(model: Model, target: Target, positions: Floats) -> Whitening | None:
    """From the chains' positions (chains, size). None where the rows say too little."""
    positions = positions[:_CHAINS]
    functions = model.functions(positions)
    rows = model.data.sample(_ROWS)
    share = len(rows) / len(model.data)
    points = model.units.inputs.to_scaled(rows.x)
    nodes = _spread_out(points)
    roots = np.sqrt(_precisions(model, functions, rows) / share)
    terms = _terms_at(model, target, positions, np.concatenate([nodes, points]))
    at_nodes, at_rows = terms[:, :NODES], terms[:, NODES:] * roots
    if not np.isfinite(at_rows).all():
        return None
    projection, stiffness = _projection(at_nodes, at_rows)
    if stiffness < _LEAST_STIFFNESS:
        return None
    centre = projection @ functions.bare_values(nodes).mean(axis=0)
    parts = nodes.T, projection.T, centre, _own_basis(model, functions, rows, share)
    return Whitening(*(np.ascontiguousarray(part, dtype=np.float32) for part in parts))


def blank_whitening(model: Model, target: Target) -> Whitening:
    """Of the shapes of any other, to compile with."""
    inputs = model.architecture.inputs
    _terms_at(model, target, np.zeros((1, model.architecture.size)), np.zeros((1, inputs)))
    return Whitening(
        nodes=np.zeros((inputs, NODES), np.float32),
        projection=np.zeros((NODES, DIRECTIONS), np.float32),
        centre=np.zeros(DIRECTIONS, np.float32),
        own_basis=np.eye(model.architecture.size - model.family.size, dtype=np.float32),
    )


def _spread_out(points: Floats) -> Floats:
    """NODES of them, each as far as can be from those before it. A few distinct ones are repeated."""
    chosen = [0]
    distances = np.full(len(points), np.inf)
    while len(chosen) < NODES:
        distances = np.minimum(distances, np.sum((points - points[chosen[-1]]) ** 2, axis=1))
        chosen.append(int(distances.argmax()))
    return points[chosen]


def _precisions(model: Model, functions: Functions, rows: Rows) -> Floats:
    """Each row's information about the model's output, as the median over the chains."""
    rng = np.random.default_rng(0)
    fit = model.fit_of(functions)
    values = functions.values(rows.x)
    each = [
        model.likelihood.precisions(own, rows, fit._replace(own=fit.own[[chain]]), rng)
        for chain, own in enumerate(values)
    ]
    return np.asarray(np.median(each, axis=0) * model.units.output.half_width[0] ** 2)


def _terms_at(model: Model, target: Target, positions: Floats, points: Floats) -> Floats:
    """All chains' linear terms as (terms, points), scaled so that their products are a chain's mean."""
    padded = np.pad(points, ((0, NODES + _ROWS - len(points)), (0, 0))).T.astype(np.float32)
    terms = in_batches(_linear_terms, model.density, positions, target.arguments, padded)
    wanted = terms[: max(1, _MOST_TERMS // terms.shape[1]), :, : len(points)]
    return np.asarray(wanted.reshape(-1, len(points)) / np.sqrt(len(wanted)))


def _linear_terms(density: LogDensity, position: Array, terms: Terms, x: Array) -> Array:
    return density.linear_terms(position, terms, x, jnp.eye(x.shape[1]))


def _projection(at_nodes: Floats, at_rows: Floats) -> tuple[Floats, float]:
    """From values at the nodes to the combinations that the rows pin down most, and the first one's gain."""
    basis, sizes, axes = scipy.linalg.svd(at_nodes, full_matrices=False)
    # The ridge keeps single precision's rounding at the nodes from being blown up.
    damping = sizes**2 / (sizes**2 + (1e-4 * sizes[0]) ** 2)
    explained = damping[:, None] * (basis.T @ at_rows)
    turned, gains, _ = scipy.linalg.svd(explained, full_matrices=False)
    found = (turned * np.minimum(gains, _MOST_STIFFNESS)).T[:DIRECTIONS] @ (
        axes / np.maximum(sizes, 1e-4 * sizes[0])[:, None]
    )
    return np.pad(found, ((0, DIRECTIONS - len(found)), (0, 0))), float(gains[0])


def _own_basis(model: Model, functions: Functions, rows: Rows, share: float) -> Floats:
    """A root of the covariance of the likelihood's own parameters, from the spread of the rows' scores."""
    fit = model.fit_of(functions)
    count = fit.own.shape[1]
    if not count:
        return np.eye(0)
    values = functions.values(rows.x)
    steps = np.vstack([np.zeros(count), _NUDGE * np.eye(count)])
    here, *nudged = (
        model.likelihood.log_density(values, rows, fit._replace(own=fit.own + step)) for step in steps
    )
    scores = np.nan_to_num((np.array(nudged) - here).reshape(count, -1) / _NUDGE, posinf=0, neginf=0)
    information, axes = np.linalg.eigh(scores @ scores.T / (len(values) * share))
    return np.asarray(axes / np.sqrt(1 + np.maximum(information, 0)))
