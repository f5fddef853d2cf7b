"""Simulators with their randomness frozen: an ordinary function of parameters, noise and inputs."""

from dataclasses import dataclass
from typing import Protocol

import jax.numpy as jnp
import numpy as np
from jax import Array

from .. import formula
from ..arrays import Floats
from ..scene import SimulatorScene
from ..scene.resolve_simulator import formula_names


class Simulator(Protocol):
    """Hashable, as it keys the compiled code."""

    def draw_noise(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        """(*shape, size of one run's noise)."""

    def __call__(self, theta: Array, noise: Array, inputs: Array) -> Array:
        """The outputs of one run."""


@dataclass(frozen=True)
class Formulas:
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

    steps: int = 100

    def draw_noise(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        shocks = rng.standard_normal((*shape, self.steps + 2))
        delayed = np.stack([shocks[..., 2 - delay : self.steps + 2 - delay] for delay in range(3)], axis=-2)
        forms = [
            delayed[..., lag:] @ delayed[..., :-lag].swapaxes(-1, -2) / (self.steps - lag) for lag in (1, 2)
        ]
        return np.stack(forms, axis=-3).reshape(*shape, 18)

    def __call__(self, theta: Array, noise: Array, inputs: Array) -> Array:
        factors = [jnp.ones(()), theta[0], theta[1]]
        products = [first * second for first in factors for second in factors]
        return jnp.stack(
            [sum(noise[9 * lag + i] * product for i, product in enumerate(products)) for lag in (0, 1)]
        )


def simulator_of(scene: SimulatorScene) -> Simulator:
    if scene.simulator.builtin == "ma2":
        return MovingAverage()
    written, parameters = scene.simulator.written_out, formula_names(scene)
    noise, latents = written.noise or {}, written.latents or {}
    known = [*parameters, *scene.names, *noise, *latents]
    return Formulas(
        parameters,
        scene.names,
        tuple(noise.items()),
        tuple((name, formula.parse(text, known)) for name, text in latents.items()),
        tuple(formula.parse(text, known) for text in written.named_outputs.values()),
    )
