"""Draws from one distribution at one moment of a run, with how far they can be trusted.

Finished fits to the data alone are kept for whoever needs one next, as no edit of a belief changes them.
"""

import hashlib
import json
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property
from typing import Any, Self, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from cachetools import LRUCache, cached

from ..arrays import Floats
from ..beliefs.kind import Gauge
from ..errors import InputError
from ..inference.descent import Approximation
from ..inference.diagnostics import Diagnostics, History
from ..inference.sampler import Phase
from ..inference.thinning import thinned
from ..likelihoods.base import Sites
from ..scene import Belief, Rows
from ..scene.dataset import read_sizes
from ..scene.encoding import as_frame
from ..scene.subjects import NEW, TYPICAL, read_subjects
from .functions import Functions
from .laplace import Laplace
from .model import Model
from .residuals import fit_of

Found = TypeVar("Found")

# Enough to know a share to about a percentage point; and while sampling, or for a table, to show it.
_MANY = 2_000
_FEW = 128
_SIMULATION_STREAM = 101
_ARRAY_BYTES = 120  # that an empty one takes
KEPT_BYTES = 30_000_000
_IRRELEVANT = {"beliefs", "experts", "questions", "plan", "ask", "title", "note", "view", "data"}

# Without their models, which hold the tables.
_fits: LRUCache[bytes, tuple[dict[str, Any], int]] = LRUCache(KEPT_BYTES, getsizeof=lambda kept: kept[1])
_lock = threading.Lock()


class _Shares(Sequence[float]):
    """Each is counted when it is first asked for, as an expert has few of a crowd's beliefs."""

    def __init__(self, gauges: Sequence[Gauge], functions: Functions) -> None:
        self._count = len(gauges)
        self._share = cache(lambda index: float(gauges[index].holds(functions).mean()))

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return self._share(index)


@dataclass(frozen=True, eq=False)
class Draws:
    """Draws of the function from a prior or a posterior.

    Nothing is computed until it is asked for, so a snapshot that nobody looks at costs nothing.
    """

    model: Model = field(repr=False)
    method: str = "exact"
    iterations: list[Floats] = field(default_factory=list, repr=False)  # each (chains, size)
    phase: Phase = "done"
    diagnostics: Diagnostics | None = None
    history: History | None = field(default=None, repr=False)
    step_size: float | None = None
    leapfrog_steps: int | None = None
    approximation: Approximation | None = field(default=None, repr=False)
    laplace: Laplace | None = field(default=None, repr=False)  # in whose positions the iterations then are
    tilts: dict[int, float] | None = None  # of the beliefs with odds, once they are final
    log_normaliser: float | None = None  # log E[exp(−penalty)] under the free prior, where sampling gave it
    has_data: bool = False
    pooled: "dict[str, tuple[float, Draws]]" = field(default_factory=dict, repr=False)  # experts' shares
    scouted: Floats | None = field(default=None, repr=False)  # particles' first positions, (many, size)
    stiffened: dict[int, Belief] = field(default_factory=dict, repr=False)  # firm ones that the rows outvoted
    picks: Floats | None = field(default=None, repr=False)  # of `iterations`, as `Sampler.picks` has them
    uncut: bool = False  # whether the last chain is whole, though that makes more than `inference.draws`

    @property
    def count(self) -> int:
        """How many draws `functions` has in the end."""
        inference = self.model.scene.inference
        return inference.draws + self.uncut * (-inference.draws % inference.chains)

    @property
    def whole_chains(self) -> Self:
        """The draws as they were judged: with the few that `inference.draws` cuts off the last chain."""
        inference = self.model.scene.inference
        return replace(self, uncut=True) if self.iterations and inference.draws % inference.chains else self

    @property
    def ready(self) -> bool:
        """Whether there is anything to show yet."""
        return bool(self.iterations) or self.approximation is not None

    @property
    def done(self) -> bool:
        return self.phase == "done"

    @property
    def converged(self) -> bool:
        return self.done and all(each.converged for each in (self.diagnostics, self.approximation) if each)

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
        width = max(self.model.scales.nbytes, *(each[0].nbytes for each in self.iterations[:1]), 0)
        held = sum(each.nbytes + _ARRAY_BYTES for each in arrays) + (shown + 2) * width
        # A draw of Laplace's has the steps of two anchors.
        return held + (self.laplace.nbytes + shown * self.model.scales.nbytes if self.laplace else 0)

    @cached_property
    def functions(self) -> Functions:
        inference = self.model.scene.inference
        if self.laplace is not None:
            return self.laplace.functions(self.model, self._by_chain(self.iterations))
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
        length = -(-self.count // self.model.scene.inference.chains)
        return np.concatenate(thinned(iterations, length, self.picks))[: self.count]

    @cached_property
    def holding(self) -> Sequence[float]:
        """For each of the scene's beliefs, the share of these draws that visibly obey it."""
        functions = self.functions.subset(
            _FEW // 2
            if not self.done
            else _MANY
            if self.model.scene.sketchable or self.model.elicits
            else _FEW
        )
        return _Shares(self.model.gauges, functions)

    @property
    def parameters(self) -> pd.DataFrame:
        """The named parameters: a row for each draw of `predict`, and a column for each parameter."""
        if not self.model.parameter_names:
            raise InputError(f"parameters: {self.model.kind.noun} has no named parameters, as a formula has.")
        return pd.DataFrame(self.model.family.named(self.functions.weights))

    def predict(self, x: Any) -> Floats:
        """The function without noise. For classes and proportions it is log-odds, and for counts a rate.

        Args:
            x: (points, inputs) in the user's units, or by name: a DataFrame, a dict, or a list of dicts.
                With subjects it is of the typical one, unless x names one in their column.

        Returns:
            (draws, points), chain after chain. MAP has one draw.
        """
        features = self.model.data.encoding.read(x)
        return self.functions.values(features, self._subjects(x, TYPICAL))

    def expected(self, x: Any) -> Floats:
        """The function on the data's scale: a chance, a rate, or for a measurement what `predict` gives.

        Args:
            x: As for `predict`.

        Returns:
            (draws, points).
        """
        return self.model.likelihood.expected(self.predict(x))

    def predictive(self, x: Any, levels: list[float], size: Any = None) -> Floats:
        """Quantiles of the predictive distribution of new observations.

        Args:
            x: As for `predict`.
            levels: Between 0 and 1.
            size: As for `simulate`.

        Returns:
            (levels, points).
        """
        functions = self.functions.subset(_MANY if self.done else _FEW)
        at = self.sites(x, size)
        fit = fit_of(self.model, functions, with_data=self.has_data, rough=not self.done)
        return self.model.likelihood.predictive(
            functions.values(at.x, self._subjects(x, NEW)), at, fit, levels
        )

    def simulate(self, x: Any, size: Any = None) -> Floats:
        """A data set from the predictive distribution for each draw: with noise, as counts, or as 0 and 1.

        Args:
            x: As for `predict`. With subjects, points that name none are of one new subject.
            size: The trials or the exposure: one number, or (points,). Left out, that column of x, or else 1.

        Returns:
            (draws, points).
        """
        rng = np.random.default_rng([self.model.scene.seed, _SIMULATION_STREAM])
        at = self.sites(x, size)
        fit = fit_of(self.model, self.functions, with_data=self.has_data)
        return self.model.likelihood.simulate(
            self.functions.values(at.x, self._subjects(x, NEW)), at, fit, rng
        )

    def replicated(self, rows: Rows, most: int | None = None) -> Floats:
        """`simulate` at some of the table's rows, for their own subjects and with their own errors."""
        functions = self.functions.subset(most) if most else self.functions
        rng = np.random.default_rng([self.model.scene.seed, _SIMULATION_STREAM])
        fit = fit_of(self.model, functions, with_data=self.has_data)
        return self.model.likelihood.simulate(
            functions.values(rows.x, rows.subjects), Sites.of(rows), fit, rng
        )

    def _subjects(self, x: Any, otherwise: int) -> Floats | None:
        scene = self.model.scene
        if not scene.subjects:
            return None
        frame = as_frame(x, scene.names, "x")
        return read_subjects(frame, scene.subjects, self.model.data.subject_labels, otherwise)

    def sites(self, x: Any, size: Any) -> Sites:
        """From the arguments of `simulate`."""
        output = self.model.scene.output
        features = self.model.data.encoding.read(x)
        x = as_frame(x, self.model.scene.names, "x")
        if size is None and output.size_column in getattr(x, "columns", ()):
            size = x[output.size_column]
        return Sites(features, read_sizes(size, len(features), output))


def once_for_each(function: Callable[[Draws], Found]) -> Callable[[Draws], Found]:
    """Memoises a function of `Draws` while those last. Its result must not refer to them."""
    return cached(WeakKeyDictionary(), key=lambda draws: draws)(function)


def kept_fit(model: Model) -> Draws | None:
    """The finished fit of this model to its rows without any belief, if it is at hand."""
    key = rows_key(model)
    with _lock:
        kept = _fits.get(key) if key else None
    return Draws(model, **kept[0]) if kept else None


def keep_fit(draws: Draws) -> None:
    """Caches finished draws that no belief has acted on, for `kept_fit`."""
    cut_short = draws.diagnostics is not None and draws.diagnostics.stopped == "hurried"
    if not cut_short and draws.nbytes <= KEPT_BYTES and (key := rows_key(draws.model)):
        parts = {each.name: getattr(draws, each.name) for each in fields(draws) if each.name != "model"}
        with _lock:
            _fits[key] = parts, draws.nbytes


def forget_fits() -> None:
    with _lock:
        _fits.clear()


def rows_key(model: Model) -> bytes | None:
    """A hash of all that the fit to the rows alone depends on. None for the user's code, which may change."""
    if model.runs_users_code:
        return None
    settings = model.scene.model_dump(mode="json", exclude=_IRRELEVANT)
    return hashlib.sha256(json.dumps([settings, model.method]).encode() + model.data.digest).digest()
