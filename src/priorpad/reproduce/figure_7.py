"""Figure 7: priors in one input (top), and a classification that the data leave ambiguous (bottom)."""

import sys
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.evaluation.scores import mean_predictor
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.fitting.workers import worker
from priorpad.core.results.result import Result
from priorpad.core.run import prepare, run
from priorpad.dashboard.plots.curves import curves_plot
from priorpad.dashboard.plots.description import Axis, Panel, grid_plot
from priorpad.dashboard.plots.maps import data_marks, map_marks
from priorpad.dashboard.plots.marks import Heading, HeatMap, Words
from priorpad.dashboard.plots.renderers.plotly_figure import to_plotly
from priorpad.dashboard.plots.section import Section, View
from priorpad.dashboard.plots.style import LIGHT
from priorpad.reproduce.outcome import OURS, PAPER, PAPER_NETWORK, Outcome, spread

_PRIORS = {
    "free": [],
    "rising in the middle": [("x", [-1, 1])],
    "falling, then rising": [("-x", [-3, 0]), ("x", [0, 3])],
}
RULES = ("x*y", "x^2 - y^2")
_PAPER_STRENGTH = 10_000  # the paper gives none


def priors_1d(restarts: int) -> Outcome:
    """Priors that are free, rise in the middle, or fall and then rise. Chains replace `restarts`."""
    found = Outcome("1D priors", ["Activation", "Prior", "Draws that obey", "Converged"])
    panels = []
    for activation, (name, spans) in product(("softplus", "rbf"), _PRIORS.items()):
        print(f"  {activation}, {name}", file=sys.stderr)
        result = run(
            {
                "inputs": [{"name": "x", "range": [-3, 3]}],
                "output": {"name": "f", "range": [-3, 3]},
                "network": {"activation": activation},
                "beliefs": [
                    {"type": "monotone", "guide": g, "region": {"box": {"x": span}}} for g, span in spans
                ],
            }
        )
        assert isinstance(result, Result)
        shares = ", ".join(f"{share:.0%}" for share in result.prior.holding)
        found.rows.append([activation, name, shares, "yes" if result.converged else "no"])
        [panel] = curves_plot(result.model, result.distributions, View("prior", "draw"), LIGHT).panels
        heading = Heading(Words(bold=name.capitalize(), plain=f" ({activation})"))
        panels.append(replace(panel, heading=heading, labels=()))
    found.notes.append("With our defaults. The paper shows pictures only, drawn with 10 leapfrog steps.")
    found.figures["figure-7-top"] = to_plotly(grid_plot(panels, 3, LIGHT, gaps=(0.06, 0.14)))
    return found


def _signs(points: Floats) -> dict[str, Floats]:
    x, y = points.T
    return dict(zip(RULES, [x * y > 0, x**2 > y**2], strict=True))


def fit(settings: str, method: str, ignored: str | None, seed: int) -> Draws:
    """The posterior on points where both `RULES` agree, under an invariance to the rule `ignored`."""
    points = np.random.default_rng(seed).uniform(-10, 10, (2_000, 2))
    points = points[np.equal(*_signs(points).values())][:400]
    strength = _PAPER_STRENGTH if settings == PAPER else None
    belief = {"type": "invariant", "guide": ignored, "region": "data", "strength": strength, "firm": False}
    scene: dict[str, Any] = {
        "seed": seed,
        "inputs": [{"name": name, "range": [-10, 10]} for name in "xy"],
        "output": {"name": "positive", "type": "classification"},
        "network": PAPER_NETWORK | {"units": "raw"} if settings == PAPER else {"wiggle": 1},
        "beliefs": [belief] if ignored else [],
        "data": {"rows": [{"x": x, "y": y, "positive": int(x * y > 0)} for x, y in points.tolist()]},
        "inference": {"method": method},
    }
    model = prepare(scene)
    assert isinstance(model, Model)
    return worker(model, "posterior", model.method).finish()


def accuracy(draws: Draws, rule: str) -> float:
    """The share of the whole square on which the mean prediction agrees with `rule`."""
    square = np.random.default_rng(1_000).uniform(-10, 10, (4_000, 2))
    return float(np.mean((mean_predictor(draws)(square) > 0.5) == _signs(square)[rule]))


def ambiguous_2d(restarts: int) -> Outcome:
    """Two rules class the data alike, and an invariance to one of them leaves the other."""
    columns = ["Settings", "Method", "Invariant to", *(f"Accuracy against {rule}" for rule in RULES)]
    found = Outcome("Ambiguous 2D classification", columns)
    panels = []
    converged = []
    for settings, method, ignored in product((PAPER, OURS), ("map", "vi"), (None, *RULES)):
        print(f"  {settings}, {method}, {ignored or 'no belief'}", file=sys.stderr)
        fits = [fit(settings, method, ignored, seed) for seed in range(restarts)]
        scores = [spread([accuracy(each, rule) for each in fits]) for rule in RULES]
        found.rows.append([settings, method.upper(), ignored or "nothing", *scores])
        converged += [each.converged for each in fits]
        if method == "vi":
            title = Words(bold=f"Invariant to {ignored}" if ignored else "No belief", plain=f" ({settings})")
            panels.append(_panel(fits[0], title))
    found.notes.append("The paper shows pictures only. Each restart draws new data.")
    found.count_unconverged(converged)
    found.figures["figure-7-bottom"] = to_plotly(grid_plot(panels, 3, LIGHT, gaps=(0.06, 0.14)))
    return found


def _panel(draws: Draws, title: Words) -> Panel:
    marks = [
        replace(mark, colour_bar=None) if isinstance(mark, HeatMap) else mark
        for mark in map_marks(Section.of(draws.model), draws, [np.linspace(-10, 10, 40)] * 2, "mean", LIGHT)
    ]
    marks += data_marks(Section.of(draws.model), LIGHT)
    return Panel(Axis("x", (-10, 10)), Axis("y", (-10, 10)), marks, Heading(title))
