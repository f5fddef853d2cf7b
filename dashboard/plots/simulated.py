"""Data sets as the prior would make them."""

from typing import Any

import numpy as np

from priorpad.core.fitting.draws import Draws
from priorpad.core.regions import even_points

from .panels import Panel, panels_figure
from .style import Figure, Palette, axis, colour_scale, dots, plain, scene_axis

_SETS = 4


def simulated_figure(prior: Draws, palette: Palette) -> Figure:
    """At the data's inputs where they are shown, or else at even ones."""
    model = prior.model
    scene = prior.model.scene
    inputs = len(scene.inputs)
    x = (
        model.data.sample(300).x
        if len(model.data)
        else scene.input_scaling.to_user(2 * even_points(30 * inputs**2, inputs) - 1)
    )
    sets = prior.simulate(x)
    panels = []
    for number, y in enumerate(sets[np.linspace(0, len(sets) - 1, _SETS).astype(int)], start=1):
        if inputs == 1:
            up = (
                axis(palette, plain(scene.event), (-0.1, 1.1), dtick=1)
                if scene.classifies
                else scene_axis(palette, scene.output)
            )
            trace = dots(x[:, 0], y, palette.prior, size=6)
        else:
            low, high = (
                (0, 1) if scene.classifies else scene.output_scaling.unbent(scene.output_range).tolist()
            )
            scale: dict[str, Any] = {
                "cmin": low,
                "cmax": high,
                "colorscale": colour_scale(palette.low_to_high),
            }
            up = scene_axis(palette, scene.inputs[1])
            trace = dots(x[:, 0], x[:, 1], "", size=8, **scale)
            trace["marker"] |= {
                "color": scene.output_scaling.unbent(y),
                "symbol": [5 * int(v) * scene.classifies for v in y],
            }
        up |= {} if number == 1 else {"title": {"text": ""}, "showticklabels": False}
        panels.append(
            Panel(f"Simulated data set {number}", scene_axis(palette, scene.inputs[0]), up, [trace])
        )
    return panels_figure(
        panels,
        _SETS,
        palette,
        gaps=(0.025, 0),
        margin={"l": 68, "r": 14, "t": 28, "b": 52, "autoexpand": False},
    )
