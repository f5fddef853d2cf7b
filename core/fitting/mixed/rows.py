"""The rows of a model with subjects near some place: as the density's arrays, and as a Gaussian stand-in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from ...arrays import Floats
from ...models.family import ScalePrior
from ...models.smooth.variational import Observations, inverse_root
from ...subjects.absorption import Absorbed
from ..linear.centring import StandIn
from ..linear.density import rounded_up
from ..linear.of_a_model import is_linear
from ..model import Model
from .density import Anchor, MixedDensity, Table
from .linearisation import Near, covariates, linearised, observations

_DELTA = 0.01
_WIDEST_STRIP = 64
_STRIP_COST = 4  # rows, that cost as much as adding one strip to its subject


def room_for(count: int) -> int:
    """At most a quarter more, so that tables of about one size share their compiled code."""
    step: int = 2 ** max(count.bit_length() - 3, 1)
    return -(-count // step) * step


def _padded(values: Floats, room: int) -> Floats:
    """With zeros, along the last axis."""
    return np.pad(values, [*[(0, 0)] * (values.ndim - 1), (0, room - values.shape[-1])])


def _strips(codes: Floats) -> Floats:
    """The rows' indices as (width, strips), with one subject's in each strip, and −1 where there is none."""
    sizes = np.bincount(codes)
    width = min(range(1, _WIDEST_STRIP), key=lambda each: (each + _STRIP_COST) * np.sum(-(-sizes // each)))
    firsts = np.cumsum([0, *(-(-sizes // width))])
    order = np.argsort(codes, kind="stable")
    strip, place = np.divmod(np.arange(len(codes)) - np.repeat(np.cumsum(sizes) - sizes, sizes), width)
    found = np.full((width, room_for(int(firsts[-1]))), -1)
    found[place, firsts[codes[order]] + strip] = order
    return found


@dataclass(frozen=True, eq=False)
class Layout:
    """Where the parts of a `Centring` lie in a position."""

    prior: ScalePrior
    coefficients: Floats
    hyper: Floats
    nuisance: Floats
    loose: Floats
    inner: Floats

    def coefficients_at(self, positions: Floats) -> Floats:
        return np.asarray(self.prior.coefficients(np, positions[:, np.append(self.coefficients, self.hyper)]))


class NearRows:
    """The rows near some place, as the density and its `Centring` take them."""

    def __init__(self, model: Model, density: MixedDensity, near: Near) -> None:
        pooling = density.pooling
        self._model = model
        self._pooling = pooling
        self._near = near
        self._linear = linear = linearised(model, near.position)
        self.observed: Observations = observations(model)
        self.prior = linear.prior.with_outer(pooling)
        hyper_count, size = linear.prior.loadings.shape
        inner = pooling.inner
        sizes = [size, hyper_count, density.loose, density.own_count]
        sizes += [pooling.hyper_count - inner.hyper_count, inner.hyper_count]
        parts = np.split(
            np.arange(len(near.position)), [*np.cumsum(sizes), len(near.position) - inner.score_count]
        )
        weights, hyper, loose, own, outer_hyper, spreads, outer, scores = parts
        self.layout = Layout(
            self.prior,
            np.append(weights, outer),
            np.append(hyper, outer_hyper),
            np.append(own, spreads),
            loose,
            scores,
        )
        self._own, self._spreads = near.position[own], near.position[spreads]
        self._sites = self.observed.sites(near.centre, near.spread, self._own)
        self._by_own = self.observed.by_own(near.centre, near.spread, self._own, self._sites)
        self._design = linear.subjects.with_outer(linear.design)
        offset = linear.offset
        if density.loose:  # the network's curve, as what the subjects' effects leave
            [shifts] = pooling.shifts(
                near.position[None, model.architecture.size :], linear.subjects.subjects
            )
            offset = near.centre - np.sum(linear.subjects.slopes * shifts, axis=0)
        self._factors = np.array([self._sites.precision, self._sites.pull(near.centre - offset)])
        self._absorbed = Absorbed(linear.subjects, self._design, self._factors, self._spreads)

    @cached_property
    def stand_in(self) -> StandIn:
        absorbed = self._absorbed
        gram, pull = absorbed.gram, absorbed.pull
        hyper = self._near.position[self.layout.hyper]
        root = inverse_root(gram, self.prior.precisions(np, hyper))
        of_spreads = absorbed.hyper_score(root @ pull @ root, root)[1]
        net_design = absorbed.net_design
        changes = []
        for step in _DELTA * np.eye(len(self._spreads)):
            absorbed.move_to(self._spreads + step)
            changes.append((absorbed.gram - gram) / _DELTA)
        absorbed.move_to(self._spreads)

        def by_nuisance(directions: Floats) -> Floats:
            by_own = self._by_own.precision @ (net_design @ directions) ** 2
            return np.vstack([by_own, np.sum(directions * (changes @ directions), axis=1)])

        of_own = np.eye(len(self._own)) + self.observed.information(self._by_own.misfit)
        information = scipy.linalg.block_diag(of_own, of_spreads)
        return StandIn(gram, pull, hyper, np.append(self._own, self._spreads), information, by_nuisance)

    @cached_property
    def _strips(self) -> Floats:
        return _strips(self._linear.subjects.codes)

    def _by_row(self, values: Floats) -> Floats:
        """From (..., rows) to the table's order. Its padding repeats a row, at which all is defined."""
        return values[..., self._strips.ravel()]

    @property
    def table(self) -> Table:
        model, linear = self._model, self._linear
        first = linear.design.shape[1]
        x = (
            _padded(linear.design, rounded_up(first))
            if is_linear(model)
            else model.units.inputs.to_scaled(model.data.x)
        )
        outer = []
        for grouping in self._pooling.outer:
            for _ in grouping.effects:
                outer.append(first + linear.subjects.subjects[:, grouping.index])
                first += grouping.count
        return Table(
            self._by_row(x.T),
            self._by_row(self.observed.targets),
            (self._strips.ravel() >= 0).astype(float),
            self._by_row(covariates(model)),
            linear.subjects.codes[self._strips[0]].astype(np.int32),
            self._by_row(np.array(outer, np.int32).reshape(-1, len(x))),
        )

    @property
    def anchor(self) -> Anchor:
        linear, sites = self._linear, self._sites
        count = self._pooling.inner.count
        total, *changes = (
            np.bincount(linear.subjects.codes, each, count)
            for each in (sites.precision, *self._by_own.precision)
        )
        by_own = np.reshape(changes, (-1, count)) / np.maximum(total, 1e-300)
        precisions, pulls = self._by_row(np.array([sites.precision, sites.pull(self._near.centre)])) * (
            self._strips.ravel() >= 0
        )
        return Anchor(
            precisions,
            pulls,
            self._by_row(linear.subjects.slopes),
            self._by_row(linear.shifts),
            _padded(self._absorbed.information.transpose(1, 2, 0), room_for(count)),
            self._own,
            _padded(by_own, room_for(count)),
            linear.parameters,
            self._by_row(linear.by_parameters),
        )
