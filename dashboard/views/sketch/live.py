"""What the sketch page's channel carries at any moment of a run."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from time import monotonic
from typing import Any

from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.fitting.result import Result
from priorpad.core.scene import Scene

from ...plots.convergence import convergence_plot
from ...plots.description import Plot
from ...plots.fit_check import fit_check_plot
from ...plots.message import message_plot
from ...plots.renderers.plotly_figure import to_plotly
from ...plots.simulated import simulated_plot
from ...plots.sketch import sketch_plot
from ...plots.style import Palette
from ...plots.view import View
from ...server.channel import FramePart
from ...server.jobs import Job
from .status import texts

_BLANK_SECONDS = 0.4


def _axes(scene: Scene) -> object:
    return scene.inputs, scene.link, scene.output.scale


@lru_cache(maxsize=16)
def _shared_plot(model: Model, draws: tuple[tuple[str, Draws], ...], view: View, palette: Palette) -> Plot:
    return sketch_plot(model, dict(draws), view, palette)


@dataclass(frozen=True)
class SketchFrames:
    model: Model
    revision: int
    view: View
    palette: Palette
    job: Job[Result]
    last_draws: dict[str, Draws]
    with_traces: bool
    with_feedback: bool = False
    with_check: bool = False
    begun: float = field(default_factory=monotonic)

    def parts(self) -> dict[str, FramePart]:
        lines = texts(self.model, self.job, self.view.main)
        draws = self._draws()
        stale = self.view.main not in draws or draws[self.view.main].model is not self.model
        # Rather than an empty plot while the sampler compiles.
        free = (
            None
            if draws or monotonic() - self.begun < _BLANK_SECONDS
            else self.job.latest and self.job.latest.free
        )
        parts = {
            "pad": FramePart(
                (self.model, self.view, self.palette, draws, free),
                lambda: self._waiting(free) if free else self._pad(draws),
                interim=stale,
                awaited=not stale,
            ),
            "texts": FramePart(lines, lambda: lines),
        }
        main = draws.get(self.view.main)
        if self.with_traces and main:
            parts["traces"] = FramePart(
                (main, self.palette), lambda: {"figure": to_plotly(convergence_plot(main, self.palette))}
            )
        prior = self.job.latest and self.job.latest.prior
        if self.with_feedback and prior and prior.ready:
            parts["simulated"] = FramePart(
                (prior, self.palette), lambda: {"figure": to_plotly(simulated_plot(prior, self.palette))}
            )
        if self.with_check:
            result = self.job.latest
            parts["check"] = FramePart((result and result.check, self.palette), lambda: self._check(result))
        return parts

    def _check(self, result: Result | None) -> dict[str, Any]:
        plot = fit_check_plot(result, self.palette)
        return {"figure": to_plotly(message_plot(plot, self.palette) if isinstance(plot, str) else plot)}

    def _draws(self) -> dict[str, Draws]:
        result = self.job.latest
        if result is not None:
            self.last_draws.update(
                {name: draws for name, draws in result.distributions.items() if draws.ready}
            )
        if self.job.failed:
            self.last_draws.clear()
        scene = self.model.scene
        return {
            name: draws
            for name, draws in self.last_draws.items()
            if name in self.view.distributions and _axes(draws.model.scene) == _axes(scene)
        }

    def _waiting(self, free: Draws) -> dict[str, Any]:
        view = replace(self.view, show="prior", map_layer="draw")
        plot = _shared_plot(self.model, (("prior", free),), view, self.palette)
        faded = plot.map_marks(lambda mark: replace(mark, opacity=0.3) if mark.live else mark)
        return {"figure": to_plotly(faded), "marks": {"revision": self.revision, "samples": "stale"}}

    def _pad(self, draws: dict[str, Draws]) -> dict[str, Any]:
        main = draws.get(self.view.main)
        return {
            "figure": to_plotly(_shared_plot(self.model, tuple(draws.items()), self.view, self.palette)),
            "moving": any(not each.done or each.model is not self.model for each in draws.values()),
            "marks": {
                "revision": self.revision,
                "samples": main.phase if main and main.model is self.model else "stale",
            },
        }
