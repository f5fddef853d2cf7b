"""The other plots of a simulator: the dials for ε and the observation, calibration's ranks, and its graph."""

from dataclasses import replace

import numpy as np
import scipy

from priorpad.core import formula, thresholds
from priorpad.core.arrays import Floats
from priorpad.core.loading.resolve_simulator import formula_names
from priorpad.core.romc.calibration import RankCalibration
from priorpad.core.romc.problem import Problem
from priorpad.core.romc.state import State
from priorpad.core.scene import SimulatorScene
from priorpad.core.wording import rounded

from ..description import Axis, Extent, Margins, Panel, Plot
from ..marks import (
    HEADINGS_LAYER,
    Curve,
    Filled,
    GraphEdge,
    Heading,
    Label,
    Mark,
    Symbol,
    Ticks,
    Words,
    histogram_outline,
    joined,
)
from ..style import Palette, tint
from .view import first_seeds, scatter

MOST_ROWS = 8
_BINS = 30
MOST_PANELS = 6
_BAND = 1 - thresholds.CALIBRATION_LEVEL
_Node = tuple[str, str]  # its kind and name


def epsilon_plot(run: State, epsilon: float, palette: Palette, *, handle: bool = True) -> Plot:
    """A histogram of log₁₀ of the seeds' least distances, with ε. The first bar has all smaller ones."""
    low, high = _decades(run)
    edges = np.linspace(low, high, _BINS + 1)
    finite = run.distances[np.isfinite(run.distances)]
    logs = np.clip(np.log10(np.maximum(finite, 1e-300)), low, high)
    every, kept = (np.histogram(chosen, edges)[0] for chosen in (logs, logs[finite <= epsilon]))

    def bars(counts: Floats, colour: str, name: str) -> Filled:
        # On a root scale, or the seeds that reach zero would dwarf all others.
        heights = np.sqrt(counts / max(every.max(), 1))
        return Filled(*histogram_outline(edges, heights), colour, colour, on_zero=True, name=name)

    at = float(np.clip(np.log10(epsilon), low, high))
    marks: list[Mark] = [
        bars(every, tint(palette.flat, 0.45), "dropped seeds"),
        bars(kept, palette.posterior, "kept seeds"),
        Curve([at, at], [0, 1.1], palette.prior, 2.5, name=f"ε = {rounded(epsilon)}"),
    ]
    if handle:
        marks.append(replace(scatter(np.array([[at, 1.1]]), palette.prior, 17), role="handle"))
    powers = list(range(int(np.ceil(low + 0.4)), int(np.floor(high)) + 1))
    powers = powers[:: len(powers) // 5 + 1]
    margin = (high - low) / 40
    x_axis = Axis(
        "" if handle else "least distance",
        (low - margin, high + margin),
        grid=False,
        opposite_line=False,
        ticks=Ticks((low, *powers), ("≈0", *(f"{10.0**power:g}" for power in powers))),
        tick_size=13,
    )
    panel = Panel(x_axis, Axis(range=(0, 1.28), visible=False), marks)
    return Plot(palette, [panel], legend=None, margins=Margins(left=4, right=4, top=0, bottom=24))


def observation_plot(problem: Problem, palette: Palette) -> Plot:
    """Each observed value on its prior predictive, a row each. x runs from 0 to 1 over its range."""
    observed = problem.observed.ravel()[:MOST_ROWS]
    spans = predictive_ranges(problem)
    edges = np.linspace(0, 1, _BINS + 1)
    hills = []
    labels = []
    names = problem.scene.output_names
    several = len(problem.observed) > 1
    for row, (value, (low, high)) in enumerate(zip(observed, spans, strict=True)):
        counts = np.histogram((problem.prior_predictive[:, row] - low) / (high - low), edges)[0]
        x, heights = histogram_outline(edges, 0.7 * counts / max(counts.max(), 1))
        hills.append(np.column_stack([x, heights - row - 0.25]))
        name = names[row % len(names)][:12] + (f" #{row // len(names) + 1}" if several else "")
        words = Words(f"{name} = {rounded(value, 5)}")
        labels.append(Label(words, 0, -row - 0.1, x_is_share=True, anchor_y="middle", layer=HEADINGS_LAYER))
    places = np.clip((observed - spans[:, 0]) / np.ptp(spans, axis=1), 0, 1)
    handles = scatter(
        np.column_stack([places, -np.arange(len(places)) - 0.25]), palette.prior, 17, "observed"
    )
    colour = tint(palette.flat, 0.45)
    panel = Panel(
        Axis(range=(-0.03, 1.03), visible=False),
        Axis(range=(0.5 - len(places), 0.5), visible=False),
        [
            Filled(*joined(hills), colour, colour, 1, name="what the prior gives"),
            replace(handles, role="handle"),
        ],
        labels=labels,
        extent=Extent(left=0.34),
    )
    return Plot(palette, [panel], legend=None, margins=Margins(left=4, right=4, top=0, bottom=0))


def predictive_ranges(problem: Problem) -> Floats:
    """(rows, 2): each observed value's prior predictive range, with a margin. No region moves it."""
    spans = []
    for simulated in problem.unrestricted_predictive.T[:MOST_ROWS]:
        finite = simulated[np.isfinite(simulated)]
        low, high = np.quantile(finite, [0.01, 0.99]) if len(finite) else (0.0, 0.0)
        margin = 0.2 * (high - low) or abs(low) or 1.0
        spans.append([low - margin, high + margin])
    return np.array(spans)


def _decades(run: State) -> tuple[float, float]:
    """The ends of ε's axis in log₁₀, from the first seeds and the noise, so that it holds still."""
    distances = first_seeds(run).distance
    finite = distances[np.isfinite(distances)]
    middle, far = np.quantile(finite, [0.05, 0.98]) if len(finite) else (0.0, 0.0)
    scale = run.noise_sd or 0.02 * float(np.ptp(predictive_ranges(run.problem), axis=1).mean())
    return float(np.log10(max(scale, middle)) - 2.3), float(np.log10(max(4 * scale, 1.5 * far)))


def shown_quantities(found: RankCalibration) -> list[int]:
    """The indices of the `quantities` to show. Of too many, those with a fault go first."""
    names = found.quantities
    return sorted(sorted(range(len(names)), key=lambda i: names[i] not in found.faults)[:MOST_PANELS])


def ranks_plot(found: RankCalibration, palette: Palette, *, in_a_column: bool = False) -> Plot:
    """SBC rank histograms. A U means too narrow a posterior, a hill too wide, and a slope a bias."""
    runs = found.plan.runs
    edges = np.linspace(0, 1, int(np.clip(runs // 10, 4, 20)) + 1)
    low, high = scipy.stats.binom.interval(_BAND, len(found.ranks) or 1, edges[1])
    shown = shown_quantities(found)
    counts = [np.histogram(found.all_ranks[:, index], edges)[0] for index in shown]
    top = 1.1 * max(scipy.stats.binom.interval(_BAND, runs, edges[1])[1], np.max(counts))
    panels = []
    for place, index in enumerate(shown):
        name = found.quantities[index]
        fault = found.faults.get(name) if found.done else None
        marks = _marks(edges, counts[place], (float(low), float(high)), palette)
        x_axis = Axis("rank of the true value", (0, 1), grid=False, most_ticks=3)
        start, end = (place + 0.0) / len(shown), (place + 0.8) / len(shown)
        panels.append(
            Panel(
                x_axis.unlabelled() if in_a_column and place < len(shown) - 1 else x_axis,
                Axis("" if in_a_column or place else "runs", (0, top), grid=False, most_ticks=4),
                marks,
                Heading(Words(bold=name, plain=f": {fault}" if fault else "")),
                extent=Extent(0, 1, 1 - end - 0.2 / len(shown), 1 - start - 0.2 / len(shown))
                if in_a_column
                else Extent(start, end, 0, 0.92),
            )
        )
    if in_a_column:
        return Plot(palette, panels, legend=None, margins=Margins(left=34, right=10, top=4, bottom=46))
    return Plot(palette, panels)


def _marks(edges: Floats, counts: Floats, band: tuple[float, float], palette: Palette) -> list[Mark]:
    grey = tint(palette.flat, 0.3)
    low, high = band
    return [
        Filled([0, 1, 1, 0, 0], [low, low, high, high, low], grey, grey, 0, name=f"{_BAND:.0%} by chance"),
        Curve(*histogram_outline(edges, counts), palette.posterior, 2.5, name="ranks"),
    ]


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
            marks.append(scatter(np.array(own), colour, 16, meaning, symbol))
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
