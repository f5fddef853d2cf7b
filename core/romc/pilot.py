"""The pilot: rounds of seeds that close in on the observation.

Each round solves its seeds, and fits the next one's proposal to the closest quarter, as in the cross-entropy
method. No round looks at the scene's ε, so the scales and the guides are the same for any.
"""

from collections.abc import Generator
from dataclasses import dataclass, replace

import numpy as np

from .. import limits
from ..arrays import Floats
from ..scene.simulator import Quantile
from .distance import Distance, norms, quantiles
from .importance import Weighted, tempered
from .proposal import Drawn, SeedProposal
from .result import SimulatorResult
from .seeds import LEAST_SCOUTS, Batch, Solver

_ROUNDS = 40
_CLOSEST = 0.25
_PROGRESS = 0.9  # a round has to lower the distances, or the need to temper, by this factor
_PATIENCE = 3  # rounds without any, while the simulations are far from the observation
_FAR = 4  # times the distance that the noise alone would give
_MOST_NUMBERS = 4_000_000  # in a batch's Jacobians
_MOST_SEEDS = 32_768  # in a batch
_BUDGET_SHARE = 0.4
_PLACES = 16


@dataclass(frozen=True)
class Pilot:
    """Where the pilot has led.

    Attributes:
        batch: Its last round's.
        is_usable: Whether that can begin the sample.
        calls_a_seed: What solving one took in it.
        adapts: Whether the proposal may follow the weights.
    """

    solver: Solver
    proposal: SeedProposal
    batch: Batch
    is_usable: bool
    calls_a_seed: float
    adapts: bool

    def share_within(self, epsilon: float) -> float:
        """Of the seeds. Below the pilot's closest, it follows their power law."""
        distances = self.batch.seeds.distance
        seen = float(np.mean(distances <= epsilon)) if len(distances) else 0.0
        near, far = (float(quantiles(distances, share)) for share in (0.05, 0.2))
        if seen >= 0.02 or not near > epsilon:
            return seen
        power = max(np.log(4) / np.log(max(far / near, 1.001)), 1)
        return max(seen, 0.05 * float((epsilon / near) ** power))


def most_in_a_batch(solver: Solver) -> int:
    """Of the seeds, so that memory is bounded however large the problem."""
    problem = solver.distance.problem
    starts = problem.scene.inference.starts if solver.guides is None else len(solver.guides)
    numbers = problem.observed.size * max(starts * len(solver.solved), 1)
    return int(np.clip(_MOST_NUMBERS // numbers, 256, _MOST_SEEDS))


def close_in(solver: Solver, run: SimulatorResult) -> Generator[SimulatorResult | None, None, Pilot]:
    """Find the guides, the scales and a proposal of seeds. It yields `run`, with what is under way."""
    simulations = solver.simulations
    problem = run.problem
    inference = problem.scene.inference
    is_solved = len(solver.solved) > 0
    # A quantile is one of plain seeds, and the unsound methods are shown as they were published.
    adapts = inference.is_sound and not (is_solved and isinstance(inference.epsilon, Quantile))
    # With values to spare, a tilt would chase any observation into the noise's far tails.
    gains = solver.distance.values <= len(solver.solved) or len(solver.solved) > limits.FEW_PARAMETERS
    proposal = SeedProposal.of(problem, solver.solved, tilted=adapts and gains)
    adapts = adapts and proposal.size > 0
    rng = problem.rng("pilot", 4)
    places = None
    calls_a_seed = float(problem.calls_a_seed)
    if is_solved:
        solver, scouts = yield from solver.scouted(proposal.draw(rng, solver.scouts), rng)
        closest = scouts.best_optimum[np.argsort(np.maximum(scouts.distance, solver.distance.floor))]
        places = np.resize(closest[: len(closest) // 2], (_PLACES, problem.prior.size))
        starts = inference.starts * (1 + len(solver.solved)) if solver.guides is None else len(solver.guides)
        calls_a_seed *= 3 * starts
    before = None
    last_beta = 0.0
    measured_at = np.inf
    stalls = 0
    for number in range(_ROUNDS):
        yield replace(run, doing=f"closing in, round {number + 1}", distance=solver.distance)
        old = solver.distance
        if places is not None:
            solver = replace(solver, distance=(yield from old.measured(simulations, places, rng)))
        distance = solver.distance
        size = _round_size(solver, proposal, calls_a_seed, stalls, adapts=adapts)
        spent = simulations.count
        batch = yield from solver.solve(proposal.draw(rng, size), rng)
        calls_a_seed = max((simulations.count - spent) / max(len(batch.drawn), 1), 1)
        epsilon = keeping(batch.seeds.distance, _CLOSEST / 2**stalls, distance)
        weights, beta = tempered(_log_weights(solver, batch, epsilon)) if adapts else (np.zeros(0), 1.0)
        if not adapts or (not weights.any() and stalls == _PATIENCE):
            break
        if not weights.any():
            stalls += 1
            continue
        proposal = proposal.fitted(batch.drawn, weights, rng, is_wide=False)
        last = np.inf if before is None else keeping(_remeasured(before, old, distance), _CLOSEST, distance)
        is_closer = keeping(batch.seeds.distance, _CLOSEST, distance) < _PROGRESS * last
        stalls = 0 if is_closer or _PROGRESS * beta > last_beta else stalls + 1
        is_far = epsilon > _FAR * distance.noise_sd * np.sqrt(distance.values) + 1.5 * distance.floor
        has_arrived = beta == 1 and epsilon <= max(1.5 * distance.floor, distance.negligible)
        is_spent = simulations.count + size * calls_a_seed > _BUDGET_SHARE * simulations.budget
        is_measured = is_solved or number > 0
        if (has_arrived and is_measured) or is_spent or stalls > (_PATIENCE if is_far else 0):
            break
        before, last_beta = batch, beta
        places = None
        if not distance.is_steady or epsilon < measured_at / 3:
            places = Weighted.of(batch.seeds.best_optimum, weights).resample(_PLACES, rng)
            measured_at = epsilon
    is_usable = beta > 0.5 or not number
    if solver.guides is not None and solver.scouts > LEAST_SCOUTS:
        solver, _ = yield from solver.scouted(_varied(batch, epsilon, solver.scouts), rng)
        is_usable &= solver.guides is not None and len(solver.guides) == batch.seeds.reached.shape[1]
    return Pilot(solver, proposal, batch, is_usable, calls_a_seed, adapts)


def _varied(batch: Batch, epsilon: float, count: int) -> Drawn:
    """Seeds of each kind, by which guides led to a match. A rare kind may have optima that no scout had."""
    matched = batch.seeds.reached <= epsilon
    _, kinds = np.unique(matched, axis=0, return_inverse=True)
    places_in_kind = np.cumsum(kinds[:, None] == np.arange(kinds.max() + 1), axis=0)[
        np.arange(len(kinds)), kinds
    ]
    return batch.drawn[np.lexsort([places_in_kind, ~matched.any(axis=1)])[:count]]


def _round_size(
    solver: Solver, proposal: SeedProposal, calls_a_seed: float, stalls: int, *, adapts: bool
) -> int:
    problem = proposal.problem
    inference = problem.scene.inference
    size = 256 if problem.drawable else 128
    if adapts:
        wanted = 200 + 80 * len(proposal.free) + 60 * len(proposal.tilt.knots)
        size = min(max(size, wanted), 4_096) * 2**stalls
    elif inference.seeds:
        size = inference.seeds if isinstance(inference.epsilon, Quantile) else min(size, inference.seeds)
    if not inference.seeds or adapts:
        size = min(size, 4 * most_in_a_batch(solver))
    # With so few calls that no proposal could be fitted, this round is the whole run.
    is_all = solver.simulations.left < 200 * calls_a_seed and not len(solver.solved)
    return max(solver.simulations.affordable(size, 1 if is_all else 0.1, calls_a_seed), 1)


def keeping(distances: Floats, share: float, distance: Distance) -> float:
    """An ε within which that share of the seeds have room. Where many are as far, it is below those."""
    finite = distances[np.isfinite(distances)]
    found = float(quantiles(finite, share))
    closer = finite[finite < found]
    if len(closer) and np.mean(finite <= found) > 0.5:
        found = float(closer.max())
    return float(np.hypot(found, distance.floor))


def _remeasured(batch: Batch, old: Distance, new: Distance) -> Floats:
    """An earlier batch's distances under the present scales."""
    if old is new or old.problem.own_distance:
        return batch.seeds.distance
    residuals = batch.optima.residuals * (old.scales / new.scales).ravel()[new.counted]
    return np.asarray(norms(residuals).reshape(batch.seeds.reached.shape).min(axis=1))


def _log_weights(solver: Solver, batch: Batch, epsilon: float) -> Floats:
    """Roughly what each seed would weigh: the prior at its optima within ε, times the volume around them."""
    prior = solver.distance.problem.prior
    within = np.flatnonzero(batch.seeds.reached.ravel() <= epsilon)
    optima = batch.optima[within]
    curvature = optima.jacobians.mT @ optima.jacobians
    diagonal = np.arange(len(solver.solved))
    # No region outgrows the prior.
    curvature[:, diagonal, diagonal] = curvature[:, diagonal, diagonal] * (1 + 1e-9) + (4 * epsilon) ** 2
    by_optimum = np.full(batch.seeds.reached.size, -np.inf)
    by_optimum[within] = prior.log_unrestricted(optima.points) - np.linalg.slogdet(curvature)[1] / 2
    by_optimum[within] += np.log(prior.allows(optima.points) + 0.01)
    by_seed = by_optimum.reshape(batch.seeds.reached.shape).max(axis=1)
    return np.asarray(by_seed + batch.drawn.log_tilt - batch.drawn.log_density)
