"""What every likelihood has to say about itself.

Three scales meet here. The *model's* is that of its raw output. The *function's* is what `predict` gives,
such as log-odds. The *stated* one is that of data, beliefs and questions, such as a chance.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..arrays import Floats
from ..scene import Dataset, Scaling, Scene


class Fit(NamedTuple):
    """What a likelihood's own parameters, such as a noise level, can be drawn from."""

    scene: Scene
    data: Dataset
    # Features (points, inputs) to posterior draws of the function (draws, points). None for the prior.
    function: Callable[[Floats], Floats] | None


class Likelihood(ABC):
    """It has no state: a scene's own numbers reach compiled code as `constants`, so no edit compiles."""

    name: ClassVar[str]  # in a scene's `output.type`

    @abstractmethod
    def usual_range(self, scene: Scene, y: Floats) -> tuple[float, float] | None:
        """Checks the scene's output, and gives the function's default range: None for that of `y`."""

    def expected(self, values: Floats) -> Floats:
        """From the function's scale to the stated one."""
        return values

    def link(self, stated: Any) -> Any:
        """From the stated scale to the function's."""
        return stated

    @abstractmethod
    def linked_tolerance(self, stated: Floats, tolerance: float, scene: Scene) -> tuple[Floats, Floats]:
        """Stated values that can be reached, and how far `tolerance` goes at each along the output's axis."""

    @abstractmethod
    def constants(self, scene: Scene, output: Scaling, rows: int) -> dict[str, Any]:
        """What `misfit` and `loss` take. `output` leads from the model's scale to the function's."""

    @abstractmethod
    def targets(self, y: Floats, output: Scaling) -> Floats:
        """The observations (rows,) as `misfit` takes them."""

    @abstractmethod
    def misfit(self, xp: ModuleType, f: Any, targets: Any, constants: Mapping[str, Any]) -> Any:
        """For each row, from the model's raw output `f` (rows,). `xp` is jax.numpy."""

    def loss(self, xp: ModuleType, misfit: Any, constants: Mapping[str, Any]) -> Any:
        """The negative log likelihood up to a constant, from the sum of all rows' misfits."""
        return misfit

    @abstractmethod
    def simulate(self, values: Floats, fit: Fit, rng: np.random.Generator) -> Floats:
        """An observation for each of the function's `values` (draws, points)."""

    def predictive(self, values: Floats, fit: Fit, levels: list[float]) -> Floats:
        """Quantiles of new observations, as (levels, points)."""
        return np.asarray(np.quantile(self.simulate(values, fit, np.random.default_rng(0)), levels, axis=0))

    def noise_summary(self, fit: Fit) -> dict[str, Any] | None:
        """What has been inferred about the scatter, as JSON values."""
        return None

    @abstractmethod
    def precisions(self, values: Floats, fit: Fit, rng: np.random.Generator) -> Floats:
        """The Fisher information about the function that a row has, at each of its `values` (rows,)."""

    @abstractmethod
    def losses(self, predicted: Floats, y: Floats) -> Floats:
        """For each row, how badly the stated-scale prediction missed."""

    @abstractmethod
    def loss_scale(self, y: Floats) -> float:
        """The size beside which a change in the mean of `losses` is large or small."""

    @abstractmethod
    def metrics(self, predicted: Floats, y: Floats) -> dict[str, float | None]:
        """Scores by name, for the summary."""

    @abstractmethod
    def clearly_worse(self, one: Floats, other: Floats, y: Floats, scene: Scene) -> bool:
        """Whether one fit's draws (draws, rows), on the stated scale, miss `y` more than another's."""

    @abstractmethod
    def exported(self, library: str, scene: Scene) -> str:
        """A line of "numpyro" or "pymc" code in which `y` is observed, given the function's values `f`."""


WORSE_FIT = 1.3


def typical_miss(draws: Floats, y: Floats, scene: Scene) -> float:
    """The root mean square of the draws' mean minus `y`, along the output's axis."""
    unbent = scene.output_scaling.unbent
    return float(np.sqrt(np.mean((unbent(draws).mean(axis=0) - unbent(y)) ** 2)))
