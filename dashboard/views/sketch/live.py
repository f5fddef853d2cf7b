"""What the sketch page's channel carries at any moment of a run."""

from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Any

from priorpad.core.checks.nearness import far_from_rows
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.questions.next_question import NextQuestion
from priorpad.core.results.result import Result
from priorpad.core.scene import Scene
from priorpad.core.scene.slices import Slice

from ...plots.checks import comparison_plot, convergence_plot, fit_check_plot
from ...plots.description import Plot, message_plot
from ...plots.renderers.plotly_figure import to_plotly
from ...plots.section import View, remembered
from ...plots.sketch import simulated_plot, sketch_plot
from ...plots.style import Palette
from ...server.channel import FramePart
from ...server.jobs import Job
from ...session.text_lines import Line
from .named_priors import named_prior_lines
from .status import texts

_BLANK_SECONDS = 0.4
_ASK_TIP = "Its answer would narrow the prior most. Give it with the interval tool."


def _axes(scene: Scene) -> object:
    return [axis.model_dump(exclude={"usual"}) for axis in scene.inputs], scene.link, scene.output.scale


@remembered
def _shared_plot(model: Model, draws: tuple[tuple[str, Draws], ...], view: View, palette: Palette) -> Plot:
    return sketch_plot(model, dict(draws), view, palette)


@remembered
def _far(model: Model, cut: Slice | None) -> list[str]:
    return [each.text for each in far_from_rows(model, cut)] if cut else []


@dataclass(frozen=True)
class SketchFrames:
    model: Model
    revision: int
    view: View
    palette: Palette
    job: Job[Result]
    last_draws: dict[str, Draws]
    opened: frozenset[str] = frozenset()  # the parts that open drawers show
    asks: bool = False  # whether to offer the next question
    speaker: str | None = None  # the expert whom it is for
    begun: float = field(default_factory=monotonic)

    def parts(self) -> dict[str, FramePart]:
        lines = texts(self.model, self.job, self.view.main)
        lines["warnings"] += [Line(text, "warning") for text in _far(self.model, self.view.cut)]
        question = self._question()
        view = replace(self.view, ask_at=question and tuple(question.at.values()))
        lines["ask-next"] = [Line(f"Ask next: {question.text}", "question", _ASK_TIP)] if question else []
        if "named-priors" in self.opened:
            lines["named-priors"] = named_prior_lines(self.job.latest, self.job.on_change)
        draws = self._draws()
        stale = self.view.main not in draws or not draws[self.view.main].model.stands_for(self.model)
        # Rather than an empty plot while the sampler compiles.
        free = (
            None
            if draws or monotonic() - self.begun < _BLANK_SECONDS
            else self.job.latest and self.job.latest.free
        )
        parts = {
            "pad": FramePart(
                (self.model, view, self.palette, draws, free),
                lambda: self._waiting(free) if free else self._pad(draws, view),
                interim=stale,
                awaited=not stale,
            ),
            "texts": FramePart(lines, lambda: lines),
        }
        main = draws.get(self.view.main)
        if "traces" in self.opened and main:
            parts["traces"] = FramePart(
                (main, self.palette), lambda: {"figure": to_plotly(convergence_plot(main, self.palette))}
            )
        prior = self.job.latest and self.job.latest.fitted.get("prior")
        if "simulated" in self.opened and prior and prior.ready:
            parts["simulated"] = FramePart(
                (prior, self.palette, view.cut),
                lambda: {"figure": to_plotly(simulated_plot(prior, self.palette, view.cut))},
            )
        if "check" in self.opened:
            result = self.job.latest
            shown = result and (result.checked, result.comparison), self.palette
            parts["check"] = FramePart(shown, lambda: self._figure(fit_check_plot(result, self.palette)))
            parts["comparison"] = FramePart(
                shown, lambda: self._figure(comparison_plot(result, self.palette))
            )
        return parts

    def _figure(self, plot: Plot | str) -> dict[str, Any]:
        return {"figure": to_plotly(message_plot(plot, self.palette) if isinstance(plot, str) else plot)}

    def _question(self) -> NextQuestion | None:
        result = self.job.latest
        if result is None or not self.asks or self.view.show == "posterior":
            return None
        own = result.experts.get(self.speaker or "", result)
        prior = own.fitted.get("prior")
        whole = self.view.cut is None or self.view.cut.is_whole
        return own.ask_next if whole and prior and prior.converged and own.valid else None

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

    def _pad(self, draws: dict[str, Draws], view: View) -> dict[str, Any]:
        main = draws.get(self.view.main)
        return {
            "figure": to_plotly(_shared_plot(self.model, tuple(draws.items()), view, self.palette)),
            "moving": any(not each.done or not each.model.stands_for(self.model) for each in draws.values()),
            "marks": {
                "revision": self.revision,
                "samples": main.phase if main and main.model.stands_for(self.model) else "stale",
            },
        }
