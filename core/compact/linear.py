"""A prior that is sampled forwards, on the coefficients β of a basis. It starts from standard normal numbers.

    β ~ the model's own hierarchy, with the mean of θ moved to where the beliefs put it
    β[broad] = mean + loadings · z + coupling · β[fine]
    β = each of the firm beliefs' `Constraint`s applied to β

The broad coefficients are the few that the beliefs narrow. The others keep their heavy tails, so that rows
can still ask for a step or for twenty seasons. Without beliefs nothing is changed. A model that has no basis
is projected on one, and all its coefficients are broad.
"""

from dataclasses import dataclass, field, replace
from itertools import accumulate

import numpy as np
import scipy

from ..arrays import Floats
from ..fitting.draws import Draws, once_for_each
from ..fitting.linear.hinges import HingeTable
from ..fitting.model import Model
from ..models.smooth.axes import Interval
from ..models.smooth.basis import Basis, Term
from ..regions import regular_grid
from ..space import Units
from .constraints import Constraint, constraints_of
from .matching import Closeness, Targets, matched, with_enough_draws

_DRAWS = 2_000
# For one input, and for more.
_MOST_BROAD = (16, 30)
_INTERVALS = (32, 8)
_GRID = (129, 25)
_COMPONENT_ERROR = 0.008  # the root mean square, in scaled units, that a projection may leave out
_LEAST_INFORMATION = 0.3  # that makes a coefficient broad, as a share of its prior's precision
_MOST_HINGES = 256
_COARSEST = 4
_DECIMALS = 6


@dataclass(frozen=True, eq=False)
class Combinations:
    """`Curves`, one for each row of `coefficients`."""

    basis: Basis
    units: Units
    coefficients: Floats

    def __len__(self) -> int:
        return len(self.coefficients)

    def values(self, features: Floats) -> Floats:
        design = self.basis.design(self.units.inputs.to_scaled(features))
        return self.units.output.to_user(self.coefficients @ design.T)

    def gradient(self, features: Floats) -> Floats:
        units = self.units
        points = units.inputs.to_scaled(features)
        factors = units.output.half_width / units.ranges.half_width
        factors = factors * units.warp.slope(units.ranges.to_scaled(features))
        coefficients = self.coefficients.astype(np.float32)
        slopes = [
            coefficients @ (factor * self.basis.design(points, along).T).astype(np.float32)
            for along, factor in enumerate(factors.T)
        ]
        return np.stack(slopes, axis=2)


@dataclass(frozen=True, eq=False)
class LinearPrior:
    """A `Compact` prior, whose latents are β."""

    model: Model = field(repr=False)
    basis: Basis
    broad: list[int]
    mean: Floats  # (broad,)
    loadings: Floats  # (broad, components)
    constraints: list[Constraint]
    # Only where the basis is the model's own. Its standard normal numbers are then its weights.
    coupling: Floats | None = None  # (broad, coefficients), with −I for the broad ones themselves
    hyper: Floats = field(default_factory=lambda: np.zeros(0))  # the mean of θ

    @classmethod
    def without_beliefs(cls, model: Model, basis: Basis) -> "LinearPrior":
        """The model's own."""
        hyper = np.zeros(len(basis.prior.loadings))
        return cls(model, basis, [], np.zeros(0), np.eye(0), [], np.zeros((0, basis.size)), hyper)

    @property
    def size(self) -> int:
        return self.loadings.shape[1] if self.coupling is None else self.basis.size + len(self.hyper)

    def latents(self, standard: Floats) -> Floats:
        found = self.mean + self._components(standard) @ self.loadings.T
        if self.coupling is not None:
            own = self.basis.prior.coefficients(np, standard + np.pad(self.hyper, (self.basis.size, 0)))
            own[:, self.broad] += found + own @ self.coupling.T
            found = own
        for constraint in self.constraints:
            found = constraint.applied(found)
        return np.asarray(found)

    def curves(self, latents: Floats) -> Combinations:
        return Combinations(self.basis, scaled_units(self.model), latents)

    def scores(self, standard: Floats) -> Floats:
        z = self._components(standard)
        first, second = np.triu_indices(z.shape[1])
        of_hyper = standard[:, self.size - len(self.hyper) :]
        return np.column_stack([z, of_hyper, z[:, first] * z[:, second] - (first == second)])

    def is_nonlinear(self, step: Floats, standard: Floats) -> bool:
        """Its settings are in its own deviations, so no short step does."""
        return False

    def moved(self, step: Floats) -> "LinearPrior":
        """A shift of z, one of θ, and then the upper triangle of a stretch of z."""
        count = self.loadings.shape[1]
        shift, of_hyper, triangle = np.split(step, [count, count + len(self.hyper)])
        stretch = np.zeros((count, count))
        stretch[np.triu_indices(count)] = triangle
        loadings = self.loadings @ scipy.linalg.expm((stretch + stretch.T) / 2)
        mean = self.mean + self.loadings @ shift
        return replace(self, mean=mean, loadings=loadings, hyper=self.hyper + of_hyper)

    def rounded_off(self) -> "LinearPrior":
        """With few digits, and along its principal axes, along which a posterior tends to lie too."""
        turned = self.loadings @ np.linalg.svd(self.loadings, full_matrices=False)[2].T
        turned *= np.sign(turned[np.abs(turned).argmax(axis=0), np.arange(turned.shape[1])])
        mean, loadings = (each.round(_DECIMALS) for each in (self.mean, turned))
        return replace(self, mean=mean, loadings=loadings, hyper=self.hyper.round(3))

    def _components(self, standard: Floats) -> Floats:
        return standard if self.coupling is None else standard[:, self.broad]


def scaled_units(model: Model) -> Units:
    """A compact prior's: the warped axes and the output's range as [−1, 1], whatever the model's own."""
    units = model.units
    return replace(units, inputs=units.warped_ranges, output=units.output_range)


@once_for_each
def linear_prior(prior: Draws) -> tuple[LinearPrior, Closeness]:
    """The one that matches a finished prior, and how close it is.

    Args:
        prior: Of a model with a basis, or of any on one or two numeric inputs.
    """
    prior = with_enough_draws(prior)
    targets = Targets.of(prior)
    firm = [index for index, is_firm in zip(targets.beliefs, targets.firm, strict=True) if is_firm]
    basis = prior.model.family.basis
    start = _on_own_basis(prior, basis, firm) if isinstance(basis, Basis) else _projected(prior, firm)
    found = (matched(start, targets) if targets.beliefs else start).rounded_off()
    return found, Closeness.of(found, prior, targets)


def _on_own_basis(prior: Draws, basis: Basis, firm: list[int]) -> LinearPrior:
    model = prior.model
    constraints, kept = constraints_of(model, basis, firm)
    weights = prior.functions.subset(_DRAWS).weights[:, : model.family.size].astype(float)
    coefficients = basis.prior.coefficients(np, weights)
    # As smooth, but otherwise free of the beliefs.
    weights[:, : basis.size] = np.random.default_rng(0).standard_normal(coefficients.shape)
    free = basis.prior.coefficients(np, weights)
    precision = np.diag(_spread(free) ** -2.0)
    for clause in model.clauses:
        if clause.index not in kept:
            hinges = HingeTable.of([clause], basis, model.family.inputs, model.scene.smoothing)
            precision += _narrowing(hinges.matrices[:, 0], coefficients, free)
    # A constraint cuts off one side of its input's line and coarsest bends, and so moves their means.
    features = {each.axis.feature for each in constraints if each.degree}
    firsts = list(accumulate((term.size for term in basis.terms), initial=1))
    lines = [
        first + offset
        for offset in range(_COARSEST)
        for term, first in zip(basis.terms, firsts, strict=False)
        if len(term.axes) == 1 and term.axes[0].feature in features and offset < term.size
    ]
    most = _MOST_BROAD[model.family.inputs > 1]
    broad = _most_narrowed(precision * np.outer(*[_spread(free)] * 2), [0, *lines], most)
    coupling = -np.linalg.solve(precision[np.ix_(broad, broad)], precision[broad]).round(_DECIMALS) + 0.0
    rest = -coefficients @ coupling.T
    loadings = np.linalg.cholesky(np.atleast_2d(np.cov(rest.T)))
    hyper = weights[:, basis.size :].mean(axis=0)
    return LinearPrior(model, basis, broad, rest.mean(axis=0), loadings, constraints, coupling, hyper)


def _narrowing(hinges: Floats, coefficients: Floats, free: Floats) -> Floats:
    """A belief as a Gaussian factor: the precision that narrows its hinges' values as much as it does.

    Args:
        hinges: The matrix that gives those values, (hinges, coefficients).
        coefficients: Draws with the beliefs, (draws, coefficients).
        free: Draws without them.
    """
    hinges = hinges[hinges.any(axis=1)]
    hinges = hinges[:: len(hinges) // _MOST_HINGES + 1]
    gains = np.maximum(_spread(coefficients @ hinges.T) ** -2.0 - _spread(free @ hinges.T) ** -2.0, 0)
    # Neighbours that move together share the gain.
    alike = np.sum(np.atleast_2d(np.corrcoef(hinges @ free.T)) ** 2, axis=1)
    return np.asarray((hinges.T * gains / alike) @ hinges)


def _most_narrowed(precision: Floats, first: list[int], most: int) -> list[int]:
    """The pivots of Cholesky's factorisation, after those that come `first`. The prior's precision is I."""
    chosen: list[int] = []
    while len(chosen) < most:
        pivot = first[len(chosen)] if len(chosen) < len(first) else int(np.diag(precision).argmax())
        if pivot not in first[len(chosen) :] and precision[pivot, pivot] < 1 + _LEAST_INFORMATION:
            break
        chosen.append(pivot)
        precision = precision - np.outer(precision[pivot], precision[pivot]) / precision[pivot, pivot]
    return sorted(chosen)


def _spread(draws: Floats) -> Floats:
    """A standard deviation from the 90% interval, which heavy tails do not upset."""
    return np.asarray(np.ptp(np.quantile(draws, [0.05, 0.95], axis=0), axis=0) / 3.29)


def _projected(prior: Draws, firm: list[int]) -> LinearPrior:
    """A Gaussian on the main components of the draws. The basis is orthonormal, so those are β's."""
    model = prior.model
    inputs = model.family.inputs
    intervals = _INTERVALS[inputs - 1]
    axes = tuple(Interval(feature, intervals) for feature in range(inputs))
    basis = Basis(tuple(Term(each, intervals) for each in dict.fromkeys([*zip(axes), axes])))
    grid = regular_grid(_GRID[inputs - 1], inputs)
    units = scaled_units(model)
    values = units.output.to_scaled(prior.functions.subset(_DRAWS).values(units.inputs.to_user(grid)))
    coefficients = values @ np.linalg.pinv(basis.design(grid)).T
    mean = coefficients.mean(axis=0)
    _, sizes, directions = np.linalg.svd((coefficients - mean) / np.sqrt(len(values)), full_matrices=False)
    left_out = np.sqrt(np.cumsum(sizes[::-1] ** 2))
    kept = np.clip(np.sum(left_out > _COMPONENT_ERROR), 2, _MOST_BROAD[inputs - 1])
    loadings = (directions.T * sizes)[:, :kept]
    return LinearPrior(
        model, basis, list(range(basis.size)), mean, loadings, constraints_of(model, basis, firm)[0]
    )
