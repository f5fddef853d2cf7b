"""Figure 7, top: 1D priors that are free, rise in the middle, or fall and then rise."""

import sys
from dataclasses import replace
from itertools import product

from priorpad.core.results.result import Result
from priorpad.core.run import run as compute
from priorpad.dashboard.plots.curves import curves_plot
from priorpad.dashboard.plots.description import grid_plot
from priorpad.dashboard.plots.marks import Heading, Words
from priorpad.dashboard.plots.renderers.plotly_figure import to_plotly
from priorpad.dashboard.plots.section import View
from priorpad.dashboard.plots.style import LIGHT

from .findings import Findings

_PRIORS = {
    "free": [],
    "rising in the middle": [("x", [-1, 1])],
    "falling, then rising": [("-x", [-3, 0]), ("x", [0, 3])],
}


def run(restarts: int) -> Findings:
    """HMC's chains are its restarts, so their number is not used."""
    found = Findings("1D priors", ["Activation", "Prior", "Draws that obey", "Converged"])
    panels = []
    for activation, (name, spans) in product(("softplus", "rbf"), _PRIORS.items()):
        print(f"  {activation}, {name}", file=sys.stderr)
        result = compute(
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
