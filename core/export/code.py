"""A network's prior as NumPyro or PyMC code that needs nothing of priorpad, from assets/export."""

import textwrap
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import jinja2
import numpy as np

from priorpad.assets import ROOT

from ..arrays import Floats
from ..beliefs.cost import ODDS_SCALE, ExportedCost
from ..beliefs.kinds import kind_of
from ..beliefs.words import describe
from ..errors import InputError
from ..fitting.pooling import PooledResult, shares
from ..fitting.result import Result
from ..likelihoods.counting import OfCounts
from ..models.inferred_wiggle import MEAN_SQUARES, MOST_LOG_WIGGLE, InferredWiggle
from ..models.network import Architecture
from ..scene import Scene

LIBRARIES = {"numpyro": "NumPyro", "pymc": "PyMC"}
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
    """A Python file for one of LIBRARIES. `result` has only to have its odds calibrated."""
    model = result.model
    wiggle = model.family if isinstance(model.family, InferredWiggle) else None
    network = wiggle.family if wiggle else model.family
    if not isinstance(network, Architecture):
        raise InputError("only a network's prior can be written as code.")
    runs = result.experts.items() if isinstance(result, PooledResult) else [(None, result)]
    beliefs = {expert: list(_beliefs(run)) for expert, run in runs}
    costs = {belief.cost.name: belief.cost for own in beliefs.values() for belief in own}.values()
    activation, slope = _ACTIVATIONS[network.activation]
    return (
        _templates()
        .get_template(f"{library}.py.jinja")
        .render(
            library=LIBRARIES[library],
            about=[*_about(model.scene), *(f"Warning: {text}" for text in result.warnings)],
            scene=model.scene,
            network=network,
            size=model.family.size,
            wiggle=wiggle and _wiggle_constants(wiggle),
            scales=_layer_scales(network, model.scales[: network.size]),
            units=model.units,
            log_inputs=np.resize(model.units.inputs.log, network.inputs).tolist(),
            linear_below=np.resize(model.units.inputs.linear_below, network.inputs).tolist(),
            shares=shares(model),
            costs=costs,
            first_with_gradient=next((cost for cost in costs if cost.needs_gradient), None),
            activation=activation,
            activation_slope=slope,
            beliefs=beliefs,
            likelihood=model.likelihood.exported(library, model.scene, model.units),
            counted=isinstance(model.likelihood, OfCounts),
            example=model.probes[np.linspace(0, len(model.probes) - 1, 5).astype(int)],
        )
    )


@cache
def _templates() -> jinja2.Environment:
    """They make Python, so users' words go in only through `comment` and `literal`."""
    loader = jinja2.FileSystemLoader(ROOT / "export")
    found = jinja2.Environment(loader=loader, trim_blocks=True, undefined=jinja2.StrictUndefined)
    found.filters |= {"comment": _comment, "literal": ascii, "numbers": _numbers}
    return found


def _about(scene: Scene) -> Iterator[str]:
    call = f"prior(expert={scene.experts[0].name!a})" if scene.experts else "prior()"
    output = f"the log-odds of {scene.event}" if scene.predicts_chance else scene.quantity
    units = {axis.name: axis.unit for axis in scene.inputs}
    inputs = ", ".join(_with_unit(name, units.get(name)) for name in scene.features)
    value = _with_unit(output, scene.output.unit)
    yield f"In your model, write f = {call}. Then f(x) is {value} at x: {inputs}."
    yield from filter(None, [scene.title, scene.note])


def _with_unit(name: str, unit: str | None) -> str:
    return f"{name} ({unit})" if unit else name


def _wiggle_constants(family: InferredWiggle) -> dict[str, Any]:
    mean_square = MEAN_SQUARES[family.family.activation]
    return {"most": MOST_LOG_WIGGLE, "variance": _short(family.first_variance), "mean_square": mean_square}


def _layer_scales(network: Architecture, scales: Floats) -> list[tuple[float, float]]:
    """Of each layer's weights and biases."""
    ends = np.cumsum([rows * columns for rows, columns in network.shapes])
    return [(_short(layer[0]), _short(layer[-1])) for layer in np.split(scales, ends[:-1])]


def _beliefs(result: Result) -> Iterator[_ExportedBelief]:
    model = result.model
    for clause in model.clauses:
        belief = model.scene.beliefs[clause.index]
        words = ". ".join(filter(None, [describe(belief, model.scene), belief.note]))
        cost = kind_of(belief).exported(belief, clause.rows, model.architecture.inputs)
        tilt = result.tilt(clause.index)
        scale = 1.0 if clause.tilts_its_row else ODDS_SCALE
        yield _ExportedBelief(words, cost, None if tilt is None else {"tilt": tilt, "scale": scale})


def _comment(text: str, indent: int = 0) -> str:
    """Users' words, on lines that nothing in them can end."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    margin = " " * indent
    return textwrap.fill(printable, 100, initial_indent=f"{margin}# ", subsequent_indent=f"{margin}#   ")


def _short(value: float) -> float:
    return float(f"{value:.8g}")


def _numbers(array: Floats, indent: int) -> str:
    def spelled(value: Any) -> str:
        return f"[{','.join(map(spelled, value))}]" if isinstance(value, list) else repr(_short(value))

    listed = array.tolist()
    text = f"[{', '.join(map(spelled, listed))}]" if isinstance(listed, list) else spelled(listed)
    wrapped = textwrap.fill(text, 110, initial_indent=" " * (indent + 8), subsequent_indent=" " * indent)
    return wrapped.lstrip()
