"""A typed formula and its parameters' distributions as pieces of exported code."""

from typing import NamedTuple

import jax
import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..fitting.compact.marginals import Marginal
from ..fitting.model import Model
from ..formula.source import Language, source
from ..models.expressions import Typed
from .identifiers import identifiers

# Of an input's range. It stands for 0 where the formula has a value there but no derivative.
_NEARLY_ZERO = 1e-12


class FormulaSource(NamedTuple):
    inputs: list[str]  # as identifiers
    parameters: list[str]
    expression: str
    zeros: list[float]  # for each input what stands for 0, or 0 itself
    renamed: list[str]  # in words


def formula_source(model: Model, language: Language) -> FormulaSource:
    assert model.formula is not None
    typed = model.formula.expression
    if not isinstance(typed, Typed):
        raise InputError(
            "a model that is a Python function cannot be written as code. Type it as a formula, "
            'or take its parameters\' priors from summary["named_priors"].'
        )
    # The program records a parameter as f_NAME, and has an f_weights of its own.
    names = identifiers([*typed.inputs, *typed.parameters], taken=["weights"])
    return FormulaSource(
        [names[name] for name in typed.inputs],
        [names[name] for name in typed.parameters],
        source(typed.tree, names, language),
        _zeros(model, typed).tolist(),
        [f"{identifier} is {name}" for name, identifier in names.items() if identifier != name],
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
