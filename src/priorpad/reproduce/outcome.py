"""What all experiments share: the paper's network, fitting a scene, and the outcome's table and figures."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from priorpad.core.loading import load
from priorpad.core.results.result import Result
from priorpad.dashboard.plots.renderers.plotly_figure import PlotlyDict
from priorpad.terminal import compute

# The paper's network. Its optimiser, Adam from a rate of 0.01, is ours too.
PAPER_NETWORK = {"hidden": [100], "activation": "softplus", "weight_sd": 10}
PLAIN_NOISE = {"noise_varies": False, "heavy_tails": False}
PAPER = "the paper's"
OURS = "our defaults"


@dataclass
class Outcome:
    """An experiment's table, its figures by the stem of their files, and notes."""

    title: str
    columns: Sequence[str]
    rows: list[Sequence[str]] = field(default_factory=list)
    figures: dict[str, PlotlyDict] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def markdown(self) -> str:
        lines = [f"| {' | '.join(row)} |" for row in [self.columns, ["---"] * len(self.columns), *self.rows]]
        return "\n\n".join([f"## {self.title}", "\n".join(lines), *self.notes]) + "\n"

    def records(self) -> list[dict[str, str]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def count_unconverged(self, converged: Sequence[bool]) -> None:
        if not all(converged):
            self.notes.append(f"{list(converged).count(False)} of {len(converged)} fits had not converged.")


def with_height(figure: PlotlyDict, pixels: int) -> PlotlyDict:
    """The figure at a fixed height, in place of that of the browser's window."""
    return figure | {"layout": figure["layout"] | {"height": pixels}}


def fitted(scene: dict[str, Any], label: str) -> Result:
    print(f"  {label}", file=sys.stderr)
    result = compute(load(scene))
    assert isinstance(result, Result)
    return result


def spread(values: Sequence[float], digits: int = 2, factor: float = 1) -> str:
    """The mean ± the standard deviation."""
    mean = f"{factor * np.mean(values):.{digits}f}"
    return mean if len(values) == 1 else f"{mean} ± {factor * np.std(values, ddof=1):.{digits}f}"


def at_strength(result: Result, strength: float) -> list[dict[str, Any]]:
    """The figures of the sweep's fits at one strength λ."""
    return [trial.figures for trial in result.trials if trial.figures["strength"] == strength]
