"""Axes for a scene's variables."""

from collections.abc import Sequence
from typing import Any

from priorpad.core.scene import Scene

from .description import Axis
from .marks import Ticks


def axis_title(name: str, unit: str | None) -> str:
    return f"{name} ({unit})" if unit else name


def prediction_title(scene: Scene) -> str:
    if scene.classifies:
        return f"chance of {scene.event}"
    return axis_title(scene.output_name, scene.output.unit)


def variable_axis(variable: Any, *, grid: bool = True) -> Axis:
    """For an input or the output of a resolved scene."""
    title = axis_title(variable.name, variable.unit)
    return Axis(title, variable.range, "log" if variable.scale == "log" else "linear", grid=grid)


def category_axis(
    title: str, span: Sequence[float] | None, categories: Sequence[object], longest: int = 22
) -> Axis:
    """An axis with the categories at 0, 1, 2 and so on, and their names cut to `longest` letters."""
    names = [name if len(name) <= longest else name[: longest - 1] + "…" for name in map(str, categories)]
    ticks = Ticks(tuple(range(len(names))), tuple(names))
    return Axis(title, span, ticks=ticks, counts_categories=True, grid=False)
