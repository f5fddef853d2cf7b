"""`priorpad.romc`: a simulator of the user's own, from Python."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np

from priorpad.core import limits
from priorpad.core.errors import InputError, at, quote
from priorpad.core.resources import resources_of
from priorpad.core.romc.blackbox.parts import Optimiser, RegionBuilder, Surrogate
from priorpad.core.romc.result import SimulatorResult
from priorpad.core.scene import load

from .terminal import compute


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
    prior         By name or in order, for each parameter (low, high) or a SciPy distribution.
                  Left out, it is standard normal, and `parameters` gives their names or number.
    summaries     From data to a vector. It is applied to the observed data too.
    distance      From a simulated and an observed vector to a number. Left out, it is Euclidean.
    inference     The keys of a scene's `inference`, such as epsilon, seeds, starts and timeout.

    The others are in docs/your-simulator.md. Bad input raises InputError.
    """
    if (observed is None) == (observations is None) or np.isscalar(observations):
        raise InputError("give either observed, or several observations.")
    with at("observed"):
        rows = [_vector(each, summaries) for each in ([observed] if observations is None else observations)]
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


def _vector(data: Any, summaries: Callable[[Any], Any] | None) -> list[float]:
    try:
        data = np.asarray(data) if isinstance(data, list | float | int) else data
        vector = np.asarray(data if summaries is None else summaries(data), float).ravel()
    except Exception as error:  # whatever the user's summaries raise
        raise InputError(f"it cannot be made a vector of numbers: {type(error).__name__}: {error}") from None
    if len(vector) > limits.OBSERVED_VALUES:
        raise InputError(f"the limit is {limits.OBSERVED_VALUES:,} values. Give summaries.")
    return [*map(float, vector)]


def _parameters(prior: Any, named: int | Sequence[str] | None) -> list[dict[str, Any]]:
    named = [named] if isinstance(named, str) else named
    count = named if named is None or isinstance(named, int) else len(named)
    if count is not None and not 1 <= count <= limits.PARAMETERS:
        raise InputError(f"parameters: {count} is not between 1 and {limits.PARAMETERS}.")
    if isinstance(prior, Mapping):
        named, each = list(prior), [_prior(one) for one in prior.values()]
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
        return {"range": np.asarray(one).tolist()}
    return dict(one) if isinstance(one, Mapping) else {"distribution": one}
