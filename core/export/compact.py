"""The compact prior as NumPyro, PyMC or Stan code: few parameters, no factor, and so sampled forwards."""

import json
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .. import thresholds
from ..compact import named, spline_prior
from ..compact.copula import Mixture
from ..compact.spline import padded
from ..errors import InputError
from ..findings import Code, Finding
from ..formula.tree import Language
from ..results.result import Result
from ..scene import AnyScene, Scene
from ..units import Units
from .formula_source import formula_source, quantile_source
from .templates import python_program, remarks, render, runs_by_expert, subject


class _ExpertsPrior(NamedTuple):
    size: int
    notes: list[str]  # what it is, and how close to the full prior
    missed: list[int]  # the beliefs, by index
    arrays: dict[str, Any]


def has_compact_form(scene: AnyScene) -> bool:
    return isinstance(scene, Scene) and (scene.sketchable or bool(scene.parameters))


def compact_code(result: Result, library: str) -> str:
    """A Python file for "numpyro" or "pymc". The prior of `result` is finished."""
    body = "compact_formula" if result.scene.parameters else "compact_spline"
    return python_program(result, library, body, _units(result), compact=True, **_values(result, "python"))


def stan_code(result: Result) -> str:
    """The same as a Stan program, which can also observe rows."""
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
    """Of the beliefs that the compact prior does not meet. Its file has the figures."""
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
        "softness": spline_prior.SOFTNESS,
    }


def _prior(result: Result, language: Language) -> _ExpertsPrior:
    if result.scene.parameters:
        found = named.named_priors(result.prior)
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
    spline, closeness = spline_prior.spline_prior(result.prior)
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
