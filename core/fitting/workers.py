"""One distribution under way, by any method.

A posterior meets its firm beliefs as constraints, by the penalty method: one that the rows outvote is
stiffened until it holds. No fixed λ can do that. Enough rows, or precise enough ones, outweigh any, and one
that is large enough for every table would slow the fits in which the belief is never in doubt.
"""

from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from .. import thresholds
from ..arrays import Floats
from ..beliefs.kinds import kind_of
from ..inference import descent
from ..inference.sampler import Sampler, SamplerSettings
from ..inference.smc import Population
from ..inference.target import Target
from ..likelihoods.measurement import usual_noise
from ..scene import Belief
from ..steps import meanwhile
from . import importance
from .calibration import Calibration
from .coreset import ROWS as CORESET_ROWS
from .coreset import on_coreset, wants_coreset
from .density import MinibatchCost, Terms
from .draws import Draws
from .linear.of_a_model import by_rejection, distribution_of, is_linear
from .methods import Method
from .mixed.start import started
from .model import Model, Tilts
from .shortcuts import PosteriorShortcuts, total_misfits

# "data_alone" is the posterior without the beliefs, which shows what they add.
DistributionName: TypeAlias = Literal["prior", "posterior", "data_alone"]
# It yields the draws so far, and returns the final ones.
Drawing: TypeAlias = Generator[Draws, None, Draws]

# Each has a random stream of its own, so the order in which they run changes no number.
# The fit to the data alone is the posterior of the scene without its beliefs, and so has the same one.
_STREAMS = {"free": 0, "prior": 1, "posterior": 2, "data_alone": 2, "restart": 4, "noise": 5}
# An improvement of the objective that counts, in nats: this much, and this much more for each row.
_TOLERANCE = 0.1
_ROW_TOLERANCE = 0.002
_SCOUTED_ROWS = 2_000
# The rows' pull grows with their number. The usual strength is a match for about this many,
_MATCHED_ROWS = 100
_MATCHED_NOISE = 0.05  # and where their noise is stated, for this much of it in scaled units
_FACTOR = 10.0
_MOST_ROUNDS = 5
_JUDGED_DRAWS = 64
_FIRST_LOOK = 8  # iterations of HMC


@dataclass(frozen=True)
class Worker:
    advance: Callable[[], None]
    draws: Callable[[], Draws]
    hurry: Callable[[], None] = lambda: None  # cuts its budget, as the run cannot converge in any case

    @classmethod
    def of(cls, first: Draws, drawing: Generator[Draws, None, Draws]) -> "Worker":
        """From steps that yield the draws so far, and return the final ones."""
        latest = [first]

        def advance() -> None:
            try:
                latest[0] = next(drawing)
            except StopIteration as end:
                latest[0] = end.value or latest[0]

        return cls(advance, lambda: latest[0])

    def finish(self) -> Draws:
        """Advances to the end."""
        while not (found := self.draws()).done:
            self.advance()
        return found

    def drawing(self) -> Drawing:
        """Advances to the end, and yields the draws between iterations."""
        while not (found := self.draws()).done:
            yield found
            self.advance()
        return found

    def steps(self) -> Generator[None, None, Draws]:
        """Advances at least once and then to the end, and yields between iterations."""
        while True:
            self.advance()
            if (found := self.draws()).done:
                return found
            yield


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
    """Starts on one distribution of a model.

    Args:
        model: What is fitted.
        name: The distribution.
        method: HMC, VI or MAP.
        tilts: Of the beliefs with odds. Without them the prior's worker finds them.
        without: The index of a belief to leave out.
    """
    parts: dict[str, Any] = {"beliefs": name != "data_alone", "data": name != "prior", "without": without}
    if method != "hmc":
        # With and without beliefs the start is the same, so that what differs is their doing.
        terms = model.shuffled_terms(**parts, tilts=tilts)
        return descending(model, terms, method, random_stream(model, "posterior"))
    rng = random_stream(model, name)
    if model.pooling and parts["data"] and len(model.data):
        return Worker.of(
            Draws(model, method, phase="starting", has_data=True), _mixed(model, name, tilts, without, rng)
        )
    if is_linear(model):
        return Worker.of(
            Draws(model, method, phase="starting", has_data=parts["data"]),
            _linear(model, name, parts, tilts, rng),
        )
    target = model.target(**parts, tilts=tilts)
    if not (parts["data"] and wants_coreset(model)):
        return _plain_chains(model, name, target, tilts, rng)
    sampled = model.target(**parts, tilts=tilts, most_rows=CORESET_ROWS)
    waiting = Draws(model, method, phase="starting", has_data=True)

    def drawing() -> Drawing:
        surrogate = yield from meanwhile(on_coreset(model, target, sampled, rng), waiting)
        return (yield from _plain_chains(model, name, surrogate, tilts, rng).drawing())

    return Worker.of(waiting, drawing())


def quick_prior(model: Model, method: Method) -> Worker:
    """The prior's worker for one of many answers: by importance sampling where that works."""
    if not importance.suits(model):
        return worker(model, "prior", method)

    def drawing() -> Drawing:
        found = yield from importance.by_importance(model, random_stream(model, "prior", 1))
        return found or (yield from worker(model, "prior", method).drawing())

    return Worker.of(Draws(model, method, phase="starting"), drawing())


class _Sampled(NamedTuple):
    """A distribution in the form that its chains take."""

    target: Target
    starts: Floats  # (chains, size)
    misfits: Callable[[Floats], Floats] | None = None  # for each position, the sum over the rows
    at_tilts: Callable[[dict[int, float]], Target] | None = None  # of a prior
    shortcuts: PosteriorShortcuts | None = None


def _mixed(
    model: Model, name: DistributionName, tilts: Tilts, without: int | None, rng: np.random.Generator
) -> Drawing:
    parts = {"beliefs": name == "posterior", "tilts": tilts, "without": without}
    first = yield from meanwhile(
        started(model, parts, rng), Draws(model, "hmc", phase="starting", has_data=True)
    )
    return (yield from _chains(model, name, _Sampled(*first), tilts, rng).drawing())


def _linear(
    model: Model, name: DistributionName, parts: dict[str, Any], tilts: Tilts, rng: np.random.Generator
) -> Drawing:
    """A prior that many free draws obey is drawn by rejection. All else is by HMC."""
    inference = model.scene.inference
    distribution = distribution_of(model, **parts, tilts=tilts)
    if name == "prior" and not model.first_tilts:
        size = model.architecture.size
        length = -(-inference.draws // inference.chains)
        kept = np.zeros((0, size), dtype=np.float32)
        for more in by_rejection(distribution, size, rng):
            kept = np.concatenate([kept, more])
            whole = min(len(kept) // inference.chains, length)
            found = Draws(
                model, "exact", list(kept[: whole * inference.chains].reshape(whole, inference.chains, size))
            )
            if whole == length:
                return found
            yield replace(found, phase="sampling" if whole else "starting")
    starts = distribution.starts(model.family.approximation if parts["data"] else None, rng)
    sampled = _Sampled(
        distribution.target(starts),
        starts[: inference.chains],
        distribution.misfits,
        lambda tilts: distribution.tilted(tilts).target(starts),
    )
    return (yield from _chains(model, name, sampled, tilts, rng).drawing())


def _plain_chains(
    model: Model, name: DistributionName, target: Target, tilts: Tilts, rng: np.random.Generator
) -> Worker:
    has_rows = name != "prior" and len(model.data) > 0
    quickens = has_rows and model.can_whiten and model.scene.inference.recipe != "paper"
    shortcuts = PosteriorShortcuts(model, target) if quickens else None
    first = shortcuts.first if shortcuts else target
    sampled = _Sampled(
        first,
        model.chain_starts(rng),
        partial(total_misfits, model.density, first.arguments),
        lambda tilts: model.target(beliefs=True, data=False, tilts=tilts),
        shortcuts,
    )
    return _chains(model, name, sampled, tilts, rng)


def _chains(
    model: Model, name: DistributionName, sampled: _Sampled, tilts: Tilts, rng: np.random.Generator
) -> Worker:
    """HMC on the distribution of this name."""
    inference = model.scene.inference
    calibrates = name == "prior" and model.first_tilts and tilts is None
    calibration = (
        Calibration(model, sampled.target, sampled.at_tilts) if calibrates and sampled.at_tilts else None
    )
    has_rows = name != "prior" and len(model.data) > 0
    sampler = Sampler(
        sampled.target,
        sampled.starts,
        _with_noise(model, sampled.misfits) if has_rows and sampled.misfits else model.watched,
        SamplerSettings(
            inference.draws,
            inference.target_acceptance,
            inference.fixed_steps,
            inference.max_iterations,
            calibration.wanted_ess if calibration else thresholds.ESS,
            scouts=model.low_dimensional and sampled.target.adapt is None,
            searches=has_rows,
        ),
        rng,
        calibration.steer if calibration else None,
        sampled.shortcuts,
        model.exported,
    )

    def draws() -> Draws:
        return Draws(
            model,
            "hmc",
            sampler.iterations(),
            sampler.phase,
            sampler.diagnostics,
            sampler.trace.history(),
            sampler.step_size,
            sampler.leapfrog_steps,
            tilts=calibration.tilts if calibration else tilts,
            has_data=name != "prior",
            scouted=sampler.scouted,
            picks=sampler.picks,
        )

    return Worker(sampler.advance, draws, sampler.hurry)


def _with_noise(model: Model, misfits: Callable[[Floats], Floats]) -> Callable[[Floats], Floats]:
    """`model.watched`, and the noise too where that is integrated out."""
    rng = random_stream(model, "noise")
    constants = model.likelihood.constants(model.scene, model.units.output, len(model.data))

    def watched(positions: Floats) -> Floats:
        noise = model.likelihood.integrated_noise(misfits(positions), constants, rng)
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
    frame = population.frame_at_best()
    return descent.PreconditionedDescent(cost, terms, precisions, frame, replace(settings, ramp=False), rng)


def firm_posterior(model: Model, method: Method, tilts: Tilts = None, without: int | None = None) -> Worker:
    """The posterior's worker. It starts over whenever a firm belief has to be stiffened."""
    return held_firm(model, lambda varied: worker(varied, "posterior", method, tilts, without), without)


def held_firm(model: Model, start: Callable[[Model], Worker], without: int | None = None) -> Worker:
    """A worker that starts over with stiffer beliefs whenever the rows outweigh a firm one.

    Args:
        model: With the beliefs as they were stated.
        start: Makes a worker for the posterior of this model, or of one with stiffer beliefs.
        without: The index of a belief that `start` leaves out.
    """
    fitting = _Stiffening(model, start, without)
    return Worker(fitting.advance, fitting.draws, fitting.hurry)


def with_stiffened(model: Model, stiffened: dict[int, Belief]) -> Model:
    """The model with these beliefs, by their index, in place of its own."""
    if not stiffened:
        return model
    beliefs = tuple(stiffened.get(index, belief) for index, belief in enumerate(model.scene.beliefs))
    return model.varied(beliefs=beliefs)


def _first_factor(model: Model) -> float:
    stated = usual_noise(model.scene, model.data)
    noise = stated / model.scene.output_scaling.half_width[0] if stated else _MATCHED_NOISE
    return float(max(len(model.data) / _MATCHED_ROWS * max(_MATCHED_NOISE / noise, 1) ** 2, 2))


class _Stiffening:
    def __init__(self, model: Model, start: Callable[[Model], Worker], without: int | None) -> None:
        self._model = model
        self._start = start
        self._worker = self._start(model)
        self._firm = [i for i, b in enumerate(model.scene.beliefs) if b.firm and b.imposed and i != without]
        self._stiffened: dict[int, Belief] = {}
        self._rounds = 0
        self._next_look = _FIRST_LOOK
        self._outvoted: Draws | None = None  # which are shown until the next round has draws

    def advance(self) -> None:
        self._worker.advance()
        if not self._firm or self._rounds == _MOST_ROUNDS:
            return
        draws = self._worker.draws()
        iterations = len(draws.history.values) if draws.history and draws.phase == "sampling" else 0
        if not draws.done and iterations < self._next_look:
            return
        self._next_look *= 4
        functions = draws.functions.subset(_JUDGED_DRAWS)
        outvoted = [index for index in self._firm if self._model.gauges[index].outvoted(functions)]
        # Beliefs that contradict each other cannot all be made to hold.
        if outvoted and not self._model.conflicts:
            self._outvoted = replace(draws, model=self._model, phase="tuning")
            self._stiffen(outvoted)

    def draws(self) -> Draws:
        draws = self._worker.draws()
        if self._outvoted is None:
            return draws
        if draws.phase == "starting":
            return self._outvoted
        return replace(draws, model=self._model, stiffened=self._stiffened)

    def hurry(self) -> None:
        self._worker.hurry()

    def _stiffen(self, indices: list[int]) -> None:
        scene = self._model.scene
        stiffened = dict(self._stiffened)
        for index in indices:
            belief = stiffened.get(index, scene.beliefs[index])
            factor = _FACTOR if index in stiffened else _first_factor(self._model)
            stiffened[index] = kind_of(belief).stiffened(belief, len(scene.features), factor)
        self._stiffened = stiffened
        self._worker = self._start(with_stiffened(self._model, stiffened))
        self._rounds += 1
        self._next_look = _FIRST_LOOK
