"""Figures 4 and 5: two functions agree on the training points, and an invariance has to pick the true one."""

from itertools import product
from typing import Any

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.loading import load
from priorpad.core.results.result import Result
from priorpad.dashboard.plots.description import Axis, Margins, Panel, Plot, grid_plot
from priorpad.dashboard.plots.marks import ColourScale, Dash, Heading, Label, Mark, Words
from priorpad.dashboard.plots.renderers.plotly_figure import PlotlyDict, stops, to_plotly
from priorpad.dashboard.plots.style import LIGHT
from priorpad.dashboard.plots.tables.sweep import over_strengths, strength_axis
from priorpad.reproduce.outcome import (
    OURS,
    PAPER,
    PAPER_NETWORK,
    PLAIN_NOISE,
    Outcome,
    at_strength,
    fitted,
    spread,
)

GUIDES = ("y + z^3", "z")
FORMS = ("cosine", "push")
_STRENGTHS = [10, 100, 1_000, 10_000]
_PAPER_STRENGTH = {"y + z^3": 1_000, "z": 10_000}
# The data have no noise, so under the paper's wide prior the objective creeps down for minutes.
_PAPER_STEPS = 8_000


def truth(points: Floats) -> Floats:
    return np.asarray(points[:, 0] ** 3 + points[:, 1] ** 2)


def rival(points: Floats) -> Floats:
    return np.asarray(points[:, 1] + points[:, 2] ** 3)


def _points() -> tuple[Floats, Floats]:
    """300 to train on, where the two agree, and 4,000 from the whole cube."""
    cube = np.random.default_rng(0).uniform(-2, 2, (60_000, 3))
    return cube[np.abs(truth(cube) - rival(cube)) <= 0.05][:300], cube[-4_000:]


def scene(settings: str, guide: str, form: str, **evaluation: Any) -> dict[str, Any]:
    rows = [
        {**dict(zip("xyz", point, strict=True)), "f": value, "test": test}
        for test, points in enumerate(_points())
        for point, value in zip(points.tolist(), truth(points).tolist(), strict=True)
    ]
    strength = _PAPER_STRENGTH[guide] if settings == PAPER else None
    return {
        "inputs": [{"name": name, "range": [-2, 2]} for name in "xyz"],
        "network": PAPER_NETWORK | {"units": "raw"} if settings == PAPER else {"wiggle": 1},
        "inference": {"method": "map", "max_iterations": _PAPER_STEPS if settings == PAPER else None},
        # The rows have no noise. A prior that followed them would let them outvote any fixed λ.
        "output": {"name": "f", "noise_prior": "range", **PLAIN_NOISE},
        "beliefs": [{"type": "invariant", "guide": guide, "form": form, "strength": strength, "firm": False}],
        "data": {"rows": rows},
        "evaluation": {"holdout": "test == 1", **evaluation},
    }


def run(restarts: int) -> Outcome:
    found = Outcome(
        "Synthetic 3D regression", ["Settings", "Guide", "Form", "λ", "MSE on the cube", "Reported"]
    )
    sweeps: dict[tuple[str, str], Result] = {}
    converged = []
    for settings, guide, form in product((PAPER, OURS), GUIDES, FORMS):
        [belief] = load(scene(settings, guide, form)).beliefs
        first = (guide, form) == (GUIDES[0], FORMS[0])
        swept = settings == PAPER and guide == GUIDES[0]
        # The fits without a belief are the same for every guide and form, so they are made once.
        unguided = [0] if first else []
        strengths = [*unguided, *(_STRENGTHS if swept else [belief.strength])]
        sweep = {"strengths": strengths, "restarts": restarts}
        result = fitted(scene(settings, guide, form, sweep=sweep), f"{settings}, {guide}, {form}")
        if swept:
            sweeps[guide, form] = result
        for strength in [*unguided, belief.strength or 0.0]:
            errors = [trial["rmse"] ** 2 for trial in at_strength(result, strength)]
            reported = "" if not swept else "about 3.2" if strength else "12.4"
            described = [guide, form] if strength else ["none", ""]
            found.rows.append([settings, *described, f"{strength:,.0f}", spread(errors), reported])
        converged += [trial.figures["converged"] for trial in result.trials]
    found.notes.append(f"Fits with the paper's settings stop after {_PAPER_STEPS:,} steps.")
    found.count_unconverged(converged)
    found.figures = {"figure-4": _view(), "figure-5": _sweep_figure(list(sweeps.values()))}
    return found


def _view() -> PlotlyDict:
    """Nothing else is drawn in three dimensions, so these are Plotly's own traces."""
    training, cube = _points()
    panels = [
        ("The true function x³ + y²", cube, truth(cube)),
        ("Its rival y + z³", cube, rival(cube)),
        ("The training points, where they agree", training, truth(training)),
    ]
    traces = []
    scenes = {}
    for index, (_, points, values) in enumerate(panels):
        name = f"scene{index + 1}" if index else "scene"
        colours = {
            "color": values,
            "cmin": -10,
            "cmax": 10,
            "colorscale": stops(ColourScale(("#174a9c", "#d8d8d8", "#c26a00"))),
        }
        marker = colours | {"size": 3, "showscale": index == 2, "colorbar": {"len": 0.5, "thickness": 12}}
        traces.append(
            {
                "type": "scatter3d",
                "mode": "markers",
                "scene": name,
                "marker": marker,
                **dict(zip("xyz", points.T, strict=True)),
            }
        )
        axes = {f"{letter}axis": {"range": [-2, 2], "dtick": 2} for letter in "xyz"}
        camera = {"eye": {"x": 2.3, "y": -2.3, "z": 1.5}}
        scenes[name] = axes | {
            "domain": {"x": [index / 3, (index + 1) / 3]},
            "aspectmode": "cube",
            "camera": camera,
        }
    titles = [
        Label(Words(bold=title), (index + 0.5) / 3, 0.88, x_is_share=True, y_is_share=True, anchor_x="center")
        for index, (title, _, _) in enumerate(panels)
    ]
    hidden = Axis(visible=False)
    margins = Margins(left=0, right=90, top=0, bottom=0, grow=True)
    frame = to_plotly(Plot(LIGHT, [Panel(hidden, hidden, labels=titles)], legend=None, margins=margins))
    return {"data": traces, "layout": frame["layout"] | scenes | {"height": 460}}


def _sweep_figure(results: list[Result]) -> PlotlyDict:
    errors: list[Mark] = []
    times: list[Mark] = []
    dashes: tuple[Dash, Dash] = ("solid", "dash")
    unguided = [trial for trial in results[0].trials if not trial.figures["strength"]]
    for result, form, colour, dash in zip(
        results, FORMS, (LIGHT.posterior, LIGHT.prior), dashes, strict=True
    ):
        trials = [*unguided, *(trial for trial in result.trials if trial.figures["strength"])]
        figures = [trial.figures for trial in trials]
        errors += over_strengths(figures, [each["rmse"] ** 2 for each in figures], colour, form, dash)
        times += over_strengths(figures, [trial.seconds for trial in trials], colour, form, dash)
    x_axis = strength_axis(figures)
    panels = [
        Panel(
            x_axis,
            Axis("mean squared error", scale="log", exponents="none"),
            errors,
            Heading(Words(bold="Error on the cube", plain=" (reported: from 12.4 to about 3.2)")),
        ),
        Panel(
            x_axis,
            Axis("seconds", from_zero=True),
            times,
            Heading(Words(bold="Time to fit", plain=" (reported: the push is slower)")),
        ),
    ]
    return to_plotly(grid_plot(panels, 2, LIGHT))
