"""A simulator scene's parts as lines of text, for typing on the page."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import scipy

from ..errors import InputError, at, quote
from ..formula import spell
from ..loading.resolve_simulator import observed_table
from ..scene.parameters import Parameter
from ..scene.simulator import SimulatorScene
from .belief_text import read_region, region_text
from .edits import change, describes_an_example

_NAME = r"(?:`(?P<quoted>[^`]+)`|(?P<bare>[^\s`~=]+))\s*"
_PAIR = r"(?P<ends>[^,]+,[^)\]]+)[)\]]\s*(?P<unit>.*)"
_GROUPED = re.compile(r"[-+−]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?")
_DECIMAL_COMMA = re.compile(r"[^.]*[0-9],(?![0-9]{3}\b)[0-9][^.]*")
_FRESH = dict.fromkeys(["title", "note", "prior_correlation"]) | dict.fromkeys(
    ["beliefs", "expectations", "predict_at"], ()
)
# By Stan's name and its number of arguments: SciPy's name, and its shapes, loc and scale.
_AS_IN_STAN: dict[tuple[str, int], Callable[..., tuple[str, list[float]]]] = {
    ("gamma", 2): lambda shape, rate: ("gamma", [shape, 0, _inverse(rate)]),
    ("inv_gamma", 2): lambda shape, scale: ("invgamma", [shape, 0, scale]),
    ("exponential", 1): lambda rate: ("expon", [0, _inverse(rate)]),
    ("lognormal", 2): lambda mu, sigma: ("lognorm", [sigma, 0, float(np.exp(min(mu, 700)))]),
    ("weibull", 2): lambda shape, scale: ("weibull_min", [shape, 0, scale]),
    ("student_t", 3): lambda *values: ("t", [*values]),
    ("binomial", 2): lambda *shapes: ("binom", [*shapes, 0, 1]),
}
_FORMS = {
    "parameters": (
        r"~\s*(?P<kind>\w+)\s*\((?P<values>[^)]*)\)\s*(?P<unit>.*)",
        "a ~ uniform(-2, 2) or b ~ normal(0, 0.5)",
    ),
    "noise": (
        r"~\s*(?i:(?P<kind>uniform|normal))\s*(?:\(\s*(?:0\s*,\s*1\s*)?\))?",
        "u ~ normal or w ~ uniform",
    ),
    "inputs": (rf"\sin\s*\[{_PAIR}", "dose in [0, 400] mg"),
    "latents": (r"=(?P<formula>.*)", "rate = exp(a + 0.1u)"),
    "outputs": (r"=(?P<formula>.*)", "y = a^2 + 0.3u"),
}


def texts(scene: SimulatorScene) -> dict[str, str]:
    """The text of each part, and of `observed`. A simulator written in code has no formulas."""
    written = scene.simulator.written_out
    lines = {
        "parameters": [f"{spell(p.name)} ~ {prior_text(p)} {p.unit or ''}" for p in scene.parameters],
        "noise": [f"{spell(name)} ~ {kind}" for name, kind in (written.noise or {}).items()],
        "inputs": [f"{spell(i.name)} in [{_listed(i.range or ())}] {i.unit or ''}" for i in scene.inputs],
        "latents": [f"{spell(name)} = {text}" for name, text in (written.latents or {}).items()],
        "outputs": [
            f"{spell(name)} = {text}" for name, text in scene.simulator.named_outputs.items() if text
        ],
        "observed": [_listed(row) for row in np.hstack(observed_table(scene)).tolist()],
    }
    return {
        part: "\n".join(" ".join(line.strip().splitlines()) for line in each) for part, each in lines.items()
    }


def read(scene: SimulatorScene, typed: Mapping[str, str]) -> dict[str, Any]:
    """The scene's keys for typed texts. A built-in stays one while its formulas are left as they are.

    Args:
        scene: The one that was shown.
        typed: A text for each key of `texts`.
    """
    changed = {part for part, text in texts(scene).items() if typed[part].strip() != text}
    parameters = [
        {"name": name, **_read_prior(found), "unit": found["unit"] or None}
        for name, found in _entries("parameters", typed)
    ]
    with at("observed"):
        width = sum(bool(line.strip()) for part in ("inputs", "outputs") for line in typed[part].splitlines())
        width = width or len(scene.output_names)
        rows = _observed_rows(typed["observed"], width)
    for key, given in [("parameters", parameters), ("observed", rows)]:
        if not given:
            raise InputError(f"{key}: this cannot be empty.")
    keys: dict[str, Any] = {"parameters": parameters, "observed": rows[0] if len(rows) == 1 else rows}
    renamed = tuple(parameter["name"] for parameter in parameters) != scene.parameter_names
    if changed - {"parameters", "observed"} or (renamed and typed["outputs"].strip()):
        inputs = [
            {"name": n, "range": _pair(f), "unit": f["unit"] or None} for n, f in _entries("inputs", typed)
        ]
        keys["simulator"] = {
            "inputs": inputs or None,
            "noise": {name: found["kind"].lower() for name, found in _entries("noise", typed)} or None,
            "latents": {name: found["formula"].strip() for name, found in _entries("latents", typed)} or None,
            "outputs": {name: found["formula"].strip() for name, found in _entries("outputs", typed)},
        }
    return keys


def retyped(scene: SimulatorScene, typed: Mapping[str, str]) -> SimulatorScene:
    """The scene with these texts: one for each key of `texts`, and the prior's "region"."""
    keys = read(scene, typed)
    is_another = _is_another(scene, typed)
    keys |= _FRESH if is_another else {}
    if "simulator" in keys:
        keys |= {key: None for key in ("title", "note") if describes_an_example(key, getattr(scene, key))}
        # A numeric ε and the scales were in the old outputs' units.
        epsilon = None if isinstance(scene.inference.epsilon, float) else scene.inference.epsilon
        keys["inference"] = scene.inference.model_dump() | {"epsilon": epsilon, "scale": "auto"}
    changed = change(scene, **keys, prior_region=None)
    if is_another and typed["region"].strip() == region_text(scene.prior_region):
        return changed
    with at("prior region"):
        spans = [parameter.span() for parameter in changed.parameters]
        region = read_region(typed["region"], changed.parameter_names, spans)
    return change(changed, prior_region=region)


def _is_another(scene: SimulatorScene, typed: Mapping[str, str]) -> bool:
    """Whether no output and no parameter is as it was, so that it is no mere change to this simulator."""

    def lines(text: str) -> set[str]:
        return {"".join(line.split()) for line in text.splitlines()} - {""}

    before = texts(scene)
    is_typed = bool(typed["outputs"].strip())
    return is_typed and not any(
        lines(before[part]) & lines(typed[part]) for part in ("parameters", "outputs")
    )


def _observed_rows(text: str, width: int) -> list[list[float]]:
    """A row on each line. One row may also run over several lines, and lone values may share a line."""
    lines = [line.strip("[](),; \t") for line in text.splitlines()]
    rows = [numbers(line, width) for line in lines if line]
    values = [value for row in rows for value in row]
    if width > 1:
        return [values] if len(values) == width else rows
    if len(values) > len(rows) and (doubtful := next(filter(_DECIMAL_COMMA.fullmatch, lines), None)):
        raise InputError(
            f"{quote(doubtful)} could be one value or two. Write a decimal point, or add a space."
        )
    return [[value] for value in values]


def numbers(line: str, count: int | None = None) -> list[float]:
    """The numbers on a line.

    Args:
        line: They are parted by commas, semicolons or spaces.
        count: How many are expected. A comma groups thousands, as in 1,500, unless parting there gives as
            many.
    """
    texts = re.split(r"\s*[,;]\s*|\s+", line.strip())
    if len(texts) != count:
        words = re.split(r"\s*;\s*|\s*,\s+|\s+,?", line.strip())
        texts = [t for w in words for t in ([w.replace(",", "")] if _GROUPED.fullmatch(w) else w.split(","))]
    return [_number(text) for text in texts]


def _read_prior(found: re.Match[str]) -> dict[str, Any]:
    """As Stan writes it. SciPy's take their shapes, and then both loc and scale or neither."""
    kind = found["kind"].lower()
    name = kind.removeprefix("scipy_")
    shapes = (
        0 if kind in ("uniform", "normal") else int(getattr(getattr(scipy.stats, name, None), "numargs", 0))
    )
    with at(quote(found.string)):
        values = numbers(found["values"], shapes + 2)
        if kind in ("uniform", "normal") and len(values) == 2:
            return {"range" if kind == "uniform" else kind: values}
        if as_in_scipy := _AS_IN_STAN.get((kind, len(values))):
            name, values = as_in_scipy(*values)
        elif len(values) == shapes:
            values += [0, 1]
        if len(values) < 2 or kind in ("uniform", "normal"):
            raise InputError("uniform and normal take two numbers; SciPy's take their shapes, loc and scale.")
    return {"distribution": {"scipy": name, "shapes": values[:-2], "loc": values[-2], "scale": values[-1]}}


def _inverse(rate: float) -> float:
    if not rate > 0:
        raise InputError("a rate is above zero.")
    return 1 / rate


def prior_text(parameter: Parameter) -> str:
    """A parameter's prior as it is typed, such as "uniform(0, 1)"."""
    if (given := parameter.distribution) is not None:
        name = "scipy_uniform" if given.scipy == "uniform" else given.scipy  # ours takes two ends
        return f"{name}({_listed([*given.shapes, given.loc, given.scale])})"
    return (
        f"normal({_listed(parameter.normal)})"
        if parameter.normal
        else f"uniform({_listed(parameter.span())})"
    )


def _entries(part: str, typed: Mapping[str, str]) -> Iterator[tuple[str, re.Match[str]]]:
    form, example = _FORMS[part]
    seen = set()
    for line in filter(None, map(str.strip, typed[part].splitlines())):
        found = re.fullmatch(_NAME + form, line) if len(line) < 1_000 else None
        if found is None:
            raise InputError(f"{part}: cannot read {quote(line)}. Write one on each line, like {example}.")
        if (name := found["quoted"] or found["bare"]) in seen:
            raise InputError(f"{part}: the name {quote(name)} is used twice.")
        seen.add(name)
        yield name, found


def _pair(found: re.Match[str]) -> list[float]:
    with at(quote(found.string)):
        return numbers(found["ends"], 2)


def _number(text: str) -> float:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        raise InputError(f"{quote(text.strip())} is not a number.") from None


def _listed(values: Sequence[float]) -> str:
    return ", ".join(repr(value).removesuffix(".0").replace("1e+100", "inf") for value in values)
