"""One visitor's work on the Simulators page: the scene, and how it is being looked at."""

from dataclasses import replace
from typing import Any

from priorpad.core.romc.problem import Problem
from priorpad.core.romc.result import SimulatorResult
from priorpad.core.scene import Scaling, SimulatorScene

from ..editor import Editor
from ..figures.romc.view import RegionView
from ..sheet import Sheet


class Bench(Editor[SimulatorScene, Problem]):
    def __init__(self, scene: SimulatorScene) -> None:
        super().__init__(scene, Problem)
        self.prior_selected = False
        self._chosen = RegionView()
        self._last: SimulatorResult | None = None

    @property
    def view(self) -> RegionView:
        count, pair = len(self.scene.parameters), self._chosen.pair
        fits = pair == (0, 1)[:count] or (count > 2 and len(pair) == 2 and max(pair) < count)
        return self._chosen if fits else replace(self._chosen, pair=(0, 1)[:count], near=None)

    def look(self, **choices: Any) -> None:
        self._chosen = replace(self.view, **choices)

    @property
    def shown(self) -> SimulatorResult | None:
        """The run on the screen. It outlives an edit, so that the old picture fades instead of vanishing."""
        last = self._last
        return last if last is not None and last.scene.parameter_names == self.scene.parameter_names else None

    def offer(self, run: SimulatorResult | None) -> None:
        """A newer snapshot takes the screen once it has regions, or at once if the screen is empty."""
        if run is not None and (run.groups or run.done or self.shown is None or not self.shown.groups):
            self._last = run

    @property
    def axis_names(self) -> list[str]:
        return [self.scene.parameter_names[index] for index in self.view.pair]

    @property
    def sheet(self) -> Sheet:
        ranges = self.view.ranges(self.model, self.shown)[list(self.view.pair)].tolist()
        return Sheet(Scaling.of([*ranges, (0, 1)][:2]))

    def _reset_view(self) -> None:
        self._chosen, self._last, self.prior_selected = RegionView(), None, False
