"""All that is checked of a finished posterior, and what there is to say of it."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...wording import rounded
from ..draws import Draws
from ..laplace import linearised
from .comparison import Comparison, compare, is_compared
from .leave_one_out import FEWEST_DRAWS, LeaveOneOut, leave_one_out
from .patterns import Pattern, missed_patterns
from .rivals import Suggestion, suggestion

_TOO_WIDE = 1.5
_BAND_DRAWS = 128
_BAND_ROWS = 256
_REMEDIES = {
    "scale": "a log axis for the output",
    "noise_varies": "noise that varies",
    "heavy_tails": "heavy tails",
    "overdispersed": "overdispersion",
}


@dataclass(frozen=True, eq=False)
class FitCheck:
    left_out: LeaveOneOut | None = None  # with HMC
    suggestion: Suggestion | None = None
    missed: Pattern | None = None  # a table's report looks for its own
    too_wide: float | None = None  # VI's band, as a multiple of what the rows leave open
    comparison: Comparison | None = None  # of a parametric model with the free network, which comes last

    @property
    def misses_shape(self) -> bool:
        return self.comparison is not None and self.comparison.better == "network"

    @property
    def finding(self) -> str | None:
        """The chief fault, in a few words for the status line."""
        if self.too_wide is not None:
            return f"VI's band is about {rounded(self.too_wide, 2)} times too wide"
        if self.comparison is not None and self.misses_shape:
            return f"the free network fits the rows clearly better than the {self.comparison.name}"
        return self.suggestion and self.suggestion.finding

    @property
    def warnings(self) -> Iterator[str]:
        if self.too_wide is not None:
            yield f"{self.finding} at the rows, as it takes the weights as independent. Use HMC for a band."
        if self.comparison is not None and self.misses_shape:
            yield " ".join(self.comparison.lines)
        if self.suggestion is not None:
            changes = self.suggestion.changes
            remedy = " and ".join(words for key, words in _REMEDIES.items() if changes.get(key))
            yield (
                f"The bands may mislead: {self.suggestion.finding}. "
                f"The rows are fitted clearly better with {remedy or 'the noise inferred'}."
            )

    def summary(self, *, converged: bool) -> dict[str, Any] | None:
        if self.left_out is None:
            return None
        return self.left_out.summary | {
            "reliable": converged and not self.left_out.doubtful.any(),
            "suggested": self.suggestion.changes if self.suggestion else {},
            "finding": self.finding,
        }


def check_fit(posterior: Draws) -> Iterator[FitCheck | None]:
    """As much as its method allows. None between its steps, so that a new stroke need not wait for it."""
    yield (yield from _steps(posterior))


def with_comparison(check: FitCheck, posterior: Draws) -> Iterator[FitCheck]:
    """The check as it is between steps, and at last with a model's comparison. Else nothing."""
    if check.left_out is None or not is_compared(posterior.model):
        return
    steps = compare(posterior, check.left_out)
    while True:
        try:
            next(steps)
        except StopIteration as end:
            compared = replace(check, comparison=end.value)
            # The scatter around a wrong shape says nothing about the noise.
            yield replace(compared, suggestion=None) if compared.misses_shape else compared
            return
        yield check


def _steps(posterior: Draws) -> Generator[None, None, FitCheck]:
    model = posterior.model
    if posterior.method == "vi" and not posterior.pooled:
        ratio = _band_ratio(posterior)
        return FitCheck(too_wide=ratio if ratio > _TOO_WIDE else None)
    if posterior.method != "hmc" or len(posterior.functions) < FEWEST_DRAWS:
        return FitCheck()
    left_out = yield from leave_one_out(posterior)
    missed = next(iter(missed_patterns(posterior)), None)
    # Where beliefs or a fixed form may hold the curve off the rows, their scatter around it says nothing.
    proposed = (
        None
        if missed and (model.has_beliefs or not model.kind.nonparametric)
        else (yield from suggestion(posterior, left_out))
    )
    return FitCheck(left_out, proposed, None if model.scene.tabular else missed)


def _band_ratio(posterior: Draws) -> float:
    """Against Laplace's approximation at VI's mean. That leaves out the beliefs, which only narrow it."""
    model = posterior.model
    assert posterior.approximation is not None
    x = model.data.sample(_BAND_ROWS).x
    laplace = linearised(model, model.with_weights(posterior.approximation.mean[None]), _BAND_DRAWS)
    own, warranted = (
        model.scene.output_scaling.unbent(values(x)).std(axis=0)
        for values in (posterior.functions.subset(_BAND_DRAWS).values, laplace)
    )
    return float(np.median(own / np.maximum(warranted, 1e-30)))
