"""Solving seeds: where each one's distance is least, from as few starts as find all its optima."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from .. import limits
from ..arrays import Floats, Mask
from ..steps import Steps
from .black_box.problem import BlackBox
from .calls import Simulations
from .distance import Distance, norms, quantiles
from .importance import Records
from .optimise import Optima, Residuals, descend
from .proposal import Drawn
from .survey import NUDGE

_PATH_STEPS = 10
_TOLERANCE = 0.3  # of the least ε that may be asked of a seed
_SCOUTS = 24
LEAST_SCOUTS = 4
_MOST_GUIDES = 12
_RELEVANT = 3  # times the noise: under another noise, an optimum this much too far could match
_UNLIKELY = 8  # an optimum whose log prior is so far below the usual has no weight to speak of
_NEARBY = 0.02  # of the prior's interquartile range
_GOLDEN = 0.382  # no periodic simulator has a third optimum at this share of the way between two


@dataclass(frozen=True)
class Seeds(Records):
    """Solved seeds as a run keeps them, in scaled units."""

    noise: Floats  # (seeds, rows, size)
    log_tilt: Floats  # (seeds,): the log of the weight that undoes their proposal of the noise
    paths: Floats  # (seeds, starts, steps, parameters): the optimiser's way, of which some steps are left out
    reached: Floats  # (seeds, starts): the distance at each end, infinite where undefined

    @property
    def optima(self) -> Floats:
        """(seeds, starts, parameters)."""
        return self.paths[:, :, -1]

    @property
    def distance(self) -> Floats:
        """The smallest that each seed reached: (seeds,)."""
        return np.asarray(self.reached.min(axis=1))

    @property
    def best_optimum(self) -> Floats:
        """Where each seed reached it: (seeds, parameters)."""
        return np.asarray(self.optima[np.arange(len(self)), self.reached.argmin(axis=1)])


class Batch(NamedTuple):
    """Solved seeds, with all that it takes to bound and weigh them."""

    drawn: Drawn
    seeds: Seeds
    optima: Optima  # seed after seed, one for each start

    def first(self, count: int) -> "Batch":
        starts = self.seeds.reached.shape[1]
        return Batch(self.drawn[:count], self.seeds[:count], self.optima[: count * starts])


@dataclass(frozen=True)
class Solver:
    """How seeds are solved.

    Attributes:
        solved: The indices of the parameters that are optimised. With none, a seed is one simulation.
        warm_starts: From the survey.
        constant: The outputs' Jacobian, (all values, parameters), where it seems the same everywhere.
        guides: The optima of some scouts, from which all later seeds start, with Jacobians in the outputs'
            units. Without them, each has the scene's number of starts, spread over the prior.
    """

    simulations: Simulations
    distance: Distance
    solved: Floats
    warm_starts: Floats
    constant: Floats | None = None
    guides: Optima | None = None

    @property
    def nudges(self) -> Floats:
        return NUDGE * self.distance.problem.prior.scaled_iqr

    def residuals(self, noise: Floats) -> Residuals:
        """The function from some of these seeds' indices, and a point for each, to their residuals."""

        def at(which: Floats, points: Floats) -> Steps[Floats]:
            return self.distance.residuals((yield from self.simulations.outputs(noise[which], points)))

        return at

    def distances(self, noise: Floats, points: Floats) -> Steps[Floats]:
        """For pairs of a noise and a point."""
        return self.distance((yield from self.simulations.outputs(noise, points)))

    def solve(self, drawn: Drawn, rng: np.random.Generator) -> Steps[Batch]:
        """Minimise each seed's distance from each of its starts."""
        distance = self.distance
        problem = distance.problem
        if not len(self.solved):
            outputs = yield from self.simulations.outputs(drawn.noise, drawn.points)
            none = np.zeros((len(drawn), distance.values, 0))
            optima = Optima(drawn.points, distance.residuals(outputs), none, np.ones(len(drawn), bool))
            seeds = Seeds(
                drawn.noise, drawn.log_tilt, drawn.points[:, None, None], distance(outputs)[:, None]
            )
            return Batch(drawn, seeds, optima)
        starts, guessed = self._starts(drawn, rng)
        count, each, size = starts.shape
        path = [starts.reshape(-1, size)]
        noise = np.repeat(drawn.noise, each, axis=0)
        if isinstance(problem, BlackBox) and problem.has_optimiser and len(self.solved) == size:
            ends, reached = yield from problem.solve(self.simulations, distance, drawn.noise, starts, rng)
            unknown = np.full((len(noise), distance.values), np.nan)
            optima = Optima(ends.reshape(-1, size), unknown, 0 * guessed, np.zeros(len(noise), bool))
        else:
            minimise = partial(descend, self.residuals(noise), path[0], guessed, self.solved, self.nudges)
            optima = yield from minimise(self._tolerance, path if size <= limits.FEW_PARAMETERS else None)
            reached = norms(optima.residuals)
            if problem.own_distance:  # an exact match is one by any distance
                reached = yield from self.distances(noise, optima.points)
        shown = _PATH_STEPS if size <= limits.FEW_PARAMETERS else 1
        steps = [*path[:shown], *[optima.points] * (1 + shown - len(path[:shown]))]
        paths = np.stack(steps, axis=1).reshape(count, each, len(steps), size)
        return Batch(drawn, Seeds(drawn.noise, drawn.log_tilt, paths, reached.reshape(count, each)), optima)

    @property
    def scouts(self) -> int:
        """How many seeds are worth trying from every start."""
        problem = self.distance.problem
        steps = 4 * problem.scene.inference.starts * (1 + len(self.solved) * (self.constant is None))
        count = self.simulations.affordable(_SCOUTS * self._takes_guides, 0.06, steps * problem.calls_a_seed)
        return max(LEAST_SCOUTS, count)

    def scouted(self, drawn: Drawn, rng: np.random.Generator) -> Steps[tuple["Solver", Seeds]]:
        """These seeds try every start. Their optima become guides, until those lead to all that matter.

        Returns:
            The solver with those guides too, and the scouts.
        """
        problem = self.distance.problem
        inference = problem.scene.inference
        scouts = yield from replace(self, guides=None).solve(drawn, rng)
        if not self._takes_guides or not np.isfinite(scouts.seeds.distance).any():
            return self, scouts.seeds
        owners = np.repeat(np.arange(len(drawn)), inference.starts)
        reached = scouts.seeds.reached.ravel()
        asked = inference.epsilon if isinstance(inference.epsilon, float) and not inference.adjust else 0
        usual = max(float(quantiles(scouts.seeds.distance, 0.3)), asked)
        is_close = reached <= usual + _RELEVANT * self.distance.noise_sd + self.distance.floor
        log_prior = problem.prior.log_unrestricted(scouts.optima.points)
        is_likely = log_prior > np.median(log_prior[reached <= usual]) - _UNLIKELY
        unreached = np.flatnonzero(is_close & is_likely)
        guides = self.guides
        latest = guides
        while len(unreached) and (guides is None or len(guides) < max(_MOST_GUIDES, inference.starts)):
            if latest is None:
                chosen = self._most_typical(scouts.optima, reached, unreached)
                latest = scouts.optima[[chosen]]
                latest = replace(latest, jacobians=latest.jacobians * self._scales)
                guides = latest if guides is None else Optima.join([guides, latest])
                unreached = unreached[unreached != chosen]
            found = (yield from replace(self, guides=latest).solve(drawn, rng)).seeds
            for start in range(len(latest)):
                ends = found.optima[owners[unreached], start], found.reached[owners[unreached], start]
                targets = scouts.optima.points[unreached], reached[unreached]
                joined = yield from self._joined(drawn.noise[owners[unreached]], *ends, *targets)
                unreached = unreached[~joined]
            latest = None
        return replace(self, guides=guides), scouts.seeds

    @property
    def _takes_guides(self) -> bool:
        """A user's own optimiser, and the Bayesian one, need their starts spread."""
        inference = self.distance.problem.scene.inference
        return inference.is_sound and inference.optimiser in (None, "least-squares", "nelder-mead")

    @property
    def _scales(self) -> Floats:
        return np.asarray(self.distance.scales.reshape(-1, 1)[self.distance.counted])

    @property
    def _tolerance(self) -> float:
        inference = self.distance.problem.scene.inference
        # OMC's weights are those at the very optimum, and a user's distance has units of its own.
        if inference.method == "omc" or self.distance.problem.own_distance:
            return 1e-6 * self.distance.floor
        if isinstance(inference.epsilon, float):
            return _TOLERANCE * min(self.distance.floor, inference.epsilon)
        return self.distance.floor * (_TOLERANCE if inference.epsilon is None else 1e-3)

    def _starts(self, drawn: Drawn, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The points (seeds, starts, parameters), and a Jacobian to try at each, seed after seed."""
        problem = self.distance.problem
        if self.guides is not None:
            points = np.tile(self.guides.points, (len(drawn), 1, 1))
            guessed = self.guides.jacobians
        else:
            count = problem.scene.inference.starts
            shape = (len(drawn), count, problem.prior.size)
            points = problem.prior.from_uniform(
                (rng.random(shape).argsort(axis=1) + rng.random(shape)) / count
            )
            if warm := min(len(self.warm_starts), count // 4):
                points[:, :warm] = self.warm_starts[
                    rng.integers(len(self.warm_starts), size=(len(drawn), warm))
                ]
            guessed = np.zeros((count, self.distance.values, len(self.solved)))
            if self.constant is not None:
                guessed[warm:] = self.constant[self.distance.counted][:, self.solved]
        is_solved = np.isin(np.arange(problem.prior.size), self.solved)
        starts = np.where(is_solved, points, drawn.points[:, None])
        return starts, np.tile(guessed / self._scales, (len(drawn), 1, 1))

    def _most_typical(self, optima: Optima, reached: Floats, among: Floats) -> int:
        """One that matches well and has a slope to follow, near the middle of such."""
        among = among[reached[among] <= reached[among].min() + self.distance.noise_sd + self.distance.floor]
        slopes = np.linalg.norm(optima.jacobians[among], axis=1).min(axis=1)
        among = among[slopes >= 0.9 * np.quantile(slopes, 0.5)]
        points = optima.points[among][:, self.solved]
        return int(among[np.abs(points - np.median(points, axis=0)).sum(axis=1).argmin()])

    def _joined(
        self, noise: Floats, ends: Floats, at_ends: Floats, targets: Floats, at_targets: Floats
    ) -> Steps[Mask]:
        """Whether each descent has ended as close as its target, with no ridge between the two."""
        level = at_targets + self.distance.floor
        joined: Mask = at_ends <= level
        gaps = np.abs(ends - targets) / self.distance.problem.prior.scaled_iqr
        # How near is near depends on how far the seeds' optima lie from each other.
        spread = np.minimum(ends.std(axis=0), 1) if len(ends) else 0
        doubtful = joined & np.any(gaps > _NEARBY * spread + 1e-9, axis=1)
        between = ends[doubtful] + _GOLDEN * (targets - ends)[doubtful]
        joined[doubtful] = (yield from self.distances(noise[doubtful], between)) <= level[doubtful]
        return joined
