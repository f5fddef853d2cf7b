"""Rounds of points from a proposal that follows the matches so far, while ε falls.

ε is the least that leaves enough matches to fit the next proposal to. Once it has reached its aim, or matches
have become too dear, it stays, and the rounds go on until the ESS is enough.
"""

import math
from collections.abc import Generator, Iterator
from dataclasses import replace

import numpy as np

from ....arrays import Floats
from ....wording import rounded
from ...allowance import USUAL_CALLS
from ...driver import Budget, Preparation, Progress
from ...epsilon import least_epsilon, noise_spread_at, noticeable_epsilon
from ...mixture import GaussianMixture
from ...posterior import effective_size
from ...problem import Problem
from ...result import SimulatorResult
from ...seeds import Seeds
from ..black_box.problem import BlackBox
from .particles import Particles
from .simulations import Simulations

_LEAST_ESS = 1_500
_MOST_ESS = 5_000  # where this many more calls buy it:
_SPARE_CALLS = 60_000
_LEAST_ROUND = 500
_MOST_ROUND_VALUES = 4_000_000
# An automatic ε stays once an effective sample costs this many calls, though not before it has had a search.
_CALLS_A_SAMPLE = 60
_SEARCH_CALLS = 4_000  # for each parameter, and as many again
_NEGLIGIBLE = 0.4  # of the ε that would be warned of


def prepare(problem: Problem, cause: str | None, calls: int) -> Preparation:
    """`cause` says why ROMC has handed over, after so many `calls`."""
    said = f"{cause}. The run went on by sequential Monte Carlo ABC."
    engine = SequentialEngine(
        SimulatorResult(problem, (), engine="smc", solver_calls=calls, notes=(said,) if cause else ())
    )
    yield from engine.grow()
    return engine


class SequentialEngine:
    def __init__(self, run: SimulatorResult) -> None:
        problem = run.problem
        inference = problem.scene.inference
        self.run = run
        self.budget = Budget(_LEAST_ESS, most_calls=inference.max_calls or USUAL_CALLS)
        self._problem = problem
        self._earlier_calls = run.solver_calls
        self._simulations = Simulations(problem)
        self._particles = Particles(problem)
        self._steering_ess = 100 + 40 * problem.prior.size
        self._search_calls = _SEARCH_CALLS * (1 + problem.prior.size)
        self._asked = inference.epsilon if isinstance(inference.epsilon, float) else None
        self._aim = self._asked or 0.0
        self._aimed_at = math.inf  # the ε at which the noise was last measured
        self._epsilon = math.inf
        self._stays = False
        self._yield = 1.0  # effective samples for each point of the last round
        self._rounds = 0
        self._drawn = 0
        self._undefined = 0

    def progress(self) -> Progress:
        """Points that the prior rules out count as calls here, so that a run of nothing else ends too."""
        calls = self._drawn
        ess = self.run.ess
        missing = (self.budget.wanted_ess - ess) / self._yield
        affordable = ess + self._yield * (self.budget.most_calls - calls)
        expected = calls + (
            missing if self._stays else max(missing, self.budget.wanted_ess * _CALLS_A_SAMPLE)
        )
        searched = calls > self._search_calls
        return Progress(
            ess if self._stays else 0.0,
            promising=ess > 0,
            simulator_calls=calls,
            unsuited=searched and (not ess or (not self._stays and affordable < 2 * self._steering_ess)),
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
        if len(particles) and not self._stays:
            self._lower_epsilon()
        self._yield = max(particles.ess_since(first), 0.5) / drawn
        self._rounds += 1
        self._drawn += drawn
        self._undefined += int(np.isinf(distances).sum())
        if not self._stays and self._should_stay():
            self._stays = True
            cheap = float(np.clip(self._yield * _SPARE_CALLS, _LEAST_ESS, _MOST_ESS))
            self.budget = replace(self.budget, wanted_ess=min(cheap, problem.enough_ess))
        self.run = self._snapshot()
        yield self.run

    def finish(self) -> Iterator[SimulatorResult]:
        self._simulations.close()
        run = self.run
        if self._asked is not None and len(run.posterior) and self._epsilon > self._asked:
            doubt = (
                f"ε = {rounded(self._asked)} is out of reach of {self.budget.most_calls:,} simulator calls, "
                f"and this is the posterior at ε = {rounded(self._epsilon)}. Raise ε, or leave it out."
            )
            run = replace(run, doubts=(*run.doubts, doubt))
        if isinstance(self._problem, BlackBox) and self._problem.failure:
            run = replace(run, notes=(*run.notes, f"In some simulations {self._problem.failure}."))
        self.run = replace(run, doing=None)
        yield from ()

    def _should_stay(self) -> bool:
        too_dear = self._drawn > self._search_calls and self._yield * _CALLS_A_SAMPLE < 1
        # As where whole numbers leave no smaller distance.
        stuck = effective_size(self._particles.weights) > _MOST_ESS
        return self._epsilon <= self._aim or (self._asked is None and (too_dear or stuck))

    def _round_size(self) -> int:
        """Enough to double the matches, or to bring the ESS that is missing."""
        ess = self.run.ess
        missing = max(1.05 * self.budget.wanted_ess - ess, 50)
        wanted = min(missing, max(ess, self._steering_ess)) if self._stays else self._steering_ess
        least = _LEAST_ROUND if self._rounds else 5 * self._steering_ess
        most = min(
            max(self._drawn, least),
            max(_MOST_ROUND_VALUES // self._problem.observed.size, least),
            self.budget.most_calls - self._drawn,
        )
        return int(min(max(wanted / self._yield, least), most))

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
        epsilon = particles.least_epsilon(self._steering_ess)
        if epsilon < self._aimed_at / 2 or epsilon <= self._aim:
            self._aimed_at = epsilon
            spread = noise_spread_at(self._problem, particles.points)
            self.run = replace(self.run, noise_spread=spread)
            negligible = _NEGLIGIBLE * noticeable_epsilon(spread, self._problem.values)
            self._aim = self._asked or max(negligible, least_epsilon(self._problem, spread))
        # Matches beyond the last ε are gone, so it cannot rise again.
        self._epsilon = min(max(epsilon, self._aim), self._epsilon)
        particles.narrow_to(self._epsilon)

    def _snapshot(self) -> SimulatorResult:
        run = replace(self.run, solver_calls=self._earlier_calls + self._simulations.count)
        if not len(self._particles):
            return run
        stage = "sampling at ε =" if self._stays else "lowering ε, now"
        return replace(
            run,
            groups=(self._particles.as_group(self._undefined),),
            epsilon=self._epsilon,
            doing=f"sequential Monte Carlo, {stage} {rounded(self._epsilon)}",
        )
