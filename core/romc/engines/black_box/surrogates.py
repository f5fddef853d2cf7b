"""Cheap stand-ins for one seed's distance around one of its optima. See `parts.Surrogate`."""

import warnings
from collections.abc import Callable

import numpy as np

from ....arrays import Floats
from .parts import Surrogate


def training_size(parameters: int) -> int:
    """How many points a surrogate is fitted to, beside the optimum: twice a quadratic's coefficients."""
    return (parameters + 1) * (parameters + 2) + 2


def quadratic(points: Floats, distances: Floats, rng: np.random.Generator) -> Callable[[Floats], Floats]:
    """A least-squares quadratic in the squared distance, which is exact where the simulator is linear."""
    whiten = _whitener(points)
    rows, columns = np.triu_indices(points.shape[1] + 1)

    def terms(at: Floats) -> Floats:
        z = np.column_stack([np.ones(len(at)), whiten(at)])
        return np.asarray(z[:, rows] * z[:, columns])

    weights = np.linalg.lstsq(terms(points), distances**2)[0]
    return lambda at: np.sqrt(np.maximum(terms(at) @ weights, 0))


def neural(points: Floats, distances: Floats, rng: np.random.Generator) -> Callable[[Floats], Floats]:
    """A small network learns what the quadratic leaves over, since there are too few points to learn all."""
    from sklearn.neural_network import MLPRegressor

    whiten = _whitener(points)
    base = quadratic(points, distances, rng)
    size = distances.mean() or 1.0
    network = MLPRegressor(
        hidden_layer_sizes=(16,),
        activation="tanh",
        solver="lbfgs",
        alpha=1e-3,
        max_iter=60,
        random_state=int(rng.integers(2**31)),
    )
    with warnings.catch_warnings(action="ignore"):  # it need not converge
        network.fit(whiten(points), (distances - base(points)) / size)
    return lambda at: base(at) + size * network.predict(whiten(at))


def _whitener(points: Floats) -> Callable[[Floats], Floats]:
    middle = points.mean(axis=0)
    scale = points.std(axis=0) + 1e-300
    _, sizes, axes = np.linalg.svd((points - middle) / scale, full_matrices=False)
    return lambda at: (at - middle) / scale @ axes.T * np.sqrt(len(points)) / np.maximum(sizes, 1e-12)


SURROGATES: dict[str, Surrogate] = {"quadratic": quadratic, "neural": neural}
