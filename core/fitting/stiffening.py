"""Firm beliefs as constraints, by the penalty method: one that the rows outvote is stiffened until it holds.

No fixed λ can do that. Enough rows, or precise enough ones, outweigh any, and one that is large enough for
every table would slow the fits in which the belief is never in doubt.
"""

from collections.abc import Callable
from dataclasses import replace

from ..beliefs.kinds import kind_of
from ..scene import Belief
from .draws import Draws
from .methods import Method
from .model import Model, Tilts
from .workers import Worker, worker

# The rows' pull grows with their number. The usual strength is a match for about this many,
_MATCHED_ROWS = 100
_MATCHED_NOISE = 0.05  # and where their noise is stated, for this much of it in scaled units
_FACTOR = 10.0
_MOST_ROUNDS = 5
_JUDGED_DRAWS = 64
_FIRST_LOOK = 8  # iterations of HMC


def firm_posterior(model: Model, method: Method, tilts: Tilts = None, without: int | None = None) -> Worker:
    """The posterior's worker. It starts over whenever a firm belief has to be stiffened."""
    return held_firm(model, lambda varied: worker(varied, "posterior", method, tilts, without), without)


def held_firm(model: Model, start: Callable[[Model], Worker], without: int | None = None) -> Worker:
    """The same for any way of drawing the posterior of this model, or of one with stiffer beliefs."""
    fitting = _Stiffening(model, start, without)
    return Worker(fitting.advance, fitting.draws, fitting.hurry)


def with_stiffened(model: Model, stiffened: dict[int, Belief]) -> Model:
    """The model with these beliefs, by their index, in place of its own."""
    if not stiffened:
        return model
    beliefs = tuple(stiffened.get(index, belief) for index, belief in enumerate(model.scene.beliefs))
    return model.descended(model.method, beliefs=beliefs)


def _first_factor(model: Model) -> float:
    stated = model.scene.output.noise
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
