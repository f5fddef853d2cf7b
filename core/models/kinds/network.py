"""`network`: a small multilayer perceptron, a Bayesian neural network with a Gaussian prior on its weights.

Each layer's prior is scaled so that f has the same size at any width and depth. The wiggle multiplies the
first layer, and so is an inverse length scale. Where it is inferred,

    log wiggle = 2.5 · tanh(h / 2.5),   h ~ N(0, 1)

and the second layer is scaled back, so that f keeps its size. docs/method.md gives the defaults' reasons.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeAlias, cast

import numpy as np
from pydantic import Field, StrictBool, Tag

from ... import limits
from ...arrays import Floats
from ...errors import InputError
from ...findings import Remedy
from ...scene import Dataset, Scene
from ...scene.fields import TEXT_OR_OBJECT, Number, Whole, within
from ...scene.model_keys import Coordinates
from ...space import Units
from ..family import Extended, FunctionFamily, ParameterBlock
from ..kind import Context, ModelKind, by_inputs
from ..lazy_jax import Array, jax, jnp

Activation: TypeAlias = Literal["softplus", "rbf", "tanh"]
_Width = Annotated[Whole, within(1, limits.WIDTH)]
_Wiggle = Annotated[
    Annotated[Number, within(0.1, 5), Tag("<object>")] | Annotated[Literal["inferred"], Tag("<text>")],
    TEXT_OR_OBJECT,
]

# In scaled units, so about 90% of a free draw lies within the output's range.
_OUTPUT_SD = 0.6
_OFFSET_SD = 0.1
_DEEPER_BIAS_SHARE = 0.25
# Past this many rows a table can afford a wider prior, and MAP needs one not to underfit.
_FEW_ROWS = 100
_WIDE_SPREAD = 4.0
# So an inferred wiggle lies between 0.08 and 12. Sharper units would fall between a belief's points.
_MOST_LOG_WIGGLE = 2.5
_INFERRED_FINENESS = 2.0
_MOST_HIDDEN_MASS = 8


class _Unit(NamedTuple):
    """An activation σ, and the numbers that suit it."""

    function: Callable[[Array], Array]
    slope: Callable[[Array], Array]
    in_numpy: Callable[[Floats], Floats]
    source: str
    # Of the preactivations at wiggle 1. The first layer has one value for one input and one for more, where
    # sharp units cannot follow a curved guide.
    first_sd: tuple[float, float]
    deeper_sd: float
    # δ for one input, two, and more. Smaller makes a stiff wall; larger lets draws obey by going flat.
    smoothing: tuple[float, float, float]
    # Roughly E σ(z)² for z ~ N(0, v) is  a + b·v + c / √(1 + d·v).
    mean_square: tuple[float, float, float, float]


_UNITS: dict[Activation, _Unit] = {
    "tanh": _Unit(
        function=lambda z: jnp.tanh(z),
        slope=lambda z: 1 - jnp.tanh(z) ** 2,
        in_numpy=np.tanh,
        source="xp.tanh(z)",
        first_sd=(3.3, 2.2),
        deeper_sd=1.0,
        smoothing=(0.2, 0.05, 0.02),
        mean_square=(1.0, 0.0, -1.0, 2.0),
    ),
    "rbf": _Unit(
        function=lambda z: jnp.exp(-z * z),
        slope=lambda z: -2 * z * jnp.exp(-z * z),
        in_numpy=lambda z: np.exp(-z * z),
        source="xp.exp(-z * z)",
        first_sd=(2.0, 2.0),
        deeper_sd=0.8,
        smoothing=(0.3, 0.15, 0.02),
        mean_square=(0.0, 0.0, 1.0, 4.0),
    ),
    "softplus": _Unit(
        function=lambda z: jax.nn.softplus(z),
        slope=lambda z: jax.nn.sigmoid(z),
        in_numpy=lambda z: np.logaddexp(0, z),
        source="softplus(z)",
        first_sd=(5.0, 4.0),
        deeper_sd=2.0,
        smoothing=(0.15, 0.03, 0.02),
        mean_square=(0.48, 0.5, 0.0, 0.0),
    ),
}

_SOURCE = '''SHAPES = {shapes}
SCALES = {scales}  # of each layer's weights and biases


def network(layers, x):
    for layer in layers[:-1]:
        z = x @ layer[:-1] + layer[-1]
        x = {activation}
    return (x @ layers[-1][:-1] + layers[-1][-1])[:, 0]


def layers_of(weights):
    """Each is a matrix whose last row is the bias."""
    ends = np.cumsum([0, *(rows * columns for rows, columns in SHAPES)]).tolist()
    scales = np.concatenate([np.repeat([w] * (r - 1) + [b], c) for (r, c), (w, b) in zip(SHAPES, SCALES)])
    layers = [(weights[a:b] * scales[a:b]).reshape(shape) for a, b, shape in zip(ends, ends[1:], SHAPES)]
    {ending}'''
_WIGGLE_SOURCE = '''\
# The last weight sets the wiggle. The second layer is scaled back, so that the function keeps its size.
    wiggle = xp.exp({most} * xp.tanh(weights[SIZE - 1] / {most}))
    gain = (mean_square(1.0) / mean_square(wiggle)) ** 0.5
    return [wiggle * layers[0], xp.concatenate([gain * layers[1][:-1], layers[1][-1:]]), *layers[2:]]


def mean_square(wiggle):
    """Roughly that of the first layer's units."""
    a, b, c, d = {mean_square}
    variance = {variance:.8g} * wiggle**2
    return a + b * variance + c / (1 + d * variance) ** 0.5'''


class Network(ModelKind):
    key = "network"
    name = "network"
    label = "Network"
    gist = "The paper's neural network. Any shape, and slower."
    rank = 0
    nonparametric = True

    hidden: Annotated[tuple[_Width, ...], Field(max_length=limits.LAYERS)] = (50,)
    activation: Activation | None = None
    wiggle: _Wiggle | None = None
    spread: Annotated[Number, within(0.1, 100)] | None = None
    weight_sd: Annotated[Number, within(1e-3, 100)] | None = None
    units: Literal["scaled", "standard", "raw"] | None = None
    warp: StrictBool | None = None  # only false changes anything

    def family(self, context: Context) -> FunctionFamily:
        """MAP keeps the usual wiggle: a scale's mode only makes the weights cheap, whatever the data ask."""
        network = self._architecture(len(context.scene.features))
        if self._infers_wiggle and not context.mode_only:
            return InferredWiggle.of(network, ParameterBlock("wiggle", role="hyperparameter"))
        return network

    @property
    def coordinates(self) -> Coordinates:
        return self.units or "scaled"

    @property
    def warps(self) -> bool:
        """A straight line has to stay one, and the paper's prior is stated on the inputs as they are."""
        return self.warp is not False and self._can_wiggle and self.units != "raw"

    @property
    def is_affine(self) -> bool:
        return not self.hidden

    def work(self, features: int) -> float:
        """A unit's activation costs about as much as eight weights."""
        return sum((rows + 8) * columns for rows, columns in self._architecture(features).shapes)

    def fineness(self, inputs: int) -> float:
        return _INFERRED_FINENESS if self.wiggle == "inferred" else max(self.wiggle or 1, 1) ** inputs

    def resolved(self, scene: Scene, rows: int) -> Self:
        self._check(scene, rows)
        wiggle = self.wiggle or ("inferred" if rows and self._can_wiggle else 1.0)
        # tanh gives the least stiff densities, and can bend as sharply as a few rows ask.
        # softplus carries a trend on between a large table's sparse rows.
        sharp = scene.sketchable or (wiggle == "inferred" and 0 < rows <= _FEW_ROWS)
        activation = self.activation or ("tanh" if sharp else "softplus")
        table_rows = 0 if scene.sketchable else rows
        defaults = {
            "wiggle": wiggle,
            "activation": activation,
            "spread": self.spread or (_WIDE_SPREAD if table_rows > _FEW_ROWS else None),
            "smoothing": self.smoothing or by_inputs(_UNITS[activation].smoothing, scene),
            "units": self.units or ("standard" if table_rows and not scene.has_log_axis else "scaled"),
        }
        return self.model_copy(update=defaults)

    def completed(self, scene: Scene, data: Dataset) -> Self:
        if self.units == "raw" and np.abs([*scene.ranges, scene.output_range]).max() > 1e6:
            raise InputError('network.units: "raw" needs ranges within ±1,000,000. Use "scaled".')
        return self

    def without_rows(self) -> Self:
        return self.model_copy(update={"units": "scaled"}) if self.units == "standard" else self

    @property
    def words(self) -> str:
        return f"{' + '.join(map(str, self.hidden))} {self.activation} units" if self.hidden else "linear"

    @property
    def caption(self) -> str:
        return f"The network has {self.words}" if self.hidden else super().caption

    @property
    def simplifications(self) -> list[str]:
        return ["fewer layers"] * (len(self.hidden) > 1) + ["a fixed wiggle"] * self._infers_wiggle

    @property
    def more_flexible(self) -> str:
        return "more wiggle or more layers"

    @property
    def loosening(self) -> Remedy | None:
        is_fixed = self._can_wiggle and not self._infers_wiggle
        return Remedy("Infer the wiggle", {"network.wiggle": "inferred"}) if is_fixed else None

    @property
    def prior_settings(self) -> str:
        return "the output's range or the wiggle"

    def source(self, family: FunctionFamily, scales: Floats) -> str:
        network = self._architecture(family.inputs)
        ending = "return layers"
        if isinstance(family, InferredWiggle):
            ending = _WIGGLE_SOURCE.format(
                most=_MOST_LOG_WIGGLE, mean_square=network.unit.mean_square, variance=network.first_variance
            )
        ends = ", ".join(f"({layer.flat[0]:.8g}, {layer.flat[-1]:.8g})" for layer in network.layers(scales))
        return _SOURCE.format(
            shapes=network.shapes, scales=f"[{ends}]", activation=network.unit.source, ending=ending
        )

    def updated(self, scene: Scene, values: Mapping[str, Any]) -> dict[str, Any]:
        """Each activation has a δ that suits it, so only one that the user chose outlasts a change."""
        usual = by_inputs(_UNITS[self.activation or "tanh"].smoothing, scene)
        return dict(values) | (
            {"smoothing": None} if "activation" in values and self.smoothing == usual else {}
        )

    def on_axes(self, scene: Scene, new: Scene) -> dict[str, Any]:
        return {"units": "scaled"} if new.has_log_axis and not scene.sketchable else {}

    def carry_over(self, document: dict[str, Any], scene: Scene, features: Sequence[str]) -> Iterator[str]:
        """The defaults differ between a table and a sketch."""
        inputs = document["inputs"]
        if scene.sketchable != (len(inputs) <= 2 and all(axis.get("type") != "category" for axis in inputs)):
            document[self.key] |= dict.fromkeys(["activation", "smoothing", "spread", "units"])
            yield "The network's activation, smoothing, spread and units return to their defaults."

    def meet_rows(self, document: dict[str, Any]) -> Iterator[str]:
        if self.wiggle == 1 and self._can_wiggle:
            document[self.key]["wiggle"] = "inferred"
            yield "The wiggle will be inferred from the rows. It can be fixed again under Model."
        if self.warp is False:
            document[self.key]["warp"] = None
            yield "An input whose values crowd will be spread out for the network."

    @property
    def _can_wiggle(self) -> bool:
        """Whether the wiggle has hidden units to act on, and no `weight_sd` stands in its place."""
        return bool(self.hidden) and self.weight_sd is None

    @property
    def _infers_wiggle(self) -> bool:
        return self.wiggle == "inferred" and self._can_wiggle

    def _architecture(self, features: int) -> "Architecture":
        return Architecture(features, self.hidden, self.activation or "tanh")

    def _check(self, scene: Scene, rows: int) -> None:
        weights = self._architecture(len(scene.features)).size
        if weights > limits.WEIGHTS:
            raise InputError(
                f"network.hidden: that makes {weights:,} weights; the limit is {limits.WEIGHTS:,}."
            )
        if weights * scene.inference.draws > limits.KEPT_WEIGHTS:
            most = limits.KEPT_WEIGHTS // weights
            raise InputError(f"inference.draws: with {weights:,} weights the limit is {most:,} draws.")
        if self.coordinates != "scaled" and scene.has_log_axis:
            raise InputError('network.units: a log axis needs "scaled".')
        if self.units == "raw" and scene.link == "log":
            raise InputError('network.units: a count needs "scaled" or "standard".')
        if self.units == "standard" and not rows:
            raise InputError('network.units: "standard" takes its scales from the data, and there is none.')


@dataclass(frozen=True)
class Architecture(FunctionFamily):
    """The perceptron, and its gradient in closed form. Its weights are one flat vector, layer after layer.

    Points run along the last axis, and each layer's bias is the last row of its matrix: XLA's CPU code for
    matrix products is several times faster than for the equivalent broadcasts and sums.
    """

    hidden: tuple[int, ...]
    activation: Activation

    @property
    def unit(self) -> _Unit:
        return _UNITS[self.activation]

    @property
    def shapes(self) -> list[tuple[int, int]]:
        return [(fan_in + 1, fan_out) for fan_in, fan_out in pairwise([self.inputs, *self.hidden, 1])]

    @property
    def blocks(self) -> tuple[ParameterBlock, ...]:
        return (ParameterBlock("weights", sum(rows * columns for rows, columns in self.shapes), "latent"),)

    def layers(self, weights: Any) -> list[Any]:
        """The matrices, from NumPy's or JAX's weights (size or more,)."""
        ends = np.cumsum([0, *(rows * columns for rows, columns in self.shapes)]).tolist()
        return [
            weights[a:b].reshape(shape) for (a, b), shape in zip(pairwise(ends), self.shapes, strict=True)
        ]

    def value(self, weights: Array, x: Array) -> Array:
        *layers, last = self.layers(weights)
        found: Array = _product(last[:-1].T, self._features(layers, x))[0] + last[-1]
        return found

    def gradient(self, weights: Array, x: Array) -> Array:
        *layers, last = self.layers(weights)
        if not layers:
            return jnp.broadcast_to(last[:-1], x.shape)
        slopes = [self.unit.slope(z) for z in self._preactivations(layers, x)]
        back = _product(layers[-1][:-1] * last[:-1].T, slopes[-1])
        for layer, slope in zip(layers[-2::-1], slopes[-2::-1], strict=True):
            back = _product(layer[:-1], back * slope)
        return back

    @property
    def linear(self) -> slice:
        return slice(self.size - self.shapes[-1][0], self.size)

    def terms(self, weights: Array, x: Array, mixing: Array) -> Array:
        *layers, last = self.layers(weights)
        mixed = jnp.concatenate([self._features(layers, x) @ mixing, mixing.sum(axis=0, keepdims=True)])
        return jnp.multiply(last, mixed)

    def prior_scales(self, scene: Scene, units: Units) -> Floats:
        keys = cast(Network, scene.model)
        if keys.weight_sd is not None:
            return np.full(self.size, keys.weight_sd)
        wiggle = keys.wiggle if isinstance(keys.wiggle, float) else 1.0  # or else its prior's median
        return self._scales(wiggle, self.inputs / 3 if keys.units == "raw" else units.power, keys.spread or 1)

    def starting_weights(self, units: Units, rng: np.random.Generator) -> Floats:
        """Small ones, whatever the prior: a draw from a wide one would saturate every unit."""
        return self._scales(0.5, units.power, 1) * rng.standard_normal(self.size)

    @property
    def mirror(self) -> Floats:
        signs = np.ones(self.size)
        signs[self.linear] = -1
        return signs

    @property
    def masses(self) -> Floats:
        """Hidden weights are the stiff ones, and the more units there are, the less each has to move."""
        return np.where(self.mirror < 0, 1, np.clip(self.shapes[-1][0] / 6, 1, _MOST_HIDDEN_MASS))

    @property
    def first_variance(self) -> float:
        """Of the first layer's preactivations at a typical point, at wiggle 1."""
        return self._first_sd**2 * (1 + 1 / 3)

    @property
    def _first_sd(self) -> float:
        return self.unit.first_sd[min(self.inputs, 2) - 1]

    def _scales(self, wiggle: float, input_power: float, spread: float) -> Floats:
        """Those that give f a deviation of `spread` · _OUTPUT_SD at a typical point.

        `input_power` is the mean of ‖x‖². An input spread evenly over [−1, 1] adds 1/3 to it.
        """
        shape, *rest = self.shapes
        if not rest:  # a straight line, or a plane
            return spread * _layer_scales(shape, _OUTPUT_SD**2 / (2 * input_power), _OUTPUT_SD**2 / 2)
        first = self._first_sd * wiggle
        scales = [_layer_scales(shape, first**2 / (3 * input_power), first**2)]
        variance = first**2 * (1 + 1 / 3)
        standard = np.linspace(-6, 6, 4_001)
        for index, shape in enumerate(rest, start=1):
            squares = self.unit.in_numpy(standard * np.sqrt(variance)) ** 2
            power = (shape[0] - 1) * float(np.average(squares, weights=np.exp(-(standard**2) / 2)))
            is_last = index == len(rest)
            variance = _OUTPUT_SD**2 if is_last else self.unit.deeper_sd**2
            bias = _OFFSET_SD**2 if is_last else _DEEPER_BIAS_SHARE * variance
            scales.append(_layer_scales(shape, (variance - bias) / power, bias))
        return np.concatenate([*scales[:-1], spread * scales[-1]])

    def _features(self, layers: list[Array], x: Array) -> Array:
        return self.unit.function(self._preactivations(layers, x)[-1]) if layers else x

    def _preactivations(self, layers: list[Array], x: Array) -> list[Array]:
        found: list[Array] = []
        for layer in layers:
            below = self.unit.function(found[-1]) if found else x
            found.append(layer.T @ jnp.concatenate([below, jnp.ones_like(below[:1])]))
        return found


@dataclass(frozen=True)
class InferredWiggle(Extended):
    family: Architecture

    def family_weights(self, weights: Array) -> Array:
        wiggle = _wiggle(jnp, weights[self.family.size])
        gain = jnp.sqrt(self._mean_square(1.0) / self._mean_square(wiggle))
        first, second = np.zeros((2, self.family.size), dtype=np.float32)
        self.family.layers(first)[0][:] = 1
        self.family.layers(second)[1][:-1] = 1  # but for its biases
        factors: Array = 1 + first * (wiggle - 1) + second * (gain - 1)
        return weights[: self.family.size] * factors

    def natural(self, weights: Floats) -> Floats:
        return np.column_stack([weights[:, :-1], _wiggle(np, weights[:, -1])])

    def chain_starts(self, positions: Floats) -> Floats:
        """With no wiggle above 1: sharp units could get stuck with a step between a belief's points."""
        starts = positions.copy()
        starts[:, self.family.size] = -np.abs(starts[:, self.family.size])
        return starts

    def _mean_square(self, wiggle: Any) -> Any:
        a, b, c, d = self.family.unit.mean_square
        variance = self.family.first_variance * wiggle**2
        return a + b * variance + c / (1 + d * variance) ** 0.5


def _wiggle(xp: Any, score: Any) -> Any:
    return xp.exp(_MOST_LOG_WIGGLE * xp.tanh(score / _MOST_LOG_WIGGLE))


def _layer_scales(shape: tuple[int, int], weight_variance: float, bias_variance: float) -> Floats:
    rows, columns = shape
    return np.repeat(np.sqrt([weight_variance] * (rows - 1) + [bias_variance]), columns)


def _product(left: Array, right: Array) -> Array:
    return left @ right if len(left) > 1 else _row_product()(left[0], right)[None]


@cache
def _row_product() -> Callable[[Array, Array], Array]:
    """row @ matrix. XLA turns a product with one row into a sum three times as slow, so add a second."""

    def with_zeros(row: Array) -> Array:
        return jnp.stack([row, jnp.zeros_like(row)])

    @jax.custom_vjp
    def product(row: Array, matrix: Array) -> Array:
        return (with_zeros(row) @ matrix)[0]

    def backwards(factors: tuple[Array, Array], slope: Array) -> tuple[Array, Array]:
        """XLA would hand the transpose of that product to another thread, which is slow on a busy machine."""
        row, matrix = factors
        return matrix @ slope, with_zeros(row).T @ with_zeros(slope)

    product.defvjp(lambda *factors: (product(*factors), factors), backwards)
    return product


KINDS = [Network]
