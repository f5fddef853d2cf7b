"""Fit a network scene's distributions in turn, as a stream of snapshots."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from time import perf_counter
from typing import TypeAlias

from .draws import Draws
from .methods import Method, prior_method
from .model import Model
from .result import Result
from .workers import Distribution, free_draws, worker

Focus: TypeAlias = Callable[[], Distribution]


def fit(model: Model, focus: Focus) -> Iterator[Result]:
    """A snapshot after every iteration. What `focus` names goes first, and may change on the way."""
    started, has_data = perf_counter(), len(model.data) > 0
    of_prior = prior_method(model.scene, model.method, len(model.data))
    # Nobody looks at a large table's prior, so it waits until someone asks.
    prior_waits = has_data and model.method != "hmc" and model.scene.tabular
    wanted: dict[Distribution, tuple[bool, Method]] = {
        "posterior": (has_data, model.method),
        "prior": (model.has_beliefs and not prior_waits, of_prior),
        "data_alone": (has_data and model.has_beliefs, model.method),
    }
    workers = {name: worker(model, name, method) for name, (needed, method) in wanted.items() if needed}
    free = free_draws(model)
    latest: dict[str, Draws] = {name: each.draws() for name, each in workers.items()}
    latest |= {} if model.has_beliefs else {"prior": free}
    late_prior = cache(lambda: worker(model, "prior", of_prior).finish())
    seconds: dict[str, float] = {}

    def advance(name: Distribution) -> None:
        before = perf_counter()
        workers[name].advance()
        seconds[name] = seconds.get(name, 0.0) + perf_counter() - before
        latest[name] = workers[name].draws()

    while True:
        yield Result(model, free, dict(latest), late_prior, {**seconds, "total": perf_counter() - started})
        unfinished = [name for name in workers if not latest[name].done]
        if not unfinished:
            return
        # First something to look at for the prior and the posterior, and only then refinement.
        name = min(unfinished, key=lambda n: (n == "data_alone", latest[n].phase != "starting", n != focus()))
        # HMC's chains fill the cores by themselves. Adam's steps do not, so its fits go side by side.
        names = [name] if wanted[name][1] == "hmc" else [n for n in unfinished if wanted[n][1] != "hmc"]
        with ThreadPoolExecutor(len(names)) as pool:
            list(pool.map(advance, names))
