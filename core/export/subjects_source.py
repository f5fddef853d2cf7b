"""A model's subjects as lines of exported code, which turn the typical subject's `f` into each row's own."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..fitting.model import Model
from ..formula.tree import Language
from ..likelihoods.base import StanCode
from ..subjects.pooling import LEAN, Effect, Grouping
from ..subjects.words import column_in_words
from ..warp import ClosedForm
from .formula_source import FormulaSource

_MOVED = {
    "identity": "{typical} + {shift}",
    "log": "{typical} * {xp}exp({shift})",
    "logit": "{typical} / ({typical} + (1 - {typical}) * {xp}exp(-{shift}))",
}
_NORMAL = {
    "numpyro": "numpyro.sample(name, dist.Normal().expand([count]).to_event(1))",
    "pymc": "pm.Normal(name, shape=count)",
}
_SHIFTS = '''\
def shifts(name, labels, medians, deviations, correlated):
    """Each row's effects, as (effects, rows). Their spreads are log-normal."""
    if labels is None:
        raise ValueError(f"Give `{{name}}` beside `y`, as the rows are not independent.")
    codes = np.unique(labels, return_inverse=True)[1].ravel()
    size, count = len(medians), int(codes.max()) + 1
    spreads = np.array(medians) * xp.exp(np.array(deviations) * normal(f"{{name}}_spread_scores", size))
    scores = normal(f"{{name}}_scores", size * count).reshape((size, count))
    if correlated:
        below = np.eye(size**2)[np.tri(size, k=-1, dtype=bool).ravel()]
        leans = xp.sinh({lean} * normal(f"{{name}}_leans", len(below)))
        root = np.eye(size) + xp.dot(leans, below).reshape((size, size))
        scores = xp.dot(root / xp.sqrt((root**2).sum(axis=1, keepdims=True)), scores)
    return ({record}(f"{{name}}_spreads", spreads)[:, None] * scores)[:, codes]
'''


class _Column(NamedTuple):
    name: str  # in the code
    grouping: Grouping
    medians: list[float]  # a level's and a slope's in the function's own units, or their logarithm's
    deviations: list[float]

    @property
    def is_correlated(self) -> bool:
        return self.grouping.hyper_count > len(self.medians)


def subject_columns(model: Model) -> dict[str, tuple[str, str]]:
    """As `Likelihood.columns`."""
    stated = model.scene.subjects or ()
    meaning = "each row's label in {}, with which it shares {}"
    return {
        own.name: (
            "None",
            meaning.format(column_in_words(stated[own.grouping.index]), _in_words(own.grouping)),
        )
        for own in _columns(model)
    }


def python_lines(model: Model, library: str, formula: FormulaSource | None) -> Iterator[str]:
    """For a function `curve`, whose values at `x` are `f`."""
    if model.pooling is None:
        return
    yield f"normal = lambda name, count: {_NORMAL[library]}\n"
    yield _SHIFTS.format(
        lean=LEAN, record="pm.Deterministic" if library == "pymc" else "numpyro.deterministic"
    )
    for own in _columns(model):
        spreads = f"{own.medians}, {own.deviations}, {own.is_correlated}"
        yield f'of_{own.name} = shifts("{own.name}", {own.name}, {spreads})'
    if formula and (moved := _moved(model, formula, "python")):
        entries = ", ".join(f"{name!r}: {code}" for name, code in moved.items())
        yield f"f = curve(x, lambda typical: {{{entries}}})"
    if any(each.feature is not None for each in model.pooling.effects):
        axes = ClosedForm.of(model.scene.input_scaling)
        scaling = f"{axes.warps}, np.array({axes.centre}), np.array({axes.scale})"
        yield f"along = to_scaled(as_array(x).reshape((-1, {len(axes.centre)})), {scaling})"
    if added := _added(model, "python"):
        yield f"f = f * xp.exp({added})" if model.scene.models_logarithm else f"f = f + {added}"


def stan_lines(model: Model, formula: FormulaSource | None) -> StanCode:
    """Its statements declare `own_f`."""
    if model.pooling is None:
        return StanCode((), ())
    data, statements, parameters, prepared = [], [], [], []
    for own in _columns(model):
        name, size = own.name, len(own.medians)
        leans = own.grouping.hyper_count - size
        data.append(f"array[observed * N] int<lower=1> {name};  // each row's subject, numbered from 1")
        prepared.append(f"int {name}_count = observed ? max({name}) : 0;")
        parameters.append(f"vector[observed * {size + leans}] {name}_spread_scores;")
        parameters.append(f"matrix[{size}, {name}_count] {name}_scores;")
        statements += [
            f"{name}_spread_scores ~ std_normal();",
            f"to_vector({name}_scores) ~ std_normal();",
            f"matrix[{size}, {size}] {name}_root = identity_matrix({size});",
        ]
        for index, (row, column) in enumerate(np.argwhere(np.tri(size, k=-1))[:leans] + 1, size + 1):
            statements.append(f"{name}_root[{row}, {column}] = sinh({LEAN} * {name}_spread_scores[{index}]);")
        statements += [
            f"vector[{size}] {name}_spreads = {own.medians}'",
            f"  .* exp({own.deviations}' .* {name}_spread_scores[1 : {size}]);",
            f"vector[{size}] {name}_scales = {name}_spreads ./ sqrt(rows_dot_self({name}_root));",
            f"matrix[{size}, N] of_{name}",
            f"  = (diag_pre_multiply({name}_scales, {name}_root) * {name}_scores)[ : , {name}];",
        ]
    if any(each.feature is not None for each in model.pooling.effects):
        axes = ClosedForm.of(model.scene.input_scaling)
        prepared.append(f"matrix[N, {len(axes.centre)}] along;")
        prepared += [f"along[ : , {index + 1}] = {axes.in_stan(index)};" for index in range(len(axes.centre))]
    value = "f[n]"
    if formula and (moved := _moved(model, formula, "stan")):
        places = [f"places[n, {index + 1}]" for index in range(len(formula.inputs))]
        arguments = [moved.get(name, f"f_{name.strip('_')}") for name in formula.parameters]
        value = f"formula({', '.join([*places, *arguments])})"
    if added := _added(model, "stan"):
        value = f"{value} * exp({added})" if model.scene.models_logarithm else f"{value} + {added}"
    statements += ["vector[N] own_f;", "for (n in 1 : N) {", f"  own_f[n] = {value};", "}"]
    return StanCode(data, statements, parameters, prepared)


def _columns(model: Model) -> Iterator[_Column]:
    groupings = sorted(model.pooling.groupings, key=lambda each: each.index) if model.pooling else []
    unit = float(model.units.output_range.half_width[0])
    for grouping in groupings:
        name = "subject" if len(groupings) == 1 else f"subject_{grouping.index + 1}"
        medians = [
            float(f"{each.median * (1 if each.parameters else unit):.8g}") for each in grouping.effects
        ]
        yield _Column(name, grouping, medians, [each.deviation for each in grouping.effects])


def _in_words(grouping: Grouping) -> str:
    return ", ".join(
        each.name if each.feature is None else f"the slope along {each.name}" for each in grouping.effects
    )


def _shift(model: Model, effect: Effect, language: Language) -> str:
    """The sum over the columns that have this effect."""
    parts = [
        f"of_{own.name}[{index + 1}, n]" if language == "stan" else f"of_{own.name}[{index}]"
        for own in _columns(model)
        for index, each in enumerate(own.grouping.effects)
        if each == effect
    ]
    return parts[0] if len(parts) == 1 else f"({' + '.join(parts)})"


def _moved(model: Model, formula: FormulaSource, language: Language) -> dict[str, str]:
    """By identifier, each parameter that differs by subject."""
    assert model.pooling is not None
    found = {}
    for effect in model.pooling.effects:
        for name in (formula.parameters[index] for index in effect.parameters):
            typical = f"f_{name.strip('_')}" if language == "stan" else f"typical[{name!r}]"
            prefix = "" if language == "stan" else "xp."
            found[name] = _MOVED[effect.link].format(
                typical=typical, shift=_shift(model, effect, language), xp=prefix
            )
    return found


def _added(model: Model, language: Language) -> str:
    """The levels and the slopes, along inputs whose ranges are [−1, 1]."""
    assert model.pooling is not None
    terms = []
    for effect in [each for each in model.pooling.effects if not each.parameters]:
        terms.append(_shift(model, effect, language))
        if effect.feature is not None:
            terms[-1] += (
                f" * along[n, {effect.feature + 1}]"
                if language == "stan"
                else f" * along[:, {effect.feature}]"
            )
    return " + ".join(terms)
