"""The prior as a program that needs nothing of priorpad, from the templates in assets/export.

In the full prior, for NumPyro or PyMC, the beliefs are a factor. The compact prior, also for Stan, has few
parameters and no factor, and so is sampled forwards.
"""

import json
import textwrap
from collections.abc import Iterator
from dataclasses import replace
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
from ..compact.marginals import declared_marginal
from ..compact.named import named_priors
from ..compact.spline import SOFTNESS, padded, spline_prior
from ..errors import InputError
from ..findings import Code, Finding, finding_lines
from ..fitting.expert_weights import stated_weights
from ..fitting.model import Model
from ..fitting.workers import with_stiffened
from ..formula.tree import Language
from ..likelihoods.counts import CountLikelihood
from ..models.parametric import LEAST_RATE, SCORES, prior_numbers
from ..results.result import Result
from ..scene import AnyScene, Scene
from ..space import Units
from .formula_source import FormulaSource, formula_source, quantile_source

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
        cost = kind_of(belief).exported(belief, clause.rows, model.architecture.inputs)
        tilt = result.tilt(clause.index)
        scale = 1.0 if clause.tilts_its_row else ODDS_SCALE
        yield _ExportedBelief(words, cost, None if tilt is None else {"tilt": tilt, "scale": scale})


class _ExpertsPrior(NamedTuple):
    size: int
    notes: list[str]  # what it is, and how close to the full prior
    missed: list[int]  # the beliefs, by index
    arrays: dict[str, Any]


def has_compact_form(scene: AnyScene) -> bool:
    return isinstance(scene, Scene) and (scene.sketchable or bool(scene.parameters))


def compact_code(result: Result, library: str) -> str:
    """The compact prior as a Python file.

    Args:
        result: One whose prior is finished.
        library: "numpyro" or "pymc".
    """
    body = "compact_formula" if result.scene.parameters else "compact_spline"
    return python_program(result, library, body, _units(result), compact=True, **_values(result, "python"))


def stan_code(result: Result) -> str:
    """The compact prior of a finished prior as a Stan program, which can also observe rows."""
    model = result.model
    scene = model.scene
    places = model.probes[[0, -1]]
    example = {"N": 2, "x": (places[:, 0] if places.shape[1] == 1 else places).tolist(), "observed": 0}
    return render(
        "compact.stan.jinja",
        model,
        _units(result),
        about=[f"f is {subject(scene)}.", *remarks(result)],
        data_example=json.dumps(example | ({"expert": 1} if scene.experts else {})),
        likelihood=model.likelihood.stan_code(scene),
        own_count=model.likelihood.own_count(len(scene.features)),
        **_values(result, "stan"),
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
    if not has_compact_form(result.scene):
        raise InputError("a compact prior needs a formula, or one or two numeric inputs.")
    priors = {expert: _prior(run, language) for expert, run in runs_by_expert(result).items()}
    return {
        "formula": formula_source(result.model, language),
        "priors": priors,
        "mixes": any(own.arrays.get("mixture") for own in priors.values()),
        "softness": SOFTNESS,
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
    spline, closeness = spline_prior(result.prior)
    notes = [
        f"A quadratic spline of {spline.size} standard normal numbers stands in for "
        f"{result.model.kind.noun}. It is meant for the inputs' ranges, and levels off beyond them.",
        *closeness.lines(thresholds.ODDS_MISS),
    ]
    arrays = {
        "knots": [padded(each) for each in spline.knots],
        "order": np.array(spline.order, dtype=int).reshape(-1, 2).tolist(),
        "mean": spline.mean,
        "loadings": spline.loadings,
    }
    return _ExpertsPrior(spline.size, notes, closeness.missed(thresholds.ODDS_MISS), arrays)


def _units(result: Result) -> Units:
    """The ranges as [−1, 1], whatever the model's own."""
    units = result.model.units
    return replace(units, inputs=units.ranges, output=units.output_range)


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
    return render(
        f"{library}.py.jinja",
        model,
        units,
        body=f"{body}.py.jinja",
        library=LIBRARIES[library],
        about=[f"In your model, write f = {call}. Then f(x) is {subject(scene)}.", *remarks(result)],
        likelihood=model.likelihood.exported(library, scene, units),
        **{"compact": False, "source": "", "formula": None} | values,
    )


def render(template: str, model: Model, units: Units, **values: Any) -> str:
    inputs = len(model.scene.features)
    return (
        _templates()
        .get_template(template)
        .render(
            scene=model.scene,
            units=units,
            log_inputs=np.resize(units.inputs.log, inputs).tolist(),
            linear_below=np.resize(units.inputs.linear_below, inputs).tolist(),
            shares=stated_weights(model.scene),
            counted=isinstance(model.likelihood, CountLikelihood),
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
        return f"[{','.join(map(spelled, value))}]" if isinstance(value, list) else repr(short(value, digits))

    listed = array.tolist()
    text = f"[{', '.join(map(spelled, listed))}]" if isinstance(listed, list) else spelled(listed)
    wrapped = textwrap.fill(
        text, 110, initial_indent=" " * (indent + 8), subsequent_indent=" " * indent, break_long_words=False
    )
    return wrapped.lstrip()
