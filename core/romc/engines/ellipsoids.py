"""ROMC with gradients in many dimensions: ellipsoids, and importance sampling of the noise.

A pilot chooses the parameters to solve for and the number of starts, and the noise's proposal is adapted
towards the seeds that get weight. Regions never meet here, so each accepted seed gives one sample of its own.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import scipy
from scipy.special import logsumexp

from ... import limits, thresholds
from ...arrays import Floats
from ...findings import Code, Finding, Remedy
from ...scene.simulator import Quantile
from ..boxes import Boxes
from ..driver import Budget, Preparation, Progress
from ..ellipsoids import (
    TRIES,
    ReducedSimulator,
    descend,
    jacobians,
    principal_axes,
    try_points,
)
from ..importance import ImportanceTilt, draw_in_unit_ball, effective_sample_size, tempered
from ..kernels import in_tiles
from ..problem import Problem
from ..result import SimulatorResult
from ..seeds import Records, Seeds, choose_epsilon, least_epsilon, noise_sd, spread_starts
from ..simulators import FormulaSimulator, FunctionSimulator, count_draws
from ..state import Group

_TILE_VALUES = 1_000_000
_RANK_PROBES = 9
_PILOT_SEEDS = 256
_ADAPTATION_ROUNDS = 24
_ADAPTATION_SEEDS = 4_096  # in each round
_DRAWN_ELLIPSOIDS = 128
# There is one sample a seed, and a repeat among them shows far sooner in many dimensions.
_BUDGET = Budget(wanted_ess=10_000, most_seeds=2_000_000, hopeless_seeds=20_000)
_MOST_OPERATIONS = 6e10


@dataclass(frozen=True)
class SolvedSeeds(Records):
    """Seeds, with the ellipsoid that each of their starts led to."""

    noise: Floats  # (seeds, rows, size)
    uniforms: Floats  # (seeds, coordinates): where in the unit cube its noise and free parameters were drawn
    log_ratio: Floats  # (seeds,): the log weight that undoes the tilt
    optima: Floats  # (seeds, starts, parameters)
    reached: Floats  # (seeds, starts): the distance at each optimum
    factors: Floats  # (seeds, starts, solved, solved): this and the next two are an `Ellipsoid`'s fields
    centres: Floats  # (seeds, starts, solved)
    least: Floats  # (seeds, starts)
    steps: Floats  # (seeds, starts): of the optimiser

    @property
    def seeds(self) -> Seeds:
        """What every engine keeps of its seeds."""
        undefined = np.sum(~np.isfinite(self.reached), axis=1)
        return Seeds(self.noise, self.optima, self.reached, undefined, np.any(self.steps > 1, axis=1))

    @property
    def best(self) -> tuple[Floats, Floats]:
        """The index of each seed's closest start, for the fields of shape (seeds, starts, …)."""
        return np.arange(len(self)), self.reached.argmin(axis=1)

    @property
    def calls(self) -> int:
        """The simulator's calls. A derivative counts as one for each solved parameter."""
        return int(self.steps.sum() * (1 + self.centres.shape[-1]))

    @property
    def starts_agree(self) -> bool:
        """Whether all the starts of each seed have ended in one place."""
        return bool(np.all(np.ptp(self.optima, axis=1) < 0.02) and np.isfinite(self.reached).all())


@dataclass(frozen=True)
class Solver:
    """How seeds are drawn and solved.

    Attributes:
        solved: The indices of the parameters that are optimised. The others are free: the outputs cannot
            pin them down, so they are drawn from the prior as a part of the seed.
        starts: For each seed.
        tilt: The distribution of the free parameters and then the noise, on the unit cube.
    """

    problem: Problem
    solved: tuple[int, ...]
    starts: int
    tilt: ImportanceTilt

    @classmethod
    def of(cls, problem: Problem) -> "Solver":
        """With the scene's number of starts, and no tilt yet."""
        solved = _identifiable_parameters(problem)
        free = problem.prior.size - len(solved)
        noises = _tiltable_draws(problem) * len(problem.observed)
        return cls(problem, solved, problem.scene.inference.starts, ImportanceTilt.none(free + noises))

    @property
    def model(self) -> ReducedSimulator:
        return ReducedSimulator(self.problem.simulator, self.solved)

    @property
    def tile(self) -> int:
        """How many descents go side by side: a power of two, and fewer where their matrices are large."""
        matrix_size = len(self.solved) * max(len(self.solved), self.problem.observed.size)
        return int(2 ** np.clip(np.floor(np.log2(_TILE_VALUES / matrix_size)) - 2, 3, 9))

    @property
    def batch_size(self) -> int:
        """How many seeds are worth solving at once."""
        return max(256, 4 * self.tile // self.starts)

    def solve(self, rng: np.random.Generator, count: int) -> SolvedSeeds:
        """Draw `count` seeds from the tilt, and minimise each one's distance from each start."""
        problem = self.problem
        prior = problem.prior
        free = [index for index in range(prior.size) if index not in self.solved]
        uniforms, log_ratio = self.tilt.draw(rng, count)
        noise = self._noise(rng, uniforms[:, len(free) :])
        starts = spread_starts(problem, rng, count, self.starts)
        levels = np.full((count, prior.size), 0.5)
        levels[:, free] = uniforms[:, : len(free)]
        starts[..., free] = prior.quantiles(levels)[:, None, free]
        descents = in_tiles(
            partial(descend, self.model, problem.setting),
            self.tile,
            np.repeat(noise, self.starts, axis=0),
            starts.reshape(-1, prior.size),
        )
        by_seed = (array.reshape(count, self.starts, *array.shape[1:]) for array in descents)
        return SolvedSeeds(noise, uniforms, log_ratio, *by_seed)

    def log_prior(self, points: Floats) -> Floats:
        """The solved parameters' log prior at points (…, parameters). The free ones are drawn from it."""
        prior = self.problem.prior
        return np.asarray(
            prior.log_factors(points)[..., self.solved].sum(axis=-1) + prior.log_dependence(points)
        )

    def _noise(self, rng: np.random.Generator, uniforms: Floats) -> Floats:
        problem = self.problem
        untilted = problem.draw_noise(rng, len(uniforms))
        by_row = uniforms.reshape(len(uniforms), len(problem.observed), -1)
        if not by_row.size:
            return untilted
        if isinstance(problem.simulator, FormulaSimulator):
            return problem.simulator.noise_of(by_row)
        return np.dstack([untilted, by_row])


def _identifiable_parameters(problem: Problem) -> tuple[int, ...]:
    """As many as the Jacobian's rank, by QR with column pivoting at a few points of the prior."""
    rng = problem.rng("pilot", 3)
    noise = problem.draw_noise(rng, _RANK_PROBES)
    points = problem.prior.draw(rng, _RANK_PROBES)
    choices = []
    for jacobian in problem.call(jacobians, noise, points) * problem.prior.scaled_iqr:
        triangle, pivots = scipy.linalg.qr(jacobian, mode="r", pivoting=True)
        diagonal = np.abs(np.diag(triangle))
        rank = np.sum(diagonal > 1e-7 * diagonal[0])
        choices.append(pivots[: max(1, rank)])
    # The third highest, so that neither flat places nor an odd one decide.
    chosen = sorted(choices, key=len)[-3]
    return tuple(sorted(chosen.tolist()))


def _tiltable_draws(problem: Problem) -> int:
    """How many of one run's random numbers can be drawn from another distribution."""
    simulator = problem.simulator
    if isinstance(simulator, FunctionSimulator):
        return count_draws(simulator, problem.prior.scaling.centre, np.zeros(1), np.zeros(0))
    return len(simulator.noise) if isinstance(simulator, FormulaSimulator) else 0


def prepare(problem: Problem) -> Preparation:
    """Choose the parameters to solve for, the number of starts, ε, and where to draw the noise."""
    solver = Solver.of(problem)
    pilot = solver.solve(problem.rng("pilot", 4), _PILOT_SEEDS)
    if pilot.starts_agree:
        solver = replace(solver, starts=1)
    run = SimulatorResult(
        problem,
        (pilot.seeds,),
        engine="ellipsoids",
        shape="ellipsoid",
        noise_sd=noise_sd(problem, pilot.seeds),
        solver_calls=pilot.calls,
    )
    epsilon = choose_epsilon(problem, pilot.seeds, run.noise_sd)
    if len(solver.tilt.knots):
        run, solver, epsilon = yield from _adapt(run, solver, epsilon)
    return EllipsoidEngine(replace(run, batches=(), epsilon=epsilon), solver, epsilon)


class EllipsoidEngine:
    """A round solves a batch of seeds, and takes one weighted sample from each that is accepted."""

    def __init__(self, run: SimulatorResult, solver: Solver, epsilon: float) -> None:
        self.run = run
        self.budget = _budget(solver)
        self._solver = solver
        self._epsilon = epsilon
        self._solved = 0
        self._weights = np.zeros(0)
        self._weight_outside = 0.0
        self._log_unit = -np.inf

    def progress(self) -> Progress:
        # With the number of seeds given, nothing turns on the ESS, which takes a pass over all weights.
        ess = 0.0 if self.run.scene.inference.seeds else effective_sample_size(self._weights)
        return Progress(ess, promising=ess > 0, seeds=self._solved)

    def grow(self) -> Iterator[SimulatorResult]:
        rng = self.run.problem.rng("seeds", self._solved)
        batch = self._solver.solve(rng, min(self._solver.batch_size, self.budget.most_seeds - self._solved))
        self.run = self.run.with_solved(batch.seeds, batch.calls)
        accepted = np.flatnonzero(batch.reached.min(axis=1) <= self._epsilon)
        if len(accepted):
            self._sample(batch[accepted], self._solved + accepted, rng)
        self._solved += len(batch)
        yield self.run

    def finish(self) -> Iterator[SimulatorResult]:
        total = sum(group.free_weights.sum() for group in self.run.groups)
        if self._weight_outside > thresholds.WEIGHT_OUTSIDE * total:
            share = self._weight_outside / max(total, self._weight_outside)
            self.run = self.run.with_findings(_curved(self.run.problem, float(share)))
        yield from ()

    def _sample(self, seeds: SolvedSeeds, numbers: Floats, rng: np.random.Generator) -> None:
        solver = self._solver
        problem = solver.problem
        points, log_weights, share_outside = sample(solver, seeds, self._epsilon, rng)
        # Volumes underflow in many dimensions, so all weights are relative to the first ones.
        if self._log_unit == -np.inf:
            self._log_unit = log_weights.max()
        weights = np.exp(np.minimum(log_weights - max(self._log_unit, -1e300), 300))
        if self._solved == 0:
            boxes = frames(solver, seeds[:_DRAWN_ELLIPSOIDS], self._epsilon)
        else:
            boxes = Boxes.none(problem.prior.size)
        calls = len(seeds) * solver.starts * TRIES
        group = Group.of(problem, numbers, boxes, points, weights, np.arange(len(seeds)), calls)
        self.run = self.run.with_group(group)
        self._weight_outside += weights @ share_outside
        self._weights = np.concatenate([self._weights, group.weights])


def _curved(problem: Problem, share_outside: float) -> Finding:
    suits_boxes = problem.suits_boxes(limits.BOXED_PARAMETERS)
    return Finding(
        Code.CURVED_REGIONS,
        "caution",
        "The regions are not close to ellipsoids, so parts of them may be missed. "
        f"Lower ε, or with up to {limits.BOXED_PARAMETERS} parameters set inference.region to box.",
        {"weight_outside": share_outside},
        Remedy("Use boxes", {"inference.region": "box"}) if suits_boxes else None,
    )


def _budget(solver: Solver) -> Budget:
    problem = solver.problem
    if problem.scene.inference.seeds:
        return Budget.exactly(problem.scene.inference.seeds)
    operations_per_seed = solver.starts * (len(solver.solved) ** 2 * problem.observed.size + 5_000)
    affordable = _MOST_OPERATIONS / operations_per_seed
    return replace(_BUDGET, most_seeds=int(np.clip(affordable, 2_048, _BUDGET.most_seeds)))


def _adapt(
    run: SimulatorResult, solver: Solver, epsilon: float
) -> Generator[SimulatorResult, None, tuple[SimulatorResult, Solver, float]]:
    """Tilt the noise towards the seeds that would get weight, and let an automatic ε follow them down."""
    problem = run.problem
    asked = problem.scene.inference.epsilon
    for number in range(_ADAPTATION_ROUNDS):
        yield replace(run, doing=f"adapting the noise, round {number + 1}")
        batches = [
            solver.solve(problem.rng("adapt", number, part), solver.batch_size)
            for part in range(max(1, _ADAPTATION_SEEDS // solver.batch_size))
        ]
        run = replace(run, solver_calls=run.solver_calls + sum(batch.calls for batch in batches))
        previous = epsilon
        if not isinstance(asked, Quantile):
            epsilon = choose_epsilon(problem, Seeds.join([batch.seeds for batch in batches]), run.noise_sd)
        target = epsilon if asked else max(0.6 * epsilon, least_epsilon(problem, run.noise_sd))
        log_weights = np.concatenate([_approximate_log_weights(solver, batch, target) for batch in batches])
        weights, beta = tempered(log_weights)
        stalled = target < epsilon and number > 1 and epsilon > 0.97 * previous
        if stalled or not weights.any():
            break
        uniforms = np.concatenate([batch.uniforms for batch in batches])
        solver = replace(solver, tilt=ImportanceTilt.fitted(uniforms, weights))
        if beta == 1 and target == epsilon == previous:
            break
    return run, solver, epsilon


def _approximate_log_weights(solver: Solver, seeds: SolvedSeeds, epsilon: float) -> Floats:
    """Prior times volume for each seed, with a soft edge at ε that leads the rejected ones in."""
    best = seeds.best
    log_determinants = np.log(np.diagonal(seeds.factors[best], axis1=1, axis2=2)).sum(axis=1)
    excess = np.maximum(seeds.reached[best] / epsilon - 1, 0)
    log_prior = solver.log_prior(seeds.optima[best])
    return np.asarray(seeds.log_ratio + log_prior - log_determinants - 2 * excess**2)


def sample(
    solver: Solver, seeds: SolvedSeeds, epsilon: float, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Try points in each seed's ellipsoids. One of them, chosen by weight, then carries the weight of all.

    Returns:
        The points (seeds, parameters), their log weights (seeds,), and the share of each weight that was
        found outside the inner ellipsoids (seeds,).
    """
    unit_points = draw_in_unit_ball(rng, (len(seeds), solver.starts, TRIES), len(solver.solved))
    kernel = partial(try_points, solver.model, solver.problem.setting, epsilon)
    descents = (seeds.optima, seeds.reached, seeds.factors, seeds.centres, seeds.least)
    tile = max(1, solver.tile // solver.starts)
    points, distances, log_density, inner = in_tiles(kernel, tile, seeds.noise, unit_points, *descents)
    hit = (distances <= epsilon) & np.all(np.abs(points) <= 1, axis=-1) & np.isfinite(log_density)
    log_weights = np.full(hit.shape, -np.inf)
    log_weights[hit] = solver.log_prior(points[hit]) - log_density[hit]
    log_totals = logsumexp(log_weights, axis=1)
    chosen = np.argmax(log_weights + rng.gumbel(size=log_weights.shape), axis=1)  # the Gumbel-max trick
    shares = np.exp(log_weights - np.where(hit.any(axis=1), log_totals, 0)[:, None])
    share_outside = np.sum(shares * ~inner, axis=1)
    return points[np.arange(len(seeds)), chosen], log_totals + seeds.log_ratio, share_outside


def frames(solver: Solver, seeds: SolvedSeeds, epsilon: float) -> Boxes:
    """For the figures, the box around each seed's best ellipsoid. It is flat along unsolved parameters."""
    best = seeds.best
    size = solver.problem.prior.size
    solved = list(solver.solved)
    solved_axes, solved_half = principal_axes(seeds.factors[best], seeds.least[best], epsilon)
    axes = np.zeros((len(seeds), size, size))
    axes[:, : len(solved), solved] = solved_axes
    half = np.zeros((len(seeds), size))
    half[:, : len(solved)] = solved_half
    optima = seeds.optima[best]
    return Boxes(np.arange(len(seeds)), optima, centre=optima, axes=axes, half=half, singular_values=half)
