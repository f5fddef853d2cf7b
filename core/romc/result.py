"""What can be asked of a simulator's run, as a snapshot or as the result, and its figures in words."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import floor, log10
from typing import Any

import numpy as np

from .. import formula
from ..arrays import Floats
from ..beliefs.words import describe
from ..errors import InputError, at, quote
from ..findings import Finding, WithFindings, worth_telling
from ..notebook_display import WithDraws
from ..scene.encoding import read_points
from ..wording import number, rounded
from .baselines import divergence, on_grid
from .calibration import USUAL_RUNS, CalibrationPlan, RankCalibration, calibrations
from .checks import findings_of, undefined_expectations
from .importance import Weighted
from .problem import Problem
from .state import State

_DENSITY_SEEDS = 2_000
_SHARES = ("posterior", "posterior_without_beliefs")


@dataclass(frozen=True, eq=False, repr=False)
class SimulatorResult(State, WithFindings, WithDraws):
    """A simulator's posterior. `summary` has all its figures, and `converged` says whether to trust it.

    Parameters are in the scene's order and the user's units.
    """

    refit: Callable[[Problem], Iterator[State]] | None = None  # how it was made

    @property
    def samples(self) -> Floats:
        """(n, parameters). Those with no weight are left out."""
        self._require_samples()
        return self.posterior.samples

    @property
    def weights(self) -> Floats:
        """(n,), summing to 1."""
        self._require_samples()
        return self.posterior.weights

    @cached_property
    def draws(self) -> Floats:
        """Equally weighted ones, as many as the effective sample size: (n, parameters)."""
        self._require_samples()
        return self.posterior.resample(max(1, int(self.ess)), np.random.default_rng(self.scene.seed))

    @property
    def converged(self) -> bool:
        """Whether it is done, and no finding is `invalid`."""
        return self.done and self.valid

    @cached_property
    def findings(self) -> list[Finding]:
        """What may be wrong and what to try, the gravest first."""
        expectations = self.expectations if len(self.posterior) else {}
        return worth_telling([*findings_of(self), *undefined_expectations(expectations)])

    def density(self, theta: Any, *, normalised: bool = True) -> Floats:
        """prior(θ) · Σ_i 1[d_i(θ) ≤ ε] / seeds, by running the simulator for the first accepted seeds.

        Args:
            theta: (points, parameters).
            normalised: Whether to divide it by the samples' estimate of its integral.

        Returns:
            (points,).

        Raises:
            InputError: The method or the engine keeps too little to work it out.
        """
        prior = self.problem.prior
        method = self.scene.inference.method
        if method == "omc":
            raise InputError("plain OMC gives weighted points and no density.")
        if self.engine != "romc" or not self.batches:
            raise InputError("this run kept no seeds to work out a density from. Use its samples.")
        points = prior.scaling.to_scaled(read_points(theta, self.scene.parameter_names, "theta"))
        density = self.problem.prior_density(points)
        ends = np.cumsum([len(batch) for batch in self.batches])
        enough = ends[ends >= (self.scene.inference.seeds or _DENSITY_SEEDS)]
        count = int(enough[0] if len(enough) else ends[-1])
        # A seed that is no match at its own free parameters may be one at others.
        numbers = np.flatnonzero(
            (self.distances[:count] <= self.sampled_epsilon) | (self.solved < prior.size)
        )
        density[density > 0] *= self._matches(numbers, points[density > 0])
        total = float(count)
        if normalised:
            self._require_samples()
            weight = sum(group.weights.sum() for group in self.groups if group.numbers[0] < count)
            total = weight * np.exp(self.log_unit or 0)
        jacobian = prior.scaling.rate(np.clip(points, -1, 1)).prod(axis=1)
        return np.asarray(density / total / jacobian)

    def _matches(self, numbers: Floats, points: Floats) -> Floats:
        """How many of those seeds are within ε at each point, each counting by its weight."""
        found = np.zeros(len(points))
        for some in np.array_split(numbers, 1 + len(numbers) * len(points) // 2**22):
            seeds = self.seeds(some)
            matches = self.distance.everywhere(seeds.noise, points) <= self.sampled_epsilon
            if self.scene.inference.method == "classic":
                boxes = self.boxes.owner.searchsorted(some)
                reach = self.boxes.reach(np.repeat(boxes, len(points)), np.tile(points, (len(some), 1)))
                matches &= reach.reshape(matches.shape) <= 1
            found += np.exp(seeds.log_tilt) @ matches
        return found

    def expectation(self, text: str) -> float:
        """The posterior mean of a formula of the parameters.

        Args:
            text: Such as "a + b", or a condition such as "a > b".

        Returns:
            The mean. For a condition, that is its probability.

        Raises:
            InputError: The formula is bad, or is undefined on part of the posterior.
        """
        with at("expectation"):
            values = self._values(text)
            self._require_samples()
            undefined = self.weights @ ~np.isfinite(values)
            if undefined:
                raise InputError(f"{text!r} is undefined on {undefined:.1%} of the posterior.")
        return float(self.weights @ values)

    def predict(self, x: Any = None, *, draws: int = 2_000) -> Floats:
        """The posterior predictive: outputs simulated with fresh noise.

        Args:
            x: (points, inputs). A simulator without inputs takes none, and gives one point.
            draws: How many parameters to draw from the posterior.

        Returns:
            (draws, points, outputs).
        """
        self._require_samples()
        problem = self.problem
        rng = problem.rng("predict")
        places = read_points(x, self.scene.names, "x") if self.scene.names else np.zeros((1, 0))
        found = problem.replicates(self.posterior.resample(draws, rng), rng, places)
        return found.reshape(draws, len(places), problem.observed.shape[1])

    def simulate(self, n: int = 1_000) -> Floats:
        """Fresh simulations of the whole observation from the posterior.

        Args:
            n: How many.

        Returns:
            (n, observed values).
        """
        if not isinstance(n, int | np.integer) or n < 1:
            raise InputError(f"n: {quote(n)} is no number of simulations.")
        self._require_samples()
        rng = self.problem.rng("predict", 1)
        return self.problem.replicates(self.posterior.resample(n, rng), rng)

    def calibrate(self, runs: int = USUAL_RUNS) -> RankCalibration:
        """Simulation-based calibration: fit the scene to observations simulated from its prior.

        Args:
            runs: How many observations to fit.

        Returns:
            The true values' `ranks` as (runs, parameters), whether they have `passed`, and a `figure`.
        """
        assert self.refit is not None
        return deque(calibrations(CalibrationPlan(self.problem, runs), self.refit), maxlen=1)[0]

    def divergence(self, density: Callable[[Floats], Floats] | None = None) -> dict[str, float] | None:
        """The `total_variation` and `jensen_shannon` divergence from a truth, in one or two parameters.

        Args:
            density: From (points, parameters) to (points,). Left out, a built-in's exact posterior.

        Returns:
            None where there is no truth, or there are no samples.
        """
        known = self.exact if density is None else on_grid(self.problem, density)
        return None if known is None else divergence(self.posterior, known)

    @cached_property
    def expectations(self) -> dict[str, float | None]:
        """The posterior expectation of each of the scene's formulas, or None where it has none."""
        found = {text: self._values(text) for text in self.scene.expectations}
        return {
            text: float(self.weights @ values) if len(values) and np.isfinite(values).all() else None
            for text, values in found.items()
        }

    @property
    def holding(self) -> list[tuple[float, float] | None]:
        """The `holds`, with None for each belief where there are none."""
        return list(self.holds) or [None] * len(self.scene.beliefs)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Plain JSON values. Only `timing` varies between identical runs."""
        scene = self.scene
        return {
            "converged": self.converged,
            "warnings": self.warnings,
            "findings": [finding.to_dict() for finding in self.findings],
            "epsilon": self.epsilon,
            "adjusted": {"epsilon": self.narrowed, "regression": self.is_adjusted},
            "scales": self.distance.scales.ravel().tolist(),
            "seeds": self.seed_count,
            "accepted_seeds": self.accepted,
            "ess": self.ess,
            "simulator_calls": self.simulator_calls,
            "engine": self.engine,
            "stopped": self.stop_reason,
            "check": None if self.check is None else self.check.tolist(),
            "failed_seeds": [{"seed": n + 1, "cause": cause} for n, cause in sorted(self.failed.items())],
            "undefined_simulations": self.undefined,
            **self._described(self.posterior),
            "covariance": self.posterior.covariance.tolist() if len(self.posterior) else None,
            "expectations": self.expectations,
            "predictions": self.predictions,
            "baselines": {
                name: baseline.facts | self._described(baseline.posterior)
                for name, baseline in self.baselines.items()
            },
            "beliefs": [
                {
                    "id": belief.id,
                    "words": describe(belief, scene),
                    "enabled": belief.enabled,
                    "holds": dict(zip(_SHARES, shares or (None, None), strict=True)),
                }
                for belief, shares in zip(scene.beliefs, self.holding, strict=True)
            ],
            "scene": scene.to_dict(),
            "timing": {name: round(seconds, 3) for name, seconds in self.timing.items()},
        }

    def _described(self, found: Weighted) -> dict[str, Any]:
        return {
            "parameters": found.describe(self.scene.parameter_names),
            "divergence": divergence(found, self.exact) if self.exact else None,
        }

    def _values(self, text: str) -> Floats:
        names = self.scene.parameter_names
        samples = self.posterior.samples
        values = formula.evaluate(formula.parse(text, names), dict(zip(names, samples.T, strict=True)))
        return np.broadcast_to(values, len(samples))

    def _require_samples(self) -> None:
        if not len(self.posterior):
            raise InputError(
                f"there is no posterior to ask, as the run has no samples. {' '.join(self.warnings[:1])}"
            )


def estimate(name: str, moments: Mapping[str, Any]) -> str:
    """One entry of `Weighted.describe` as a line, rounded to three digits of its standard deviation."""
    places = 2 - floor(log10(moments["sd"])) if moments["sd"] else 6
    mean, deviation, low, high = (
        number(round(value, places)) for value in (moments["mean"], moments["sd"], *moments["interval_90"])
    )
    return f"{name}: {mean} ± {deviation}, 90% in {low} to {high}"


def answers(
    expectations: Mapping[str, float | None], predictions: Sequence[Mapping[str, Any]]
) -> Iterator[str]:
    """A line for each of a summary's expectations and predicted outputs."""
    for text, value in expectations.items():
        yield f"Mean of {text}: {'undefined' if value is None else rounded(value, 4)}"
    for found in predictions:
        place = ", ".join(f"{name} {rounded(value, 6)}" for name, value in found["at"].items())
        where = f" at {place}" if place else ""
        for name, moments in (found["outputs"] or {}).items():
            yield estimate(f"Predicted {name}{where}", moments)
        if found["undefined"]:
            yield f"{found['undefined']:.1%} of the predictions{where} are NaN or infinite, and left out"
