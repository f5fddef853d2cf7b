"""The choices that decide which plot of a simulator scene is drawn."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.romc.problem import Problem
from priorpad.core.romc.seeds import Seeds
from priorpad.core.romc.state import State
from priorpad.core.scene.look import Step

STEPS: tuple[Step, ...] = get_args(Step)

_NORMAL_VIEW = 3.5
_FIRST_BATCHES = 4


@dataclass(frozen=True)
class RegionView:
    step: Step = "all"
    pair: tuple[int, ...] = (0,)  # the parameters on the pad's axes: one or two
    seed: int | None = None
    near: tuple[float, ...] | None = None  # where on those axes the seed was picked
    zoomed: bool = False

    def reached(self, step: Step) -> bool:
        return STEPS.index(self.step) >= STEPS.index(step)

    def shown_seed(self, run: State) -> int | None:
        """The one that was picked or, in the steps that are about single seeds, the first accepted."""
        if self.seed is not None and self.seed < run.kept:
            return self.seed
        if self.reached("weight"):
            return None
        return int(run.boxes.owner[0]) if len(run.boxes) else 0

    def ranges(self, problem: Problem, run: State | None) -> Floats:
        """(parameters, 2). Zoomed, they fit the first seeds' optima, which neither ε nor later seeds move."""
        whole = np.array([parameter.span(_NORMAL_VIEW) for parameter in problem.scene.parameters])
        # On the whole of a prior with long tails, no posterior could be seen.
        knee = problem.prior.scaling.knee
        zoomed = np.full(len(whole), self.zoomed) | (False if knee is None else knee > 0)
        if not zoomed.any() or run is None:
            return whole
        first = first_seeds(run)
        if not np.isfinite(first.distance).any():
            return whole
        close = max(np.quantile(first.distance[np.isfinite(first.distance)], 0.05), 0.1 * run.noise_spread)
        optima = run.problem.prior.scaling.to_user(first.optima[first.reached <= close])
        low, high = np.quantile(optima, [0.005, 0.995], axis=0)
        margin = np.maximum(0.25 * (high - low), 2e-4 * problem.prior.interquartile_range)
        limits = np.array([parameter.span() for parameter in run.scene.parameters]).T
        close_up = np.column_stack([np.clip(low - margin, *limits), np.clip(high + margin, *limits)])
        return np.where(zoomed[:, None], close_up, whole)


def first_seeds(run: State) -> Seeds:
    return Seeds.join(list(run.batches[:_FIRST_BATCHES]))
