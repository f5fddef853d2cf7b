"""Draws as CSV, and as a netCDF file that ArviZ opens."""

import json
import tempfile
from importlib.metadata import version
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..fitting.draws import Draws
from ..fitting.result import Result
from ..romc.result import SimulatorResult
from ..scene.columns import without_unused_columns
from ..tables import csv_text

ARVIZ_MISSING = 'writing a file for ArviZ needs more packages: pip install "priorpad[arviz]"'
_TABLE_ROWS = 100


def can_write_arviz() -> bool:
    return all(map(find_spec, ("xarray", "h5netcdf", "h5py")))


def draws_csv(result: Result | SimulatorResult) -> str:
    """A simulator's samples with their weights; or one row for each draw of the function at each place."""
    if isinstance(result, SimulatorResult):
        return csv_text(
            [*result.scene.parameter_names, "weight"],
            np.column_stack([result.samples, result.weights]).tolist(),
        )
    places = _places(result)
    rows = []
    for name, draws in result.distributions.items():
        for chain, values in enumerate(_by_chain(draws, places).astype(np.float32), start=1):
            rows.append(_long_rows(name, chain, places.tolist(), values))
    names = ["distribution", "chain", "draw", *result.scene.features, _quantity(result)]
    return csv_text(names, (row for chain_rows in rows for row in chain_rows))


def draws_netcdf(result: Result | SimulatorResult) -> bytes:
    """The draws as ArviZ's netCDF file. Raises InputError without that extra."""
    if not can_write_arviz():
        raise InputError(ARVIZ_MISSING)
    import xarray  # an extra

    groups = _simulator_groups(result) if isinstance(result, SimulatorResult) else _network_groups(result)
    scene = result.scene if isinstance(result, SimulatorResult) else without_unused_columns(result.scene)
    facts = {
        "inference_library": "priorpad",
        "inference_library_version": version("priorpad"),
        "converged": str(result.converged),
        "warnings": " ".join(result.warnings),
        "scene": json.dumps(scene.to_dict()),
    }
    datasets = {}
    for group, variables in groups.items():
        dataset = xarray.Dataset(
            {_variable_name(name): v for name, v in variables.items()},
            attrs=facts,
        )
        datasets[group] = dataset.assign_coords({dim: np.arange(size) for dim, size in dataset.sizes.items()})
    with tempfile.TemporaryDirectory() as folder:
        xarray.DataTree.from_dict(datasets).to_netcdf(path := Path(folder) / "draws.nc", engine="h5netcdf")
        return path.read_bytes()


_DIMENSIONS = ("chain", "draw", "point", "sample", "parameter", "row")


def _variable_name(name: str) -> str:
    """netCDF takes a slash for a path, and a dimension's name is taken."""
    return f"{name}_" if name in _DIMENSIONS else name.replace("/", "_")


def _network_groups(result: Result) -> dict[str, dict[str, Any]]:
    places = _places(result)
    scene = result.scene
    data = result.model.data
    groups: dict[str, dict[str, Any]] = {
        name: {_quantity(result): (("chain", "draw", "point"), _by_chain(draws, places))}
        for name, draws in result.distributions.items()
    }
    for name, draws in result.distributions.items() if result.model.formula else ():
        shape = groups[name][_quantity(result)][1].shape[:2]
        own = {
            str(key): (("chain", "draw"), column.to_numpy().reshape(shape))
            for key, column in draws.parameters.items()
        }
        groups[name] = own | groups[name]
    groups["constant_data"] = {
        name: (("point",), column) for name, column in zip(scene.features, places.T, strict=True)
    }
    observed = {scene.output_name: (("row",), data.y)}
    if scene.output.size_column is not None:
        observed[scene.output.size_column] = ("row",), data.size
    return groups | ({"observed_data": observed} if len(data) else {})


def _simulator_groups(result: SimulatorResult) -> dict[str, dict[str, Any]]:
    """ArviZ knows no weights, so its posterior is resampled, and no larger than the effective sample size."""
    if not len(result.posterior):
        raise InputError(f"there are no samples to write. {' '.join(result.warnings[:1])}")
    names = result.scene.parameter_names
    even = result.posterior.resample(max(1, int(result.ess)), np.random.default_rng(result.scene.seed))
    return {
        "posterior": {
            name: (("chain", "draw"), column[None]) for name, column in zip(names, even.T, strict=True)
        },
        "weighted_samples": {
            "values": (("sample", "parameter"), result.samples),
            "weight": (("sample",), result.weights),
        },
    }


def _places(result: Result) -> Floats:
    model = result.model
    if not model.scene.sketchable:
        return model.data.sample(_TABLE_ROWS).x if len(model.data) else model.probes
    ticks = np.linspace(-1, 1, 101 if model.architecture.inputs == 1 else 11)
    places = model.space.scaling.to_user(list(product(ticks, repeat=model.architecture.inputs)))
    return np.vectorize(lambda value: float(f"{value:.12g}"))(places)  # type: ignore[no-any-return]


def _by_chain(draws: Draws, places: Floats) -> Floats:
    """(chains, draws, places). Anything but HMC's draws, and a count that does not divide, is one chain."""
    values = draws.functions.values(places)
    chains = draws.model.scene.inference.chains
    whole = draws.iterations and len(values) % chains == 0
    return values.reshape(chains if whole else 1, -1, len(places))


def _quantity(result: Result) -> str:
    return f"log-odds of {result.scene.event}" if result.scene.predicts_chance else result.scene.quantity


def _long_rows(name: str, chain: int, places: list[list[float]], values: Floats) -> Any:
    for draw, row in enumerate(values, start=1):
        yield from ((name, chain, draw, *place, value) for place, value in zip(places, row, strict=True))
