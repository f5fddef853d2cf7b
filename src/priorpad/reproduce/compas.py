"""Figures 2 and 3: an invariance to a predictor of race, on the COMPAS table."""

from typing import Any

import numpy as np

from priorpad.core.evaluation.scores import GAPS, MODELS
from priorpad.core.results.result import Result
from priorpad.dashboard.plots.axes import category_axis
from priorpad.dashboard.plots.description import Axis, Margins, Panel, grid_plot
from priorpad.dashboard.plots.marks import Heading, Words
from priorpad.dashboard.plots.renderers.plotly_figure import PlotlyDict, to_plotly
from priorpad.dashboard.plots.style import LIGHT, colour_of
from priorpad.dashboard.plots.tables.sweep import gap_panels, strength_dots
from priorpad.reproduce.outcome import (
    OURS,
    PAPER,
    PAPER_NETWORK,
    Outcome,
    at_strength,
    fitted,
    spread,
    with_height,
)

_STRENGTHS = [0, 100, 1_000, 10_000, 100_000]
_BINS = [
    "male",
    "felony",
    "age_group",
    "priors",
    "juvenile_felonies",
    "juvenile_misdemeanours",
    "juvenile_other",
]
_FOUR = ["male", "age", "log_priors", "felony"]
NARROW = "four inputs, σ² = 0.1"
_SETTINGS: dict[str, dict[str, Any]] = {
    PAPER: {"inputs": [{"name": name, "type": "category"} for name in _BINS], "network": PAPER_NETWORK},
    NARROW: {
        "inputs": _FOUR,
        "network": PAPER_NETWORK | {"weight_sd": 0.1**0.5},
        # So that the network's output is the log-odds itself.
        "output": {"name": "rearrested", "type": "classification", "range": [-1, 1]},
    },
    OURS: {"inputs": _FOUR, "network": {"warp": False}},
}


def scene(settings: str, **evaluation: Any) -> dict[str, Any]:
    return {
        "output": {"name": "rearrested", "type": "classification"},
        "beliefs": [{"type": "invariant", "guide": {"learned": "race"}, "strength": 10_000}],
        "data": {"builtin": "compas"},
        "inference": {"method": "map"},
        "evaluation": {"holdout": 0.3, "group": "race", **evaluation},
    } | _SETTINGS[settings]


def run(restarts: int) -> Outcome:
    found = Outcome(
        "COMPAS", ["Settings", "λ", "Accuracy", "Invariance error", *(f"Gap in {g}" for g in GAPS.values())]
    )
    found.rows += [["reported", "small", "", "", "about 0.2", "about 0.13", "about −0.2"]]
    found.rows += [["reported", "large", "about 0.51", "0", "0", "0", "0"]]
    results = {
        name: fitted(scene(name, sweep={"strengths": _STRENGTHS, "restarts": restarts}), name)
        for name in _SETTINGS
    }
    for name, result in results.items():
        for strength in _STRENGTHS:
            trials = at_strength(result, strength)
            columns = zip(
                *([t["accuracy"], t["errors"][0], *t["gaps"].values()] for t in trials), strict=True
            )
            found.rows.append([name, f"{strength:,}", *(spread(values, 3) for values in columns)])
    found.notes.append("Gaps are Black minus white defendants, on the held-out 30%. Race is never an input.")
    found.count_unconverged(
        [trial.figures["converged"] for result in results.values() for trial in result.trials]
    )
    found.figures = {"figure-2": _figure_2(results), "figure-3": _figure_3(results[PAPER])}
    return found


def _figure_2(results: dict[str, Result]) -> PlotlyDict:
    panels = []
    for name, result in results.items():
        assert result.report is not None
        trials = [trial.figures for trial in result.trials]
        errors = strength_dots(trials, "accuracy", [trial["errors"][0] for trial in trials], LIGHT)
        y_axis = Axis("invariance error", from_zero=True)
        panels.append(Panel(Axis("accuracy"), y_axis, [errors], Heading(Words(bold=f"Settings: {name}"))))
        panels += gap_panels(result.model, result.report, trials, LIGHT, named=False)
    return with_height(to_plotly(grid_plot(panels, 4, LIGHT, gaps=(0.07, 0.11))), 900)


def _figure_3(result: Result) -> PlotlyDict:
    """A feature's importance at a row is the slope of the log-odds in it."""
    features = result.scene.features
    x = result.model.data.sample(1_000).x
    traces = []
    for name, draws in [("without_beliefs", result.data_alone), ("network", result.posterior)]:
        assert draws is not None
        levels = np.quantile(draws.functions.gradient(x)[0], [0.05, 0.25, 0.5, 0.75, 0.95], axis=0)
        box = dict(zip(["lowerfence", "q1", "median", "q3", "upperfence"], levels, strict=True))
        style = {"name": MODELS[name], "marker": {"color": colour_of(name, LIGHT)}, "orientation": "h"}
        traces.append({"type": "box", "y": list(range(len(features))), **box, **style})
    panel = Panel(
        Axis("slope of the log-odds (5%, 25%, 50%, 75% and 95% of rows)", zero_line="#444444"),
        category_axis("", (len(features) - 0.5, -0.5), features, longest=40),
        heading=Heading(Words(bold="Feature importances", plain=" (the paper's settings, λ = 10,000)")),
    )
    # Nothing else has box plots, so they are Plotly's own, on described axes.
    frame = to_plotly(grid_plot([panel], 1, LIGHT, margins=Margins(left=270, top=62, grow=True)))
    return {"data": traces, "layout": frame["layout"] | {"boxmode": "group", "height": 860}}
