"""Fit a table, then report on the fit, then sweep: one stream of snapshots."""

from collections.abc import Iterator
from dataclasses import fields, replace
from time import perf_counter

from ..fitting.fit import fit as fit_one
from ..fitting.model import Model
from ..fitting.pooling import PooledResult, pool
from ..fitting.stages import piloted
from .report import report
from .result import PooledTableResult, TableResult
from .sweep import sweep


def fit(model: Model) -> Iterator[TableResult]:
    """Snapshots of a run on a table. The last has the report and the whole sweep."""
    started = perf_counter()
    for result in _stages(model):
        yield replace(result, timing=result.timing | {"total": perf_counter() - started})


def _stages(model: Model) -> Iterator[TableResult]:
    run = pool if model.scene.experts else fit_one
    for plain in piloted(model, lambda chosen: run(chosen, lambda: "posterior")):
        kind = PooledTableResult if isinstance(plain, PooledResult) else TableResult
        yield (result := kind(**{each.name: getattr(plain, each.name) for each in fields(plain)}))
    # A belief is judged in the run of its expert, and one that all share in that of the heaviest.
    runs = plain.experts if isinstance(plain, PooledResult) else {}
    heaviest = plain.heaviest if isinstance(plain, PooledResult) else ""
    imposing = [runs.get(b.expert or heaviest, plain).fitted["posterior"] for b in plain.scene.beliefs]
    assert result.posterior is not None and result.data_alone is not None
    for found in report(result.posterior, result.data_alone, imposing):
        yield (result := replace(result, report=found))
    swept = runs.get(heaviest, plain).model
    plan = model.scene.evaluation and model.scene.evaluation.sweep
    for trial in sweep(swept, plan) if plan and swept.has_beliefs else ():
        if trial is not None:
            trial.figures |= {"expert": heaviest} if runs else {}
            result = replace(result, trials=(*result.trials, trial))
        yield result
