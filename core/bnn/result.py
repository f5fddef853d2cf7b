"""The state of a network scene's run: a snapshot while it lasts, and the result at its end."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..scene import Scene
from ..scene.words import describe
from . import advice
from .draws import Draws
from .model import Model

_SHARES = ("prior", "prior_without_beliefs", "posterior", "posterior_without_beliefs")


@dataclass(frozen=True, eq=False)
class Result:
    """`free` is the prior and `data_alone` the posterior with no belief imposed."""

    model: Model = field(repr=False)
    free: Draws = field(repr=False)
    prior: Draws
    posterior: Draws | None
    data_alone: Draws | None = field(repr=False)
    timing: dict[str, float] = field(repr=False)

    @property
    def scene(self) -> Scene:
        return self.model.scene

    @property
    def distributions(self) -> dict[str, Draws]:
        """The prior, and the posterior if there is one."""
        return {"prior": self.prior} | ({"posterior": self.posterior} if self.posterior else {})

    @property
    def done(self) -> bool:
        return all(draws.done for draws in self.distributions.values())

    @property
    def converged(self) -> bool:
        return all(draws.converged for draws in self.distributions.values())

    @cached_property
    def warnings(self) -> list[str]:
        found = [
            text for name, draws in self.distributions.items() for text in advice.unconverged(name, draws)
        ]
        found += self.model.warnings + advice.gone_flat(self.prior, self.free)
        if self.posterior and self.data_alone:
            found += advice.against_data(self.posterior, self.data_alone)
        return found

    def share(self, name: str, index: int) -> float | None:
        """How often a belief visibly holds in one of `_SHARES`. None where there are no draws to rely on."""
        alone = self.data_alone if self.data_alone and self.data_alone.converged else None
        draws = dict(zip(_SHARES, [self.prior, self.free, self.posterior, alone], strict=True))[name]
        return draws.holding[index] if draws and draws.iterations else None

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Plain JSON values. Only `timing` varies between identical runs."""
        scene = self.scene
        return {
            "converged": self.converged,
            "warnings": self.warnings,
            "rows": len(self.model.data),
            "chains": scene.inference.chains,
            "prior": _sampling(self.prior),
            "posterior": self.posterior and _sampling(self.posterior),
            "noise": self._noise(),
            "beliefs": [
                {
                    "id": belief.id,
                    "words": describe(belief, scene),
                    "enabled": belief.enabled,
                    "holds": {name: self.share(name, i) for name in _SHARES},
                }
                for i, belief in enumerate(scene.beliefs)
            ],
            "scene": scene.to_dict(),
            "timing": {name: round(seconds, 3) for name, seconds in self.timing.items()},
        }

    def _noise(self) -> dict[str, Any] | None:
        if self.posterior is None or self.scene.classifies or self.scene.output.noise is not None:
            return None
        rng = np.random.default_rng(self.scene.seed)
        levels = self.model.noise_draws(self.posterior.functions.subset(2_000), rng)
        low, median, high = np.quantile(levels, [0.05, 0.5, 0.95]).tolist()
        return {"median": median, "interval_90": [low, high]}


def _sampling(draws: Draws) -> dict[str, Any]:
    common = {"converged": draws.converged, "draws": len(draws.functions)}
    found = draws.diagnostics
    if found is None or draws.history is None:
        return {"method": "exact", **common}
    return {
        "method": "hmc",
        **common,
        "rhat": found.rhat,
        "ess": found.ess,
        "acceptance": found.acceptance,
        "divergent": found.divergent,
        "iterations": len(draws.history.values),
        "step_size": draws.step_size,
        "leapfrog_steps": draws.leapfrog_steps,
    }
