"""The plot on the pad of the Simulators page: the seeds' regions, and the posterior that they make."""

from priorpad.core.romc.problem import Problem
from priorpad.core.romc.state import State

from ..description import Plot
from ..style import Palette
from .one_parameter import one_parameter_plot
from .several_parameters import several_parameters_plot
from .view import RegionView


def regions_plot(problem: Problem, run: State | None, view: RegionView, palette: Palette) -> Plot:
    """`run` is None before there is one, and may be of an earlier problem and so faded."""
    if len(view.pair) == 1:
        return one_parameter_plot(problem, run, view, palette)
    return several_parameters_plot(problem, run, view, palette)
