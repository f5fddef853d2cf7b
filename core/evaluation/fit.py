"""Fit a table, then report on the fit, then sweep: one stream of snapshots."""

from collections.abc import Iterator
from dataclasses import replace
from time import perf_counter

from ..fitting.model import Model
from ..fitting.patience import fit_table
from .report import report
from .result import TableResult
from .sweep import sweep


def fit(model: Model) -> Iterator[TableResult]:
    """Snapshots of a run on a table. The last has the report and the whole sweep."""
    started = perf_counter()
    for result in _stages(model):
        yield replace(result, timing=result.timing | {"total": perf_counter() - started})


def _stages(model: Model) -> Iterator[TableResult]:
    for plain in fit_table(model):
        model = plain.model
        result = TableResult(
            model, plain.free, plain.fitted, plain.late_prior, plain.timing, check=plain.check
        )
        yield result
    assert result.posterior is not None and result.data_alone is not None
    for found in report(result.posterior, result.data_alone):
        yield (result := replace(result, report=found))
    plan = model.scene.evaluation and model.scene.evaluation.sweep
    for trial in sweep(model, plan) if plan and model.has_beliefs else ():
        yield (result := replace(result, trials=(*result.trials, trial)) if trial else result)
