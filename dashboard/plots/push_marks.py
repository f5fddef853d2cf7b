"""A point, where a belief's guide pushes it, and the effect of that on the function."""

from typing import Any

import numpy as np
from scipy.special import expit

from priorpad.core.arrays import Floats
from priorpad.core.beliefs.field import Demand
from priorpad.core.beliefs.push import push
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.wording import signed

from .style import Palette, Trace, caption, line, tint
from .view import View


def push_marks(
    model: Model, draws: Draws | None, view: View, palette: Palette
) -> tuple[list[Trace], list[dict[str, Any]]]:
    if view.push is None or draws is None:
        return [], []
    index, place = view.push
    ends = _ends(model, index, place)
    values = draws.functions.subset(256).values(ends)
    places = 3 - int(np.floor(np.log10(np.ptp(model.scene.output_range))))
    low, middle, high = np.quantile(values[:, 1] - values[:, 0], [0.05, 0.5, 0.95]).round(places) + 0
    text = f"effect {signed(middle, 2)}" + (" in log-odds" * model.scene.classifies)
    text += f"<br>90% in {signed(low, 2)} to {signed(high, 2)}" * (len(values) > 1)
    if ends.shape[1] == 1:
        heights = np.median(expit(values) if model.scene.classifies else values, axis=0)
        ends = np.column_stack([ends, heights])
        around = np.array([ends[0], [ends[1, 0], ends[0, 1]], ends[1]])
    else:
        angles = np.linspace(0, 2 * np.pi, 49)
        circle = (model.scene.beliefs[index].epsilon or 0) * np.column_stack([np.cos(angles), np.sin(angles)])
        around = model.units.inputs.to_user(model.units.inputs.to_scaled(ends[0]) + circle)
    marker = {"size": [11, 15], "symbol": ["circle", "arrow"], "angleref": "previous", "color": palette.ink}
    arrow = line(ends[:, 0], ends[:, 1], palette.ink, 2.5, "a point and its push", meta="push", marker=marker)
    leftwards = model.space.scaling.to_scaled(ends[:1, : len(model.scene.inputs)])[0, 0] > 0.6
    x = float(around[:, 0].min() if leftwards else around[:, 0].max())
    y = float(ends[0, 1])
    where = {
        "xref": "x",
        "yref": "y",
        "xanchor": "right" if leftwards else "left",
        "yanchor": "top",
        "align": "left",
    }
    label = caption(text, x, y, bgcolor=tint(palette.paper, 0.88), borderpad=3, **where)
    return [
        line(around[:, 0], around[:, 1], palette.ink, 1.3, dash="dot"),
        arrow | {"mode": "lines+markers"},
    ], [label]


def _ends(model: Model, index: int, place: tuple[float, ...] | None) -> Floats:
    """In the user's units. With no place chosen, it starts in the middle of the belief's region."""
    field = model.fields[index]
    scaling = model.space.scaling
    if place is None:
        points = field.area.spread(64, most_rows=64)[0]
        start = points[[np.linalg.norm(points - points.mean(axis=0) - 0.1, axis=1).argmin()]]
    else:
        start = scaling.to_scaled([place[: len(model.scene.inputs)]])
    pushed = push(field, Demand(start, *field.read(start), np.ones(1)), model.units.stretch)
    return scaling.to_user(np.concatenate([start, pushed]))
