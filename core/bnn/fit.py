"""Fit a network scene's distributions in turn, as a stream of snapshots."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from time import perf_counter
from typing import TypeAlias

from .draws import Draws
from .methods import prior_method
from .model import Model
from .result import Result, without_key
from .workers import Distribution, Worker, free_draws, worker

Focus: TypeAlias = Callable[[], Distribution]


def fit(model: Model, focus: Focus) -> Iterator[Result]:
    """A snapshot after every iteration. What `focus` names goes first, and may change on the way."""
    started, has_data = perf_counter(), len(model.data) > 0
    of_prior = prior_method(model.scene, model.method, len(model.data))
    # Nobody looks at a large table's prior, so it waits until someone asks.
    prior_waits = has_data and model.method != "hmc" and model.scene.tabular
    workers: dict[str, Worker] = {}
    if has_data:
        workers["posterior"] = worker(model, "posterior", model.method)
    if model.has_beliefs and not prior_waits:
        workers["prior"] = worker(model, "prior", of_prior)
    if has_data and model.has_beliefs:
        workers["data_alone"] = worker(model, "data_alone", model.method)
    free = free_draws(model)
    latest: dict[str, Draws] = {name: each.draws() for name, each in workers.items()}
    latest |= {} if model.has_beliefs else {"prior": free}
    late_prior = cache(lambda: worker(model, "prior", of_prior).finish())
    seconds: dict[str, float] = {}
    # Until the odds are calibrated, the posterior is a preview from guessed tilts.
    calibrating, to_leave_out = model.elicits and bool(model.first_tilts), _left_out(model)

    def advance(name: str) -> None:
        before = perf_counter()
        workers[name].advance()
        seconds[name] = seconds.get(name, 0.0) + perf_counter() - before
        if (draws := workers[name].draws()).phase != "starting" or latest[name].phase == "starting":
            latest[name] = draws

    while True:
        tilts = latest["prior"].tilts if "prior" in latest else None
        if calibrating and tilts is not None:
            calibrating, seconds["calibration"] = False, seconds.get("prior", 0.0)
            if has_data:
                workers["posterior"] = worker(model, "posterior", model.method, tilts)
                latest["posterior"] = replace(latest["posterior"], phase="tuning")
        yield Result(model, free, dict(latest), late_prior, {**seconds, "total": perf_counter() - started})
        unfinished = [name for name in workers if not latest[name].done]
        if calibrating and "posterior" in unfinished and latest["posterior"].phase != "starting":
            unfinished.remove("posterior")
        if not unfinished and to_leave_out:
            name = without_key(index := to_leave_out.pop(0))
            workers[name] = worker(model, "posterior", model.method, tilts, without=index)
            latest[name], unfinished = workers[name].draws(), [name]
        if not unfinished:
            return
        # First something to look at for the prior and the posterior, and only then refinement.
        name = min(unfinished, key=lambda n: (n == "data_alone", latest[n].phase != "starting", n != focus()))
        # HMC's chains fill the cores by themselves. Adam's steps do not, so its fits go side by side.
        names = (
            [name] if latest[name].method == "hmc" else [n for n in unfinished if latest[n].method != "hmc"]
        )
        with ThreadPoolExecutor(len(names)) as pool:
            list(pool.map(advance, names))


def _left_out(model: Model) -> list[int]:
    """The beliefs whose influence needs a fit without them. For a lone belief, `data_alone` is that fit."""
    imposed, asked = (
        [i for i, belief in enumerate(model.scene.beliefs) if belief.imposed],
        model.scene.inference.influence,
    )
    wanted = len(model.data) and not model.scene.tabular and (model.elicits if asked is None else asked)
    return imposed if wanted and len(imposed) > 1 else []
