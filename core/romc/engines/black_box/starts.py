"""Where later seeds start, going by the first ones, which have tried every start."""

from typing import NamedTuple

import numpy as np

from ....arrays import Floats
from ...epsilon import noise_spread
from ...problem import Problem
from ...seeds import Seeds, spread_starts
from . import tasks
from .problem import BlackBox

_SAME_PLACE = 0.02  # of the prior's breadth
_NEARBY = 0.1
_AS_CLOSE = 0.01  # of the noise's spread
# If no scout has a second optimum within so many times the noise of the usual distance, hardly a seed has.
_OUT_OF_THE_RUNNING = 1


class Starts(NamedTuple):
    """So many spread over the prior, or with none, the one `place` (parameters,)."""

    spread: int
    place: Floats | None = None

    def for_seed(self, problem: Problem, rng: np.random.Generator) -> Floats:
        """(starts, parameters), in the user's units."""
        points = spread_starts(problem, rng, 1, self.spread)[0] if self.place is None else self.place[None]
        return problem.prior.scaling.to_user(points)


def later_starts(problem: BlackBox, scouts: Seeds) -> tuple[Starts, int]:
    """The fewest that would have found the scouts' optima, and the simulator calls that it took to tell."""
    inference = problem.scene.inference
    solved = scouts[np.isfinite(scouts.distance)]
    tolerance = _SAME_PLACE * problem.prior.breadth
    # The Bayesian optimiser needs its starts as first observations, whether or not they agree.
    if inference.optimiser == "bayesian" or not len(solved):
        return Starts(inference.starts), 0
    usual = Starts(1 if np.all(np.ptp(solved.optima, axis=1) < tolerance) else inference.starts)
    asked = inference.epsilon if isinstance(inference.epsilon, float) else 0
    if inference.optimiser is not None or inference.seeds is not None:
        return usual, 0
    spread = noise_spread(problem, solved)
    as_close = solved.distance + _AS_CLOSE * spread
    if _have_rivals(
        problem, solved, as_close, max(np.median(solved.distance), asked) + _OUT_OF_THE_RUNNING * spread
    ):
        return usual, 0
    warm = Starts(0, np.median(solved.best_optimum, axis=0))
    rng = problem.rng("pilot", 9)
    jobs = [(noise, warm.for_seed(problem, rng), rng) for noise in solved.noise]
    outcomes = dict(problem.outcomes(tasks.solve, jobs))
    calls = sum(outcome.calls for outcome in outcomes.values())
    if any(outcome.value is None for outcome in outcomes.values()):
        return usual, calls
    reached = np.array([outcomes[index].value[0, -1] for index in range(len(jobs))])
    return (warm if np.all(reached <= as_close + 0.1 * solved.distance) else usual), calls


def _have_rivals(problem: Problem, seeds: Seeds, as_close: Floats, reach: float) -> bool:
    """Whether any seed has a second optimum within `reach`. One that is nearby and worse has only stalled."""
    gaps = np.max(np.abs(seeds.optima - seeds.best_optimum[:, None]) / problem.prior.breadth, axis=-1)
    twins = (gaps > _SAME_PLACE) & (seeds.reached <= as_close[:, None])
    return bool(np.any(twins | ((gaps > _NEARBY) & (seeds.reached <= reach))))
