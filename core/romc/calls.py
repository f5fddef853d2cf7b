"""A run's simulator calls. All go through here, so that all are counted and none passes the budget."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..arrays import Floats
from ..steps import Steps
from .problem import Problem
from .simulators import FunctionSimulator

USUAL_CALLS = 3_000_000
_USUAL_WITH_BELIEFS = 30_000_000  # they take hundreds of calls a sample, but only of formulas


class OutOfCalls(Exception):
    """The next simulations would pass the budget, and were not made."""


class Simulations:
    """One call simulates one data set: an observed row, or the rows at the scene's inputs.

    Attributes:
        budget: For the whole run. A scene that states its seeds, and no `max_calls`, has none.
        count: The calls so far.
        undefined: How many of them gave NaN or infinity.
        failures: What went wrong, by the number that a simulation's noise is made from.
    """

    def __init__(self, problem: Problem) -> None:
        scene = problem.scene
        inference = scene.inference
        usual = _USUAL_WITH_BELIEFS if scene.beliefs else USUAL_CALLS
        self.problem = problem
        self.budget = inference.max_calls or (math.inf if inference.seeds else usual)
        if inference.max_calls and "rejection" in inference.compare:  # it gets as many again
            self.budget //= 2
        self._limit = self.budget
        simulator = problem.simulator
        # It took a call to find that JAX cannot trace it.
        is_untraced = isinstance(simulator, FunctionSimulator) and simulator.program is None
        self.count = int(is_untraced and scene.simulator.library is None)
        self.undefined = 0
        self.failures: dict[float, str] = {}
        self.checkpoint = problem.checkpoint()

    @property
    def left(self) -> float:
        return self._limit - self.count

    def affordable(self, wanted: int, share: float, each: float = 1) -> int:
        """How many of the `wanted` things, at `each` calls, that share of the budget can still buy."""
        return int(max(0, min(wanted, share * self.budget / each, self.left / each)))

    @contextmanager
    def keeping(self, calls: float) -> Iterator[None]:
        """Within it, so many of the calls are out of reach."""
        before = self._limit
        self._limit -= calls if math.isfinite(self.budget) else 0
        try:
            yield
        finally:
            self._limit = before

    def charge(self, calls: int) -> None:
        """Count calls that are about to be made, or raise `OutOfCalls`."""
        if calls > max(self.left, 0):
            raise OutOfCalls
        self.count += calls

    def outputs(self, noise: Floats, points: Floats, inputs: Floats | None = None) -> Steps[Floats]:
        """As `Problem.outputs`."""
        problem = self.problem
        pairs, rows, _ = noise.shape
        if not pairs:
            return np.zeros((0, rows * problem.observed.shape[1]))
        self.charge(pairs * min(rows, problem.calls_a_seed))
        found = yield from problem.runs(*problem.by_row(noise, points, inputs), self.checkpoint, self.left)
        self.count += found.lost
        self.failures |= found.failures
        self.undefined += int(np.sum(~np.isfinite(found.outputs).all(axis=1))) - len(found.failures)
        return found.outputs.reshape(pairs, -1)

    def belief_factor(self, points: Floats) -> Floats:
        """What the beliefs multiply the prior by at scaled points."""
        return self.problem.beliefs.factor(self.problem.prior.scaling.to_user(points), self.charge)
