"""What the Simulators page's channel carries at any moment of a run."""

from dataclasses import dataclass
from typing import Any

from priorpad.core.romc.calibration import RankCalibration
from priorpad.core.romc.problem import Problem
from priorpad.core.romc.result import SimulatorResult

from ...plots.renderers.plotly_figure import to_plotly
from ...plots.romc.dials import epsilon_plot, observation_plot
from ...plots.romc.graph import graph_plot
from ...plots.romc.regions import regions_plot
from ...plots.romc.view import RegionView
from ...plots.style import Palette
from ...server.frames import FramePart
from ...server.jobs import Job
from ...session.simulator_editor import SimulatorEditor
from .status import texts
from .trust_texts import ranks_part, trust_texts


@dataclass(frozen=True)
class SimulatorFrames:
    """The editor moves on while a frame is built, so what the frame is of is held here."""

    editor: SimulatorEditor
    problem: Problem
    revision: int
    view: RegionView
    palette: Palette
    job: Job[SimulatorResult]
    calibration: Job[RankCalibration] | None = None

    def parts(self) -> dict[str, FramePart]:
        problem = self.problem
        palette = self.palette
        self.editor.offer(self.job.latest, failed=self.job.failed)
        run = self.editor.shown
        if run is not None and run.scene.parameter_names != problem.scene.parameter_names:
            return {}
        lines = texts(self.job, run) | trust_texts(self.job.latest, self.calibration)
        stale = run is not None and run.problem is not problem
        parts = {
            "regions": FramePart(
                (problem, self.view, palette, run), lambda: self._pad(run), interim=stale, awaited=not stale
            ),
            "texts": FramePart(lines, lambda: lines),
        }
        if self.calibration and (ranks := self.calibration.latest):
            parts["ranks"] = ranks_part(ranks, palette)
        if self.editor.shows_graph and self.editor.has_graph:
            marks = {"revision": self.revision, "samples": "done"}
            parts["graph"] = FramePart(
                (problem, palette),
                lambda: {"figure": to_plotly(graph_plot(problem.scene, palette)), "marks": marks},
            )
        if run is not None and run.epsilon is not None:
            asked = problem.scene.inference.epsilon
            epsilon = asked if isinstance(asked, float) else run.epsilon
            parts["epsilon"] = FramePart(
                (run.problem, len(run.distances), epsilon, palette),
                lambda: {"figure": to_plotly(epsilon_plot(run, epsilon, palette))},
                interim=stale,
            )
            # Until the run has simulated, this would compile on the channel's thread.
            if run.scene.simulator == problem.scene.simulator:
                parts["observation"] = FramePart(
                    (problem, palette),
                    lambda: {"figure": to_plotly(observation_plot(problem, palette))},
                    interim=stale,
                )
        return parts

    def _pad(self, run: SimulatorResult | None) -> dict[str, Any]:
        phase = "stale"
        if run is not None and run.problem is self.problem:
            phase = "done" if run.done else "sampling"
        return {
            "figure": to_plotly(regions_plot(self.problem, run, self.view, self.palette)),
            "marks": {"revision": self.revision, "samples": phase},
        }
