"""A parametric model beside the free network: which predicts left-out rows better, and where they part."""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...arrays import Floats, Mask
from ...errors import listed
from ...loading.resolve import resolve
from ...models.kinds import KINDS
from ...scene.schema import Inference
from ..draws import Draws, keep_fit, kept_fit
from ..model import Model
from ..workers import worker
from .leave_one_out import LeaveOneOut, leave_one_out

# The network is fitted to no more rows than this, and for no longer, so that it ends within about a minute.
_MOST_ROWS_ON_THE_PAD = 400
_MOST_ROWS = 100
_ITERATIONS = 1_000
_DRAWS = 400
_GRID = 101
# A lead counts from this many nats and this many standard errors.
_CLEAR_NATS = 4.0
_CLEAR_ERRORS = 2.0
# The curves part where they lie this many deviations apart, and this far in scaled units.
_PARTED_DEVIATIONS = 2.5
_VISIBLE = 0.01


@dataclass(frozen=True, eq=False)
class Comparison:
    name: str  # of the model
    network: Draws = field(repr=False)
    model_scores: Floats  # each compared row's leave-one-out log density
    network_scores: Floats
    reliable: bool
    places: Floats  # (points, features): a grid over the rows' span with one input, or else the rows
    parted: Mask  # (points,)

    @property
    def lead(self) -> float:
        """The model's, in nats."""
        return float(np.sum(self.model_scores - self.network_scores))

    @property
    def lead_error(self) -> float:
        return float(np.std(self.model_scores - self.network_scores) * len(self.model_scores) ** 0.5)

    @property
    def better(self) -> str | None:
        """None where neither is clearly better."""
        if abs(self.lead) < max(_CLEAR_NATS, _CLEAR_ERRORS * self.lead_error):
            return None
        return self.name if self.lead > 0 else "network"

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
            f"{verdicts[self.better]}: the {self.name}'s log score less the network's is {self.lead:,.1f} ± "
            f"{self.lead_error:,.1f}, on {len(model.data):,} rows.",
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
            f"elpd_{self.name}": float(self.model_scores.sum()),
            "elpd_network": float(self.network_scores.sum()),
            "difference": self.lead,
            "se": self.lead_error,
            "rows": len(self.model_scores),
            "better": self.better,
            "reliable": self.reliable,
            "parts": [
                {name: [float(own.min()), float(own.max())] for name, own in zip(names, each.T, strict=True)}
                for each in self.stretches
            ],
            "text": " ".join(self.lines),
        }


def is_compared(model: Model) -> bool:
    wanted = not model.kind.nonparametric and model.scene.inference.compare is not False
    return wanted and len(model.data) > 0 and model.method == "hmc"


def compare(posterior: Draws, left_out: LeaveOneOut) -> Generator[None, None, Comparison]:
    """Of a finished posterior. It yields between the network's iterations."""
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
    parted = gap > np.maximum(_PARTED_DEVIATIONS * np.hypot(own.std(axis=0), its.std(axis=0)), _VISIBLE)
    doubtful = left_out.doubtful[shared].any() or its_left_out.doubtful.any()
    reliable = bool(posterior.converged and network.converged and not doubtful)
    return Comparison(
        model.kind.name, network, left_out.elpd[shared], its_left_out.elpd, reliable, places, parted
    )


def _network_fit(model: Model) -> Generator[None, None, tuple[Draws, LeaveOneOut]]:
    bare = {"model": KINDS["network"](), "beliefs": (), "experts": None, "questions": None}
    inference = Inference(method="hmc", max_iterations=_ITERATIONS)
    scene = resolve(model.scene.model_copy(update=bare | {"inference": inference}))
    rows = model.data.thinned(_MOST_ROWS_ON_THE_PAD if scene.sketchable else _MOST_ROWS)
    network = Model(scene, data=rows)
    if (draws := kept_fit(network)) is None:
        fitting = worker(network, "posterior", "hmc")
        while not (draws := fitting.draws()).done:
            fitting.advance()
            yield
        keep_fit(draws)
    return draws, (yield from leave_one_out(draws))
