"""A typed formula and its parameters' distributions as pieces of exported code."""

import keyword
import re
from typing import NamedTuple

import jax
import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..fitting.compact.marginals import Marginal
from ..fitting.model import Model
from ..formula.source import Language, source
from ..models.expressions import Typed

# Stan's reserved words and constants, and the one global that the formula reads in Python.
_RESERVED = """
    for in while repeat until if then else true false target struct typedef export auto extern var static
    int real complex vector row_vector matrix complex_vector complex_row_vector complex_matrix simplex
    unit_vector sum_to_zero_vector sum_to_zero_matrix ordered positive_ordered cholesky_factor_corr
    cholesky_factor_cov corr_matrix cov_matrix row_stochastic_matrix column_stochastic_matrix array tuple
    functions model data parameters quantities transformed generated lower upper offset multiplier print
    reject fatal_error profile get_lp jacobian return break continue void e pi xp formula cut weights
    abs sqrt exp log sin cos tan tanh atan2 fmin fmax
"""
# Of an input's range. It stands for 0 where the formula has a value there but no derivative.
_NEARLY_ZERO = 1e-12


class FormulaSource(NamedTuple):
    inputs: list[str]  # as identifiers
    parameters: list[str]
    expression: str
    zeros: list[float]  # for each input what stands for 0, or 0 itself


def formula_source(model: Model, language: Language) -> FormulaSource:
    assert model.formula is not None
    typed = model.formula.expression
    if not isinstance(typed, Typed):
        raise InputError(
            "a model that is a Python function cannot be written as code. Type it as a formula, "
            'or take its parameters\' priors from summary["named_priors"].'
        )
    names = _identifiers([*typed.inputs, *typed.parameters])
    return FormulaSource(
        [names[name] for name in typed.inputs],
        [names[name] for name in typed.parameters],
        source(typed.tree, names, language),
        _zeros(model, typed).tolist(),
    )


def quantile_source(marginal: Marginal, score: str, language: Language) -> str:
    """The parameter whose normal score is the expression `score`."""
    prefix = "" if language == "stan" else "xp."
    if marginal.family == "uniform":
        chance = f"{'Phi' if language == 'stan' else 'ndtr'}({score})"
        return f"{float(marginal.low)!r} + {float(marginal.high - marginal.low)!r} * {chance}"
    below, above = marginal.tails
    standard = f"cut({score}, {below:.8e}, {above:.8e})" if below or above else score
    straight = f"{float(marginal.location)!r} + {float(marginal.scale)!r} * {standard}"
    return f"{prefix}exp({straight})" if marginal.family == "lognormal" else straight


def _identifiers(names: list[str]) -> dict[str, str]:
    """Each name itself where both languages allow it."""
    found: dict[str, str] = {}
    for index, name in enumerate(names, start=1):
        plain = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")
        identifier = plain if re.match("[A-Za-z]", plain) else f"v{index}"
        while keyword.iskeyword(identifier) or identifier in [*_RESERVED.split(), *found.values()]:
            identifier += str(index)
        found[name] = identifier
    return found


def _zeros(model: Model, typed: Typed) -> Floats:
    """A sampler cannot move where a derivative is 0 · ∞, as that of (half / dose)ⁿ at a dose of 0."""
    assert model.formula is not None
    ranges = np.array(model.scene.ranges)
    places = np.tile(ranges.mean(axis=1), (len(ranges), 1))
    np.fill_diagonal(places, 0)
    draws = model.formula.parameters(model.free_positions(np.random.default_rng(0), 64))
    slopes = jax.jit(jax.vmap(jax.vmap(jax.grad(typed, 1), (None, 0)), (0, None)))(places, draws)
    fails = ~np.isfinite(slopes).all(axis=(1, 2)) & (ranges[:, 0] <= 0) & (ranges[:, 1] >= 0)
    return np.array([float(f"{each:.0e}") for each in fails * _NEARLY_ZERO * np.ptp(ranges, axis=1)])
