"""The prior as a program that needs nothing of priorpad, from the templates in assets/export.

In the full prior, for NumPyro or PyMC, the beliefs are a factor. The compact prior, also for Stan, has no
factor, and so is sampled forwards.
"""

import json
import re
import textwrap
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import jinja2
import numpy as np

from priorpad.assets import ROOT

from .. import thresholds
from ..arrays import Floats
from ..beliefs.kind import ODDS_SCALE, ExportedCost
from ..beliefs.kinds import kind_of
from ..beliefs.words import describe
from ..compact.copula import Mixture
from ..compact.linear import LinearPrior, linear_prior, scaled_units
from ..compact.marginals import declared_marginal
from ..compact.named import named_priors
from ..errors import InputError
from ..findings import Code, Finding, finding_lines
from ..fitting.expert_weights import stated_weights
from ..fitting.model import Model
from ..fitting.workers import with_stiffened
from ..formula.tree import Language
from ..likelihoods.base import StanCode
from ..models.kind import model_kind
from ..models.parametric import LEAST_RATE, SCORES, prior_numbers
from ..models.smooth.basis import Basis
from ..results.result import Result
from ..scene import Scene
from ..space import Units
from ..warp import ClosedForm
from .basis_source import basis_source
from .formula_source import FormulaSource, formula_source, quantile_source
from .subjects_source import python_lines, stan_lines, subject_columns

LIBRARIES = {"numpyro": "NumPyro", "pymc": "PyMC"}


class _ExportedBelief(NamedTuple):
    words: str
    cost: ExportedCost
    odds: dict[str, float] | None


def prior_code(result: Result, library: str) -> str:
    """The full prior as a Python file.

    Args:
        result: It has only to have its odds calibrated.
        library: "numpyro" or "pymc".
    """
    model = result.model
    beliefs = {expert: list(_exported_beliefs(run)) for expert, run in runs_by_expert(result).items()}
    costs = {belief.cost.name: belief.cost for own in beliefs.values() for belief in own}.values()
    if formula := formula_source(model, "python"):
        function = _parametric(model, formula)
    elif isinstance(basis := model.family.basis, Basis):
        function = {"basis": basis_source(basis, model.scene, "python")}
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


def _exported_beliefs(result: Result) -> Iterator[_ExportedBelief]:
    model = with_stiffened(result.model, result.posterior.stiffened if result.posterior else {})
    for clause in model.clauses:
        belief = model.scene.beliefs[clause.index]
        words = ". ".join(filter(None, [describe(belief, model.scene), belief.note]))
        kind = kind_of(belief)
        cost = kind.exported(kind.imposed_as(belief, model.scene), clause.rows, model.architecture.inputs)
        tilt = result.tilt(clause.index)
        scale = 1.0 if clause.tilts_its_row else ODDS_SCALE
        yield _ExportedBelief(words, cost, None if tilt is None else {"tilt": tilt, "scale": scale})


class _ExpertsPrior(NamedTuple):
    size: int
    notes: list[str]  # what it is, and how close to the full prior
    missed: list[int]  # the beliefs, by index
    arrays: dict[str, Any]


def compact_lacks(scene: Scene) -> str | None:
    """What a compact prior needs that the scene is not, if anything."""
    if scene.sketchable or scene.parameters:
        return None
    if not model_kind(scene).has_basis:
        return "the smooth model, a formula, or one or two numeric inputs"
    # Among more inputs a few normal coefficients cannot be relied on to keep a belief.
    if len(scene.inputs) > 2 and any(belief.imposed for belief in scene.beliefs):
        return "one or two inputs where there are beliefs"
    return None


def compact_code(result: Result, library: str) -> str:
    """The compact prior as a Python file.

    Args:
        result: One whose prior is finished.
        library: "numpyro" or "pymc".
    """
    body = "compact_formula" if result.scene.parameters else "compact_linear"
    return python_program(
        result, library, body, scaled_units(result.model), compact=True, **_values(result, "python")
    )


def stan_code(result: Result) -> str:
    """The compact prior of a finished prior as a Stan program, which can also observe rows."""
    model = result.model
    scene = model.scene
    places = model.probes[[0, -1]]
    example = {"N": 2, "x": (places[:, 0] if places.shape[1] == 1 else places).tolist(), "observed": 0}
    values = _values(result, "stan")
    rows = model.likelihood.stan_code(scene)
    if model.pooling is not None:
        rows = rows._replace(statements=[re.sub(r"\bf\b", "own_f", line) for line in rows.statements])
    parts = zip(stan_lines(model, values["formula"]), rows, strict=True)
    code = StanCode(*([*first, *second] for first, second in parts))
    return render(
        "compact.stan.jinja",
        model,
        scaled_units(result.model),
        about=[f"f is {subject(scene)}.", *remarks(result)],
        data_example=json.dumps(example | ({"expert": 1} if scene.experts else {})),
        likelihood=code,
        more_data=[re.findall(r"(\w+);", line)[0] for line in code.data],
        own_count=model.likelihood.own_count(len(scene.features)),
        **values,
    )


def shortfalls(result: Result) -> list[Finding]:
    """A finding for each belief that the compact prior does not meet. Its file has the figures."""
    missed = sorted(
        {index for run in runs_by_expert(result).values() for index in _prior(run, "python").missed}
    )
    text = "The compact prior misses belief {}. The file says by how much."
    return [
        Finding(Code.COMPACT_MISSES_BELIEF, "caution", text.format(i + 1), {"belief": i + 1}) for i in missed
    ]


def _values(result: Result, language: Language) -> dict[str, Any]:
    if lack := compact_lacks(result.scene):
        raise InputError(f"a compact prior needs {lack}.")
    priors = {expert: _prior(run, language) for expert, run in runs_by_expert(result).items()}
    basis = next(iter(priors.values())).arrays.get("basis")
    return {
        "formula": formula_source(result.model, language),
        "priors": priors,
        "mixes": any(own.arrays.get("mixture") for own in priors.values()),
        "basis": basis and basis_source(basis, result.scene, language),
        "own_basis": result.model.kind.has_basis,
    }


def _prior(result: Result, language: Language) -> _ExpertsPrior:
    if result.scene.parameters:
        found = named_priors(result.prior)
        joint = found.joint
        first = 1 if language == "stan" else 0
        values = [
            quantile_source(marginal, f"u[{index}]", language)
            for index, marginal in enumerate(joint.marginals, start=first)
        ]
        dependence: dict[str, Any] = (
            {"factor": None, "mixture": joint.normals}
            if isinstance(joint, Mixture)
            else {"factor": joint.factor, "mixture": None}
        )
        missed = found.closeness.missed(thresholds.ODDS_MISS)
        return _ExpertsPrior(len(values), found.text.splitlines(), missed, dependence | {"formulas": values})
    model = result.model
    if isinstance(basis := model.family.basis, Basis) and not model.has_beliefs:
        own = LinearPrior.without_beliefs(model, basis)
        return _ExpertsPrior(
            own.size, ["No belief is imposed, so this is exactly the model's prior."], [], vars(own)
        )
    linear, closeness = linear_prior(result.prior)
    what = (
        f"It has {model.kind.noun}'s own basis and hierarchy of scales, moved to keep the beliefs."
        if basis
        else f"A cubic spline of {linear.size} standard normal numbers stands in for {model.kind.noun}. "
        "It is meant for the inputs' ranges, and is level beyond them."
    )
    notes = [what, *closeness.lines(thresholds.ODDS_MISS)]
    return _ExpertsPrior(linear.size, notes, closeness.missed(thresholds.ODDS_MISS), vars(linear))


def runs_by_expert(result: Result) -> dict[str | None, Result]:
    """Each expert's run by name. A scene without experts has one, called None."""
    return dict(result.experts.items()) or {None: result}


def python_program(result: Result, library: str, body: str, units: Units, **values: Any) -> str:
    """Renders a program for NumPyro or PyMC.

    Args:
        result: The run that it is of.
        library: One of LIBRARIES.
        body: The template that goes inside the library's own.
        units: Those that its `to_scaled` leads to.
        **values: For the templates.
    """
    model = result.model
    scene = model.scene
    call = f"prior(expert={scene.experts[0].name!a})" if scene.experts else "prior()"
    observing = model.likelihood.exported(library, scene, units)
    return render(
        f"{library}.py.jinja",
        model,
        units,
        body=f"{body}.py.jinja",
        library=LIBRARIES[library],
        about=[f"In your model, write f = {call}. Then f(x) is {subject(scene)}.", *remarks(result)],
        likelihood="\n".join([*python_lines(model, library, values.get("formula")), observing]),
        columns=model.likelihood.columns | subject_columns(model),
        **{"compact": False, "source": "", "formula": None, "basis": None} | values,
    )


def render(template: str, model: Model, units: Units, **values: Any) -> str:
    inputs = len(model.scene.features)
    return (
        _templates()
        .get_template(template)
        .render(
            scene=model.scene,
            units=units,
            axes=ClosedForm.of(units.inputs),
            log_inputs=np.resize(units.inputs.log, inputs).tolist(),
            linear_below=np.resize(units.inputs.linear_below, inputs).tolist(),
            shares=stated_weights(model.scene),
            moves_parameters=bool(model.pooling and model.pooling.moves_parameters),
            other_axes=bool(model.scene.output.noise_varies or model.pooling),
            example=model.probes[np.linspace(0, len(model.probes) - 1, 5).astype(int)],
            **values,
        )
    )


def subject(scene: Scene) -> str:
    """As in "response at x: dose (mg)"."""
    output = f"the log-odds of {scene.event}" if scene.predicts_chance else scene.quantity
    units = {axis.name: axis.unit for axis in scene.inputs}
    inputs = ", ".join(_with_unit(name, units.get(name)) for name in scene.features)
    return f"{_with_unit(output, scene.output.unit)} at x: {inputs}"


def remarks(result: Result) -> Iterator[str]:
    yield from filter(None, [result.scene.title, result.scene.note])
    model = result.model
    if model.family.basis and len(model.data):
        chosen = (
            "terms, their scales and its warped axes" if model.units.warp.bends else "terms and their scales"
        )
        yield (
            f"The model's {chosen} were chosen on the scene's {len(model.data):,} rows. Hide the data "
            "to export it without that choice."
        )
    yield from finding_lines(result.findings)


def short(value: float, digits: int = 8) -> float:
    return float(f"{value:.{digits}g}")


@cache
def _templates() -> jinja2.Environment:
    """They make code, so users' words go in only through `comment` and `literal`."""
    loader = jinja2.FileSystemLoader(ROOT / "export")
    found = jinja2.Environment(loader=loader, trim_blocks=True, undefined=jinja2.StrictUndefined)
    found.filters |= {"comment": _comment, "literal": ascii, "numbers": _numbers}
    return found


def _with_unit(name: str, unit: str | None) -> str:
    return f"{name} ({unit})" if unit else name


def _comment(text: str, indent: int = 0, sign: str = "#") -> str:
    """Users' words, on lines that nothing in them can end."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    margin = " " * indent + sign
    return textwrap.fill(printable, 100, initial_indent=f"{margin} ", subsequent_indent=f"{margin}   ")


def _numbers(array: Floats, indent: int, digits: int = 8) -> str:
    """Eight digits do for scaled units. The user's own may hold little but an offset in them."""

    def spelled(value: Any) -> str:
        if isinstance(value, list):
            return f"[{','.join(map(spelled, value))}]"
        return str(int(value)) if isinstance(value, bool) else repr(short(value, digits))

    listed = array.tolist()
    text = f"[{', '.join(map(spelled, listed))}]" if isinstance(listed, list) else spelled(listed)
    wrapped = textwrap.fill(
        text, 110, initial_indent=" " * (indent + 8), subsequent_indent=" " * indent, break_long_words=False
    )
    return wrapped.lstrip()
