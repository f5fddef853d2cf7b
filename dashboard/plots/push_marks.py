"""A point, where a belief's guide pushes it, and the effect of that on the function."""

import numpy as np
from scipy.special import expit

from priorpad.core.arrays import Floats
from priorpad.core.beliefs.field import Demand
from priorpad.core.beliefs.push import push
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.wording import signed

from .annotations import Label, Words
from .marks import BELIEFS_LAYER, Arrow, Curve, Mark
from .style import Palette, tint
from .view import View


def push_marks(
    model: Model, draws: Draws | None, view: View, palette: Palette
) -> tuple[list[Mark], list[Label]]:
    """The arrow with a dotted guide to it, and a label with the effect. Nothing, unless the view asks."""
    if view.push is None or draws is None:
        return [], []
    scene = model.scene
    index, place = view.push
    ends = _ends(model, index, place)
    values = draws.functions.subset(256).values(ends)
    if len(scene.inputs) == 1:
        heights = np.median(expit(values) if scene.predicts_chance else values, axis=0)
        ends = np.column_stack([ends, heights])
        around = np.array([ends[0], [ends[1, 0], ends[0, 1]], ends[1]])
    else:
        angles = np.linspace(0, 2 * np.pi, 49)
        circle = (scene.beliefs[index].epsilon or 0) * np.column_stack([np.cos(angles), np.sin(angles)])
        around = model.units.inputs.to_user(model.units.inputs.to_scaled(ends[0]) + circle)
    marks: list[Mark] = [
        Curve(around[:, 0], around[:, 1], palette.ink, 1.3, "dot"),
        Arrow(ends[:, 0], ends[:, 1], palette.ink, 2.5, name="a point and its push", role="push"),
    ]
    near_right_edge = model.space.scaling.to_scaled(ends[:1, : len(scene.inputs)])[0, 0] > 0.6
    label = Label(
        _effect(model, values[:, 1] - values[:, 0]),
        float(around[:, 0].min() if near_right_edge else around[:, 0].max()),
        float(ends[0, 1]),
        anchor_x="right" if near_right_edge else "left",
        anchor_y="top",
        background=tint(palette.paper, 0.88),
        padding=3,
        layer=BELIEFS_LAYER,
    )
    return marks, [label]


def _effect(model: Model, changes: Floats) -> Words:
    decimals = 3 - int(np.floor(np.log10(np.ptp(model.scene.output_range))))
    # Adding zero turns −0 into 0.
    low, median, high = np.quantile(changes, [0.05, 0.5, 0.95]).round(decimals) + 0
    unit = " in log-odds" if model.scene.predicts_chance else ""
    spread = f"90% in {signed(low, 2)} to {signed(high, 2)}" if len(changes) > 1 else ""
    return Words(f"effect {signed(median, 2)}{unit}", second_line=spread)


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
