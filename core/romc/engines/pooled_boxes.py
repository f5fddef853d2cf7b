"""For a few parameters: boxes around every optimum, and samples that groups of seeds share."""

from collections.abc import Iterator

import numpy as np

from ... import limits
from ...scene.simulator import Quantile
from ..epsilon import choose_epsilon, noise_spread
from ..posterior import effective_size
from ..problem import SEED_TILE, Problem
from ..result import SimulatorResult
from ..seeds import BATCH, Seeds, solved_batch, solver_calls
from ..weighting import Group, weigh

_PILOT_SEEDS = 1_024  # these choose ε
# Where the scene leaves the seeds open: the ESS to reach, and when to give up.
_WANTED_ESS = 1_500
_MOST_SEEDS = 65_536
_HOPELESS_SEEDS = 8_192


def pooled(problem: Problem) -> Iterator[SimulatorResult]:
    inference = problem.scene.inference
    most = inference.seeds or min(_MOST_SEEDS, limits.ROMC_SAMPLES // inference.samples_per_region)
    batches: list[Seeds] = []
    groups: list[Group] = []

    def snapshot(epsilon: float | None = None, spread: float = 0.0, done: bool = False) -> SimulatorResult:
        calls = solver_calls(problem, sum(map(len, batches)))
        return SimulatorResult(
            problem, tuple(batches), tuple(groups), epsilon, spread, done, solver_calls=calls
        )

    def solve_more() -> Seeds:
        batches.append(solved_batch(problem, len(batches))[: most - BATCH * len(batches)])
        return batches[-1]

    # A quantile that was asked for is one of all the seeds that were asked for.
    needs_all = inference.seeds is not None and isinstance(inference.epsilon, Quantile)
    while BATCH * len(batches) < (most if needs_all else min(most, _PILOT_SEEDS)):
        solve_more()
        yield snapshot()
    pilot = Seeds.join(batches)
    spread = noise_spread(problem, pilot)
    epsilon = choose_epsilon(problem, pilot, spread)
    numbers = np.flatnonzero(pilot.distance <= epsilon)
    waiting = pilot[numbers]
    seed_weights = np.zeros(0)
    exhausted = False
    while len(waiting) or not exhausted:
        solved = BATCH * len(batches)
        enough = (
            effective_size(seed_weights) >= _WANTED_ESS
            and len(groups) % 8 == 0
            and _ess(groups) >= _WANTED_ESS
        )
        hopeless = solved >= _HOPELESS_SEEDS and not len(waiting) and not seed_weights.any()
        exhausted = exhausted or solved >= most or (inference.seeds is None and (enough or hopeless))
        if len(waiting) >= SEED_TILE or (exhausted and len(waiting)):
            rng = problem.rng("samples", len(groups))
            groups.append(weigh(problem, waiting[:SEED_TILE], numbers[:SEED_TILE], epsilon, rng))
            waiting = waiting[SEED_TILE:]
            numbers = numbers[SEED_TILE:]
            seed_weights = np.concatenate([seed_weights, groups[-1].seed_weights])
        elif not exhausted:
            batch = solve_more()
            accepted = np.flatnonzero(batch.distance <= epsilon)
            waiting = Seeds.join([waiting, batch[accepted]])
            numbers = np.concatenate([numbers, solved + accepted])
        yield snapshot(epsilon, spread)
    yield snapshot(epsilon, spread, True)


def _ess(groups: list[Group]) -> float:
    return effective_size(np.concatenate([group.weights for group in groups]))
