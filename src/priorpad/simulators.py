"""`priorpad.romc`: a simulator of the user's own, from Python."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np
import pandas as pd

from priorpad.core import limits
from priorpad.core.errors import InputError, at, listed, quote, users_code
from priorpad.core.labels import flattened
from priorpad.core.loading import load
from priorpad.core.resources import resources_of
from priorpad.core.romc.black_box.objective import Optimiser, RegionBuilder, Surrogate
from priorpad.core.romc.result import SimulatorResult
from priorpad.terminal import compute


def romc(
    simulator: Callable[..., Any],
    observed: Any = None,
    prior: Any = None,
    *,
    observations: Any = None,
    parameters: int | Sequence[str] | None = None,
    summaries: Callable[[Any], Any] | None = None,
    distance: Callable[[Any, Any], float] | None = None,
    library: Literal["jax", "numpy"] | None = None,
    seed: int = 0,
    optimiser: str | Optimiser | None = None,
    region: str | RegionBuilder | None = None,
    surrogate: str | Surrogate | None = None,
    executor: Executor | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    checkpoint: str | Path | None = None,
    progress: bool = True,
    **inference: Any,
) -> SimulatorResult:
    """The posterior of a simulator's parameters, by Robust Optimisation Monte Carlo.

        posterior(θ) ∝ prior(θ) · Σ_i 1[d_i(θ) ≤ ε]

    Here d_i is the distance from the observation with the noise frozen by seed i. docs/your-simulator.md
    has examples.

    Args:
        simulator: `f(theta, key)` in JAX, or `f(theta, generator)` in NumPy. `theta` is (parameters,).
        observed: The data, as the simulator gives them. A dict, Series or DataFrame is matched with the
            simulator's by label.
        prior: By name or in order, for each parameter (low, high) or a SciPy distribution. A single one
            serves all, as does a multivariate normal. Left out, it is standard normal.
        observations: In place of `observed`, several independent data sets. A table has one in each row.
        parameters: Their names or their number. Beside a prior by name, it gives the order of `theta`.
        summaries: From data to a vector. It is applied to the observed data too.
        distance: From a simulated and an observed vector to a number. Left out, it is Euclidean.
        library: Left out, the simulator counts as JAX code if JAX can trace it.
        seed: It fixes the result, wherever that is computed.
        optimiser: "least-squares", "nelder-mead", "bayesian", or an `Optimiser`. It uses no gradients.
        region: "box", "ellipsoid", or a `RegionBuilder`.
        surrogate: "quadratic", "neural", or a `Surrogate`. Left out, every sample is simulated.
        executor: Any of `concurrent.futures`, to run a simulator without gradients on.
        workers: Or a number of local processes. Left out, there is one for each core.
        scheduler: Or the address of a Dask scheduler.
        checkpoint: An SQLite file that keeps the finished work of a simulator without gradients.
        progress: Whether to report on standard error.
        **inference: The keys of a scene's `inference`, such as epsilon, scale, max_calls and max_seconds.

    Returns:
        The result, with `samples` (n, parameters), `weights` (n,), `warnings` and `summary`.

    Raises:
        InputError: Something given cannot be used, or one of the user's own parts has raised.
    """
    if (observed is None) == (observations is None) or np.isscalar(observations):
        raise InputError("give either observed, or several observations.")
    with at("observed"):
        data_sets = [observed] if observations is None else _data_sets(observations)
        rows = [_observed_row(data, summaries) for data in data_sets]
    parts = {"optimiser": optimiser, "region": region, "surrogate": surrogate}
    written = _parameters(prior, parameters)
    scene = {
        "seed": seed,
        "parameters": written,
        "prior_correlation": _correlation(prior, [each["name"] for each in written]),
        "simulator": {
            "function": simulator,
            "summaries": summaries,
            "distance": distance,
            "library": library,
        },
        "observed": rows,
        "inference": parts | {key: _without_numpy(value) for key, value in inference.items()},
    }
    resources = resources_of(workers, scheduler, checkpoint, executor)
    return cast(SimulatorResult, compute(load(scene), resources, quiet=not progress))


def _without_numpy(value: Any) -> Any:
    """NumPy values as Python's own, which a scene takes."""
    return value.tolist() if hasattr(value, "tolist") else value


def _data_sets(observations: Any) -> list[Any]:
    """A table, or a dict of its columns, has an observation in each row."""
    if isinstance(observations, Mapping):
        with users_code("making a table of the observations"):
            observations = pd.DataFrame(observations)
    if isinstance(observations, pd.DataFrame):
        return [row for _, row in observations.iterrows()]
    return list(observations)


def _observed_row(data: Any, summaries: Callable[[Any], Any] | None) -> list[float] | dict[str, float]:
    """One data set's summaries as a scene writes them: by label, where they have labels."""
    with users_code("making it a vector of numbers"):
        data = np.asarray(data) if isinstance(data, list | float | int) else data
        values, labels = flattened(data if summaries is None else summaries(data))
    if len(values) > limits.OBSERVED_VALUES:
        raise InputError(f"the limit is {limits.OBSERVED_VALUES:,} values. Give summaries.")
    numbers: list[float] = values.tolist()
    return dict(zip(labels, numbers, strict=True)) if labels else numbers


def _parameters(prior: Any, parameters: Any) -> list[dict[str, Any]]:
    """The scene's `parameters`, from the arguments of `romc`."""
    named = _names_or_number(parameters)
    count = len(named) if isinstance(named, list) else named
    if count is not None and not 1 <= count <= limits.PARAMETERS:
        raise InputError(f"parameters: {count} is not between 1 and {limits.PARAMETERS}.")
    if isinstance(prior, pd.Series):
        prior = prior.to_dict()
    if isinstance(prior, Mapping):
        named = named if isinstance(named, list) else list(prior)
        if set(named) != set(prior):
            raise InputError(
                f"parameters: {listed(map(quote, named))} are not the names in the prior, "
                f"{listed(map(quote, prior))}."
            )
        marginals = [_marginal(prior[name]) for name in named]
    else:
        marginals = _marginals_in_order(prior, count)
    if count not in (None, len(marginals)):
        raise InputError(f"parameters: {quote(named)} does not fit a prior on {len(marginals)}.")
    names = named if isinstance(named, list) else [f"theta{n + 1}" for n in range(len(marginals))]
    return [{"name": name, **marginal} for name, marginal in zip(names, marginals, strict=True)]


def _names_or_number(parameters: Any) -> list[Any] | int | None:
    if parameters is None:
        return None
    if isinstance(parameters, Integral):
        return int(parameters)
    return [parameters] if isinstance(parameters, str) else list(parameters)


def _marginals_in_order(prior: Any, count: int | None) -> list[dict[str, Any]]:
    if prior is None:
        if count is None:
            raise InputError('prior: give one, such as {"rate": (0, 10)}, or the number of parameters.')
        return [{"normal": [0, 1]} for _ in range(count)]
    covariance = getattr(prior, "cov", None)
    if isinstance(covariance, np.ndarray):
        moments = np.column_stack([prior.mean, np.diag(covariance) ** 0.5])
        return [{"normal": pair} for pair in moments.tolist()]
    if isinstance(prior, Sequence | np.ndarray) and len(prior) and not np.isscalar(prior[0]):
        return [_marginal(one) for one in prior]
    return [_marginal(prior) for _ in range(count or 1)]


def _correlation(prior: Any, names: list[str]) -> dict[str, Any] | None:
    """The scene's `prior_correlation`, for a multivariate normal prior."""
    covariance = getattr(prior, "cov", None)
    if not isinstance(covariance, np.ndarray) or not np.triu(covariance, 1).any():
        return None
    deviations = np.diag(covariance) ** 0.5
    return {"parameters": names, "matrix": (covariance / np.outer(deviations, deviations)).tolist()}


def _marginal(one: Any) -> dict[str, Any]:
    """One parameter's prior, as a scene writes it."""
    if isinstance(one, list | tuple | np.ndarray):
        if any(end in (-np.inf, np.inf, None) for end in one if np.ndim(end) == 0):
            raise InputError(
                f"prior: {quote(one)} has an open end, and no uniform distribution does. "
                "Give both ends, or a distribution such as scipy.stats.halfnorm(scale=10)."
            )
        return {"range": np.asarray(one).tolist()}
    return dict(one) if isinstance(one, Mapping) else {"distribution": one}
