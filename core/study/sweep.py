"""Fit again and again: at each strength, from several starts."""

from collections.abc import Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from ..bnn.methods import Method
from ..bnn.model import Model
from ..bnn.workers import descending, stream
from ..scene.data import Sweep
from .report import judged_rows
from .scores import DRAWS, group_rates, mean_predictor, metrics, predictions


@dataclass(frozen=True)
class Trial:
    figures: dict[str, Any]
    seconds: float


def sweep(model: Model, plan: Sweep) -> Iterator[Trial | None]:
    """None between a fit's steps. HMC would take too long here, so MAP stands in for it."""
    scene, rows = model.scene, judged_rows(model.data)
    method: Method = "vi" if model.method == "vi" else "map"
    for strength in plan.strengths:
        beliefs = [b.model_copy(update={"strength": strength}) if b.imposed else b for b in scene.beliefs]
        varied = Model(scene.model_copy(update={"beliefs": tuple(beliefs)}))
        terms = varied.shuffled_terms(beliefs=True, data=True)
        for restart in range(plan.restarts):
            fitting, seconds = descending(varied, terms, method, stream(model, "restart", restart)), 0.0
            while not (fitted := fitting.draws()).done:
                before = perf_counter()
                fitting.advance()
                seconds += perf_counter() - before
                yield None
            predicted = predictions(mean_predictor(fitted.functions, scene.classifies), rows)
            group = scene.evaluation and scene.evaluation.group
            figures = {
                "strength": strength,
                "restart": restart,
                "method": method,
                "converged": fitted.converged,
                **metrics(predicted, rows.y, scene.classifies),
                "errors": [float(g.errors(fitted.functions.subset(DRAWS)).mean()) for g in model.gauges],
                "gaps": group_rates(predicted, rows, model.data, group)["gaps"] if group else None,
            }
            yield Trial(figures, seconds)
