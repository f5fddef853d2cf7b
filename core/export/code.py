"""The full prior as NumPyro or PyMC code that needs nothing of priorpad. The beliefs are a factor in it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats
from ..beliefs.cost import ODDS_SCALE, ExportedCost
from ..beliefs.kinds import kind_of
from ..beliefs.words import describe
from ..errors import InputError
from ..fitting.compact.marginals import declared_marginal
from ..fitting.model import Model
from ..fitting.result import Result
from ..fitting.stiffening import with_stiffened
from ..models.formula import LEAST_RATE, Formula
from ..models.inferred_wiggle import MEAN_SQUARES, MOST_LOG_WIGGLE, InferredWiggle
from ..models.network import Architecture
from ..models.parameter_priors import SCORES, prior_numbers
from .formula_source import formula_source, quantile_source
from .templates import python_program, runs_by_expert, short

# Each with its derivative.
_ACTIVATIONS = {
    "tanh": ("xp.tanh(z)", "1 - xp.tanh(z) ** 2"),
    "rbf": ("xp.exp(-z * z)", "-2 * z * xp.exp(-z * z)"),
    "softplus": ("softplus(z)", "sigmoid(z)"),
}


class _ExportedBelief(NamedTuple):
    words: str
    cost: ExportedCost
    odds: dict[str, float] | None


def prior_code(result: Result, library: str) -> str:
    """A Python file for "numpyro" or "pymc". `result` has only to have its odds calibrated."""
    model = result.model
    beliefs = {expert: list(_beliefs(run)) for expert, run in runs_by_expert(result).items()}
    costs = {belief.cost.name: belief.cost for own in beliefs.values() for belief in own}.values()
    return python_program(
        result,
        library,
        "network" if model.formula is None else "formula",
        model.units,
        size=model.family.size,
        beliefs=beliefs,
        costs=costs,
        first_with_gradient=next((cost for cost in costs if cost.needs_gradient), None),
        **(_of_network(model) if model.formula is None else _of_formula(model, model.formula)),
    )


def _of_network(model: Model) -> dict[str, Any]:
    wiggle = model.family if isinstance(model.family, InferredWiggle) else None
    network = wiggle.family if wiggle else model.family
    if not isinstance(network, Architecture):
        raise InputError("only the prior of a network or a formula can be written as code.")
    activation, slope = _ACTIVATIONS[network.activation]
    return {
        "network": network,
        "wiggle": wiggle and _wiggle_constants(wiggle),
        "scales": _layer_scales(network, model.scales[: network.size]),
        "activation": activation,
        "activation_slope": slope,
        "softplus": network.activation == "softplus",
    }


def _of_formula(model: Model, formula: Formula) -> dict[str, Any]:
    values = []
    tables = {}
    for index, parameter in enumerate(formula.declared):
        if (marginal := declared_marginal(parameter)) is None:
            tables[index] = prior_numbers(parameter)
            values.append(f"xp.interp(weights[{index}], SCORES, QUANTILES[{index}])")
        else:
            values.append(quantile_source(marginal, f"weights[{index}]", "python"))
    return {
        "formula": formula_source(model, "python"),
        "values": values,
        "tables": tables,
        "scores": (SCORES[0].item(), SCORES[-1].item(), len(SCORES)),
        "least_rate": LEAST_RATE * model.scene.output_range[0],
    }


def _wiggle_constants(family: InferredWiggle) -> dict[str, Any]:
    mean_square = MEAN_SQUARES[family.family.activation]
    return {"most": MOST_LOG_WIGGLE, "variance": short(family.first_variance), "mean_square": mean_square}


def _layer_scales(network: Architecture, scales: Floats) -> list[tuple[float, float]]:
    """Of each layer's weights and biases."""
    ends = np.cumsum([rows * columns for rows, columns in network.shapes])
    return [(short(layer[0]), short(layer[-1])) for layer in np.split(scales, ends[:-1])]


def _beliefs(result: Result) -> Iterator[_ExportedBelief]:
    model = with_stiffened(result.model, result.posterior.stiffened if result.posterior else {})
    for clause in model.clauses:
        belief = model.scene.beliefs[clause.index]
        words = ". ".join(filter(None, [describe(belief, model.scene), belief.note]))
        cost = kind_of(belief).exported(belief, clause.rows, model.architecture.inputs)
        tilt = result.tilt(clause.index)
        scale = 1.0 if clause.tilts_its_row else ODDS_SCALE
        yield _ExportedBelief(words, cost, None if tilt is None else {"tilt": tilt, "scale": scale})
