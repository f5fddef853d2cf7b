"""The full prior as NumPyro or PyMC code that needs nothing of priorpad. The beliefs are a factor in it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..beliefs.cost import ODDS_SCALE, ExportedCost
from ..beliefs.kinds import kind_of
from ..beliefs.words import describe
from ..compact.marginals import declared_marginal
from ..fitting.model import Model
from ..fitting.workers import with_stiffened
from ..models.parametric import LEAST_RATE, SCORES, prior_numbers
from ..results.result import Result
from .formula_source import FormulaSource, formula_source, quantile_source
from .templates import python_program, runs_by_expert


class _ExportedBelief(NamedTuple):
    words: str
    cost: ExportedCost
    odds: dict[str, float] | None


def prior_code(result: Result, library: str) -> str:
    """A Python file for "numpyro" or "pymc". `result` has only to have its odds calibrated."""
    model = result.model
    beliefs = {expert: list(_beliefs(run)) for expert, run in runs_by_expert(result).items()}
    costs = {belief.cost.name: belief.cost for own in beliefs.values() for belief in own}.values()
    if formula := formula_source(model, "python"):
        function = _parametric(model, formula)
    else:
        function = {"source": model.kind.source(model.family, model.scales[: model.family.size])}
    return python_program(
        result, library, "full", model.units, size=model.family.size, beliefs=beliefs, costs=costs, **function
    )


def _parametric(model: Model, formula: FormulaSource) -> dict[str, Any]:
    """A closed form, and the way to its parameters from their normal scores."""
    values = []
    tables = {}
    for index, parameter in enumerate(model.family.priors):
        if (marginal := declared_marginal(parameter)) is None:
            tables[index] = prior_numbers(parameter)
            values.append(f"xp.interp(weights[{index}], SCORES, QUANTILES[{index}])")
        else:
            values.append(quantile_source(marginal, f"weights[{index}]", "python"))
    return {
        "formula": formula,
        "values": values,
        "tables": tables,
        "scores": (SCORES[0].item(), SCORES[-1].item(), len(SCORES)),
        "least_rate": LEAST_RATE * model.scene.output_range[0],
    }


def _beliefs(result: Result) -> Iterator[_ExportedBelief]:
    model = with_stiffened(result.model, result.posterior.stiffened if result.posterior else {})
    for clause in model.clauses:
        belief = model.scene.beliefs[clause.index]
        words = ". ".join(filter(None, [describe(belief, model.scene), belief.note]))
        cost = kind_of(belief).exported(belief, clause.rows, model.architecture.inputs)
        tilt = result.tilt(clause.index)
        scale = 1.0 if clause.tilts_its_row else ODDS_SCALE
        yield _ExportedBelief(words, cost, None if tilt is None else {"tilt": tilt, "scale": scale})
