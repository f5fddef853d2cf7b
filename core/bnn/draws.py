"""Draws from one distribution at one moment of a run, with how far they can be trusted."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats
from ..inference.diagnostics import Diagnostics
from ..inference.hmc import Phase
from ..inference.trace import History
from .functions import Functions
from .model import Model

# Enough to know a share to about a percentage point, and while sampling enough to show it moving.
_DRAWS_FOR_SHARES = {True: 2_000, False: 128}


@dataclass(frozen=True, eq=False)
class Draws:
    """Nothing is computed until it is asked for, so a snapshot that nobody looks at costs nothing."""

    model: Model = field(repr=False)
    iterations: list[Floats] = field(repr=False)  # each (chains, size)
    phase: Phase = "done"
    diagnostics: Diagnostics | None = None
    history: History | None = field(default=None, repr=False)  # None where the draws are exact
    step_size: float | None = None
    leapfrog_steps: int | None = None

    @property
    def exact(self) -> bool:
        return self.history is None

    @property
    def done(self) -> bool:
        return self.phase == "done"

    @property
    def converged(self) -> bool:
        return self.done and (self.diagnostics is None or self.diagnostics.converged)

    @cached_property
    def functions(self) -> Functions:
        inference, available = self.model.scene.inference, len(self.iterations)
        per_chain = min(available, -(-inference.draws // inference.chains))
        chosen = np.linspace(0, available - 1, per_chain).astype(int)
        by_chain = np.stack([self.iterations[index] for index in chosen], axis=1)
        return self.model.functions(by_chain.reshape(-1, by_chain.shape[-1])[: inference.draws])

    @cached_property
    def holding(self) -> list[float]:
        """For each of the scene's beliefs, the share of these draws that visibly obey it."""
        return self.model.holding(self.functions.subset(_DRAWS_FOR_SHARES[self.done]))

    def predict(self, x: Any) -> Floats:
        """The function without noise at x, as (draws, points), chain after chain.

        x is (points, inputs) in the user's units, or a DataFrame with the inputs' columns.
        For classification the values are the log-odds of the second class.
        """
        return self.functions.predict(x)
