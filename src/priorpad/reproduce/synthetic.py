"""Figures 4 and 5: two functions agree on the training points, and an invariance has to pick the true one."""

from itertools import product
from typing import Any

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.evaluation.result import TableResult
from priorpad.core.loading import load
from priorpad.dashboard.plots.panels import Panel, panels_figure
from priorpad.dashboard.plots.style import LIGHT, Figure, axis, caption, colour_scale, layout
from priorpad.dashboard.plots.tables.sweep import over_strengths, strength_axis

from .findings import OURS, PAPER, PAPER_NETWORK, Findings, at_strength, fitted, spread

GUIDES = ("y + z^3", "z")
FORMS = ("cosine", "push")
_STRENGTHS = [0, 10, 100, 1_000, 10_000]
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
        "network": PAPER_NETWORK | {"units": "raw"} if settings == PAPER else {},
        "inference": {"max_iterations": _PAPER_STEPS} if settings == PAPER else {},
        "output": {"name": "f"},
        "beliefs": [{"type": "invariant", "guide": guide, "form": form, "strength": strength}],
        "data": {"rows": rows},
        "evaluation": {"holdout": "test == 1", **evaluation},
    }


def run(restarts: int) -> Findings:
    found = Findings(
        "Synthetic 3D regression", ["Settings", "Guide", "Form", "λ", "MSE on the cube", "Reported"]
    )
    sweeps: dict[tuple[str, str], TableResult] = {}
    converged = []
    for settings, guide, form in product((PAPER, OURS), GUIDES, FORMS):
        [belief] = load(scene(settings, guide, form)).beliefs
        first = (guide, form) == (GUIDES[0], FORMS[0])
        swept = settings == PAPER and guide == GUIDES[0]
        strengths = _STRENGTHS[not first :] if swept else [0] * first + [belief.strength]
        sweep = {"strengths": strengths, "restarts": restarts}
        result = fitted(scene(settings, guide, form, sweep=sweep), f"{settings}, {guide}, {form}")
        sweeps |= {(guide, form): result} if swept else {}
        for strength in [0.0] * first + [belief.strength or 0.0]:
            errors = [trial["rmse"] ** 2 for trial in at_strength(result, strength)]
            reported = "" if not swept else "about 3.2" if strength else "12.4"
            described = [guide, form] if strength else ["none", ""]
            found.rows.append([settings, *described, f"{strength:,.0f}", spread(errors), reported])
        converged += [trial.figures["converged"] for trial in result.trials]
    found.notes.append(f"Fits with the paper's settings stop after {_PAPER_STEPS:,} steps.")
    found.count_unconverged(converged)
    found.figures = {"figure-4": _view(), "figure-5": _sweep_figure(list(sweeps.values()))}
    return found


def _view() -> Figure:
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
            "colorscale": colour_scale(("#174a9c", "#d8d8d8", "#c26a00")),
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
        caption(f"<b>{title}</b>", (i + 0.5) / 3, 0.88, xanchor="center")
        for i, (title, _, _) in enumerate(panels)
    ]
    return {
        "data": traces,
        "layout": layout(
            LIGHT,
            **scenes,
            annotations=titles,
            showlegend=False,
            height=460,
            margin={"l": 0, "r": 90, "t": 0, "b": 0},
        ),
    }


def _sweep_figure(results: list[TableResult]) -> Figure:
    errors = []
    times = []
    unguided = [trial for trial in results[0].trials if not trial.figures["strength"]]
    for result, form, colour, dash in zip(
        results, FORMS, (LIGHT.posterior, LIGHT.prior), ("solid", "dash"), strict=True
    ):
        trials = [*unguided, *(trial for trial in result.trials if trial.figures["strength"])]
        figures = [trial.figures for trial in trials]
        errors += over_strengths(figures, [each["rmse"] ** 2 for each in figures], colour, form, dash)
        times += over_strengths(figures, [trial.seconds for trial in trials], colour, form, dash)
    x = strength_axis(figures, LIGHT)
    panels = [
        Panel(
            "<b>Error on the cube</b> (reported: from 12.4 to about 3.2)",
            x,
            axis(LIGHT, "mean squared error", type="log", exponentformat="none"),
            errors,
        ),
        Panel(
            "<b>Time to fit</b> (reported: the push is slower)",
            x,
            axis(LIGHT, "seconds", rangemode="tozero"),
            times,
        ),
    ]
    return panels_figure(panels, 2, LIGHT)
