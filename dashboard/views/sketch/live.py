"""What the channel carries at any moment of a function's run: the pad, the open tab, and the texts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from time import monotonic
from typing import Any

from priorpad.core.checks.nearness import far_from_rows
from priorpad.core.editing.plans import markers
from priorpad.core.findings import Finding
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.questions.next_question import NextQuestion
from priorpad.core.questions.sensitivity import row_in_words
from priorpad.core.results.result import Result
from priorpad.core.scene import Scene
from priorpad.core.scene.places import Slice
from priorpad.core.scene.plan import Plan

from ...plots.answers import sensitivity_plot
from ...plots.checks import comparison_plot
from ...plots.description import Plot, message_plot
from ...plots.plan import assurance_plot, places_plot
from ...plots.renderers.plotly_figure import to_plotly
from ...plots.room import with_rows
from ...plots.section import View, memoised
from ...plots.sketch import simulated_plot, sketch_plot
from ...plots.style import Palette
from ...plots.tables.tabs import REPORT_TABS, tab_plot
from ...server.channel import FramePart
from ...server.jobs import Job, PlanOf, VariantsOf
from ...session.sketch_editor import SketchEditor
from ...session.status import Line, failure, in_words, table_lines
from .texts import answer_lines, guests_texts, named_prior_lines, run_texts, tab_lines

_BLANK_SECONDS = 0.4
_ASK_TIP = "Its answer would narrow the prior most. Give it with the interval tool."


def _axes(scene: Scene) -> object:
    return [axis.model_dump(exclude={"usual"}) for axis in scene.inputs], scene.link, scene.output.scale


@memoised
def _shared_plot(model: Model, draws: tuple[tuple[str, Draws], ...], view: View, palette: Palette) -> Plot:
    return sketch_plot(model, dict(draws), view, palette)


@memoised
def _far(model: Model, cut: Slice | None) -> list[Finding]:
    return far_from_rows(model, cut) if cut else []


class SketchFrames:
    """Builds the page's frames on another thread, from a copy of the editor's state.

    Args:
        jobs: One for each of the editor's `subjects`.
        opened: The parts that open drawers show.
        asks: Whether to offer the next question.
        for_a_guest: Whether the status line is to do without diagnostics, and the cards without counts.
        revealed: A model whose rows are drawn over the pad.
    """

    def __init__(
        self,
        editor: SketchEditor,
        palette: Palette,
        jobs: Sequence[Job[Result]],
        opened: frozenset[str] = frozenset(),
        *,
        asks: bool = False,
        for_a_guest: bool = False,
        revealed: Model | None = None,
    ) -> None:
        self.model = editor.model
        self.revision = editor.revision
        self.view = editor.view
        self.tab = editor.tab
        self.first = editor.first
        self.speaker = editor.speaker
        self.last_draws = editor.last_draws
        self.palette = palette
        self.jobs = [job for job in jobs if not isinstance(job.subject, VariantsOf | PlanOf)]
        self.planning: Job[Any] | None = next((job for job in jobs if isinstance(job.subject, PlanOf)), None)
        self.plan = editor.plan if editor.decision == "plan" else None
        self.varying = next((job for job in jobs if isinstance(job.subject, VariantsOf)), None)
        questions = editor.scene.questions or ()
        chosen = (
            editor.varied_question if editor.varied_question in questions else next(reversed(questions), None)
        )
        self.varied_question = chosen if editor.decision == "sensitivity" else None
        self.job = jobs[0]
        self.opened = opened
        self.asks = asks and self.model.scene.ask is None  # which would put the prior's words in their mouth
        self.for_a_guest = for_a_guest
        self.revealed = revealed
        # A pad that awaits a guess shows no curves, which would anchor it.
        self.is_blank = (
            bool(self.model.scene.ask) and not self.model.scene.beliefs and self.view.show == "prior"
        )
        self.begun = monotonic()
        self.job.focus = lambda: editor.view.show

    def parts(self) -> dict[str, FramePart]:
        result = self.jobs[-1].latest or self.job.latest
        cut = self.view.cut
        if self.for_a_guest:
            lines = {} if self.is_blank else guests_texts(self.model, self.job)
        else:
            lines = run_texts(self.model, self.jobs, result, self.view, _far(self.model, cut))
        lines["reading"] = list(tab_lines(self.tab, result))
        if question := self._question():
            whose = (
                f"{self.speaker}'s" if self.speaker else "the pooled" if self.model.scene.experts else "the"
            )
            lines["ask-next"] = [Line(f"Ask next: {question.worded(whose)}", "question", _ASK_TIP)]
        if "named-priors" in self.opened:
            lines["named-priors"] = named_prior_lines(self.job.latest, self.job.on_change)
        varied = self.varying.latest if self.varying else None
        lines["answers"] = list(answer_lines(self.model, varied or result, self.view.main))
        parts = {"texts": FramePart(lines, lambda: lines)}
        if self.varied_question:
            lines["sensitivity"], parts["sensitivity"] = self._sensitivity(self.varied_question, varied)
        if self.plan is not None:
            parts |= self._plan_parts(self.plan, result)
            lines["assurance"] = self._plan_lines()
        if cut is not None:
            parts["pad"] = self._pad_part(replace(self.view, ask_at=question and tuple(question.at.values())))
        if self.tab is not None:
            parts["tab"] = self._tab_part(self.tab, result)
        if self.tab == "check":
            parts["comparison"] = self._part(
                result and result.comparison, lambda: comparison_plot(result, self.palette)
            )
        prior = result and result.fitted.get("prior")
        if "simulated" in self.opened and cut and prior and prior.ready:
            parts["simulated"] = self._part((prior, cut), lambda: simulated_plot(prior, self.palette, cut))
        return parts

    def _part(self, shows: object, plot: Callable[[], Plot | str], **marks: object) -> FramePart:
        def build() -> dict[str, Any]:
            made = plot()
            figure = to_plotly(message_plot(made, self.palette) if isinstance(made, str) else made)
            return {"figure": figure, "marks": marks}

        return FramePart((shows, self.palette, marks), build)

    def _sensitivity(self, question: str, varied: Result | None) -> tuple[list[Line], FramePart]:
        if varied is None or varied.cannot_answer:
            return [], self._part(None, lambda: "This comes once the fit has ended.")
        rows, sentence = varied.sensitivity_so_far(question)
        is_whole = self.varying is not None and self.varying.finished and varied is self.varying.latest
        lines = [Line(sentence, "score") if is_whole else Line("Fitting the variants…", "aside")]
        lines += table_lines(["Variant", "Answer"], ([row["variant"], row_in_words(row)] for row in rows))
        return lines, self._part((varied, question), lambda: sensitivity_plot(question, rows, self.palette))

    def _plan_parts(self, plan: Plan, result: Result | None) -> dict[str, FramePart]:
        """The last plan's curve stays until the next has one."""
        parts = {}
        job = self.planning
        if job is None or job.failed or job.blocked:
            waiting = job is not None and not job.failed
            parts["assurance"] = self._part(
                waiting, lambda: "This comes once the fit has ended." * waiting, samples="none"
            )
        elif found := job.latest:
            marks = {"revision": self.revision, "samples": "done" if found.done else "sampling"}
            parts["assurance"] = self._part(found, lambda: assurance_plot(found, self.palette), **marks)
        draws = result and result.distributions.get(
            plan.given or ("posterior" if result.posterior else "prior")
        )
        if (cut := self.view.cut) and draws and draws.ready:
            shares = markers(self.model.scene, plan, cut)
            parts["places"] = self._part(
                (draws, cut, shares), lambda: places_plot(draws, cut, shares, self.palette)
            )
        return parts

    def _plan_lines(self) -> list[Line]:
        job = self.planning
        if job is None:
            return []
        if job.failed:
            return [Line(in_words(job.cause), "refusal") if job.cause else failure(None)]
        if job.latest is None:
            return [Line("Simulating studies…", "aside")]
        meaning = "Bars are two Monte Carlo errors. False success is that of a level curve."
        return [
            Line(job.latest.sentence, "score"),
            Line(meaning + " Still refining…" * (not job.latest.done), "aside"),
        ]

    def _tab_part(self, tab: str, result: Result | None) -> FramePart:
        marks = {
            "revision": self.revision,
            "tab": tab,
            "samples": "done" if self.jobs[-1].finished else "sampling",
        }
        if failed := next((job for job in self.jobs if job.failed), None):
            return self._part(failed, lambda: failure(failed.cause).text, **marks)
        shows: object = result and result.checked
        if tab in REPORT_TABS:
            shows = result and (result.report, result.trials)
        elif tab != "check":
            shows = result and result.distributions, self.view.main
        return self._part(
            (shows, self.first),
            lambda: tab_plot(result, tab, self.first, self.view.main, self.palette),
            **marks,
        )

    def _pad_part(self, view: View) -> FramePart:
        draws = {} if self.is_blank else self._draws()
        stale = not self.is_blank and (
            view.main not in draws or not draws[view.main].model.stands_for(self.model)
        )
        # Rather than an empty plot while the sampler compiles.
        is_late = not draws and not self.model.scene.ask and monotonic() - self.begun >= _BLANK_SECONDS
        free = self.job.latest.free if is_late and self.job.latest else None
        return FramePart(
            (self.model, view, self.palette, draws, free, self.revision, self.revealed),
            lambda: self._waiting(free) if free else self._pad(draws, view),
            interim=stale,
            awaited=not stale,
        )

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
        if result is not None and (
            self.model.has_beliefs or not self.model.scene.ask or len(self.model.data)
        ):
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
        plot = _shared_plot(self.model, tuple(draws.items()), view, self.palette)
        phase = main.phase if main and main.model.stands_for(self.model) else "stale"
        return {
            "figure": to_plotly(with_rows(plot, self.revealed) if self.revealed else plot),
            "moving": any(not each.done or not each.model.stands_for(self.model) for each in draws.values()),
            "marks": {
                "revision": self.revision,
                "samples": "done" if self.is_blank else phase,
            },
        }
