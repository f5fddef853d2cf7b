"""A parametric model beside the smooth one: which predicts left-out rows better, and where they part.

To programs the smooth model, a network whose first layer is fixed, goes by "network" here.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import limits, thresholds
from ..arrays import Floats, Mask
from ..errors import listed
from ..findings import Code, Finding, Remedy
from ..fitting.draws import Draws, keep_fit, kept_fit
from ..fitting.model import Model
from ..fitting.posteriors import data_alone
from ..loading.resolve import resolve
from ..models.kinds import KINDS
from ..scene.schema import Inference
from ..scene.subjects import Subjects
from .comparison import Comparison
from .leave_one_out import LeaveOneOut, leave_one_out

_ITERATIONS = 1_000
_DRAWS = 400
_GRID = 101


@dataclass(frozen=True, eq=False)
class FreeComparison:
    name: str  # of the model
    free: Draws = field(repr=False)  # the smooth model's, without beliefs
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
        model = self.free.model
        verdicts = {
            self.name: f"The {self.name} predicts left-out rows better than the smooth model",
            "network": f"The smooth model predicts left-out rows clearly better than the {self.name}",
            None: f"The {self.name} predicts left-out rows about as well as the smooth model",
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
        names = self.free.model.scene.features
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
            remedy = Remedy("Use the smooth model", {"smooth": {}})
            brief = f"the smooth model fits the rows clearly better than the {self.name}"
            text = " ".join(self.lines)
            yield Finding(Code.NETWORK_FITS_BETTER, "caution", text, self.scores.evidence, remedy, brief)


def is_compared(model: Model) -> bool:
    wanted = not model.kind.nonparametric and model.scene.inference.compare is not False
    possible = len(model.scene.features) <= limits.SMOOTH_FEATURES
    return wanted and possible and len(model.data) > 0 and model.method == "hmc"


def beside_the_smooth_model(posterior: Draws, left_out: LeaveOneOut) -> Generator[None, None, FreeComparison]:
    """Fits the smooth model, and compares a model with it. It yields between iterations.

    Args:
        posterior: The model's, finished.
        left_out: Its leave-one-out scores.
    """
    model = posterior.model
    free = yield from _free_fit(model)
    its_left_out = yield from leave_one_out(free)
    places = left_out.rows.x
    if places.shape[1] == 1:
        low, high = model.space.scaling.to_scaled([places.min(), places.max()])
        places = model.space.scaling.to_user(free.model.units.warp.ticks(0, _GRID, low, high)[:, None])
    own, its = (
        model.scene.output_scaling.to_scaled(each.functions.subset(_DRAWS).values(places))
        for each in (posterior, free)
    )
    gap = np.abs(own.mean(axis=0) - its.mean(axis=0))
    doubt = np.hypot(own.std(axis=0), its.std(axis=0))
    parted = gap > np.maximum(thresholds.PARTED_DEVIATIONS * doubt, thresholds.VISIBLE_GAP)
    doubtful = left_out.doubtful.any() or its_left_out.doubtful.any()
    reliable = bool(posterior.converged and free.converged and not doubtful)
    scores = Comparison(left_out.elpd, its_left_out.elpd, left_out.subjects)
    return FreeComparison(model.kind.name, free, scores, reliable, places, parted)


def _free_fit(model: Model) -> Generator[None, None, Draws]:
    # The same subjects, whoever chose them.
    subjects = tuple(Subjects(column=each.column, within=each.within) for each in model.scene.subjects or ())
    bare = {
        "model": KINDS["smooth"](),
        "beliefs": (),
        "experts": None,
        "questions": None,
        "plan": None,
        "subjects": subjects,
    }
    scene = model.scene.model_copy(update=bare | {"inference": Inference(max_iterations=_ITERATIONS)})
    free = Model(resolve(scene), data=model.data)
    if (draws := kept_fit(free)) is None:
        draws = yield from data_alone(free, free.method).steps()
        keep_fit(draws)
    return draws
