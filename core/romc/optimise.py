"""Levenberg–Marquardt within [−1, 1] on each axis, in JAX, for thousands of small problems side by side.

It minimises |r(x)|². With J the Jacobian of r at the best point so far, each step tries

    x − (JᵀJ + λ s I)⁻¹ Jᵀr,    s = |J|² / parameters + |r|²,

clipped to the bounds. The damping λ falls after a step that lowers the cost, and rises after any other.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
from jax import Array

# From a point (parameters,) to the vector (values,) whose norm is minimised.
ResidualFunction: TypeAlias = Callable[[Array], Array]

SOLVER_STEPS = 24  # the most evaluations of r and its Jacobian, that at the start included
_UNROLLED_UP_TO = 6


@dataclass(frozen=True)
class DampingSchedule:
    """How λ moves.

    Attributes:
        initial: Its value before the start is evaluated.
        decrease: It is divided by this after a step that lowers the cost.
        increase: It is multiplied by this after any other.
        least_after_failure: And is then at least this.
    """

    initial: float
    decrease: float
    increase: float = 10
    least_after_failure: float = 0


@dataclass(frozen=True)
class StoppingRule:
    """A descent ends once its next step is within either tolerance.

    Attributes:
        relative_gain: The share of the cost that the step would remove if r were linear.
        step_length: How far the step would move any one parameter.
    """

    relative_gain: float
    step_length: float


class Linearisation(NamedTuple):
    """The residual function at one point."""

    point: Array  # (parameters,)
    cost: Array  # |r|²
    residual: Array  # (values,)
    jacobian: Array  # (values, parameters)


class LeastSquaresFit(NamedTuple):
    """What one descent found."""

    best: Linearisation  # the start, at an infinite cost, if r was nowhere finite
    steps: Array  # how often r and its Jacobian were evaluated
    undefined: Array  # how many of those costs were not finite
    path: Array | None  # (steps, parameters): the best point after each step, if their number is fixed


class _Iterate(NamedTuple):
    trial: Array  # the point to evaluate next
    best: Linearisation
    damping: Array
    steps: Array
    undefined: Array


def levenberg_marquardt(
    residual: ResidualFunction,
    start: Array,
    values: int,
    schedule: DampingSchedule,
    stopping: StoppingRule | None = None,
) -> LeastSquaresFit:
    """Descend from one start. It can be compiled, and mapped over starts with `jax.vmap`.

    Args:
        residual: The function r.
        start: (parameters,), within the bounds.
        values: The length of r(x).
        schedule: How the damping moves.
        stopping: When to end early. Without it all steps are taken, and the path is kept.
    """

    def step(state: _Iterate) -> _Iterate:
        tried = linearise(residual, state.trial)
        better = tried.cost < state.best.cost
        best = jax.tree.map(lambda new, old: jnp.where(better, new, old), tried, state.best)
        increased = jnp.maximum(state.damping * schedule.increase, schedule.least_after_failure)
        damping = jnp.where(better, state.damping / schedule.decrease, increased)
        trial = jnp.clip(best.point + _damped_step(best, damping), -1, 1)
        return _Iterate(trial, best, damping, state.steps + 1, state.undefined + ~jnp.isfinite(tried.cost))

    nothing_yet = Linearisation(start, jnp.array(jnp.inf), jnp.zeros(values), jnp.zeros((values, len(start))))
    first = _Iterate(start, nothing_yet, jnp.array(schedule.initial), jnp.array(0), jnp.array(0))

    if stopping is None:

        def step_and_record(state: _Iterate, _: None) -> tuple[_Iterate, Array]:
            state = step(state)
            return state, state.best.point

        last, path = jax.lax.scan(step_and_record, first, length=SOLVER_STEPS)
        return LeastSquaresFit(last.best, last.steps, last.undefined, path)

    def step_and_judge(carried: tuple[_Iterate, Array]) -> tuple[_Iterate, Array]:
        state = step(carried[0])
        return state, _worth_trying(state, stopping) & (state.steps < SOLVER_STEPS)

    last, _ = jax.lax.while_loop(lambda carried: carried[1], step_and_judge, (first, jnp.array(True)))
    return LeastSquaresFit(last.best, last.steps, last.undefined, None)


def linearise(residual: ResidualFunction, point: Array) -> Linearisation:
    """The residual and its Jacobian in one pass. A derivative that is not finite counts as zero."""

    def with_value(at: Array) -> tuple[Array, Array]:
        value = residual(at)
        return value, value

    jacobian, value = jax.jacfwd(with_value, has_aux=True)(point)
    return Linearisation(point, jnp.sum(value**2), value, jnp.where(jnp.isfinite(jacobian), jacobian, 0))


def _worth_trying(state: _Iterate, stopping: StoppingRule) -> Array:
    step = state.trial - state.best.point
    gain = jnp.sum((state.best.jacobian @ step) ** 2)
    return (gain > stopping.relative_gain * state.best.cost) & (jnp.max(jnp.abs(step)) > stopping.step_length)


def _damped_step(best: Linearisation, damping: Array) -> Array:
    point, _, residual, jacobian = best
    # The active set: a parameter that pushes against its bound drops out, so that the others can still move.
    active = (jnp.abs(point) >= 1) & (point * (residual @ jacobian) < 0)
    jacobian = jnp.where(active, 0, jacobian)
    # The residual's size keeps a step short where the simulator is nearly flat.
    scale = jnp.sum(jacobian**2) / len(point) + jnp.sum(residual**2) + 1e-300
    curvature = jacobian.T @ jacobian / scale + jnp.maximum(damping, 1e-12) * jnp.eye(len(point))
    return jnp.nan_to_num(-_solve_positive_definite(curvature, residual @ jacobian / scale))


def _solve_positive_definite(matrix: Array, vector: Array) -> Array:
    if len(vector) > _UNROLLED_UP_TO:
        return jnp.asarray(jax.scipy.linalg.cho_solve((jnp.linalg.cholesky(matrix), True), vector))
    # Gauss–Jordan, unrolled: for thousands of tiny systems it beats one LAPACK call each.
    augmented = jnp.column_stack([matrix, vector])
    for index in range(len(vector)):
        pivot_row = augmented[index] / augmented[index, index]
        is_pivot = (jnp.arange(len(vector)) == index)[:, None]
        augmented = jnp.where(is_pivot, pivot_row, augmented - augmented[:, index, None] * pivot_row)
    return augmented[:, -1]
