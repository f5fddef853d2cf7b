"""A parametric model beside the free network: which predicts left-out rows better, and where they part."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import thresholds
from ..arrays import Floats, Mask
from ..errors import listed
from ..findings import Code, Finding, Remedy
from ..fitting.draws import Draws, keep_fit, kept_fit
from ..fitting.model import Model
from ..fitting.workers import worker
from ..loading.resolve import resolve
from ..models.kinds import KINDS
from ..scene.schema import Inference
from .comparison import Comparison
from .leave_one_out import LeaveOneOut, leave_one_out

# The network is fitted to no more rows than this, and for no longer, so that it ends within about a minute.
_MOST_ROWS_ON_THE_PAD = 400
_MOST_ROWS = 100
_ITERATIONS = 1_000
_DRAWS = 400
_GRID = 101


@dataclass(frozen=True, eq=False)
class NetworkComparison:
    name: str  # of the model
    network: Draws = field(repr=False)
    scores: Comparison  # by PSIS-LOO, the model's first
    reliable: bool
    places: Floats  # (points, features): a grid over the rows' span with one input, or else the rows
    parted: Mask  # (points,)

    @property
    def better(self) -> str | None:
        """None where neither is clearly better."""
        return None if not self.scores.is_clear else self.name if self.scores.lead > 0 else "network"

    @property
    def stretches(self) -> list[Floats]:
        """The places at which they part: with one input in runs, and otherwise as one group."""
        indices = np.flatnonzero(self.parted)
        cuts = np.flatnonzero(np.diff(indices) > 1) + 1 if self.places.shape[1] == 1 else indices[:0]
        return [self.places[run] for run in np.split(indices, cuts) if len(run)]

    @property
    def lines(self) -> list[str]:
        model = self.network.model
        verdicts = {
            self.name: f"The {self.name} predicts left-out rows better than the free network",
            "network": f"The free network predicts left-out rows clearly better than the {self.name}",
            None: f"The {self.name} predicts left-out rows about as well as the free network",
        }
        spans = [model.space.describe(model.space.scaling.to_scaled(each)) for each in self.stretches]
        found = [
            f"{verdicts[self.better]}: they differ by {self.scores.text}.",
            f"They part {listed(f'where {span}' for span in spans)}."
            if spans
            else "They part nowhere among the rows.",
        ]
        if not self.reliable:
            found.append("Take it as rough: a fit has not converged, or some rows have too much say in it.")
        return found

    @property
    def summary(self) -> dict[str, Any]:
        names = self.network.model.scene.features
        return {
            f"elpd_{self.name}": float(self.scores.first.sum()),
            "elpd_network": float(self.scores.second.sum()),
            **self.scores.evidence,
            "better": self.better,
            "reliable": self.reliable,
            "parts": [
                {name: [float(own.min()), float(own.max())] for name, own in zip(names, each.T, strict=True)}
                for each in self.stretches
            ],
            "text": " ".join(self.lines),
        }

    def findings(self) -> Iterator[Finding]:
        if self.better == "network":
            remedy = Remedy("Use the network", {"network": {}})
            brief = f"the free network fits the rows clearly better than the {self.name}"
            text = " ".join(self.lines)
            yield Finding(Code.NETWORK_FITS_BETTER, "caution", text, self.scores.evidence, remedy, brief)


def is_compared(model: Model) -> bool:
    wanted = not model.kind.nonparametric and model.scene.inference.compare is not False
    return wanted and len(model.data) > 0 and model.method == "hmc"


def beside_the_network(posterior: Draws, left_out: LeaveOneOut) -> Generator[None, None, NetworkComparison]:
    """Fits the free network, and compares a model with it. It yields between iterations.

    Args:
        posterior: The model's, finished.
        left_out: Its leave-one-out scores.
    """
    model = posterior.model
    network, its_left_out = yield from _network_fit(model)
    rows = network.model.data
    shared = np.isin(model.data.index, rows.index)
    places = rows.x
    if places.shape[1] == 1:
        ends = model.space.scaling.to_scaled([[places.min()], [places.max()]])
        places = model.space.scaling.to_user(np.linspace(ends[0], ends[1], _GRID))
    own, its = (
        model.scene.output_scaling.to_scaled(each.functions.subset(_DRAWS).values(places))
        for each in (posterior, network)
    )
    gap = np.abs(own.mean(axis=0) - its.mean(axis=0))
    doubt = np.hypot(own.std(axis=0), its.std(axis=0))
    parted = gap > np.maximum(thresholds.PARTED_DEVIATIONS * doubt, thresholds.VISIBLE_GAP)
    doubtful = left_out.doubtful[shared].any() or its_left_out.doubtful.any()
    reliable = bool(posterior.converged and network.converged and not doubtful)
    scores = Comparison(left_out.elpd[shared], its_left_out.elpd)
    return NetworkComparison(model.kind.name, network, scores, reliable, places, parted)


def _network_fit(model: Model) -> Generator[None, None, tuple[Draws, LeaveOneOut]]:
    bare = {"model": KINDS["network"](), "beliefs": (), "experts": None, "questions": None}
    inference = Inference(method="hmc", max_iterations=_ITERATIONS)
    scene = resolve(model.scene.model_copy(update=bare | {"inference": inference}))
    rows = model.data.thinned(_MOST_ROWS_ON_THE_PAD if scene.sketchable else _MOST_ROWS)
    network = Model(scene, data=rows)
    if (draws := kept_fit(network)) is None:
        draws = yield from worker(network, "posterior", "hmc").steps()
        keep_fit(draws)
    return draws, (yield from leave_one_out(draws))
