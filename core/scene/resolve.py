"""Check a scene as a whole and fill in the defaults that shape its prior."""

from collections.abc import Sequence
from itertools import pairwise

from .. import formula, limits
from ..arrays import Floats
from ..errors import InputError, at, quote, suggest
from .beliefs import Belief, Region, Shape, region_parts
from .dataset import Dataset, load_dataset
from .fields import Span
from .schema import Activation, Input, Output, Scene
from .validate import validate

# δ for one input and for two. Smaller makes a stiff wall; larger lets 2D draws obey by going flat.
_SMOOTHING: dict[Activation, tuple[float, float]] = {
    "tanh": (0.2, 0.05),
    "rbf": (0.3, 0.15),
    "softplus": (0.15, 0.03),
}
LOG_ODDS_RANGE = (-6.0, 6.0)


def firm_strength(belief_type: str, inputs: int) -> float:
    """The default λ.

    A flat span in 1D needs more, as its error is not divided by the small δ². An invariance in 2D needs
    less, or a guide that the network cannot follow exactly is met by going flat.
    """
    if belief_type == "invariant":
        return 10_000.0 if inputs == 1 else 500.0
    return 1_000.0


def default_smoothing(scene: Scene) -> float:
    return _SMOOTHING[scene.network.activation][len(scene.inputs) - 1]


def resolve(scene: Scene) -> Scene:
    """The scene with its defaults written out. Resolving it again changes nothing."""
    check_unique("inputs and output", [*scene.names, scene.output_name])
    _check_size(scene)
    beliefs = resolve_beliefs(scene.beliefs, scene.names)
    data = load_dataset(scene)
    network = scene.network
    return scene.model_copy(
        update={
            "inputs": tuple(resolve_input(axis, data.x[:, i], i) for i, axis in enumerate(scene.inputs)),
            "output": _output(scene, data),
            "network": network.model_copy(
                update={"smoothing": network.smoothing or default_smoothing(scene)}
            ),
            "beliefs": beliefs,
        }
    )


def resolve_input(axis: Input, values: Floats, index: int) -> Input:
    if axis.range is not None:
        return axis
    with at(f"inputs[{index}]"):
        if not len(values):
            raise InputError(f"{quote(axis.name)} needs a range, as there is no data to take it from.")
        return validate(Input, {**axis.model_dump(), "range": _span(values)})


def _output(scene: Scene, data: Dataset) -> Output:
    output = scene.output
    if scene.classifies and output.noise is not None:
        raise InputError("output.noise: classification has no noise level; leave it out.")
    if output.classes is not None and not scene.classifies:
        raise InputError('output.classes: only "type": "classification" has classes.')
    if output.classes is not None and (None in output.classes or output.classes[0] == output.classes[1]):
        raise InputError("output.classes: give two different labels.")
    span = output.range or (LOG_ODDS_RANGE if scene.classifies else _span(data.y) if len(data) else (-1, 1))
    if output.noise is not None and not 1e-6 <= output.noise / (span[1] - span[0]) <= 1e6:
        raise InputError("output.noise: it must be within a factor of a million of the output's range.")
    with at("output"):
        resolved = {"name": scene.output_name, "range": span, "classes": data.classes}
        return validate(Output, output.model_dump() | resolved)


def _span(values: Floats) -> Span:
    low, high = float(values.min()), float(values.max())
    margin = 0.0 if low < high else abs(low) / 2 or 1.0
    return low - margin, high + margin


def resolve_beliefs(beliefs: Sequence[Belief], names: Sequence[str]) -> tuple[Belief, ...]:
    check_unique("beliefs' ids", [belief.id for belief in beliefs if belief.id is not None])
    for index, belief in enumerate(beliefs):
        with at(f"beliefs[{index}].guide"):
            _check_guide(belief, names)
        with at(f"beliefs[{index}].region"):
            check_region(belief.region, names, "input")
    return tuple(
        b.model_copy(update={"strength": firm_strength(b.type, len(names))}) if b.strength is None else b
        for b in beliefs
    )


def check_unique(place: str, names: Sequence[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"{place}: the name {quote(name)} is used twice.")


def _check_size(scene: Scene) -> None:
    widths = [len(scene.inputs), *scene.network.hidden, 1]
    weights = sum((fan_in + 1) * fan_out for fan_in, fan_out in pairwise(widths))
    if weights > limits.WEIGHTS:
        raise InputError(f"network.hidden: that makes {weights:,} weights; the limit is {limits.WEIGHTS:,}.")
    if weights * scene.inference.draws > limits.KEPT_WEIGHTS:
        most = limits.KEPT_WEIGHTS // weights
        raise InputError(f"inference.draws: with {weights:,} weights the limit is {most:,} draws.")
    inference = scene.inference
    if inference.max_iterations is not None and inference.max_iterations * inference.chains < inference.draws:
        raise InputError(
            f"inference.max_iterations: {inference.chains} chains of {inference.max_iterations:,} iterations "
            f"cannot give {inference.draws:,} draws. Allow more iterations, or keep fewer draws."
        )


def _check_guide(belief: Belief, names: Sequence[str]) -> None:
    if isinstance(belief.guide, str):
        formula.parse(belief.guide, names)
    elif belief.curve is not None and len(names) != 1:
        raise InputError("a curve needs a scene with one input; use strokes for two.")
    elif belief.curve is not None and belief.type != "monotone":
        raise InputError('a curve is for "monotone" only; its level stretches are flat already.')
    elif belief.strokes is not None and len(names) != 2:
        raise InputError("strokes need a scene with two inputs; use a curve for one.")


def check_region(region: Region | None, names: Sequence[str], axis: str) -> None:
    """`axis` is the word for what `names` name."""
    for part in region_parts(region):
        if not isinstance(part, Shape):
            continue
        if part.where is not None:
            formula.parse(part.where, names)
        if part.polygon is not None and len(names) < 2:
            raise InputError(f"a polygon needs a scene with two {axis}s; use a box for one.")
        if part.polygon is not None and len(names) > 2 and part.axes is None:
            raise InputError(f'with {len(names)} {axis}s, a polygon has to name its two "axes".')
        if part.axes is not None and (part.polygon is None or part.axes[0] == part.axes[1]):
            raise InputError('"axes" names the two different axes of a polygon.')
        for name in [*(part.box or ()), *(part.axes or ())]:
            if name not in names:
                raise InputError(f"there is no {axis} {quote(name)}. {suggest(name, names)}")
