"""What a log axis can hold, and where one that holds 0 has its break."""

from ..arrays import Floats
from ..errors import InputError, at
from ..scene.dataset import Dataset
from ..scene.schema import NetworkInput, Output, Scene, check_on_axis

# With no rows to go by, the logarithmic part reaches down to this share of the range's top.
_LOWEST_SHARE = 0.005


def with_break(axis: NetworkInput, values: Floats, index: int) -> NetworkInput:
    """Input number `index`, with `linear_below` if it is a log axis whose range or `values` hold 0."""
    given = [*(axis.range or ()), *values[values == 0][:1]]
    if axis.scale != "log" or 0 not in given:
        return axis if axis.linear_below is None else axis.model_copy(update={"linear_below": None})
    high = axis.range[1] if axis.range else values.max()
    if high <= 0:
        raise InputError(f"inputs[{index}]: a log axis needs some values above zero.")
    positive = [*values[values > 0], *(end for end in axis.range or () if end > 0)]
    lowest = min(positive) / 2 if min(positive) < high else _LOWEST_SHARE * high
    linear_below = axis.linear_below or float(f"{lowest:.2g}")
    if not 1e-30 * high < linear_below < high:
        raise InputError(f"inputs[{index}].linear_below: the break has to lie within the range.")
    return axis.model_copy(update={"linear_below": linear_below})


def check_log_axes(scene: Scene, data: Dataset) -> None:
    """Raises InputError where a range or a row does not fit on a log axis."""
    axes: list[NetworkInput | Output] = [*scene.inputs, scene.output]
    if scene.output.scale == "log" and scene.predicts_chance:
        raise InputError(f"output.scale: log-odds can be negative, so {scene.output.type} has no log axis.")
    places = [*(f"inputs[{i}]" for i in range(len(scene.inputs))), "output"]
    # It is a count's rate that lies on the axis, and that is never 0.
    outputs = data.y[:0] if scene.link == "log" else data.y
    for place, axis, values in zip(places, axes, [*data.compact.T, outputs], strict=True):
        with at(f"{place}.range"):
            check_on_axis(axis.range or (), axis)
        with at("data"):
            check_on_axis([values.min()] if len(values) else [], axis)
        if axis.scale == "log" and axis.range is None and not len(data):
            raise InputError(f"{place}: a log axis needs a range, such as [1, 1000].")
