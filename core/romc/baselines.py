"""What to compare with: rejection ABC at the same ε and simulator calls, and HMC on a known likelihood."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..inference.hmc import Sampler, SamplerSettings
from ..inference.target import Target
from ..scene.parameters import NORMAL_REACH
from .exact_posterior import LogPosterior
from .posterior import Weighted, effective_size
from .problem import Problem

_BATCH = 32_768
_MOST_KEPT = 200_000


@dataclass(frozen=True)
class Baseline:
    """Another method's posterior, and the `facts` about it that go into the summary."""

    posterior: Weighted
    facts: dict[str, Any]


def rejection(problem: Problem, epsilon: float, calls: int) -> Iterator[Baseline]:
    """Rejection ABC: draw from the prior, simulate once, and keep what lands within ε.

    Args:
        calls: How many draws to simulate.

    Yields:
        All that has been accepted, after each batch.
    """
    kept = np.zeros((0, problem.prior.size))
    accepted = 0
    weights = np.zeros(0)
    for batch, first in enumerate(range(0, calls, _BATCH)):
        rng = problem.rng("rejection", batch)
        count = min(_BATCH, calls - first)
        points = problem.prior.draw(rng, count)
        residuals = problem.residuals(problem.draw_noise(rng, count), points)
        close = points[np.linalg.norm(residuals, axis=1) <= epsilon]
        close = close[problem.prior.allows(close)]
        accepted += len(close)
        close = close[: _MOST_KEPT - len(kept)]
        kept = np.concatenate([kept, close])
        weights = np.concatenate([weights, problem.beliefs.factor(close)])
        # The draws beyond those that are kept would have counted alike.
        ess = effective_size(weights) * accepted / max(len(kept), 1)
        facts = {"simulator_calls": first + count, "accepted": accepted, "ess": ess}
        yield Baseline(Weighted.of(problem.prior.scaling.to_user(kept), weights), facts)


def hmc(problem: Problem) -> Iterator[Baseline | None]:
    """Hamiltonian Monte Carlo on a built-in's known likelihood, for a problem that `suits_hmc`.

    Yields:
        None after each iteration, and at the end the draws that lie in the prior's region.
    """
    prior = problem.prior
    rng = problem.rng("hmc")
    target = Target(
        LogPosterior(problem.simulator),
        (problem.setting, prior.normal * NORMAL_REACH**2.0),
        np.ones(prior.size),
    )
    starts = np.arctanh(0.95 * prior.draw(rng, 8))
    sampler = Sampler(target, starts, np.tanh, SamplerSettings(draws=4_000), rng)
    while sampler.phase != "done":
        sampler.advance()
        yield None
    points = np.tanh(np.concatenate(sampler.iterations()).astype(float))
    diagnostics = sampler.diagnostics
    assert diagnostics is not None
    draws = Weighted.of(prior.scaling.to_user(points[prior.allows(points)]))
    facts = {"converged": diagnostics.converged, "rhat": diagnostics.rhat, "ess": diagnostics.ess}
    yield Baseline(draws, facts | {"draws": len(draws)})
