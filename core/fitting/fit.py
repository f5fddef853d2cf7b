"""Fit a network scene's distributions in turn, as a stream of snapshots."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from time import perf_counter
from typing import TypeAlias, TypeVar

import numpy as np

from .checks.check import check_fit, with_comparison
from .methods import prior_method
from .model import Model
from .result import Result
from .shortcuts import compile_shortcuts
from .stages import Stages
from .workers import DistributionName, worker

Focus: TypeAlias = Callable[[], DistributionName]
AnyResult = TypeVar("AnyResult", bound=Result)


def fit(model: Model, focus: Focus, *, checked: bool = True) -> Iterator[Result]:
    """A snapshot after every iteration. What `focus` names goes first, and may change on the way.

    If `checked`, the fit to the rows is checked once the prior and the posterior have been shown complete.
    """
    started = perf_counter()
    stages = Stages(model)
    latest = stages.latest
    seconds = dict[str, float]()
    check = None

    def advance(name: str) -> None:
        before = perf_counter()
        calibrating = stages.calibrating
        stages.advance(name)
        seconds[name] = seconds.get(name, 0.0) + perf_counter() - before
        if calibrating and name == "prior":
            seconds["calibration"] = seconds[name]

    while True:
        timing = {**seconds, "total": perf_counter() - started}
        yield (result := Result(model, stages.free, dict(latest), stages.late_prior, timing, check=check))
        if checked and check is None and result.posterior and result.done:
            before = perf_counter()
            for check in check_fit(result.posterior):
                if check is None:
                    yield result
            seconds["check"] = perf_counter() - before
            continue
        if not (unfinished := stages.open()):
            yield from compared(result)
            return
        # First something to look at for the prior and the posterior, and only then refinement.
        name = min(unfinished, key=lambda n: (n == "data_alone", latest[n].phase != "starting", n != focus()))
        if latest[name].method == "hmc":
            advance(name)
            continue
        # HMC's chains fill the cores by themselves. Adam's steps do not, so its fits go side by side.
        with ThreadPoolExecutor(len(unfinished)) as pool:
            list(pool.map(advance, [n for n in unfinished if latest[n].method != "hmc"]))


def compared(result: AnyResult) -> Iterator[AnyResult]:
    """Further snapshots of a checked result, while its model is compared with the free network."""
    if result.check is None or result.posterior is None:
        return
    started = perf_counter()
    for check in with_comparison(result.check, result.posterior):
        if check is not result.check:
            seconds = perf_counter() - started
            timing = result.timing | {"comparison": seconds, "total": result.timing["total"] + seconds}
            result = replace(result, check=check, timing=timing)
        yield result


def compile_for(model: Model) -> None:
    """All that any edit of this model's beliefs and data will need."""
    for method in {model.method, prior_method(model.scene, model.method, len(model.data))}:
        started = worker(model, "posterior", method)
        started.advance()
        while model.low_dimensional and not started.draws().ready:  # it scouts first
            started.advance()
    if model.method == "hmc":
        compile_shortcuts(model)
    functions = model.functions(np.zeros((2, model.architecture.size)))
    functions.values(model.probes)
    functions.gradient(model.probes)
