"""One visitor's work on the Simulators page: the scene, and how it is being looked at."""

from dataclasses import replace
from typing import Any

from priorpad.core import limits
from priorpad.core.errors import InputError
from priorpad.core.romc.calibration import CalibrationPlan
from priorpad.core.romc.problem import Problem
from priorpad.core.romc.result import SimulatorResult
from priorpad.core.scene import Scaling, SimulatorScene
from priorpad.core.scene.schema import Look

from ..plots.romc.view import RegionView
from .editor import Editor
from .pad_axes import PadAxes


class SimulatorEditor(Editor[SimulatorScene, Problem]):
    _chosen: RegionView
    _last: SimulatorResult | None
    _plan: CalibrationPlan | None = None

    @property
    def calibration(self) -> CalibrationPlan | None:
        """The simulation-based calibration that was asked for, until the scene changes."""
        return self._plan if self._plan and self._plan.problem is self.model else None

    @property
    def subjects(self) -> list[Any]:
        return list(filter(None, [self.model, self.calibration]))

    def toggle_calibration(self) -> None:
        self._plan = None if self.calibration else CalibrationPlan(self.model)

    @property
    def view(self) -> RegionView:
        count = len(self.scene.parameters)
        pair = self._chosen.pair
        fits = pair == (0, 1)[:count] or (count > 2 and len(pair) == 2 and max(pair) < count)
        view = self._chosen if fits else replace(self._chosen, pair=(0, 1)[:count], near=None)
        return view if self.has_rejection else replace(view, rejection=False)

    @property
    def has_rejection(self) -> bool:
        """Whether rejection ABC has a picture of its own."""
        return len(self.scene.parameters) == 1 and "rejection" in (self.scene.inference.compare or ())

    def look(self, **choices: Any) -> None:
        self._chosen = replace(self.view, **choices)

    def look_at_seed(self, number: int | None) -> None:
        """Show one seed, by its number from 1, or with None stop showing it."""
        kept = min(self.shown.kept, limits.SEEDS) if self.shown else 0
        if number is not None and number > kept:
            self.refuse(InputError(f"only seeds 1 to {kept:,} can be looked at."), "shown seed")
            return
        self.notice = None
        self.look(seed=None if number is None else number - 1, near=None)

    @property
    def shown(self) -> SimulatorResult | None:
        """The run on the screen. It outlives an edit, so that the old picture fades instead of vanishing."""
        last = self._last
        return last if last is not None and last.scene.parameter_names == self.scene.parameter_names else None

    def offer(self, run: SimulatorResult | None, *, failed: bool = False) -> None:
        """A newer snapshot takes the screen once it has regions, or at once if the screen is empty."""
        if failed:
            self._last = None
            return
        if run is None or not run.kept:
            return
        if run.groups or run.done or self.shown is None or not self.shown.groups:
            self._last = run

    @property
    def axis_names(self) -> list[str]:
        return [self.scene.parameter_names[index] for index in self.view.pair]

    @property
    def pad_axes(self) -> PadAxes:
        ranges = self.view.ranges(self.model, self.shown)[list(self.view.pair)].tolist()
        return PadAxes(Scaling.of([*ranges, (0, 1)][:2]))

    @property
    def has_graph(self) -> bool:
        return self.scene.simulator.function is None and self.scene.simulator.written_out.outputs is not None

    @property
    def choices(self) -> dict[str, Any]:
        view = self.view
        return {
            "plot": "graph"
            if self.shows_graph and self.has_graph
            else "rejection"
            if view.rejection
            else None,
            "step": None if view.step == "all" else view.step,
            "axes": None if view.pair in ((0,), (0, 1)) else self.axis_names,
            "seed": None if view.seed is None or view.seed >= limits.SEEDS else view.seed + 1,
            "zoom": view.zoomed or None,
        }

    def _take_view(self, look: Look) -> None:
        names = self.scene.parameter_names
        pair = tuple(names.index(name) for name in dict.fromkeys(look.axes or ()) if name in names)
        seed = None if look.seed is None else look.seed - 1
        self._chosen = RegionView(
            look.step or "all", pair, seed, zoomed=bool(look.zoom), rejection=look.plot == "rejection"
        )
        self._last = None
        self.prior_selected = False
        self.shows_graph = look.plot == "graph"
