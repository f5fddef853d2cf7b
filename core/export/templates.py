"""What every exported program shares: the templates of assets/export, and its opening words."""

import textwrap
from collections.abc import Iterator
from functools import cache
from typing import Any

import jinja2
import numpy as np

from priorpad.assets import ROOT

from ..arrays import Floats
from ..findings import finding_lines
from ..fitting.expert_weights import stated_weights
from ..fitting.model import Model
from ..likelihoods.counts import CountLikelihood
from ..results.result import Result
from ..scene import Scene
from ..units import Units

LIBRARIES = {"numpyro": "NumPyro", "pymc": "PyMC"}


def runs_by_expert(result: Result) -> dict[str | None, Result]:
    """A scene without experts has one, called None."""
    return dict(result.experts.items()) or {None: result}


def python_program(result: Result, library: str, body: str, units: Units, **values: Any) -> str:
    """The template `body` within that of one of LIBRARIES. Its `to_scaled` leads to `units`."""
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
