"""The curves that can be picked by name, written to suit a scene's axes."""

from collections.abc import Callable
from typing import NamedTuple

from ..scene import Scene
from ..wording import number


class Axes(NamedTuple):
    """What a usual curve needs to know to suit the plot."""

    x: str  # a placeholder for the input: _0 for the first
    since: str  # the same from the start of its range, where that is far from 0
    past_middle: str  # how far it is beyond the parameter `middle`, along its axis
    link: str  # "log" where the values have to be positive

    @property
    def rise(self) -> str:
        """A positive curve names both of its levels, so that it can fall without passing 0."""
        return "(last - base)" if self.link == "log" else "top"


def _line(axes: Axes) -> str:
    line = f"intercept + slope * {axes.since}"
    return f"exp({line})" if axes.link == "log" else line


def _logistic(axes: Axes) -> str:
    if axes.link == "logit":  # a line in the log-odds is a logistic curve in the chance
        return f"slope * {axes.past_middle}"
    return f"base + {axes.rise} / (1 + exp(-steepness * {axes.past_middle}))"


def _decay(axes: Axes) -> str:
    excess = "(first - base)" if axes.link == "log" else "excess"
    return f"base + {excess} * exp(-decay * {axes.since})"


USUAL: dict[str, Callable[[Axes], str]] = {
    "line": _line,
    "logistic": _logistic,
    "Emax": lambda axes: f"base + {axes.rise} * {axes.since} / (half + {axes.since})",
    "Hill": lambda axes: f"base + {axes.rise} * {axes.since}^hill / (half^hill + {axes.since}^hill)",
    "Michaelis–Menten": lambda axes: f"Vmax * {axes.since} / (Km + {axes.since})",
    "exponential decay": _decay,
    "Gompertz": lambda axes: f"top * exp(-exp(-growth * ({axes.x} - turn)))",
}


def axes_of(scene: Scene, index: int) -> Axes:
    start, end = scene.ranges[index]
    x = f"_{index}"
    offset = number(abs(start)).replace(",", "")
    since = x if 0 <= start < end - start else f"({x} {'-' if start > 0 else '+'} {offset})"
    logarithmic = scene.input_scaling.axis(index).log[0] and start > 0
    past_middle = f"log({x} / middle)" if logarithmic else f"({x} - middle)"
    return Axes(x, since, past_middle, "log" if scene.models_logarithm else scene.link)
