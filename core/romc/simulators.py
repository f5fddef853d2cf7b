"""Simulators with their randomness frozen: an ordinary function of parameters, noise and inputs.

A user's JAX function is traced, to tell what it computes and to reparameterise its draws. Every sampler of
jax.random starts from uniform bits, so its jaxpr is replayed with the leading bits replaced. Draws inside
its loops and branches stay as they are.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, runtime_checkable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.extend.core import Literal
from scipy.special import ndtri

from .. import formula, limits
from ..arrays import Floats
from ..errors import InputError, at, raised
from ..labels import Flattened, OutputOrder
from ..loading.resolve_simulator import builtin_names, formula_names
from ..scene import SimulatorScene
from ..scene.code import imported
from ..wording import counted

OWN_RANDOMNESS = (
    "the simulator gave two answers for the same parameters and seed. "
    "Take all its randomness from its second argument, and none from np.random or the clock."
)
_MOST_DRAWS = 1_024


class Simulator(Protocol):
    """Hashable, as it keys the compiled code."""

    def draw_noise(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        """(*shape, size of one run's noise)."""

    def __call__(self, theta: Array, noise: Array, inputs: Array) -> Array:
        """The outputs of one run."""


@runtime_checkable
class Tiltable(Protocol):
    """A simulator whose noise can be drawn from another distribution."""

    @property
    def draws(self) -> int:
        """How many of one run's random numbers can."""

    def tilted(self, noise: Floats, uniforms: Floats) -> Floats:
        """The noise with those at the quantiles `uniforms`, which are (…, draws) in the unit cube."""


@dataclass(frozen=True)
class FormulaSimulator:
    """Parsed formulas. Each of `noise` is a name with its kind, normal or uniform."""

    parameters: tuple[str, ...]
    inputs: tuple[str, ...]
    noise: tuple[tuple[str, str], ...]
    latents: tuple[tuple[str, formula.Node], ...]
    outputs: tuple[formula.Node, ...]

    def draw_noise(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        draws = [
            rng.standard_normal(shape) if kind == "normal" else rng.random(shape) for _, kind in self.noise
        ]
        return np.stack(draws or [np.zeros(shape)], axis=-1)

    @property
    def draws(self) -> int:
        return len(self.noise)

    def tilted(self, noise: Floats, uniforms: Floats) -> Floats:
        return np.where([kind == "normal" for _, kind in self.noise], ndtri(uniforms), uniforms)

    @property
    def informative(self) -> list[bool]:
        """For each output, whether it has a parameter in it, or shares noise with one that has."""
        # A name's sources are the noises that it depends on, and a mark if it depends on any parameter.
        any_parameter = ""
        sources = {name: {name} for name, _ in self.noise}
        sources |= {name: {any_parameter} for name in self.parameters}

        def sources_of(node: formula.Node) -> set[str]:
            return set().union(*(sources.get(name, ()) for name in formula.variables(node)))

        for name, node in self.latents:
            sources[name] = sources_of(node)
        by_output = [sources_of(node) for node in self.outputs]
        linked = {any_parameter}
        for _ in by_output:  # no chain of shared noise is longer than this
            linked = linked.union(*(each for each in by_output if each & linked))
        return [bool(each & linked) for each in by_output]

    def __call__(self, theta: Array, noise: Array, inputs: Array) -> Array:
        values = dict(zip(self.parameters, theta, strict=True)) | dict(zip(self.inputs, inputs, strict=True))
        values |= {name: noise[index] for index, (name, _) in enumerate(self.noise)}
        for name, node in self.latents:
            values[name] = formula.evaluate(node, values, jnp)
        return jnp.stack([jnp.asarray(formula.evaluate(node, values, jnp), float) for node in self.outputs])


@dataclass(frozen=True)
class MovingAverage:
    """y_t = w_t + θ₁ w_{t−1} + θ₂ w_{t−2}, summarised by the means of y_t y_{t−1} and y_t y_{t−2}.

    Those are quadratic forms in (1, θ₁, θ₂), so a seed's noise is kept as their two 3 × 3 matrices.
    """

    places: tuple[int, ...] = (0, 1)  # of θ₁ and θ₂ among the scene's parameters
    steps: int = 100

    def draw_noise(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        shocks = rng.standard_normal((*shape, self.steps + 2))
        delayed = np.stack([shocks[..., 2 - delay : self.steps + 2 - delay] for delay in range(3)], axis=-2)
        forms = [
            delayed[..., lag:] @ delayed[..., :-lag].swapaxes(-1, -2) / (self.steps - lag) for lag in (1, 2)
        ]
        return np.stack(forms, axis=-3).reshape(*shape, 18)

    def __call__(self, theta: Array, noise: Array, inputs: Array) -> Array:
        factors = [jnp.ones(()), *(theta[place] for place in self.places)]
        products = [first * second for first in factors for second in factors]
        return jnp.stack(
            [sum(noise[9 * lag + i] * product for i, product in enumerate(products)) for lag in (0, 1)]
        )


@dataclass(frozen=True)
class Epidemic:
    """A stochastic SIR model in whole numbers of people. It gives how many are ill on every sixth day."""

    places: tuple[int, ...] = (0, 1)  # of the rates of infection and recovery among the scene's parameters
    people: int = 300
    first_ill: int = 5
    days: int = 24

    def draw_noise(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        return rng.random((*shape, 2 * self.days))

    def __call__(self, theta: Array, noise: Array, inputs: Array) -> Array:
        infection, recovery = (jnp.maximum(jax.lax.stop_gradient(theta[place]), 0) for place in self.places)

        def day(before: tuple[Array, Array], levels: Array) -> tuple[tuple[Array, Array], Array]:
            well, ill = before
            caught = _binomial_quantile(levels[0], well, infection * ill / self.people)
            ill = ill + caught - _binomial_quantile(levels[1], ill, recovery)
            return (well - caught, ill), ill

        start = jnp.array(self.people - self.first_ill, float), jnp.array(self.first_ill, float)
        return jax.lax.scan(day, start, noise.reshape(self.days, 2))[1][5::6]


def _binomial_quantile(level: Array, people: Array, hazard: Array) -> Array:
    """How many of them are struck, each with the chance 1 − exp(−hazard)."""
    odds = jnp.expm1(hazard)

    def one_more(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        count, chance, at_most = state
        chance = chance * odds * (people - count) / (count + 1)
        return count + 1, chance, at_most + chance

    of_none = jnp.exp(-hazard * people)
    start = jnp.zeros_like(people), of_none, of_none
    return jax.lax.while_loop(lambda state: (state[2] < level) & (state[0] < people), one_more, start)[0]


_IN_CODE: dict[str | None, Callable[[tuple[int, ...]], Simulator]] = {
    "ma2": MovingAverage,
    "epidemic": Epidemic,
}


@dataclass(frozen=True, eq=False)
class FunctionSimulator:
    """A user's function of parameters and key. Only one in JAX, which has a `program`, can be called.

    Its noise is the number that the key is made from, and goes on with a uniform for each of its `draws`.
    """

    function: Callable[..., Any]
    summaries: Callable[..., Any] | None
    order: OutputOrder
    program: str | None = None  # None for NumPy code
    draws: int = 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FunctionSimulator) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def _identity(self) -> tuple[int, int, OutputOrder, str | None, int]:
        """A function is a new simulator once a variable that it reads has changed."""
        return id(self.function), id(self.summaries), self.order, self.program, self.draws

    def draw_noise(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        keys = rng.integers(2**53, size=(*shape, 1)).astype(float)
        return np.concatenate([keys, rng.random((*shape, self.draws))], axis=-1)

    def tilted(self, noise: Floats, uniforms: Floats) -> Floats:
        return np.concatenate([noise[..., :1], uniforms], axis=-1)

    def __call__(self, theta: Array, noise: Array, inputs: Array) -> Array:
        if len(noise) > 1:
            return with_draws(self, noise[1:], theta, noise[:1], inputs)
        return jnp.asarray(self.labelled(theta, jax.random.key(noise[0].astype(int))).values)

    def labelled(self, theta: Array, key: Array) -> Flattened:
        """The summaries of one run in the observation's order, with their own labels if they have any."""
        data = self.function(theta, key)
        return self.order.arranged(data if self.summaries is None else self.summaries(data), jnp)


def simulator_of(scene: SimulatorScene) -> Simulator:
    """A resolved scene's simulator. A user's function is imported and traced, but not run on numbers."""
    given = scene.simulator
    if given.function is not None:
        order = OutputOrder(scene.output_names, isinstance(scene.observed[0], dict))
        with at("simulator"):
            simulator = FunctionSimulator(imported(given.function), imported(given.summaries), order)
        return replace(simulator, program=program_of(simulator, scene))
    if given.builtin in _IN_CODE:
        return _IN_CODE[given.builtin](tuple(map(formula_names(scene).index, builtin_names(scene))))
    written = given.written_out
    parameters = formula_names(scene)
    noise = written.noise or {}
    latents = written.latents or {}
    known = [*parameters, *scene.names, *noise, *latents]
    return FormulaSimulator(
        parameters,
        scene.names,
        tuple(noise.items()),
        tuple((name, formula.parse(text, known)) for name, text in latents.items()),
        tuple(formula.parse(text, known) for text in written.named_outputs.values()),
    )


def with_open_draws(simulator: Simulator, parameters: int) -> Simulator:
    """A JAX function with its draws laid open, where there are so many parameters that few seeds count."""
    if not isinstance(simulator, FunctionSimulator) or parameters <= limits.FEW_PARAMETERS:
        return simulator
    return replace(simulator, draws=count_draws(simulator, np.zeros(parameters), np.zeros(1), np.zeros(0)))


def program_of(simulator: Callable[..., Any], scene: SimulatorScene) -> str | None:
    """A digest of a simulator's operations and constants, or None for code that JAX cannot trace.

    Raises:
        InputError: It gives the wrong number of values, has randomness of its own, or was said to be JAX
            code and is not.
    """
    if scene.simulator.library == "numpy":
        return None
    arguments = (np.zeros(len(scene.parameters)), np.zeros(1), np.zeros(0))
    try:
        with jax.enable_x64(True):  # a new wrapper each time, or JAX would answer from its memory
            first = jax.jit(partial(simulator)).trace(*arguments)
            second = jax.jit(partial(simulator)).trace(*arguments)
            text = first.lower().as_text()
    except InputError:
        raise
    except Exception as error:  # whatever NumPy code makes of JAX's tracers
        if scene.simulator.library == "jax":
            raise InputError(f"simulator.function: JAX cannot trace it: it {raised(error)}") from None
        return None
    size = first.out_info.size
    if size != len(scene.output_names):
        raise InputError(
            f"the simulator gives {counted(size, 'value')}, but the observation has "
            f"{len(scene.output_names)}."
        )
    if _fingerprint(first.jaxpr) != _fingerprint(second.jaxpr):
        raise InputError(OWN_RANDOMNESS)
    return hashlib.sha256(text.encode()).hexdigest()


def _fingerprint(jaxpr: Any) -> tuple[str, list[bytes]]:
    return str(jaxpr), [np.asarray(c).tobytes() for c in jaxpr.consts if jnp.issubdtype(c.dtype, float)]


def count_draws(function: Callable[..., Array], *arguments: Any) -> int:
    """How many of the random numbers in `function(*arguments)` can be replaced.

    None can where a key is used twice, as those draws would come apart.
    """

    def first_and_size(*arguments: Any) -> list[tuple[Array, int]]:
        seen: list[tuple[Array, int]] = []

        def note(bits: Array) -> Array:
            if bits.size:
                seen.append((bits.ravel()[0], bits.size))
            return bits

        _replay(jax.make_jaxpr(function)(*arguments), arguments, note)
        return seen

    with jax.enable_x64(True):
        seen = jax.tree.map(int, jax.jit(first_and_size)(*arguments))
    count = sum(size for _, size in seen)
    distinct = len({first for first, _ in seen}) == len(seen)
    return count if distinct and count <= _MOST_DRAWS else 0


def with_draws(function: Callable[..., Array], uniforms: Array, *arguments: Any) -> Array:
    """`function(*arguments)`, with each of its `count_draws` made from one of `uniforms` in [0, 1)."""
    used = 0

    def swap(bits: Array) -> Array:
        nonlocal used
        wanted = uniforms[used : used + bits.size].reshape(bits.shape)
        used += bits.size
        width = 8 * bits.dtype.itemsize
        trailing = max(0, width - 32)
        leading = jnp.floor(wanted * 2.0 ** (width - trailing)).astype(bits.dtype)
        return (leading << trailing) | (bits & np.array(2**trailing - 1, bits.dtype))

    result: Array = _replay(jax.make_jaxpr(function)(*arguments), arguments, swap)[0]
    return result


def _replay(traced: Any, arguments: Any, swap: Callable[[Array], Array]) -> list[Any]:
    """Evaluate a jaxpr, and pass whatever `random_bits` gives through `swap`."""
    program = getattr(traced, "jaxpr", traced)
    values = dict(zip([*program.constvars, *program.invars], [*traced.consts, *arguments], strict=True))

    def read(variables: Any) -> list[Any]:
        return [each.val if isinstance(each, Literal) else values[each] for each in variables]

    for step in program.eqns:
        if step.primitive.name == "jit":
            found: Any = _replay(step.params["jaxpr"], read(step.invars), swap)
        else:
            found = step.primitive.bind(*read(step.invars), **step.primitive.get_bind_params(step.params))
            if step.primitive.name == "random_bits":
                found = swap(found)
            if not step.primitive.multiple_results:
                found = [found]
        values.update(zip(step.outvars, found, strict=True))
    return read(program.outvars)
