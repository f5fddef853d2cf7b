"""What can be asked of a simulator scene's run: of a snapshot while it lasts, and of the result."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from .. import formula
from ..arrays import Floats
from ..beliefs.words import describe
from ..errors import InputError, at
from ..notebook_display import Pictured
from ..points import read_points
from . import advice, exact_posterior
from .posterior import Weighted
from .state import State

_SHARES = ("posterior", "posterior_without_beliefs")


class SimulatorResult(State, Pictured):
    @property
    def samples(self) -> Floats:
        """(n, parameters). Those with no weight are left out."""
        return self.posterior.samples

    @property
    def weights(self) -> Floats:
        return self.posterior.weights

    @property
    def converged(self) -> bool:
        return self.done and self.ess >= advice.LEAST_ESS and not self.doubts

    @cached_property
    def warnings(self) -> list[str]:
        undefined = [text for text, value in self.expectations.items() if value is None]
        return advice.warnings(self) + [
            f"{text!r} is undefined on part of the posterior, so it has no expectation."
            for text in (undefined if len(self.posterior) else ())
        ]

    def density(self, theta: Any, *, normalised: bool = True) -> Floats:
        """prior(θ) times the share of seeds within ε at θ (points, parameters), by running the simulator.

        Normalised, it is divided by the samples' estimate of its integral.
        """
        prior = self.problem.prior
        method = self.scene.inference.method
        if method == "omc":
            raise InputError("plain OMC gives weighted points and no density.")
        if self.engine not in ("pooled", "black box"):
            raise InputError("this run kept no seeds to work out a density from. Use its samples.")
        points = prior.scaling.to_scaled(read_points(theta, self.scene.parameter_names, "theta"))
        density = self.problem.prior_density(points)
        inside = points[density > 0]
        count = np.zeros(np.count_nonzero(density))
        for group in self.groups:
            matches = self.problem.distances(self.seeds(group.numbers).noise, inside) <= self.epsilon
            count += (matches & group.boxes.contain(inside) if method == "classic" else matches).sum(axis=0)
        density[density > 0] *= count
        if normalised:
            self._require_samples()
        total = self.total_weight if normalised else len(self.distances)
        return np.asarray(density / total / prior.scaling.rate(np.clip(points, -1, 1)).prod(axis=1))

    def expectation(self, text: str) -> float:
        """The posterior mean of a formula of the parameters. For a condition, that is its probability."""
        with at("expectation"):
            values = self._values(text)
            self._require_samples()
            if undefined := self.weights @ ~np.isfinite(values):
                raise InputError(f"{text!r} is undefined on {undefined:.1%} of the posterior.")
        return float(self.weights @ values)

    def predict(self, x: Any = None, *, draws: int = 2_000) -> Floats:
        """Outputs simulated from the posterior with fresh noise, at inputs x: (draws, points, outputs).

        A simulator without inputs takes no x, and gives one point.
        """
        self._require_samples()
        problem = self.problem
        rng = self.problem.rng("predict")
        places = read_points(x, self.scene.names, "x") if self.scene.names else np.zeros((1, 0))
        return problem.simulate(self.posterior.resample(draws, rng), places, rng)

    def divergence(self, density: Callable[[Floats], Floats] | None = None) -> dict[str, float] | None:
        """From a density over (points, parameters), or else a built-in's exact posterior, or else None."""
        known = self.exact if density is None else exact_posterior.on_grid(self.problem, density)
        return None if known is None else exact_posterior.divergence(self.posterior, known)

    @cached_property
    def expectations(self) -> dict[str, float | None]:
        """Of the scene's formulas; None where there is none."""
        found = {text: self._values(text) for text in self.scene.expectations}
        return {
            text: float(self.weights @ values) if len(values) and np.isfinite(values).all() else None
            for text, values in found.items()
        }

    @cached_property
    def predictions(self) -> list[dict[str, Any]]:
        """At the scene's new inputs. Simulations that are not finite are counted and left out."""
        scene = self.scene
        found = []
        for place in scene.predict_at if len(self.posterior) else ():
            runs = self.predict([[place[name] for name in scene.names]])[:, 0]
            finite = np.isfinite(runs).all(axis=1)
            outputs = Weighted.of(runs[finite]).describe(scene.output_names)
            found.append({"at": dict(place), "outputs": outputs, "undefined": float(np.mean(~finite))})
        return found

    @cached_property
    def holding(self) -> list[tuple[float, float] | None]:
        """For each belief, the posterior probability that it visibly holds, with the beliefs and without."""
        if not len(self.posterior) or not self.scene.beliefs:
            return [None] * len(self.scene.beliefs)
        rng = np.random.default_rng(0)
        scaling = self.problem.prior.scaling
        imposed, free = (
            self.problem.beliefs.holding(scaling.to_scaled(each.resample(1_024, rng)))
            for each in (self.posterior, self.posterior_without_beliefs)
        )
        return [(float(one.mean()), float(other.mean())) for one, other in zip(imposed, free, strict=True)]

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Plain JSON values. Only `timing` varies between identical runs."""
        scene = self.scene
        return {
            "converged": self.converged,
            "warnings": self.warnings,
            "epsilon": self.epsilon,
            "seeds": len(self.distances),
            "accepted_seeds": self.accepted,
            "ess": self.ess,
            "simulator_calls": self.simulator_calls,
            "engine": self.engine,
            "failed_seeds": [{"seed": n + 1, "cause": cause} for n, cause in sorted(self.failed.items())],
            "undefined_simulations": self.undefined,
            **self._described(self.posterior),
            "covariance": self.posterior.covariance.tolist() if len(self.posterior) else None,
            "expectations": self.expectations,
            "predictions": self.predictions,
            "baselines": {name: b.facts | self._described(b.posterior) for name, b in self.baselines.items()},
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
            "divergence": exact_posterior.divergence(found, self.exact) if self.exact else None,
        }

    def _values(self, text: str) -> Floats:
        names = self.scene.parameter_names
        values = formula.evaluate(formula.parse(text, names), dict(zip(names, self.samples.T, strict=True)))
        return np.broadcast_to(values, len(self.samples))

    def _require_samples(self) -> None:
        if not len(self.posterior):
            raise InputError(f"there is no posterior to ask. {' '.join(self.warnings[:1])}")
