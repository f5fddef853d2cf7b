"""Draws from one distribution at one moment of a run, with how far they can be trusted."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from cachetools import cached

from ..arrays import Floats
from ..errors import InputError
from ..inference.descent import Approximation
from ..inference.diagnostics import Diagnostics
from ..inference.hmc import Phase
from ..inference.trace import History, thinned
from ..likelihoods.base import Sites
from ..scene import Belief
from ..scene.counts import read_sizes
from .functions import Functions
from .model import Model

Found = TypeVar("Found")

# Enough to know a share to about a percentage point; and while sampling, or for a table, to show it.
_MANY = 2_000
_FEW = 128
_SIMULATION_STREAM = 101
_ARRAY_BYTES = 120  # that an empty one takes


@dataclass(frozen=True, eq=False)
class Draws:
    """Nothing is computed until it is asked for, so a snapshot that nobody looks at costs nothing."""

    model: Model = field(repr=False)
    method: str = "exact"
    iterations: list[Floats] = field(default_factory=list, repr=False)  # each (chains, size)
    phase: Phase = "done"
    diagnostics: Diagnostics | None = None
    history: History | None = field(default=None, repr=False)
    step_size: float | None = None
    leapfrog_steps: int | None = None
    approximation: Approximation | None = field(default=None, repr=False)
    tilts: dict[int, float] | None = None  # of the beliefs with odds, once they are final
    has_data: bool = False
    pooled: "dict[str, tuple[float, Draws]]" = field(default_factory=dict, repr=False)  # experts' shares
    scouted: Floats | None = field(default=None, repr=False)  # particles' first positions, (many, size)
    stiffened: dict[int, Belief] = field(default_factory=dict, repr=False)  # firm ones that the rows outvoted

    @property
    def ready(self) -> bool:
        """Whether there is anything to show yet."""
        return bool(self.iterations) or self.approximation is not None

    @property
    def done(self) -> bool:
        return self.phase == "done"

    @property
    def converged(self) -> bool:
        verdict = self.diagnostics or self.approximation
        return self.done and (verdict is None or verdict.converged)

    @property
    def usable(self) -> bool:
        """Whether the picture can be relied on already, though its finer figures cannot."""
        return self.converged or (self.diagnostics is not None and self.diagnostics.usable)

    @property
    def nbytes(self) -> int:
        """Of its arrays, with the `functions` that are made of them on demand."""
        arrays = [*self.iterations, *(each for part in self.history or () for each in part)]
        arrays += [] if self.scouted is None else [self.scouted]
        shown = self.model.scene.inference.draws if self.method != "map" else 1
        return sum(each.nbytes + _ARRAY_BYTES for each in arrays) + (shown + 2) * self.model.scales.nbytes

    @cached_property
    def functions(self) -> Functions:
        inference = self.model.scene.inference
        if (fitted := self.approximation) is not None:
            count = inference.draws if self.done else min(inference.draws, _FEW)
            drawn = self.model.with_weights(fitted.draw(np.random.default_rng(self.model.scene.seed), count))
            return drawn.chosen(defined) if (defined := drawn.defined()).any() else drawn
        return self.model.functions(self._by_chain(self.iterations))

    @property
    def sampler_statistics(self) -> dict[str, Floats]:
        """For each draw of `functions`, by ArviZ's names. There are none but HMC's."""
        if self.history is None or not self.iterations or not self.done:
            return {}
        stride = 2 ** round(np.log2(len(self.history.values) / len(self.iterations)))  # as `Trace` thins them
        recorded = {"acceptance_rate": self.history.acceptance, "diverging": self.history.divergent}
        return {name: self._by_chain(values[::stride]) for name, values in recorded.items()}

    def _by_chain(self, iterations: list[Any]) -> Floats:
        """Of entries (chains, ...), evenly spaced ones as (draws, ...), chain after chain."""
        inference = self.model.scene.inference
        return np.concatenate(thinned(iterations, -(-inference.draws // inference.chains)))[: inference.draws]

    @cached_property
    def holding(self) -> list[float]:
        """For each of the scene's beliefs, the share of these draws that visibly obey it."""
        functions = self.functions.subset(
            _FEW // 2
            if not self.done
            else _MANY
            if self.model.scene.sketchable or self.model.elicits
            else _FEW
        )
        return [float(gauge.holds(functions).mean()) for gauge in self.model.gauges]

    @property
    def parameters(self) -> pd.DataFrame:
        """The model's named ones: a row for each draw of `predict`, and a column for each parameter."""
        if not self.model.parameter_names:
            raise InputError(f"parameters: {self.model.kind.noun} has no named parameters, as a formula has.")
        return pd.DataFrame(self.model.family.named(self.functions.weights))

    def predict(self, x: Any) -> Floats:
        """The function without noise at x, as (draws, points), chain after chain. MAP has one draw.

        x is (points, inputs) in the user's units, or a DataFrame with the inputs' columns.
        For classes and proportions the values are log-odds, and for counts they are rates.
        """
        return self.functions.predict(x)

    def expected(self, x: Any) -> Floats:
        """The same on the data's scale: a chance, a rate, or for a measurement what `predict` gives."""
        return self.model.likelihood.expected(self.predict(x))

    def predictive(self, x: Any, levels: list[float], size: Any = None) -> Floats:
        """Quantiles of new observations at x, as (levels, points). x and `size` are as for `simulate`."""
        functions = self.functions.subset(_MANY if self.done else _FEW)
        at = self._sites(x, size)
        fit = self.model.fit_of(functions, with_data=self.has_data)
        return self.model.likelihood.predictive(functions.values(at.x), at, fit, levels)

    def simulate(self, x: Any, size: Any = None) -> Floats:
        """A data set at x for each draw, as (draws, points): with noise, as counts, or as 0 and 1.

        x is as for `predict`. `size` is the trials or the exposure: one number, or one for each point.
        Left out, it is that column of x, or else 1.
        """
        rng = np.random.default_rng([self.model.scene.seed, _SIMULATION_STREAM])
        at = self._sites(x, size)
        fit = self.model.fit_of(self.functions, with_data=self.has_data)
        return self.model.likelihood.simulate(self.functions.values(at.x), at, fit, rng)

    def _sites(self, x: Any, size: Any) -> Sites:
        output = self.model.scene.output
        features = self.model.data.encoding.read(x)
        if size is None and output.size_column in getattr(x, "columns", ()):
            size = x[output.size_column]
        return Sites(features, read_sizes(size, len(features), output))


def once_for_each(function: Callable[[Draws], Found]) -> Callable[[Draws], Found]:
    """Remembers its result while the draws last. That result must not refer to them."""
    return cached(WeakKeyDictionary(), key=lambda draws: draws)(function)
