"""The rows of a linear model, in a form whose gradient does not grow with the table.

Least squares is a quadratic, and so is exact from the normal equations. For any other likelihood, equal rows
are counted once. If they are still many, only those of most leverage stay as they are. The rest are expanded
to second order about the chains, which is a surrogate: each move is judged again on those rows themselves.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from ...arrays import Floats
from ...models.family import LinearBasis
from ...models.smooth.variational import Approximation, Observations
from ...programs import compiled, on_device
from ...scene import Rows, Scene
from ...space import Units
from .density import Blocks, LinearDensity, Quadratic, rounded_up

_EXACT_ROWS = 4_096
_EXACT_CELLS = 300_000
_KEPT_ROWS = 1_024
_CHUNK = 8_192
_AT_ONCE = 8  # draws
_CLOSE = 0.2  # the variance by which the centre of an expansion may be off


class GaussianFactor(NamedTuple):
    """The rows' misfit near some draws. K is the number of coefficients."""

    precision: Floats  # (K, K)
    pull: Floats  # (K,): that times the factor's mean
    misfit: float
    by_own: Floats  # (own, exact rows): the derivatives of each row's precision
    own_information: Floats  # (own, own)


@dataclass(frozen=True, eq=False)
class LinearRows:
    density: LinearDensity
    constants: dict[str, Any]  # the likelihood's, on the device
    quadratic: Quadratic  # of the padded coefficients, and then the own parameters
    design: Floats  # (exact rows, coefficients)
    exact: Observations
    blocks: Blocks | None  # the same on the device
    rest: tuple[tuple[Array, Array], ...] = ()  # in chunks, those that `quadratic` only approximates

    @classmethod
    def of(
        cls,
        density: LinearDensity,
        scene: Scene,
        units: Units,
        basis: LinearBasis,
        rows: Rows,
        near: Approximation | None,
    ) -> "LinearRows":
        """`near` is about the posterior, where there are rows."""
        likelihood = density.likelihood
        size = rounded_up(basis.size)
        width = size + density.own_count
        quadratic = Quadratic(np.zeros(width), np.zeros(()), np.zeros(width), np.zeros((width, width)))
        numbers = likelihood.constants(scene, units.output, len(rows))
        constants = on_device({name: np.asarray(each, float) for name, each in numbers.items()}, np.float64)

        def design_of(some: Rows) -> Floats:
            return basis.design(units.inputs.to_scaled(some.x))

        if likelihood.is_least_squares:
            if near is not None:
                quadratic.centre[: basis.size] = near.mean
            for chunk in rows.chunks():
                design = design_of(chunk)
                residuals = design @ quadratic.centre[: basis.size] - units.output.to_scaled(chunk.y)
                quadratic.value[...] += residuals @ residuals
                quadratic.gradient[: basis.size] += 2 * residuals @ design
                quadratic.hessian[: basis.size, : basis.size] += 2 * (design.T @ design)
            none = replace(Observations.of(likelihood, scene, rows[:0]), constants=numbers)
            return cls(density, constants, quadratic, np.zeros((0, basis.size)), none, None)

        def observations(some: Any) -> Observations:
            return replace(
                Observations.of(likelihood, scene, rows[some]), constants=numbers, counts=counts[some]
            )

        rows, places = rows.distinct()
        counts = np.bincount(places).astype(float)
        kept = np.arange(len(rows))
        rest: list[Any] = []
        if near is not None and (len(rows) > _EXACT_ROWS or len(rows) > max(_KEPT_ROWS, _EXACT_CELLS / size)):
            leverages = []
            for some in np.split(kept, range(_CHUNK, len(kept), _CHUNK)):
                design, observed = design_of(rows[some]), observations(some)
                variances = np.sum((design @ near.root.T) ** 2, axis=1)
                leverages.append(
                    variances
                    * np.sqrt(
                        observed.counts
                        * observed.sites(design @ near.mean, np.sqrt(variances), near.own).precision
                    )
                )
                rest.append((_chunk(design.T, size), _chunk(np.vstack([observed.targets, observed.counts]))))
            kept = np.argpartition(-np.concatenate(leverages), _KEPT_ROWS)[:_KEPT_ROWS]
            for index, place in zip(*divmod(kept, _CHUNK), strict=True):
                rest[index][1][-1, place] = 0
            rest = [on_device(rest.pop(), np.float32) for _ in range(len(rest))]
            quadratic = quadratic._replace(centre=np.full(width, np.inf))
        design, exact = design_of(rows[kept]), observations(kept)
        blocks = Blocks.of(
            design[:, None], np.vstack([exact.targets, exact.counts]).T, np.zeros(len(kept)), size
        )
        return cls(density, constants, quadratic, design, exact, blocks, tuple(rest))

    def vectors(self, coefficients: Floats, own: Floats) -> Floats:
        """As `quadratic` takes them, from draws (draws, coefficients) and (draws, own)."""
        padding = len(self.quadratic.centre) - coefficients.shape[1] - own.shape[1]
        return np.hstack([coefficients, np.zeros((len(own), padding)), own])

    def about(self, centre: Floats) -> "LinearRows":
        """With the surrogate, if there is one, expanded about this vector, unless it is so nearly already."""
        step = centre - self.quadratic.centre
        if not self.rest or (
            np.isfinite(step).all() and step @ self.quadratic.hessian @ step < _CLOSE * len(step)
        ):
            return self
        single = centre.astype(np.float32)
        parts = [_expansion(self.density, single, *chunk, self.constants) for chunk in self.rest]
        value, gradient, hessian = (np.sum(each, axis=0, dtype=float) for each in zip(*parts, strict=True))
        sizes, axes = np.linalg.eigh(hessian)
        return replace(
            self, quadratic=Quadratic(single.astype(float), value, gradient, axes * np.abs(sizes) @ axes.T)
        )

    def correction(self, vectors: Floats) -> Floats:
        """What the surrogate's log density lacks of the true one, for each of the vectors."""
        misfits = []
        for first in range(0, len(vectors), _AT_ONCE):
            some = np.resize(vectors[first : first + _AT_ONCE], (_AT_ONCE, vectors.shape[1])).astype(
                np.float32
            )
            parts = [_misfits(self.density, some, *chunk, self.constants) for chunk in self.rest]
            misfits.append(np.sum(parts, axis=0, dtype=float))
        return np.asarray(self.quadratic(vectors) - np.concatenate(misfits)[: len(vectors)])

    @property
    def _reach(self) -> float:
        """A count's or a class's misfit is a wall, which a growing scale meets beyond the draws."""
        return 1 if self.exact.is_measurement else 2

    def as_gaussian(self, coefficients: Floats, own: Floats) -> GaussianFactor:
        """By the misfit's mean slope and curvature over draws (draws, coefficients) and (draws, own)."""
        size = coefficients.shape[1]
        vectors = self.vectors(coefficients, own)
        centre = vectors.mean(axis=0)
        hessian = self.quadratic.hessian
        slope = self.quadratic.gradient + hessian @ (centre - self.quadratic.centre)
        values = coefficients @ self.design.T
        around = values.mean(axis=0), self._reach * values.std(axis=0), own.mean(axis=0)
        sites = self.exact.sites(*around)
        by_own = self.exact.by_own(*around, sites)
        last = slice(len(centre) - own.shape[1], None)
        return GaussianFactor(
            hessian[:size, :size] + (self.design.T * sites.precision) @ self.design,
            hessian[:size, :size] @ centre[:size] - slope[:size] + sites.pull(around[0]) @ self.design,
            float(self.quadratic(vectors).mean() + sites.misfit.sum()),
            by_own.precision,
            hessian[last, last] + self.exact.information(by_own.misfit),
        )


def _chunk(columns: Floats, height: int = 0) -> Floats:
    found = np.zeros((height or len(columns), _CHUNK), np.float32)
    found[: len(columns), : columns.shape[1]] = columns
    return found


@compiled
def _expansion(density: LinearDensity, vector: Array, *chunk: Any) -> tuple[Array, Array, Array]:
    value, gradient = jax.value_and_grad(density.misfit)(vector, *chunk)
    return value, gradient, jax.hessian(density.misfit)(vector, *chunk)


@compiled
def _misfits(density: LinearDensity, vectors: Array, *chunk: Any) -> Array:
    return jax.vmap(lambda vector: density.misfit(vector, *chunk))(vectors)
