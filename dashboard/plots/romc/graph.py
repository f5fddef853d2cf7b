"""A typed simulator as a graph: what each latent variable and output is computed from."""

from dataclasses import replace

import numpy as np

from priorpad.core import formula
from priorpad.core.loading.resolve_simulator import formula_names
from priorpad.core.scene import SimulatorScene

from ..annotations import GraphEdge, Label, Words
from ..description import Axis, Panel, Plot
from ..marks import Symbol
from ..style import Palette, tint
from .layers import spots

_Node = tuple[str, str]  # its kind and name


def graph_plot(scene: SimulatorScene, palette: Palette) -> Plot:
    parents = _parents(scene)
    places = _places(parents)
    looks: dict[str, tuple[str, str, Symbol]] = {
        "parameter": ("unknown parameter", palette.posterior, "circle"),
        "input": ("known input", palette.ink, "square"),
        "noise": ("noise", palette.flat, "cross"),
        "latent": ("latent, never seen", palette.falls, "open circle"),
        "output": ("observed output", palette.prior, "diamond"),
    }
    marks = []
    for kind, (meaning, colour, symbol) in looks.items():
        own = [place for node, place in places.items() if node[0] == kind]
        if own:
            marks.append(spots(np.array(own), colour, 16, meaning, symbol))
    renamed = dict(zip(formula_names(scene), scene.parameter_names, strict=True))
    labels = [
        _label(renamed[name] if kind == "parameter" else name, place, palette)
        for (kind, name), place in places.items()
    ]
    edges = [_edge(places[parent], places[node], palette) for node in places for parent in parents[node]]
    x_axis = Axis(range=(-0.4, 1.15), visible=False)
    y_axis = Axis(range=(1.0, 0.0), visible=False)
    return Plot(palette, [Panel(x_axis, y_axis, marks, shapes=edges[::-1], labels=labels)])


def _label(name: str, place: tuple[float, float], palette: Palette) -> Label:
    """Above its node, but in the first column to the left of it."""
    x, y = place
    label = Label(Words(name), x, y, size=16, background=tint(palette.paper, 0.8))
    if x == 0:
        return replace(label, anchor_x="right", anchor_y="middle", shift=(-14, 0))
    return replace(label, anchor_x="center", shift=(0, 14))


def _edge(start: tuple[float, float], end: tuple[float, float], palette: Palette) -> GraphEdge:
    """It stops short of both nodes."""
    way = np.subtract(end, start)
    gap_x, gap_y = (0.025 * way / np.linalg.norm(way)).tolist()
    tail = start[0] + gap_x, start[1] + gap_y
    tip = end[0] - gap_x, end[1] - gap_y
    return GraphEdge(tail, tip, tint(palette.ink, 0.5))


def _parents(scene: SimulatorScene) -> dict[_Node, list[_Node]]:
    simulator = scene.simulator.written_out
    kinds = {
        **dict.fromkeys(formula_names(scene), "parameter"),
        **dict.fromkeys(scene.names, "input"),
        **dict.fromkeys(simulator.noise or (), "noise"),
        **dict.fromkeys(simulator.latents or (), "latent"),
    }
    found: dict[_Node, list[_Node]] = {(kind, name): [] for name, kind in kinds.items()}
    for kind, formulas in (("latent", simulator.latents or {}), ("output", simulator.named_outputs)):
        for name, text in formulas.items():
            used = formula.variables(formula.parse(text, list(kinds)))
            found[kind, name] = [(kinds[each], each) for each in kinds if each in used]
    return found


def _places(parents: dict[_Node, list[_Node]]) -> dict[_Node, tuple[float, float]]:
    """Columns by depth, with each source just before what it first feeds."""
    depth: dict[_Node, int] = {}
    for node, own in parents.items():
        depth[node] = 1 + max((depth[parent] for parent in own), default=-1)
    for node in [node for node, own in parents.items() if not own]:
        depth[node] = min((depth[child] for child, own in parents.items() if node in own), default=1) - 1
    order = list(dict.fromkeys([*(node for child, own in parents.items() for node in own), *parents]))
    places: dict[_Node, tuple[float, float]] = {}
    last = max(1, *depth.values())
    for column in range(last + 1):
        own = [node for node in order if depth[node] == column]
        own.sort(key=lambda node: column > 0 and not parents[node])
        places |= {node: (column / last, (i + 0.5) / len(own)) for i, node in enumerate(own)}
    return places
