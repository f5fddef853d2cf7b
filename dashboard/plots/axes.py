"""Axes for a scene's variables, and contours on a pair of them."""

from collections.abc import Sequence
from typing import Any, cast

from contourpy import contour_generator

from priorpad.core.arrays import Floats
from priorpad.core.scene import Scene

from .description import Axis
from .marks import Ticks


def axis_title(name: str, unit: str | None) -> str:
    return f"{name} ({unit})" if unit else name


def prediction_title(scene: Scene) -> str:
    if scene.predicts_chance:
        return f"chance of {scene.event}"
    return axis_title(scene.quantity, scene.output.unit)


def variable_axis(variable: Any, *, grid: bool = True) -> Axis:
    """The axis of an input of a resolved scene."""
    title = axis_title(variable.name, variable.unit)
    return Axis(
        title,
        variable.range,
        variable.scale or "linear",
        variable.linear_below,
        variable.type == "date",
        grid=grid,
    )


def vertical_range(scene: Scene) -> tuple[float, float]:
    """The function's axis. It reaches a little past a chance's 0 and 1, and a count's 0."""
    if scene.predicts_chance:
        return -0.08, 1.08
    low, high = scene.output_range
    return (-0.04 * high if scene.link == "log" and scene.output.scale != "log" else low), high


def output_axis(scene: Scene) -> Axis:
    return Axis(prediction_title(scene), vertical_range(scene), scene.output.scale or "linear")


def category_axis(
    title: str, span: Sequence[float] | None, categories: Sequence[object], longest: int = 22
) -> Axis:
    """An axis with the categories at 0, 1, 2 and so on, and their names cut to `longest` letters."""
    names = [name if len(name) <= longest else name[: longest - 1] + "…" for name in map(str, categories)]
    ticks = Ticks(tuple(range(len(names))), tuple(names))
    return Axis(title, span, ticks=ticks, counts_categories=True, grid=False)


def contours(ticks: Sequence[Floats], values: Floats, level: float) -> list[Floats]:
    """The paths (points, 2) on which `values` (len(y), len(x)) equal `level`. `ticks` are x and y."""
    generator = contour_generator(ticks[0], ticks[1], values, line_type="Separate")
    return cast(list[Floats], generator.lines(level))
