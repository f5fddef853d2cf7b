"""A model's closed form and its parameters' distributions as pieces of exported code."""

from typing import NamedTuple

import jax
import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..fitting.compact.marginals import Marginal
from ..fitting.model import Model
from ..formula.tree import Language, source
from ..models.parametric import ClosedForm
from .identifiers import identifiers

# Of an input's range. It stands for 0 where the formula has a value there but no derivative.
_NEARLY_ZERO = 1e-12


class FormulaSource(NamedTuple):
    inputs: list[str]  # as identifiers
    parameters: list[str]
    expression: str
    zeros: list[float]  # for each input what stands for 0, or 0 itself
    renamed: list[str]  # in words


def formula_source(model: Model, language: Language) -> FormulaSource | None:
    """None where the model has no closed form. Raises InputError if it cannot be written as code at all."""
    scene = model.scene
    if lack := model.kind.export_lacks:
        raise InputError(f'exported code needs {lack}. summary["named_priors"] has the parameters\' priors.')
    if (tree := model.kind.closed_form(scene)) is None:
        return None
    form = ClosedForm(tree, scene.features, tuple(model.parameter_names))
    # The program records a parameter as f_NAME, and has an f_weights of its own.
    names = identifiers([*form.inputs, *form.parameters], taken=["weights"])
    return FormulaSource(
        [names[name] for name in form.inputs],
        [names[name] for name in form.parameters],
        source(form.tree, names, language),
        _zeros(model, form).tolist(),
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


def _zeros(model: Model, form: ClosedForm) -> Floats:
    """A sampler cannot move where a derivative is 0 · ∞, as that of (half / dose)ⁿ at a dose of 0."""
    ranges = np.array(model.scene.ranges)
    places = np.tile(ranges.mean(axis=1), (len(ranges), 1))
    np.fill_diagonal(places, 0)
    draws = model.parameters(model.free_positions(np.random.default_rng(0), 64))
    slopes = jax.jit(jax.vmap(jax.vmap(jax.grad(form, 1), (None, 0)), (0, None)))(places, draws)
    fails = ~np.isfinite(slopes).all(axis=(1, 2)) & (ranges[:, 0] <= 0) & (ranges[:, 1] >= 0)
    return np.array([float(f"{each:.0e}") for each in fails * _NEARLY_ZERO * np.ptp(ranges, axis=1)])
