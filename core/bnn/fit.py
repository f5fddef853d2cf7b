"""Sample a network scene's distributions in turn, as a stream of snapshots."""

from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Literal, TypeAlias

import numpy as np

from ..arrays import Floats
from ..inference.hmc import Sampler, Settings
from .draws import Draws
from .model import Model
from .result import Result

# "data_alone" is the posterior without the beliefs, which shows what they add.
Distribution: TypeAlias = Literal["prior", "posterior", "data_alone"]
Focus: TypeAlias = Callable[[], Distribution]

# Each has a random stream of its own, so the order in which they run changes no number.
_STREAMS = {"free": 0, "prior": 1, "posterior": 2, "data_alone": 3}


def fit(model: Model, focus: Focus) -> Iterator[Result]:
    """A snapshot after every iteration. What `focus` names goes first, and may change on the way."""
    started = perf_counter()
    wanted: dict[Distribution, bool] = {
        "posterior": len(model.data) > 0,
        "prior": model.has_beliefs,
        "data_alone": len(model.data) > 0 and model.has_beliefs,
    }
    samplers = {name: _sampler(model, name) for name in wanted if wanted[name]}
    free = _free_draws(model)
    latest = {name: _draws(model, sampler) for name, sampler in samplers.items()}
    seconds: dict[str, float] = {}
    while True:
        posterior = latest.get("posterior")
        timing = {**seconds, "total": perf_counter() - started}
        yield Result(
            model, free, latest.get("prior", free), posterior, latest.get("data_alone", posterior), timing
        )
        unfinished = [name for name, sampler in samplers.items() if sampler.phase != "done"]
        if not unfinished:
            return
        # First something to look at for the prior and the posterior, and only then refinement.
        name = min(
            unfinished, key=lambda n: (n == "data_alone", samplers[n].phase != "starting", n != focus())
        )
        before = perf_counter()
        samplers[name].advance()
        seconds[name] = seconds.get(name, 0.0) + perf_counter() - before
        latest[name] = _draws(model, samplers[name])


def _rng(model: Model, name: str) -> np.random.Generator:
    return np.random.default_rng([model.scene.seed, _STREAMS[name]])


def _free_draws(model: Model) -> Draws:
    inference = model.scene.inference
    shape = -(-inference.draws // inference.chains), inference.chains, model.architecture.size
    return Draws(model, list(_rng(model, "free").standard_normal(shape, dtype=np.float32)))


def _sampler(model: Model, name: Distribution) -> Sampler:
    inference, rng = model.scene.inference, _rng(model, name)

    def observe(positions: Floats) -> Floats:
        return model.functions(positions).predict(model.probes)

    return Sampler(
        model.target(beliefs=name != "data_alone", data=name != "prior"),
        rng.standard_normal((inference.chains, model.architecture.size), dtype=np.float32),
        observe,
        Settings(
            inference.draws, inference.target_acceptance, inference.leapfrog_steps, inference.max_iterations
        ),
        rng,
    )


def _draws(model: Model, sampler: Sampler) -> Draws:
    return Draws(
        model,
        sampler.iterations(),
        sampler.phase,
        sampler.diagnostics,
        sampler.trace.history(),
        sampler.step_size,
        sampler.leapfrog_steps,
    )
