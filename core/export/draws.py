"""Draws at a grid of places, and as CSV."""

from typing import Any

import numpy as np

from ..arrays import Floats
from ..fitting.draws import Draws
from ..results.result import Result
from ..romc.result import SimulatorResult
from ..tables import csv_text
from ..wording import unused


def draws_csv(result: Result | SimulatorResult) -> str:
    """A simulator's samples with their weights; or one row for each draw of the function at each place."""
    if isinstance(result, SimulatorResult):
        parameters = result.scene.parameter_names
        return csv_text(
            [*parameters, unused("weight", parameters)],
            np.column_stack([result.samples, result.weights]).tolist(),
        )
    places = places_of(result)
    rows = []
    for name, distribution in result.distributions.items():
        draws = distribution.whole_chains
        drawn = tidied(draws.functions.values(places), 8)
        for chain, values in enumerate(by_chain(draws, drawn), start=1):
            rows.append(_long_rows(name, chain, places.tolist(), values))
    own = [*result.scene.features, quantity_of(result)]
    names = [*(unused(name, own) for name in ("distribution", "chain", "draw")), *own]
    return csv_text(names, (row for chain_rows in rows for row in chain_rows))


def places_of(result: Result) -> Floats:
    """Those at which the sampler judged the draws. A grid's lose their rounding errors."""
    grid = result.model.grid
    return np.column_stack([tidied(column, 12) for column in grid.T]) if result.scene.sketchable else grid


def by_chain(draws: Draws, values: Floats) -> Floats:
    """From (draws, ...) to (chains, draws, ...). Those of MAP and VI are one chain."""
    chains = draws.model.scene.inference.chains
    whole = draws.iterations and len(values) % chains == 0
    return values.reshape(chains if whole else 1, -1, *values.shape[1:])


def quantity_of(result: Result) -> str:
    scene = result.scene
    name = f"log-odds of {scene.event}" if scene.predicts_chance else scene.quantity
    return unused(name, [*scene.features, *result.model.parameter_names])


def tidied(values: Floats, digits: int) -> Floats:
    """To so many significant digits, after those that they all share."""
    finite = values[np.isfinite(values)].astype(float)
    span = np.ptp(finite) if len(finite) else 0
    shared = max(0, int(np.log10(np.abs(finite).max() / span))) if span else 15
    shown = min(digits + shared, 15)
    return np.reshape([float(f"{value:.{shown}g}") for value in values.ravel().tolist()], values.shape)


def _long_rows(name: str, chain: int, places: list[list[float]], values: Floats) -> Any:
    for draw, row in enumerate(values.tolist(), start=1):
        yield from ((name, chain, draw, *place, value) for place, value in zip(places, row, strict=True))
