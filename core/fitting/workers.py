"""One distribution under way, by any method."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Literal, TypeAlias

import jax
import numpy as np

from ..arrays import Floats
from ..inference import descent, hmc
from ..inference.diagnostics import LEAST_ESS
from ..inference.framed_descent import FramedDescent
from ..inference.population import Population
from .calibration import Calibration
from .density import MinibatchCost, Terms
from .draws import Draws
from .methods import Method
from .model import Model, Tilts
from .shortcuts import PosteriorShortcuts, total_misfits

# "data_alone" is the posterior without the beliefs, which shows what they add.
DistributionName: TypeAlias = Literal["prior", "posterior", "data_alone"]

# Each has a random stream of its own, so the order in which they run changes no number.
# The fit to the data alone is the posterior of the scene without its beliefs, and so has the same one.
_STREAMS = {"free": 0, "prior": 1, "posterior": 2, "data_alone": 2, "restart": 4, "noise": 5}
# An improvement of the objective that counts, in nats: this much, and this much more for each row.
_TOLERANCE = 0.1
_ROW_TOLERANCE = 0.002
_SCOUTED_ROWS = 2_000


@dataclass(frozen=True)
class Worker:
    advance: Callable[[], None]
    draws: Callable[[], Draws]
    hurry: Callable[[], None] = lambda: None  # cuts its budget, as the run cannot converge in any case

    def finish(self) -> Draws:
        """Advances to the end."""
        while not (found := self.draws()).done:
            self.advance()
        return found


def random_stream(model: Model, name: str, *index: int) -> np.random.Generator:
    """The generator that the scene's seed gives to the distribution of this name."""
    return np.random.default_rng([model.scene.seed, _STREAMS[name], *index])


def free_draws(model: Model) -> Draws:
    """Exact draws of the prior without beliefs, which is standard normal in its coordinates."""
    inference = model.scene.inference
    iterations = -(-inference.draws // inference.chains)
    positions = model.free_positions(random_stream(model, "free"), iterations * inference.chains)
    return Draws(model, "exact", list(positions.reshape(iterations, inference.chains, -1)))


def worker(
    model: Model, name: DistributionName, method: Method, tilts: Tilts = None, without: int | None = None
) -> Worker:
    """The prior's worker finds the tilts that the others are given."""
    parts: dict[str, Any] = {"beliefs": name != "data_alone", "data": name != "prior", "without": without}
    if method != "hmc":
        # With and without beliefs the start is the same, so that what differs is their doing.
        terms = model.shuffled_terms(**parts, tilts=tilts)
        return descending(model, terms, method, random_stream(model, "posterior"))
    inference = model.scene.inference
    rng = random_stream(model, name)
    calibration = Calibration(model) if name == "prior" and model.first_tilts else None

    target = model.target(**parts, tilts=tilts)
    has_rows = parts["data"] and len(model.data) > 0
    # A fixed number of steps asks for the paper's plain recipe.
    quickens = has_rows and model.can_whiten and inference.leapfrog_steps is None
    shortcuts = PosteriorShortcuts(model, target) if quickens else None
    first = shortcuts.first if shortcuts else target
    sampler = hmc.Sampler(
        first,
        model.chain_starts(rng),
        _with_noise(model, first.arguments) if has_rows else model.watched,
        hmc.SamplerSettings(
            inference.draws,
            inference.target_acceptance,
            inference.leapfrog_steps,
            inference.max_iterations,
            calibration.wanted_ess if calibration else LEAST_ESS,
            scouts=model.low_dimensional,
            searches=has_rows,
        ),
        rng,
        calibration.steer if calibration else None,
        shortcuts,
        model.exported,
    )

    def draws() -> Draws:
        return Draws(
            model,
            method,
            sampler.iterations(),
            sampler.phase,
            sampler.diagnostics,
            sampler.trace.history(),
            sampler.step_size,
            sampler.leapfrog_steps,
            tilts=calibration.tilts if calibration else tilts,
            has_data=parts["data"],
            scouted=sampler.scouted,
        )

    return Worker(sampler.advance, draws, sampler.hurry)


def _with_noise(model: Model, terms: Terms) -> Callable[[Floats], Floats]:
    """`model.watched`, and the noise too where that is integrated out."""
    rng = random_stream(model, "noise")
    constants = jax.device_get(terms.likelihood)

    def watched(positions: Floats) -> Floats:
        noise = model.likelihood.integrated_noise(
            total_misfits(model.density, terms, positions), constants, rng
        )
        return np.column_stack([model.watched(positions), noise])

    return watched if model.likelihood.integrates_noise(model.scene) else model.watched


def descending(model: Model, terms: Terms, method: Method, rng: np.random.Generator) -> Worker:
    """MAP or VI on these terms, by Adam."""
    inference = model.scene.inference
    start = model.architecture.starting_weights(model.units, rng)
    settings = descent.DescentSettings(
        variational=method == "vi",
        tolerance=_TOLERANCE + _ROW_TOLERANCE * float(terms.rows),
        ramp=any(blocks.used > 0 for blocks in terms.beliefs.values()),
        learning_rate=inference.learning_rate,
        max_steps=inference.max_iterations,
    )
    if model.low_dimensional:
        fitter = _scouted_descent(model, terms, settings, rng)
    else:
        problem = descent.DescentProblem(terms, terms.scales)
        fitter = descent.Descent(MinibatchCost(model.density), problem, start, settings, rng)
    return Worker(
        fitter.advance,
        lambda: Draws(
            model, method, phase=fitter.phase, approximation=fitter.latest, has_data=bool(terms.rows)
        ),
    )


def _scouted_descent(
    model: Model, terms: Terms, settings: descent.DescentSettings, rng: np.random.Generator
) -> descent.Descent:
    population = Population(model.architecture.size, rng)
    target = model.target(beliefs=settings.ramp, data=bool(terms.rows), most_rows=_SCOUTED_ROWS)
    deque(chain(population.scout(target), population.search(target)), maxlen=0)
    precisions = np.ones(model.architecture.size)
    if not settings.variational:  # the mode is that of the parameters, and in a range they have no pull
        precisions[: len(model.family.priors)] = [each.range is None for each in model.family.priors]
    cost = MinibatchCost(model.density)
    return FramedDescent(cost, terms, precisions, population, replace(settings, ramp=False), rng)
