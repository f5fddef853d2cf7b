"""The standard deviation of each weight under the free prior."""

import numpy as np

from ..arrays import Floats
from ..scene import Activation

# In scaled units, so about 90% of a free draw lies within the output's range.
OUTPUT_SD = 0.6
_OFFSET_SD = 0.1
# Of the first layer's and of deeper layers' preactivations, at wiggle 1.
# The first has one value for one input and one for more, where sharp units cannot follow a curved guide.
_FIRST_SD: dict[Activation, tuple[float, float]] = {
    "rbf": (2.0, 2.0),
    "tanh": (3.3, 2.2),
    "softplus": (5.0, 4.0),
}
_DEEPER_SD: dict[Activation, float] = {"rbf": 0.8, "tanh": 1.0, "softplus": 2.0}
_DEEPER_BIAS_SHARE = 0.25


def weight_scales(
    shapes: list[tuple[int, int]],
    activation: Activation,
    wiggle: float,
    input_power: float,
    spread: float = 1,
) -> Floats:
    """Scale each layer so that f has `spread` times OUTPUT_SD at a typical point, at any width and depth.

    `shapes` are the layers' matrices, each with its biases as the last row.
    `input_power` is the mean of ‖x‖². An input spread evenly over [−1, 1] adds 1/3 to it.
    """
    inputs = shapes[0][0] - 1
    if len(shapes) == 1:  # a straight line, or a plane
        return spread * _layer(inputs + 1, 1, OUTPUT_SD**2 / (2 * input_power), OUTPUT_SD**2 / 2)
    first = _FIRST_SD[activation][min(inputs, 2) - 1] * wiggle
    deeper = _DEEPER_SD[activation]
    (rows, columns), *rest = shapes
    scales = [_layer(rows, columns, first**2 / (3 * input_power), first**2)]
    variance = first**2 * (1 + 1 / 3)
    for index, (rows, columns) in enumerate(rest, start=1):
        power = (rows - 1) * _mean_square(activation, variance)
        is_last = index == len(rest)
        variance = OUTPUT_SD**2 if is_last else deeper**2
        bias = _OFFSET_SD**2 if is_last else _DEEPER_BIAS_SHARE * variance
        scales.append(_layer(rows, columns, (variance - bias) / power, bias))
    return np.concatenate([*scales[:-1], spread * scales[-1]])


def first_variance(activation: Activation, inputs: int) -> float:
    """Of the first layer's preactivations at a typical point, at wiggle 1."""
    return _FIRST_SD[activation][min(inputs, 2) - 1] ** 2 * (1 + 1 / 3)


def _layer(rows: int, columns: int, weight_variance: float, bias_variance: float) -> Floats:
    return np.repeat(np.sqrt([weight_variance] * (rows - 1) + [bias_variance]), columns)


def _mean_square(activation: Activation, variance: float) -> float:
    """E σ(z)² for z ~ N(0, variance)."""
    standard = np.linspace(-6, 6, 4_001)
    density = np.exp(-(standard**2) / 2)
    z = standard * np.sqrt(variance)
    values = {"rbf": np.exp(-z * z), "tanh": np.tanh(z), "softplus": np.logaddexp(0, z)}[activation]
    return float(np.average(values**2, weights=density))
