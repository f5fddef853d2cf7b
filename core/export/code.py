"""The prior as NumPyro or PyMC code that needs nothing of priorpad. Its pieces are in assets/export."""

import re
import textwrap
from collections.abc import Iterator
from string import Template
from typing import Any

import numpy as np

from priorpad.assets import ROOT

from ..arrays import Floats
from ..beliefs.costs import ODDS_SCALE
from ..beliefs.words import describe
from ..fitting.clauses import Clause
from ..fitting.density import NOISE_SCALE, NOISE_SHAPE
from ..fitting.model import Model
from ..fitting.pooling import PooledResult, shares
from ..fitting.result import Result

LIBRARIES = {"numpyro": "NumPyro", "pymc": "PyMC"}
_ACTIVATIONS = {
    "tanh": ("xp.tanh(z)", "1 - xp.tanh(z) ** 2"),
    "rbf": ("xp.exp(-z * z)", "-2 * z * xp.exp(-z * z)"),
    "softplus": ("softplus(z)", "sigmoid(z)"),
}


def prior_code(result: Result, library: str) -> str:
    """`result` has only to have its odds calibrated."""
    model = result.model
    own = _pieces(library)
    common = _pieces("common")
    scene = model.scene
    pooled = result.experts if isinstance(result, PooledResult) else {}
    runs: dict[str | None, Result] = {**pooled} if pooled else {None: result}  # type: ignore[dict-item]
    costs = dict.fromkeys(_cost_name(clause) for run in runs.values() for clause in run.model.clauses)
    activation, slope = _ACTIVATIONS[model.architecture.activation]
    variance = NOISE_SCALE * scene.output_scaling.half_width[0] ** 2
    noise = scene.output.noise or Template(own["noise"]).substitute(
        shape=NOISE_SHAPE, scale=f"{variance:.6g}"
    )
    likelihood = own["log" if scene.output.scale == "log" else scene.output.type]
    blanks = {
        "output": ("xp.exp({})" if scene.output.scale == "log" else "{}").format(
            "OUTPUT_CENTRE + OUTPUT_SCALE * scaled"
        ),
        "level_size": " / size" * (model.architecture.inputs > 1),
        "likelihood": Template(likelihood).substitute(noise=noise),
        "example": _wrapped(model.probes[np.linspace(0, len(model.probes) - 1, 5).astype(int)], 8),
    }
    functions = [own["prior"], common["network"], *(common[name] for name in costs), common["penalty"]]
    example = [own["pooled example" if pooled else "example"], own["main"]]
    imports = (
        own["imports"]
        if "softplus" in activation
        else re.sub(r".*import sigmoid, softplus\n", "", own["imports"])
    )
    parts = [
        "\n".join([*_header(result, library), "", imports, "", *_constants(model)]),
        *(Template(piece).substitute(blanks) for piece in functions),
        f"def activation(z):\n    return {activation}",
        *[f"def activation_slope(z):\n    return {slope}"] * ("cosines" in costs),
        "\n".join(_beliefs(runs, model)),
        *(Template(piece).substitute(blanks) for piece in example),
    ]
    return "\n\n\n".join(parts) + "\n"


def _pieces(name: str) -> dict[str, str]:
    _, *parts = re.split(
        r"^## (.*)\n", (ROOT / "export" / f"{name}.txt").read_text(encoding="utf-8"), flags=re.M
    )
    return {title: body.strip() for title, body in zip(parts[::2], parts[1::2], strict=True)}


def _comment(text: str, indent: str = "") -> list[str]:
    """Users' words, on lines that nothing in them can end."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return textwrap.wrap(printable, 100, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}#   ")


def _header(result: Result, library: str) -> Iterator[str]:
    scene = result.scene
    call = f"prior(expert={scene.experts[0].name!a})" if scene.experts else "prior()"
    # Python would read a "coding:" in the first two lines, so no user's words go there.
    yield f'"""A prior over functions for {LIBRARIES[library]}, from priorpad. Run it for an example."""'
    yield ""
    output = f"the log-odds of {scene.event}" if scene.classifies else scene.output_name
    units = {axis.name: axis.unit for axis in scene.inputs}
    inputs = ", ".join(name + f" ({units.get(name)})" * bool(units.get(name)) for name in scene.features)
    unit = f" ({scene.output.unit})" * bool(scene.output.unit)
    yield from _comment(f"In your model, write f = {call}. Then f(x) is {output}{unit} at x: {inputs}.")
    for text in filter(None, [scene.title, scene.note]):
        yield from _comment(text)
    for text in result.warnings:
        yield from _comment(f"Warning: {text}")


def _constants(model: Model) -> Iterator[str]:
    units = model.units
    shapes = model.architecture.shapes
    ends = np.cumsum([rows * columns for rows, columns in shapes])
    scales = [
        (float(f"{model.scales[end - r * c]:.8g}"), float(f"{model.scales[end - 1]:.8g}"))
        for end, (r, c) in zip(ends, shapes, strict=True)
    ]
    yield f"SIZE = {model.architecture.size}  # weights, each standard normal before the beliefs"
    yield f"SHAPES = {shapes}"
    yield f"SCALES = {scales}  # of each layer's weights and biases"
    yield f"LOG_INPUTS = {np.resize(units.inputs.log, model.architecture.inputs).tolist()}"
    yield f"INPUT_CENTRE = np.array({units.inputs.centre.tolist()})"
    yield f"INPUT_SCALE = np.array({units.inputs.half_width.tolist()})"
    yield f"OUTPUT_CENTRE = {float(units.output.centre[0])}"
    yield f"OUTPUT_SCALE = {float(units.output.half_width[0])}"
    yield f"SMOOTHING = {model.scene.network.smoothing}"
    if model.scene.experts:
        yield f"WEIGHTS = {shares(model)!a}  # of the experts in the pool"


def _cost_name(clause: Clause) -> str:
    return "interval" if clause.is_interval else clause.kind


def _beliefs(runs: dict[str | None, Result], model: Model) -> Iterator[str]:
    yield "# For each belief: its cost, the tilt that gives stated odds, and its points in scaled units."
    yield "BELIEFS = {"
    for expert, run in runs.items():
        yield f"    {expert!a}: ["
        for clause in run.model.clauses:
            belief = model.scene.beliefs[clause.index]
            tilt = run.tilt(clause.index)
            yield from _comment(
                describe(belief, model.scene) + f". {belief.note}" * bool(belief.note), " " * 8
            )
            odds = (
                None if tilt is None else {"tilt": tilt, "scale": 1.0 if clause.is_interval else ODDS_SCALE}
            )
            yield f"        ({_cost_name(clause)}, {odds}, {{"
            for name, array in _arrays(clause, model.architecture.inputs).items():
                yield f'            "{name}": {_wrapped(array, 16)},'
            yield "        }),"
        yield "    ],"
    yield "}"


def _arrays(clause: Clause, inputs: int) -> dict[str, Any]:
    x = clause.rows[:, :inputs]
    rest = clause.rows[:, inputs:]
    if clause.kind == "bends":
        return {"x": x, "factor": rest[:, 0]}
    if clause.kind == "values":
        columns = dict(zip(["low", "high", "weight"][: 3 - clause.is_interval], rest.T, strict=False))
    else:
        second = "direction" if clause.kind == "cosines" else "moved"
        columns = {second: rest[:, :-2], "rising": rest[:, -2], "level": rest[:, -1]}
    # A column that is the same all the way down is written once.
    return {"x": x} | {
        name: c[0] if name != "moved" and np.all(c == c[0]) else c for name, c in columns.items()
    }


def _wrapped(array: Floats, indent: int) -> str:
    def spelled(value: Any) -> str:
        return (
            f"[{','.join(map(spelled, value))}]" if isinstance(value, list) else repr(float(f"{value:.8g}"))
        )

    listed = array.tolist()
    text = f"[{', '.join(map(spelled, listed))}]" if isinstance(listed, list) else spelled(listed)
    return textwrap.fill(
        text, 110, initial_indent=" " * (indent + 8), subsequent_indent=" " * indent
    ).lstrip()
