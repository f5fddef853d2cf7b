"""Draws at a grid of places, and as CSV."""

from itertools import product
from typing import Any

import numpy as np

from ..arrays import Floats
from ..fitting.draws import Draws
from ..fitting.result import Result
from ..romc.result import SimulatorResult
from ..tables import csv_text

_TABLE_ROWS = 100


def draws_csv(result: Result | SimulatorResult) -> str:
    """A simulator's samples with their weights; or one row for each draw of the function at each place."""
    if isinstance(result, SimulatorResult):
        return csv_text(
            [*result.scene.parameter_names, "weight"],
            np.column_stack([result.samples, result.weights]).tolist(),
        )
    places = places_of(result)
    rows = []
    for name, draws in result.distributions.items():
        for chain, values in enumerate(
            by_chain(draws, draws.functions.values(places)).astype(np.float32), start=1
        ):
            rows.append(_long_rows(name, chain, places.tolist(), values))
    names = ["distribution", "chain", "draw", *result.scene.features, quantity_of(result)]
    return csv_text(names, (row for chain_rows in rows for row in chain_rows))


def places_of(result: Result) -> Floats:
    model = result.model
    if not model.scene.sketchable:
        return model.data.sample(_TABLE_ROWS).x if len(model.data) else model.probes
    ticks = np.linspace(-1, 1, 101 if model.architecture.inputs == 1 else 11)
    places = model.space.scaling.to_user(list(product(ticks, repeat=model.architecture.inputs)))
    return np.vectorize(lambda value: float(f"{value:.12g}"))(places)  # type: ignore[no-any-return]


def by_chain(draws: Draws, values: Floats) -> Floats:
    """From (draws, ...) to (chains, draws, ...). It is one chain unless HMC's divide evenly."""
    chains = draws.model.scene.inference.chains
    whole = draws.iterations and len(values) % chains == 0
    return values.reshape(chains if whole else 1, -1, *values.shape[1:])


def quantity_of(result: Result) -> str:
    return f"log-odds of {result.scene.event}" if result.scene.predicts_chance else result.scene.quantity


def _long_rows(name: str, chain: int, places: list[list[float]], values: Floats) -> Any:
    for draw, row in enumerate(values, start=1):
        yield from ((name, chain, draw, *place, value) for place, value in zip(places, row, strict=True))
