"""Draws to make a band from, also where the fit is a single network."""

from collections.abc import Callable
from typing import TypeAlias

from ..arrays import Floats
from ..fitting.draws import Draws
from ..fitting.laplace import linearised
from .scores import DRAWS

# Features -> values on the scale of the data, (draws, points).
BandDraws: TypeAlias = Callable[[Floats], Floats]

LAPLACE_NOTE = "With MAP, the band is a Laplace approximation that leaves out the beliefs."


def plausible(draws: Draws) -> BandDraws:
    """Some of the draws, or for MAP those of a Laplace approximation."""
    model = draws.model
    functions = draws.functions
    values = linearised(model, functions, DRAWS) if draws.method == "map" else functions.subset(DRAWS).values
    return lambda features: model.likelihood.expected(values(features))
