"""Fit again and again: at each strength, from several starts."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from time import perf_counter
from typing import Any

from ..fitting.methods import Method
from ..fitting.model import Model
from ..fitting.workers import Worker, descending, random_stream
from ..resources import cores
from ..scene.data import Sweep
from .report import judged_rows
from .scores import group_rates, mean_predictor, predictions
from .verdicts import error_of

_MOST_AT_ONCE = 4


@dataclass
class Trial:
    figures: dict[str, Any]
    seconds: float = 0.0


def sweep(model: Model, plan: Sweep) -> Iterator[Trial | None]:
    """Trials in the plan's order, with None between steps. Several run at once, which changes no number."""
    at_once = min(cores(), _MOST_AT_ONCE)
    waiting = _planned(model, plan)
    started: list[tuple[Trial, Worker]] = []

    def advance(trial: Trial, fitting: Worker) -> None:
        before = perf_counter()
        for _ in range(5):
            fitting.advance()
        trial.seconds += perf_counter() - before

    with ThreadPoolExecutor(at_once) as pool:
        while True:
            running = [each for each in started if not each[1].draws().done]
            fresh = list(islice(waiting, at_once - len(running)))
            if not (started := started + fresh):
                return
            list(pool.map(lambda each: advance(*each), running + fresh))
            yield None
            while started and started[0][1].draws().done:
                yield _scored(*started.pop(0))


def _planned(model: Model, plan: Sweep) -> Iterator[tuple[Trial, Worker]]:
    """HMC would take too long here, so MAP stands in for it."""
    method: Method = "vi" if model.method == "vi" else "map"
    for strength in plan.strengths:
        beliefs = [
            b.model_copy(update={"strength": strength}) if b.imposed and not b.probability else b
            for b in model.scene.beliefs
        ]
        varied = model.descended(method, beliefs=tuple(beliefs))
        terms = varied.shuffled_terms(beliefs=True, data=True)
        for restart in range(plan.restarts):
            trial = Trial({"strength": strength, "restart": restart, "method": method})
            yield trial, descending(varied, terms, method, random_stream(model, "restart", restart))


def _scored(trial: Trial, fitting: Worker) -> Trial:
    fitted = fitting.draws()
    model = fitted.model
    scene = fitted.model.scene
    rows = judged_rows(fitted.model.data)
    predictor = mean_predictor(fitted)
    group = scene.evaluation and scene.evaluation.group
    trial.figures |= {
        "converged": fitted.converged,
        **model.likelihood.metrics(predictions(predictor, rows), rows),
        "errors": [error_of(fitted, index) for index in range(len(scene.beliefs))],
        "gaps": group_rates(predictor, model.data, group)["gaps"] if group else None,
    }
    return trial
