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
from priorpad.core.romc.engines.black_box.parts import Optimiser, RegionBuilder, Surrogate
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

    simulator     `f(theta, key)` in JAX, or `f(theta, generator)` in NumPy. `theta` is a vector.
    observed      The data, as the simulator gives them; or several independent `observations` of that kind.
                  A dict, Series or DataFrame is matched with the simulator's by label.
    prior         By name or in order, for each parameter (low, high) or a SciPy distribution.
                  Left out, it is standard normal, and `parameters` gives their names or number.
                  Beside a prior by name, `parameters` gives the order of `theta`.
    summaries     From data to a vector. It is applied to the observed data too.
    distance      From a simulated and an observed vector to a number. Left out, it is Euclidean.
    inference     The keys of a scene's `inference`, such as epsilon, seeds, starts and timeout.

    The others are in docs/your-simulator.md. Bad input raises InputError.
    """
    if (observed is None) == (observations is None) or np.isscalar(observations):
        raise InputError("give either observed, or several observations.")
    with at("observed"):
        rows = [
            _row(each, summaries) for each in ([observed] if observations is None else _each(observations))
        ]
    parts = {"optimiser": optimiser, "region": region, "surrogate": surrogate}
    scene = {
        "seed": seed,
        "parameters": _parameters(prior, parameters),
        "simulator": {
            "function": simulator,
            "summaries": summaries,
            "distance": distance,
            "library": library,
        },
        "observed": rows,
        "inference": parts
        | {key: getattr(value, "tolist", lambda v=value: v)() for key, value in inference.items()},
    }
    resources = resources_of(workers, scheduler, checkpoint, executor)
    return cast(SimulatorResult, compute(load(scene), resources, quiet=not progress))


def _each(observations: Any) -> list[Any]:
    """A table, or a dict of its columns, has an observation in each row."""
    if isinstance(observations, Mapping):
        with users_code("making a table of the observations"):
            observations = pd.DataFrame(observations)
    if isinstance(observations, pd.DataFrame):
        return [row for _, row in observations.iterrows()]
    return list(observations)


def _row(data: Any, summaries: Callable[[Any], Any] | None) -> list[float] | dict[str, float]:
    """As a scene writes it: by label, where the values have labels."""
    with users_code("making it a vector of numbers"):
        data = np.asarray(data) if isinstance(data, list | float | int) else data
        values, labels = flattened(data if summaries is None else summaries(data))
    if len(values) > limits.OBSERVED_VALUES:
        raise InputError(f"the limit is {limits.OBSERVED_VALUES:,} values. Give summaries.")
    numbers: list[float] = values.tolist()
    return dict(zip(labels, numbers, strict=True)) if labels else numbers


def _parameters(prior: Any, named: Any) -> list[dict[str, Any]]:
    if named is not None:
        named = int(named) if isinstance(named, Integral) else [named] if isinstance(named, str) else [*named]
    if isinstance(prior, pd.Series):
        prior = prior.to_dict()
    count = named if named is None or isinstance(named, int) else len(named)
    if count is not None and not 1 <= count <= limits.PARAMETERS:
        raise InputError(f"parameters: {count} is not between 1 and {limits.PARAMETERS}.")
    if isinstance(prior, Mapping):
        named = named if isinstance(named, list) else list(prior)
        if set(named) != set(prior):
            raise InputError(
                f"parameters: {listed(map(quote, named))} are not the names in the prior, "
                f"{listed(map(quote, prior))}."
            )
        each = [_prior(prior[name]) for name in named]
    elif isinstance(cov := getattr(prior, "cov", None), np.ndarray) and not np.triu(cov, 1).any():
        each = [{"normal": pair} for pair in np.column_stack([prior.mean, np.diag(cov) ** 0.5]).tolist()]
    elif isinstance(prior, Sequence | np.ndarray) and len(prior) and not np.isscalar(prior[0]):
        each = [_prior(one) for one in prior]
    elif prior is None and count is None:
        raise InputError('prior: give one, such as {"rate": (0, 10)}, or the number of parameters.')
    else:
        each = [{"normal": [0, 1]} if prior is None else _prior(prior)] * (count or 1)
    if count not in (None, len(each)):
        raise InputError(f"parameters: {quote(named)} does not fit a prior on {len(each)}.")
    names = named if isinstance(named, Sequence) else [f"theta{n + 1}" for n in range(len(each))]
    return [{"name": name, **one} for name, one in zip(names, each, strict=True)]


def _prior(one: Any) -> dict[str, Any]:
    if isinstance(one, list | tuple | np.ndarray):
        if any(end in (-np.inf, np.inf, None) for end in one if np.ndim(end) == 0):
            raise InputError(
                f"prior: {quote(one)} has an open end, and no uniform distribution does. "
                "Give both ends, or a distribution such as scipy.stats.halfnorm(scale=10)."
            )
        return {"range": np.asarray(one).tolist()}
    return dict(one) if isinstance(one, Mapping) else {"distribution": one}
