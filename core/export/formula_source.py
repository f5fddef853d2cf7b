"""A model's closed form and its parameters' distributions as pieces of exported code.

Users' names become identifiers that both Python and Stan take, and that a reader can still tell apart.
"""

import keyword
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np

from ..arrays import Floats
from ..compact.marginals import Marginal
from ..errors import InputError
from ..fitting.model import Model
from ..formula.tree import Language, source
from ..models.parametric import ClosedForm

# Of an input's range. It stands for 0 where the formula has a value there but no derivative.
_NEARLY_ZERO = 1e-12


class FormulaSource(NamedTuple):
    inputs: list[str]  # as identifiers
    parameters: list[str]
    expression: str
    zeros: list[float]  # for each input what stands for 0, or 0 itself
    renamed: list[str]  # in words


def formula_source(model: Model, language: Language) -> FormulaSource | None:
    """The model's closed form as code, or None if it has none. Raises InputError if it cannot be exported."""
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
    """Code for a parameter from its normal score.

    Args:
        marginal: Its distribution.
        score: The expression for that score.
        language: "python" or "stan".
    """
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


# Stan's reserved words, and the functions and globals that are in sight of the formula in either language.
_RESERVED = """
    for in while repeat until if then else true false target struct typedef export auto extern var static
    int real complex vector row_vector matrix complex_vector complex_row_vector complex_matrix simplex
    unit_vector sum_to_zero_vector sum_to_zero_matrix ordered positive_ordered cholesky_factor_corr
    cholesky_factor_cov corr_matrix cov_matrix row_stochastic_matrix column_stochastic_matrix array tuple
    functions model data parameters quantities transformed generated lower upper offset multiplier print
    reject fatal_error profile get_lp jacobian return break continue void xp ndtr formula cut
"""
_SIGNS = {"+": "plus", "-": "minus", "<": "below", ">": "above", "≤": "at_most", "≥": "at_least"}
_SIGNS |= {"%": "percent", "−": "minus"}


def identifiers(names: Sequence[str], taken: Sequence[str] = ()) -> dict[str, str]:
    """A distinct identifier for each name.

    Args:
        names: The user's. One that is an identifier stays as it is.
        taken: Identifiers to avoid.

    Returns:
        By name. Only a reserved word ends in an underscore, so they are still distinct without it.
    """
    brief = {name: _spelled(name, in_full=False) for name in names}
    counts = Counter(brief.values())
    found: dict[str, str] = {}
    for name in sorted(names, key=lambda name: brief[name] != name):
        stem = brief[name] if counts[brief[name]] == 1 else _spelled(name, in_full=True)
        identifier = stem
        version = 1
        while identifier in taken or identifier in found.values():
            version += 1
            identifier = f"{stem}_v{version}"
        found[name] = identifier
    return {name: found[name] + "_" * _is_reserved(found[name]) for name in names}


def _is_reserved(identifier: str) -> bool:
    return keyword.iskeyword(identifier) or identifier in _RESERVED.split()


def _spelled(name: str, *, in_full: bool) -> str:
    """ "top[A+]" gives top_A_plus. Accents, spaces and hyphens are spelled only `in_full`."""
    letters = unicodedata.normalize("NFKD", name)
    if not in_full:
        letters = re.sub(r"(?<=\w)-(?=\w)", " ", letters)
    text = "".join(_letter(letter, in_full=in_full) for letter in letters)
    text = re.sub("_+", "_", text).strip("_")
    return text if re.match("[A-Za-z]", text) else f"v_{text}".rstrip("_")


def _letter(letter: str, *, in_full: bool) -> str:
    if letter.isascii() and letter.isalnum():
        return letter
    if letter in _SIGNS:
        return f"_{_SIGNS[letter]}_"
    if unicodedata.combining(letter) and not in_full:
        return ""
    if letter in "_[]=" or not (in_full or letter.isalnum()):
        return "_"
    # The Unicode name of β is "GREEK SMALL LETTER BETA".
    word = unicodedata.name(letter, f"u{ord(letter):x}").rpartition("LETTER ")[2].rpartition("IDEOGRAPH-")[2]
    word = re.sub("[^A-Za-z0-9]", "_", word)
    return f"_{word.capitalize() if letter.isupper() else word.lower()}_"
