"""A Gaussian linear fit with the inner subjects' effects integrated out, in time linear in their number.

With W the rows' precisions, X the design, and Z that of one subject's effects u = C v:

    H = Zᵀ W Z,     B = Zᵀ W X,     b = Zᵀ pull,     M = C (I + Cᵀ H C)⁻¹ Cᵀ

Given β, u ~ N(M (b − B β), M). What is left for β is the Schur complement  Xᵀ W X − Σ Bᵀ M B.  The outer
subjects are few, and are more columns of X.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from ..arrays import Floats
from .pooling import Grouping, Pooling

_DELTA = 1e-4


@dataclass(frozen=True, eq=False)
class SubjectDesign:
    """How some rows depend on their subjects' effects."""

    pooling: Pooling
    subjects: Floats  # (rows, columns)
    slopes: Floats  # (effects, rows): of f, by each shift

    def compacted(self) -> "SubjectDesign":
        """Without the subjects that have none of these rows."""
        subjects = np.column_stack([np.unique(each, return_inverse=True)[1] for each in self.subjects.T])
        groupings = [replace(g, count=int(subjects[:, g.index].max()) + 1) for g in self.pooling.groupings]
        return SubjectDesign(Pooling(tuple(groupings)), subjects, self.slopes)

    def of_grouping(self, grouping: Grouping) -> "scipy.sparse.csr_array":
        """Z, as (rows, effects · subjects)."""
        size, rows = len(grouping.effects), len(self.subjects)
        columns = grouping.count * np.arange(size) + self.subjects[:, [grouping.index]]
        entries = self.slopes[self.pooling.places(grouping)].T.ravel(), columns.ravel()
        return scipy.sparse.csr_array((*entries, size * np.arange(rows + 1)), (rows, grouping.score_count))

    @cached_property
    def inner(self) -> "scipy.sparse.csr_array":
        return self.of_grouping(self.pooling.inner)

    @cached_property
    def inner_slopes(self) -> Floats:
        """Shape (rows, effects)."""
        return self.slopes[self.pooling.places(self.pooling.inner)].T

    @property
    def codes(self) -> Floats:
        """Each row's inner subject."""
        return self.subjects[:, self.pooling.inner.index]

    def with_outer(self, design: Floats) -> Floats:
        """A design (rows, coefficients), with a column for each outer effect."""
        return np.hstack([design, *(self.of_grouping(each).toarray() for each in self.pooling.outer)])

    def by_subject(self, values: Floats) -> Floats:
        """Zᵀ times values (rows, columns), as (subjects, effects, columns)."""
        return (
            np.asarray(self.inner.T @ values)
            .reshape(-1, self.pooling.inner.count, values.shape[1])
            .swapaxes(0, 1)
        )


class Absorbed:
    """The normal equations of some Gaussian factors, at one value of the inner subjects' θ and η."""

    def __init__(self, subjects: SubjectDesign, design: Floats, factors: Floats, hyper: Floats) -> None:
        """`factors` (2, rows) are each row's precision and pull."""
        precisions, pulls = factors
        weighted = np.column_stack([precisions[:, None] * design, pulls])
        self._subjects = subjects
        self._design = design
        self._sums = design.T @ weighted
        self._crossed = subjects.by_subject(weighted)  # B, and then b
        self.information = subjects.by_subject(precisions[:, None] * subjects.inner_slopes)  # H
        self.move_to(hyper)

    def move_to(self, hyper: Floats) -> None:
        self.hyper = hyper
        self._factor = factor = self._subjects.pooling.inner.factor(np, hyper)
        self._of_scores = np.linalg.inv(np.eye(len(factor)) + factor.T @ self.information @ factor)
        self._solved = factor @ self._of_scores @ factor.T @ self._crossed
        size = self._design.shape[1]
        left = self._sums - _stacked(self._crossed)[:, :size].T @ _stacked(self._solved)
        self.gram, self.pull = (left[:, :size] + left[:, :size].T) / 2, left[:, size]

    def scores(self, mean: Floats) -> Floats:
        """The mean of v given β, as (subjects, effects)."""
        return np.asarray(np.matvec(self._of_scores @ self._factor.T, self._crossed @ np.append(-mean, 1)))

    @property
    def net_design(self) -> Floats:
        """How f at each row moves with β, once its subject's effects have made up for that."""
        return np.asarray(self._design - self._subjects.inner @ _stacked(self._solved.swapaxes(0, 1))[:, :-1])

    def at_rows(self, mean: Floats, root: Floats) -> tuple[Floats, Floats, Floats]:
        """Where β ~ N(mean, rootᵀ root): the mean of f at each row, and its variances from β and from u."""
        subjects = self._subjects
        turned = subjects.inner_slopes @ self._factor
        centre = self._design @ mean + np.vecdot(turned, self.scores(mean)[subjects.codes])
        own = np.vecdot(turned, np.matvec(self._of_scores[subjects.codes], turned))
        return centre, np.sum((self.net_design @ root.T) ** 2, axis=1), own

    def divergence(self, mean: Floats, root: Floats) -> float:
        """Kullback and Leibler's, of v from its prior."""
        moves = self._of_scores @ self._factor.T @ self._crossed[..., :-1] @ root.T
        squares = np.sum(self.scores(mean) ** 2) + np.sum(moves**2)
        traces = np.trace(self._of_scores, axis1=1, axis2=2) - len(self._factor)
        return float(squares + np.sum(traces - np.linalg.slogdet(self._of_scores)[1])) / 2

    def hyper_score(self, mean: Floats, root: Floats) -> tuple[Floats, Floats]:
        """The slope of the log posterior of θ and η with β and u integrated out, and Fisher's information."""
        inner = self._subjects.pooling.inner
        factors = inner.factor(np, self.hyper + _DELTA * np.eye(len(self.hyper)))
        changes = (factors @ factors.mT - self._factor @ self._factor.T) / _DELTA
        net = self._crossed - self.information @ self._solved
        residuals = net @ np.append(-mean, 1)
        doubt = net[..., :-1] @ root.T
        covariance = self._factor @ self._of_scores @ self._factor.T
        precision = self.information - self.information @ covariance @ self.information - doubt @ doubt.mT
        score = np.tensordot(changes, residuals.T @ residuals - precision.sum(axis=0), 2) / 2
        products = np.einsum("sij,skl->ijkl", precision, precision, optimize=True)
        information = np.einsum("ajk,ijkl,bli->ab", changes, products, changes, optimize=True) / 2
        return score - self.hyper, information + np.eye(len(score))


def _stacked(blocks: Floats) -> Floats:
    return blocks.reshape(-1, blocks.shape[-1])
