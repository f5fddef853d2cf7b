"""A result's draws for other programs: as CSV, as ArviZ's groups in memory, or as a lean netCDF file."""

import io
import json
from collections.abc import Collection
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any, TypeAlias

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..findings import finding_lines
from ..fitting.draws import Draws
from ..fitting.residuals import fit_of
from ..results.result import Result
from ..results.subjects import column_draws
from ..romc.result import SimulatorResult
from ..scene.encoding import Encoding
from ..scene.passing_on import as_passed_on
from ..tables import csv_text
from ..wording import unused

# By group and variable: its dimensions and values.
Groups: TypeAlias = dict[str, dict[str, Any]]

ARVIZ_MISSING = 'a result for ArviZ needs more packages: pip install "priorpad[arviz]"'
_DRAWS = ("chain", "draw")
_DIMENSIONS = (*_DRAWS, "point", "sample", "parameter", "row", "value")
_MOST_VALUES = 50_000_000  # draws times rows, in one group
_PRIOR_DRAWS = 1_000


def draws_csv(result: Result | SimulatorResult) -> str:
    """A simulator's equally weighted draws; or one row for each draw of the function at each place."""
    if isinstance(result, SimulatorResult):
        parameters = result.scene.parameter_names
        weights = np.full(len(result.draws), 1 / len(result.draws))
        return csv_text(
            [*parameters, unused("weight", parameters)], np.column_stack([result.draws, weights]).tolist()
        )
    places = export_grid(result)
    rows = []
    for name, distribution in result.distributions.items():
        draws = distribution.whole_chains
        drawn = rounded_off(draws.functions.values(places), 8)
        for chain, values in enumerate(by_chain(draws, drawn), start=1):
            rows.append(_long_rows(name, chain, places.tolist(), values))
    own = [*result.scene.features, quantity_of(result)]
    names = [*(unused(name, own) for name in ("distribution", "chain", "draw")), *own]
    return csv_text(names, (row for chain_rows in rows for row in chain_rows))


def export_grid(result: Result) -> Floats:
    """The points (points, features) at which draws are exported, in the user's units."""
    grid = result.model.grid
    return (
        np.column_stack([rounded_off(column, 12) for column in grid.T]) if result.scene.sketchable else grid
    )


def by_chain(draws: Draws, values: Floats) -> Floats:
    """Values (draws, ...) as (chains, draws, ...). Those of MAP and VI are one chain."""
    chains = draws.model.scene.inference.chains
    whole = draws.iterations and len(values) % chains == 0
    return values.reshape(chains if whole else 1, -1, *values.shape[1:])


def quantity_of(result: Result) -> str:
    return unused(result.scene.function_label, [*result.scene.features, *result.model.parameter_names])


def rounded_off(values: Floats, digits: int) -> Floats:
    """The values, rounded to so many significant digits after those that they all share."""
    finite = values[np.isfinite(values)].astype(float)
    span = np.ptp(finite) if len(finite) else 0
    shared = max(0, int(np.log10(np.abs(finite).max() / span))) if span else 15
    shown = min(digits + shared, 15)
    return np.reshape([float(f"{value:.{shown}g}") for value in values.ravel().tolist()], values.shape)


def _long_rows(name: str, chain: int, places: list[list[float]], values: Floats) -> Any:
    for draw, row in enumerate(values.tolist(), start=1):
        yield from ((name, chain, draw, *place, value) for place, value in zip(places, row, strict=True))


def can_write_arviz() -> bool:
    return all(map(find_spec, ("xarray", "h5netcdf", "h5py")))


def draws_netcdf(result: Result | SimulatorResult) -> bytes:
    """ArviZ's netCDF file, less the groups with a value for each draw and row. It needs the extra."""
    if not can_write_arviz():
        raise InputError(ARVIZ_MISSING)
    groups = _simulator_groups(result) if isinstance(result, SimulatorResult) else _function_groups(result)
    file = io.BytesIO()
    _tree(result, groups, _subject_labels(result) if isinstance(result, Result) else {}).to_netcdf(
        file, engine="h5netcdf"
    )
    return file.getvalue()


def to_arviz(result: Result | SimulatorResult) -> Any:
    """An `InferenceData` where the installed ArviZ is older than 1.0, and otherwise an `xarray.DataTree`."""
    if not find_spec("xarray"):
        raise InputError(ARVIZ_MISSING)
    labels: dict[str, Any]
    if isinstance(result, SimulatorResult):
        groups = _simulator_groups(result)
        groups |= _simulated_groups(result, groups["posterior"])
        labels = {"parameter": list(result.scene.parameter_names), "value": result.problem.value_names}
    else:
        groups = _function_groups(result) | _row_groups(result)
        labels = {"point": _place_names(result), "row": result.model.data.index} | _subject_labels(result)
    tree = _tree(result, groups, labels)
    # Both are in use: Python 3.11 can install no ArviZ from 1.0 on, and PyMC 6 takes no earlier one.
    if find_spec("arviz") and version("arviz").startswith("0."):
        return import_module("arviz").InferenceData.from_datatree(tree)
    return tree


def _tree(result: Result | SimulatorResult, groups: Groups, labels: dict[str, Any]) -> Any:
    import xarray  # an extra

    fitted = result.model.scene if isinstance(result, Result) else result.scene  # with the adopted noise
    facts = {
        "inference_library": "priorpad",
        "inference_library_version": version("priorpad"),
        "converged": str(result.converged),
        "warnings": " ".join(result.warnings),
        "findings": "\n".join(finding_lines(result.findings)),
        "scene": json.dumps(as_passed_on(fitted).to_dict()),
    }
    names = _variable_names(groups)
    datasets = {}
    for group, variables in groups.items():
        dataset = xarray.Dataset({names[name]: own for name, own in variables.items()}, attrs=facts)
        coordinates = {dim: labels.get(str(dim), np.arange(size)) for dim, size in dataset.sizes.items()}
        datasets[group] = dataset.assign_coords(coordinates)
    return xarray.DataTree.from_dict(datasets)


def _variable_names(groups: Groups) -> dict[str, str]:
    """One of its own for each. netCDF takes a slash for a path, and a dimension's name is taken."""
    given = dict.fromkeys(name for variables in groups.values() for name in variables)
    found = {name: name for name in given if "/" not in name and name not in _DIMENSIONS}
    for name in given:
        if name not in found:
            found[name] = unused(name.replace("/", "_"), [*_DIMENSIONS, *found.values()])
    return found


def _function_groups(result: Result) -> Groups:
    places = export_grid(result)
    scene = result.scene
    data = result.model.data
    groups: Groups = {}
    for name, distribution in result.distributions.items():
        draws = distribution.whole_chains
        parameters = draws.parameters.items() if result.model.parameter_names else ()
        groups[name] = {str(key): _per_draw(draws, column.to_numpy()) for key, column in parameters}
        groups[name][quantity_of(result)] = (
            (*_DRAWS, "point"),
            by_chain(draws, draws.functions.values(places)),
        )
        groups[name] |= _of_subjects(draws, groups[name])
        if statistics := draws.sampler_statistics:
            group = "sample_stats" if name == "posterior" else "sample_stats_prior"
            groups[group] = {key: _per_draw(draws, values) for key, values in statistics.items()}
    groups["constant_data"] = {
        name: (("point",), column) for name, column in zip(scene.features, places.T, strict=True)
    }
    known = {"censored side": data.side, "standard error": data.error}
    groups["constant_data"] |= {
        unused(name, scene.features): (("row",), values)
        for name, values in known.items()
        if values is not None and len(data)
    }
    observed = {scene.output_name: (("row",), data.y)}
    if scene.output.size_column is not None:
        observed[scene.output.size_column] = ("row",), data.size
    return groups | ({"observed_data": observed} if len(data) else {})


def _subject_labels(result: Result) -> dict[str, Any]:
    """By the dimension of each column of subjects."""
    pairs = zip(result.scene.subjects or (), result.model.data.subject_labels, strict=False)
    return {
        f"{each.column} label".replace("/", "_"): [
            f"(row {i})" if label is None else str(label) for i, label in enumerate(labels)
        ]
        for each, labels in pairs
    }


def _of_subjects(draws: Draws, taken: Collection[str]) -> dict[str, Any]:
    """As in lme4, "days|subject" is each subject's own less the typical. Its spread is "…_sd"."""
    found = {}
    for column in column_draws(draws):
        name = (draws.model.scene.subjects or ())[column.place].column
        effects = column.factors @ column.scores
        for index, effect in enumerate(column.names):
            own = unused(f"{effect}|{name}", taken)
            found[own] = _per_draw(draws, effects[:, index], f"{name} label".replace("/", "_"))
            found[f"{own}_sd"] = _per_draw(draws, column.spreads[:, index])
    return found


def _row_groups(result: Result) -> Groups:
    """New observations at the rows, and each row's log density. The trials or exposure are no observation."""
    model = result.model
    data = model.data
    name = result.scene.output_name
    distributions = {which: draws.whole_chains for which, draws in result.distributions.items()}
    posterior = distributions.get("posterior")
    if posterior is None or len(data) * result.scene.inference.draws > _MOST_VALUES:
        return {}
    groups: Groups = {
        f"{which}_predictive": {name: _per_draw(draws, draws.replicated(data), "row")}
        for which, draws in distributions.items()
    }
    if posterior.method != "map":  # a single fit would pass for a posterior with no doubt
        functions = posterior.functions
        densities = model.likelihood.log_density(functions.at_rows(data), data, fit_of(model, functions))
        groups["log_likelihood"] = {name: _per_draw(posterior, densities, "row")}
    return groups | {"observed_data": {name: (("row",), data.y)}}


def _per_draw(draws: Draws, values: Floats, *further: str) -> tuple[tuple[str, ...], Floats]:
    return (*_DRAWS, *further), by_chain(draws, values)


def _place_names(result: Result) -> list[Any]:
    """The input's value, or with several a text such as "dose=5, sex=female". No two are the same."""
    places = export_grid(result)
    if places.shape[1] == 1:
        return list(places[:, 0])
    encoding = Encoding(result.scene.inputs)
    places = np.column_stack([rounded_off(column, 6) for column in places.T])
    columns = [
        [
            f"{axis.name}={axis.categories[own.argmax()] if axis.categories else format(own[0], '.15g')}"
            for own in places[:, block]
        ]
        for axis, block in zip(encoding.inputs, encoding.blocks, strict=True)
    ]
    names = [", ".join(parts) for parts in zip(*columns, strict=True)]
    return [f"{text} ({index})" if text in names[:index] else text for index, text in enumerate(names)]


def _simulator_groups(result: SimulatorResult) -> Groups:
    """ArviZ knows no weights, so its posterior has the equally weighted draws."""
    return {
        "posterior": _by_parameter(result, result.draws),
        "weighted_samples": {
            "values": (("sample", "parameter"), result.samples),
            "weight": (("sample",), result.weights),
        },
    }


def _simulated_groups(result: SimulatorResult, posterior: dict[str, Any]) -> Groups:
    problem = result.problem
    rng = problem.rng("predict", 3)
    thetas = np.column_stack([values[0] for _, values in posterior.values()])
    return {
        "prior": _by_parameter(result, problem.from_prior(rng, _PRIOR_DRAWS)),
        "posterior_predictive": {"observed": ((*_DRAWS, "value"), problem.replicates(thetas, rng)[None])},
        "observed_data": {"observed": (("value",), problem.observed.ravel())},
    }


def _by_parameter(result: SimulatorResult, thetas: Floats) -> dict[str, Any]:
    return {
        name: (_DRAWS, own[None]) for name, own in zip(result.scene.parameter_names, thetas.T, strict=True)
    }
