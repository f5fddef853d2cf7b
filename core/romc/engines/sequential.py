"""Sequential Monte Carlo ABC, for simulators that give ROMC nothing to optimise or to bound.

Each round draws from a proposal that is fitted to the matches so far. ε falls to the least that leaves
enough of them, until it reaches its target or matches have become too dear. The matches of all rounds stay,
as in adaptive multiple importance sampling (Cornuet and others 2012), so one poor proposal does little harm:

    weight = prior(θ) / Σ_rounds draws · proposal(θ)
"""

import math
from collections.abc import Generator, Iterator
from dataclasses import replace
from time import monotonic

import numpy as np
from scipy.special import logsumexp

from ...arrays import Floats
from ...findings import Code, Finding
from ...wording import rounded
from ..boxes import Boxes
from ..checks import AUTOMATIC_EPSILON
from ..driver import USUAL_CALLS, Budget, Preparation, Progress
from ..importance import effective_sample_size
from ..mixture import GaussianMixture
from ..problem import Problem
from ..result import SimulatorResult
from ..seeds import Seeds, least_epsilon, noise_sd_at, noticeable_epsilon
from ..state import Group
from .black_box.problem import BlackBox, Checkpoint
from .black_box.tasks import Outcome

_LEAST_ESS = 1_500
_MOST_ESS = 5_000  # where this many more calls buy it:
_SPARE_CALLS = 60_000
_LEAST_ROUND = 500
_MOST_ROUND_VALUES = 4_000_000
# An automatic ε stays once an effective sample costs this many calls, though not before it has had a search.
_CALLS_A_SAMPLE = 60
_SEARCH_CALLS = 4_000  # for each parameter, and as many again
_NEGLIGIBLE = 0.4  # of the ε that would be warned of
_PIECE_SECONDS = 0.5
_FIRST_PIECE = 64
_RECHECKED = 4  # of each stored round


def prepare(run: SimulatorResult) -> Preparation:
    """Make a first round from the prior. `run` has no seeds, but may have ROMC's calls and findings."""
    engine = SequentialEngine(run)
    yield from engine.grow()
    return engine


class SequentialEngine:
    """A round simulates each of its points once, and adds the matches to the particles."""

    def __init__(self, run: SimulatorResult) -> None:
        problem = run.problem
        inference = problem.scene.inference
        self.run = run
        self.budget = Budget(_LEAST_ESS, most_calls=inference.max_calls or USUAL_CALLS)
        self._problem = problem
        self._earlier_calls = run.solver_calls
        self._simulations = Simulations(problem)
        self._particles = Particles(problem)
        self._adaptation_ess = 100 + 40 * problem.prior.size
        self._search_calls = _SEARCH_CALLS * (1 + problem.prior.size)
        self._asked = inference.epsilon if isinstance(inference.epsilon, float) else None
        self._target = self._asked or 0.0
        self._measured_at = math.inf  # the ε at which the noise was last measured
        self._epsilon = math.inf
        self._epsilon_fixed = False
        self._efficiency = 1.0  # effective samples for each point of the last round
        self._rounds = 0
        self._drawn = 0
        self._undefined = 0

    def progress(self) -> Progress:
        """Points that the prior rules out count as calls here, so that a run of nothing else ends too."""
        calls = self._drawn
        ess = self.run.ess
        missing = (self.budget.wanted_ess - ess) / self._efficiency
        affordable = ess + self._efficiency * (self.budget.most_calls - calls)
        expected = calls + (
            missing if self._epsilon_fixed else max(missing, self.budget.wanted_ess * _CALLS_A_SAMPLE)
        )
        searched = calls > self._search_calls
        return Progress(
            ess if self._epsilon_fixed else 0.0,
            promising=ess > 0,
            simulator_calls=calls,
            unsuited=searched
            and (not ess or (not self._epsilon_fixed and affordable < 2 * self._adaptation_ess)),
            share_done=calls / max(expected, calls),
        )

    def grow(self) -> Iterator[SimulatorResult]:
        problem = self._problem
        particles = self._particles
        rng = problem.rng("samples", self._rounds)
        drawn = self._round_size()
        proposal = particles.proposal(rng) if len(particles) else None
        points, distances = yield from self._simulated(proposal, drawn, rng)
        first = self._simulations.count - len(points)
        close = np.flatnonzero(np.isfinite(distances) & (distances <= self._epsilon))
        particles.add_round(drawn, proposal, points[close], distances[close], first + close)
        if len(particles) and not self._epsilon_fixed:
            self._lower_epsilon()
        self._efficiency = max(particles.ess_since(first), 0.5) / drawn
        self._rounds += 1
        self._drawn += drawn
        self._undefined += int(np.isinf(distances).sum())
        if not self._epsilon_fixed and self._should_fix_epsilon():
            self._epsilon_fixed = True
            cheap = float(np.clip(self._efficiency * _SPARE_CALLS, _LEAST_ESS, _MOST_ESS))
            self.budget = replace(self.budget, wanted_ess=min(cheap, problem.enough_ess))
        self.run = self._snapshot()
        yield self.run

    def finish(self) -> Iterator[SimulatorResult]:
        self._simulations.close()
        self.run = replace(self.run.with_findings(*self._findings()), doing=None)
        yield from ()

    def _findings(self) -> Iterator[Finding]:
        if self._asked is not None and len(self.run.posterior) and self._epsilon > self._asked:
            yield Finding(
                Code.EPSILON_OUT_OF_REACH,
                "invalid",
                f"ε = {rounded(self._asked)} is out of reach of {self.budget.most_calls:,} simulator calls, "
                f"and this is the posterior at ε = {rounded(self._epsilon)}. Raise ε, or leave it out.",
                {"stated": self._asked, "reached": self._epsilon},
                AUTOMATIC_EPSILON,
            )
        if isinstance(self._problem, BlackBox) and (cause := self._problem.failure):
            yield Finding(Code.SIMULATOR_FAILED, "caution", f"In some simulations {cause}.", {"cause": cause})

    def _should_fix_epsilon(self) -> bool:
        too_dear = self._drawn > self._search_calls and self._efficiency * _CALLS_A_SAMPLE < 1
        # As where whole numbers leave no smaller distance.
        stuck = effective_sample_size(self._particles.weights) > _MOST_ESS
        return self._epsilon <= self._target or (self._asked is None and (too_dear or stuck))

    def _round_size(self) -> int:
        """Enough to double the matches, or to bring the ESS that is missing."""
        ess = self.run.ess
        missing = max(1.05 * self.budget.wanted_ess - ess, 50)
        wanted = min(missing, max(ess, self._adaptation_ess)) if self._epsilon_fixed else self._adaptation_ess
        least = _LEAST_ROUND if self._rounds else 5 * self._adaptation_ess
        most = min(
            max(self._drawn, least),
            max(_MOST_ROUND_VALUES // self._problem.observed.size, least),
            self.budget.most_calls - self._drawn,
        )
        return int(min(max(wanted / self._efficiency, least), most))

    def _simulated(
        self, proposal: GaussianMixture | None, drawn: int, rng: np.random.Generator
    ) -> Generator[SimulatorResult, None, tuple[Floats, Floats]]:
        """The points that the prior allows, and their distances, which the run then has too."""
        problem = self._problem
        points = problem.prior.draw(rng, drawn) if proposal is None else proposal.points(rng, drawn)
        points = points[problem.prior.allows(points)]
        noise = problem.draw_noise(rng, len(points))
        pieces = self._simulations.distances(noise, points)
        while True:
            try:
                yield replace(self.run, solver_calls=self._earlier_calls + next(pieces))
            except StopIteration as end:
                distances: Floats = end.value
                break
        none = np.zeros(len(points), dtype=int)
        seeds = Seeds(noise, points[:, None], distances[:, None], undefined=none, moved=none == 0)
        self.run = self.run.with_solved(seeds, 0) if len(points) else self.run
        return points, distances

    def _lower_epsilon(self) -> None:
        particles = self._particles
        epsilon = particles.least_epsilon(self._adaptation_ess)
        if epsilon < self._measured_at / 2 or epsilon <= self._target:
            self._measured_at = epsilon
            spread = noise_sd_at(self._problem, particles.points)
            self.run = replace(self.run, noise_sd=spread)
            negligible = _NEGLIGIBLE * noticeable_epsilon(spread, self._problem.values)
            self._target = self._asked or max(negligible, least_epsilon(self._problem, spread))
        # Matches beyond the last ε are gone, so it cannot rise again.
        self._epsilon = min(max(epsilon, self._target), self._epsilon)
        particles.narrow_to(self._epsilon)

    def _snapshot(self) -> SimulatorResult:
        run = replace(self.run, solver_calls=self._earlier_calls + self._simulations.count)
        if not len(self._particles):
            return run
        stage = "sampling at ε =" if self._epsilon_fixed else "lowering ε, now"
        return replace(
            run,
            groups=(self._particles.as_group(self._undefined),),
            epsilon=self._epsilon,
            doing=f"sequential Monte Carlo, {stage} {rounded(self._epsilon)}",
        )


class Particles:
    """The matches of all rounds as one importance sample, in scaled units and in order of distance."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._rounds: list[tuple[int, GaussianMixture | None]] = []
        self.points = np.zeros((0, problem.prior.size))
        self.distances = np.zeros(0)
        self.numbers = np.zeros(0, dtype=int)  # among all simulations
        self._log_prior = np.zeros(0)
        self._log_proposed = np.zeros(0)
        self._factors = np.zeros(0)  # of the beliefs

    def __len__(self) -> int:
        return len(self.distances)

    @property
    def free_weights(self) -> Floats:
        """Without the beliefs."""
        return np.asarray(np.exp(self._log_prior - self._log_proposed))

    @property
    def weights(self) -> Floats:
        return np.asarray(self.free_weights * self._factors)

    def add_round(
        self, drawn: int, proposal: GaussianMixture | None, points: Floats, distances: Floats, numbers: Floats
    ) -> None:
        """Add the matches of `drawn` points from `proposal`, or without one from the prior.

        Args:
            points: (matches, parameters).
            distances: (matches,).
            numbers: (matches,): their places among all simulations.
        """
        self._rounds.append((drawn, proposal))
        log_prior = self._problem.prior.log_unrestricted(points)
        at_old = _log_proposed(self._rounds[-1:], self.points, self._log_prior)
        at_new = _log_proposed(self._rounds, points, log_prior)
        self._log_proposed = np.concatenate([np.logaddexp(self._log_proposed, at_old), at_new])
        self._log_prior = np.concatenate([self._log_prior, log_prior])
        self._factors = np.concatenate([self._factors, self._problem.beliefs.factor(points)])
        self.points = np.concatenate([self.points, points])
        self.distances = np.concatenate([self.distances, distances])
        self.numbers = np.concatenate([self.numbers, numbers])
        self._keep(np.argsort(self.distances, kind="stable"))

    def least_epsilon(self, ess: float) -> float:
        """The least distance within which they have this ESS, or else the largest that they have."""
        weights = self.weights / max(self.weights.max(), 1e-300)
        enough = np.cumsum(weights) ** 2 >= ess * np.maximum(np.cumsum(weights**2), 1e-300)
        return float(self.distances[enough.argmax() if enough.any() else -1])

    def narrow_to(self, epsilon: float) -> None:
        self._keep(np.flatnonzero(self.distances <= epsilon))

    def ess_since(self, number: int) -> float:
        """The part of the ESS that is owed to the simulations from this one on."""
        return (
            effective_sample_size(self.weights) * float(np.mean(self.numbers >= number)) if len(self) else 0.0
        )

    def proposal(self, rng: np.random.Generator) -> GaussianMixture:
        """A proposal for the posterior, which also covers a little of the one without beliefs."""
        weights, free = (each / max(each.sum(), 1e-300) for each in (self.weights, self.free_weights))
        return GaussianMixture(
            self._problem.prior, self.points, 0.8 * weights + 0.2 * free, rng, slender=True
        )

    def as_group(self, undefined: int) -> Group:
        weights = self.weights
        return Group(
            self.numbers,
            Boxes.none(self._problem.prior.size),
            self.points,
            weights,
            self.free_weights,
            seed_weights=weights,
            missed=self.points[:0],
            hits=len(self),
            calls=0,
            undefined=undefined,
        )

    def _keep(self, chosen: Floats) -> None:
        self.points = self.points[chosen]
        self.distances = self.distances[chosen]
        self.numbers = self.numbers[chosen]
        self._log_prior = self._log_prior[chosen]
        self._log_proposed = self._log_proposed[chosen]
        self._factors = self._factors[chosen]


def _log_proposed(
    rounds: list[tuple[int, GaussianMixture | None]], points: Floats, log_prior: Floats
) -> Floats:
    if not len(points):
        return np.zeros(0)
    each = [
        np.log(drawn) + (log_prior if proposal is None else proposal.log_density(points, log_prior))
        for drawn, proposal in rounds
    ]
    return np.asarray(logsumexp(each, axis=0))


class Simulations:
    """The distances of a run's simulations, in order. Without gradients they are kept on disk, for resuming.

    How a round is cut into pieces follows the clock, and changes no number.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._piece = _FIRST_PIECE if isinstance(problem, BlackBox) else 16_384
        self._checkpoint = None
        self._stored = np.zeros(0)
        self.count = 0
        if isinstance(problem, BlackBox):
            scene = problem.scene
            identity = f"smc {problem.identity} {scene.inference.epsilon} {scene.prior_region}"
            self._checkpoint = Checkpoint(problem.resources.checkpoint, identity)
            for (first, _), piece in sorted(self._checkpoint.read().items()):
                if first == len(self._stored):
                    self._stored = np.concatenate([self._stored, piece.value])

    def distances(self, noise: Floats, points: Floats) -> Generator[int, None, Floats]:
        """Simulates in pieces, and between them yields how many of the run's simulations are made.

        Args:
            noise: Shape (pairs, rows, noise size).
            points: Scaled, (pairs, parameters).

        Returns:
            The distances (pairs,), infinite where the simulator is undefined.
        """
        found = self._restored(noise, points)
        while (first := len(found)) < len(points):
            began = monotonic()
            piece = slice(first, first + self._piece)
            fresh = self._simulated(noise[piece], points[piece])
            if self._checkpoint is not None:
                self._checkpoint.write({(self.count + first, 0): Outcome(fresh)})
                affordable = int(_PIECE_SECONDS * len(fresh) / (monotonic() - began))
                self._piece = max(affordable, _FIRST_PIECE)
            found = np.concatenate([found, fresh])
            if len(found) < len(points):
                yield self.count + len(found)
        self.count += len(found)
        return found

    def close(self) -> None:
        """At the end of a run."""
        problem = self._problem
        if self._checkpoint and isinstance(problem, BlackBox) and not problem.keeps_its_work:
            self._checkpoint.forget()

    def _restored(self, noise: Floats, points: Floats) -> Floats:
        """The code may have changed since, so a few are simulated again."""
        stored = self._stored[self.count : self.count + len(points)]
        if not len(stored) or self._checkpoint is None:
            return stored
        some = np.argsort(stored)[np.linspace(0, len(stored) - 1, _RECHECKED).astype(int)]
        if np.allclose(self._simulated(noise[some], points[some]), stored[some], rtol=1e-6, atol=0):
            return stored
        self._checkpoint.forget()
        self._stored = stored[:0]
        return self._stored

    def _simulated(self, noise: Floats, points: Floats) -> Floats:
        distances = np.hypot.reduce(np.abs(self._problem.residuals(noise, points)), axis=1)
        return np.asarray(np.nan_to_num(distances, nan=np.inf, posinf=np.inf))
