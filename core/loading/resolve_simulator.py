"""Check a simulator scene as a whole and fill in its defaults."""

import numpy as np

from .. import formula, limits
from ..arrays import Floats
from ..beliefs.kinds import check_kinds
from ..errors import InputError, at, quote, suggest
from ..scene.fields import validate
from ..scene.simulator import SimulatorScene, builtin_simulators
from ..wording import counted
from .resolve import resolve_input
from .resolve_beliefs import check_region, check_unique, is_elicited, resolve_beliefs


def resolve_simulator(scene: SimulatorScene) -> SimulatorScene:
    """The scene, with a built-in's defaults, its outputs' names and its inputs' ranges filled in.

    Raises:
        InputError: Its parts do not fit each other. The message names the key.
    """
    check_kinds(scene.beliefs)
    scene = _with_scale(scene)
    scene = _with_builtin_defaults(scene)
    for key in ("parameters", "observed"):
        if not getattr(scene, key):
            raise InputError(f"{key}: this is required, but missing.")
    scene = _with_output_names(scene)
    _check_formulas(scene)
    inputs, outputs = observed_table(scene)
    _check_scale(scene, outputs)
    with at("prior_correlation"):
        _check_correlation(scene)
    if scene.simulator.inputs:
        resolved = tuple(resolve_input(axis, inputs[:, i], i) for i, axis in enumerate(scene.inputs))
        scene = _with_simulator_keys(scene, inputs=resolved)
    with at("prior_region"):
        check_region(scene.prior_region, scene.parameter_names, "parameter")
    _check_beliefs(scene)
    _check_questions(scene)
    inference = scene.inference
    if (inference.seeds or 1) * (inference.samples_per_region or 1) > limits.ROMC_SAMPLES:
        raise InputError(
            f"inference: seeds times samples_per_region is past the limit of {limits.ROMC_SAMPLES:,}."
        )
    return scene.model_copy(update={"beliefs": resolve_beliefs(scene.beliefs, scene.names)})


def observed_table(scene: SimulatorScene) -> tuple[Floats, Floats]:
    """The observation as a table: its inputs (rows, inputs), and its outputs (rows, outputs)."""
    columns = [*scene.names, *scene.output_names]
    flat = all(isinstance(value, float) for value in scene.observed)
    rows = _split_into_rows(scene, len(columns)) if flat else scene.observed
    table = []
    for index, row in enumerate(rows):
        with at("observed" if flat else f"observed[{index}]"):
            table.append(_row(row, columns))
    values = np.array(table, dtype=float)
    if len(values) * len(scene.output_names) > limits.OBSERVED_VALUES:
        raise InputError(f"observed: the limit is {limits.OBSERVED_VALUES} values. Summarise the data first.")
    return values[:, : len(scene.names)], values[:, len(scene.names) :]


def _split_into_rows(scene: SimulatorScene, columns: int) -> tuple[object, ...]:
    """A flat list is one row. Only a built-in of several rows also takes them one after another."""
    values = scene.observed
    usual = builtin_simulators().get(scene.simulator.builtin or "", {}).get("observed", [0])
    width = columns if isinstance(usual[0], list) else len(values)
    return tuple(tuple(values[first : first + width]) for first in range(0, len(values), width))


def _row(row: object, columns: list[str]) -> list[object]:
    if isinstance(row, dict):
        for key in row:
            if key not in columns:
                raise InputError(f"{quote(key)} is no input or output. {suggest(key, columns)}")
        row = tuple(row[column] for column in columns if column in row)
    if not isinstance(row, tuple) or len(row) != len(columns):
        raise InputError(
            f"a row needs {counted(len(columns), 'value')}: {', '.join(map(quote, columns))}. "
            "Write several rows as a list of lists."
        )
    return list(row)


def _with_scale(scene: SimulatorScene) -> SimulatorScene:
    inference = scene.inference
    if inference.scale is not None:
        return scene
    has_units = isinstance(inference.epsilon, float) or scene.simulator.distance is not None
    scaled = inference.model_copy(update={"scale": "none" if has_units else "auto"})
    return scene.model_copy(update={"inference": scaled})


def _check_scale(scene: SimulatorScene, observed: Floats) -> None:
    scale = scene.inference.scale
    if not isinstance(scale, tuple):
        return
    if len(scale) not in (observed.shape[1], observed.size):
        raise InputError(
            f"inference.scale: give a divisor for each observed value, which makes {observed.size}."
        )


def _check_correlation(scene: SimulatorScene) -> None:
    if (given := scene.prior_correlation) is None:
        return
    normal = [parameter.name for parameter in scene.parameters if parameter.normal]
    check_unique("parameters", list(given.parameters))
    for name in given.parameters:
        if name not in normal:
            raise InputError(f"{quote(name)} is no parameter with a normal prior. {suggest(name, normal)}")
    size = len(given.parameters)
    if size < 2 or [len(row) for row in given.matrix] != [size] * size:
        raise InputError("name two or more parameters, and give the matrix a row and a column for each.")
    matrix = np.array(given.matrix)
    if not (np.allclose(matrix, matrix.T) and np.allclose(np.diag(matrix), 1)):
        raise InputError("a correlation matrix is symmetric, with ones on its diagonal.")
    if np.linalg.eigvalsh(matrix)[0] < 1e-10:
        raise InputError(
            "the matrix is not positive definite. If one parameter follows from the others, "
            "work it out in the simulator."
        )


def _check_beliefs(scene: SimulatorScene) -> None:
    if scene.beliefs and (not scene.inputs or len(scene.output_names) != 1):
        raise InputError(
            "beliefs: a belief about the mean response needs a simulator with inputs and one output."
        )
    for index, belief in enumerate(scene.beliefs):
        if belief.form != "cosine" or is_elicited(belief):
            raise InputError(
                f"beliefs[{index}]: a simulator takes monotone and invariant beliefs, by cosine and strength."
            )


def _check_questions(scene: SimulatorScene) -> None:
    for index, text in enumerate(scene.expectations):
        with at(f"expectations[{index}]"):
            formula.parse(text, scene.parameter_names)
    for index, place in enumerate(scene.predict_at):
        if set(place) != set(scene.names):
            inputs = ", ".join(map(quote, scene.names)) or "this simulator has none"
            raise InputError(f"predict_at[{index}]: give a value for each input and no more: {inputs}.")


def _with_output_names(scene: SimulatorScene) -> SimulatorScene:
    if scene.simulator.function is None or scene.simulator.outputs:
        return scene
    first = scene.observed[0]
    if isinstance(first, dict):
        return _with_simulator_keys(scene, outputs=tuple(first))
    count = len(first) if isinstance(first, tuple) else len(scene.observed)
    names = ("y",) if count == 1 else tuple(f"y{number + 1}" for number in range(count))
    return _with_simulator_keys(scene, outputs=names)


def _with_simulator_keys(scene: SimulatorScene, **changes: object) -> SimulatorScene:
    return scene.model_copy(update={"simulator": scene.simulator.model_copy(update=changes)})


def _with_builtin_defaults(scene: SimulatorScene) -> SimulatorScene:
    if scene.simulator.builtin is None:
        return scene
    builtin = builtin_simulators()[scene.simulator.builtin]
    defaults = {key: builtin[key] for key in ("parameters", "observed") if not getattr(scene, key)}
    if scene.parameters and len(scene.parameters) != len(builtin["parameters"]):
        raise InputError(f"parameters: {scene.simulator.builtin} has {len(builtin['parameters'])}.")
    return validate(SimulatorScene, dict(scene) | defaults)


def builtin_names(scene: SimulatorScene) -> tuple[str, ...]:
    """The names of a built-in simulator's parameters. Any other simulator has none."""
    builtin = builtin_simulators().get(scene.simulator.builtin or "", {})
    return tuple(parameter["name"] for parameter in builtin.get("parameters", ()))


def formula_names(scene: SimulatorScene) -> tuple[str, ...]:
    """What the formulas call the parameters. A scene may rename a built-in's, which then go by position."""
    own = builtin_names(scene)
    given = scene.parameter_names
    if not own:
        return given
    renamed = (name for name in own if name not in given)
    return tuple(name if name in own else next(renamed) for name in given)


def _check_formulas(scene: SimulatorScene) -> None:
    simulator = scene.simulator
    known = [*scene.parameter_names, *scene.names, *(simulator.noise or ())]
    check_unique("parameters, inputs, noise and latents", [*known, *(simulator.latents or ())])
    check_unique("inputs and outputs", [*scene.names, *scene.output_names])
    if simulator.builtin is not None or simulator.function is not None:
        return
    if len(scene.output_names) > limits.NAMED_FORMULAS:
        raise InputError(f"simulator.outputs: the limit is {limits.NAMED_FORMULAS} formulas.")
    for name, text in (simulator.latents or {}).items():
        with at(f"simulator.latents.{name}"):
            formula.parse(text, known)
        known.append(name)
    for index, (name, text) in enumerate(simulator.named_outputs.items()):
        key = f".{name}" if isinstance(simulator.outputs, dict) else f"[{index}]"
        with at(f"simulator.outputs{key}"):
            formula.parse(text, known)
