"""The curves that can be picked by name, with parameters' ranges that suit a scene's axes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..scene import Scene
from ..scene.fields import Span
from ..wording import number


class Axes(NamedTuple):
    """What a usual curve needs to know to suit the plot."""

    x: str  # a placeholder for the input: _0 for the first
    since: str  # the same from the start of its range, where that is far from 0
    span: Span
    width: float
    low: float
    high: float
    height: float
    link: str  # "log" where the values have to be positive


def _line(axes: Axes) -> tuple[str, dict[str, Span]]:
    if axes.link == "log":
        low, high = np.log([axes.low, axes.high]).tolist()
        text, ranges = _line(
            axes._replace(low=short(low), high=short(high), height=high - low, link="identity")
        )
        return f"exp({text})", ranges
    steepest = short(1.5 * axes.height / axes.width)
    return f"intercept + slope * {axes.since}", {
        "intercept": (axes.low, axes.high),
        "slope": (-steepest, steepest),
    }


def _logistic(axes: Axes) -> tuple[str, dict[str, Span]]:
    steepest = short(20 / axes.width)
    if axes.link == "logit":  # a line in the log-odds is a logistic curve in the chance
        return f"slope * ({axes.x} - middle)", {"slope": (-steepest, steepest), "middle": axes.span}
    ranges = _ends(axes) | {"steepness": (0, steepest), "middle": axes.span}
    return f"base + top / (1 + exp(-steepness * ({axes.x} - middle)))", ranges


def _emax(axes: Axes) -> tuple[str, dict[str, Span]]:
    return f"base + top * {axes.since} / (half + {axes.since})", _ends(axes) | half_range(axes)


def _hill(axes: Axes) -> tuple[str, dict[str, Span]]:
    """Powers of very large or very small doses would leave single precision, which their ratio does not."""
    powers = f"top * {axes.since}^hill / (half^hill + {axes.since}^hill)"
    rise = powers if 0.01 < axes.width < 1e4 else f"top / (1 + (half / {axes.since})^hill)"
    return f"base + {rise}", _ends(axes) | half_range(axes) | {"hill": (0.5, 4)}


def _michaelis_menten(axes: Axes) -> tuple[str, dict[str, Span]]:
    ranges = {"Vmax": (0, short(1.5 * abs(axes.high) or axes.height)), "Km": half_range(axes)["half"]}
    return f"Vmax * {axes.since} / (Km + {axes.since})", ranges


def _decay(axes: Axes) -> tuple[str, dict[str, Span]]:
    ranges = _ends(axes)
    ranges = {"base": ranges["base"], "excess": ranges["top"], "decay": (0, short(10 / axes.width))}
    return f"base + excess * exp(-decay * {axes.since})", ranges


def _gompertz(axes: Axes) -> tuple[str, dict[str, Span]]:
    top = short(1.2 * abs(axes.high) or axes.height)
    ranges = {"top": (0.0, top), "growth": (0, short(15 / axes.width)), "turn": axes.span}
    return f"top * exp(-exp(-growth * ({axes.x} - turn)))", ranges


USUAL: dict[str, Callable[[Axes], tuple[str, dict[str, Span]]]] = {
    "line": _line,
    "logistic": _logistic,
    "Emax": _emax,
    "Hill": _hill,
    "Michaelis–Menten": _michaelis_menten,
    "exponential decay": _decay,
    "Gompertz": _gompertz,
}


def axes_of(scene: Scene, index: int) -> Axes:
    start, end = scene.ranges[index]
    low, high = scene.output_range
    x = f"_{index}"
    offset = number(abs(start)).replace(",", "")
    since = x if 0 <= start < end - start else f"({x} {'-' if start > 0 else '+'} {offset})"
    link = "log" if scene.models_logarithm else scene.link
    return Axes(x, since, (start, end), end - start, low, high, high - low, link)


def _ends(axes: Axes) -> dict[str, Span]:
    """Where a curve starts, and how far it can rise."""
    start = axes.low + float(f"{axes.height / 3:.1g}")
    return {"base": (axes.low, float(f"{start:.12g}")), "top": (0, short(1.2 * axes.height))}


def half_range(axes: Axes) -> dict[str, Span]:
    return {"half": (float(f"{axes.width / 200:.1g}"), short(axes.width))}


def short(value: float) -> float:
    return float(f"{value:.2g}")
