"""A typed simulator as a graph: what each latent variable and output is computed from."""

from typing import Any

import numpy as np

from priorpad.core import formula
from priorpad.core.loading.resolve_simulator import formula_names
from priorpad.core.scene import SimulatorScene

from ..style import Figure, Palette, axis, caption, layout, plain, tint
from .layers import spots

_SYMBOLS = {
    "parameter": "circle",
    "input": "square",
    "noise": "x",
    "latent": "circle-open",
    "output": "diamond",
}
_LEGEND = {
    "parameter": "unknown parameter",
    "input": "known input",
    "noise": "noise",
    "latent": "latent, never seen",
    "output": "observed output",
}
_Node = tuple[str, str]  # its kind and name


def graph_figure(scene: SimulatorScene, palette: Palette) -> Figure:
    parents = _parents(scene)
    places = _places(parents)
    colours = dict(
        zip(
            _SYMBOLS,
            (palette.posterior, palette.ink, palette.flat, palette.falls, palette.prior),
            strict=True,
        )
    )
    traces = [
        spots(np.array(own), colours[kind], 16, _LEGEND[kind], symbol)
        for kind, symbol in _SYMBOLS.items()
        if (own := [place for node, place in places.items() if node[0] == kind])
    ]
    renamed = dict(zip(formula_names(scene), scene.parameter_names, strict=True))
    notes: list[dict[str, Any]] = []
    for (kind, name), (x, y) in places.items():
        words = plain(renamed[name] if kind == "parameter" else name)
        side: dict[str, Any] = (
            {"xanchor": "center", "yshift": 14}
            if x
            else {"xanchor": "right", "yanchor": "middle", "xshift": -14}
        )
        notes.append(
            caption(
                words, x, y, xref="x", yref="y", font={"size": 16}, bgcolor=tint(palette.paper, 0.8), **side
            )
        )
        for parent in parents[kind, name]:
            start = np.array(places[parent])
            end = np.array([x, y])
            gap = 0.025 * (end - start) / np.linalg.norm(end - start)
            ax, ay = (start + gap).tolist()
            tip_x, tip_y = (end - gap).tolist()
            arrow = {"showarrow": True, "ax": ax, "ay": ay, "axref": "x", "ayref": "y", "arrowhead": 2}
            notes.insert(
                0,
                caption(
                    "",
                    tip_x,
                    tip_y,
                    xref="x",
                    yref="y",
                    arrowcolor=tint(palette.ink, 0.5),
                    arrowwidth=1.5,
                    **arrow,
                ),
            )
    across = axis(palette, "", (-0.4, 1.15), visible=False)
    up = axis(palette, "", (1.0, 0.0), visible=False)
    return {"data": traces, "layout": layout(palette, xaxis=across, yaxis=up, annotations=notes)}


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
