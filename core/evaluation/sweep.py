"""Fit again and again: at each strength, from several starts."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from time import perf_counter
from typing import Any

from ..checks.sampling import larger_budget
from ..findings import Code, Finding
from ..fitting.methods import NAMES, Method
from ..fitting.model import Model
from ..fitting.workers import Worker, descending, random_stream
from ..resources import cores
from ..scene import Scene
from ..scene.data import Sweep
from .report import error_of
from .scores import group_rates, judged_rows, mean_predictor, predictions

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


def unfinished_trials(trials: Sequence[Trial], scene: Scene) -> Iterator[Finding]:
    if count := sum(not trial.figures["converged"] for trial in trials):
        text = f"{count} of the sweep's {len(trials)} fits were still improving when they stopped."
        yield Finding(Code.SWEEP_NOT_CONVERGED, "caution", text, {"fits": count}, larger_budget(scene))


def sweep_method(trials: Sequence[Mapping[str, Any]]) -> str:
    """From the summary's `sweep`, whose method need not be that of the posterior."""
    expert = f", with the beliefs of {trials[0]['expert']}" if "expert" in trials[0] else ""
    return f"The sweep's fits are by {NAMES[trials[0]['method']]}{expert}."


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
