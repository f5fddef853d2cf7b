"""What the Simulators page's channel carries at any moment of a run: its figures and its texts."""

from collections.abc import Iterator, Sequence
from typing import Any

from priorpad.core.errors import listed
from priorpad.core.findings import Code
from priorpad.core.romc.calibration import RankCalibration
from priorpad.core.romc.result import SimulatorResult, answers, estimate
from priorpad.core.wording import duration, rounded

from ...plots.renderers.plotly_figure import to_plotly
from ...plots.romc.regions import regions_plot
from ...plots.romc.small_plots import MOST_ROWS, epsilon_plot, graph_plot, observation_plot, ranks_plot
from ...plots.romc.view import BASELINE_NAMES
from ...plots.style import Palette
from ...server.channel import FramePart
from ...server.jobs import Job
from ...session.simulator_editor import SimulatorEditor
from ...session.status import Line, Texts, failure, status_texts

_SOON = 3  # seconds
_OUTDATED = "From before the last change."
_MISPLACED = "The total variation distance: the share of the probability that would have to move."
_HOLDS = "The posterior probability that the simulator's mean response visibly obeys."


class SimulatorFrames:
    """Builds the page's frames on another thread, from a copy of the editor's state."""

    def __init__(self, editor: SimulatorEditor, palette: Palette, jobs: Sequence[Job[Any]]) -> None:
        """`jobs` has one for each of the editor's `subjects`."""
        self.editor = editor
        self.problem = editor.model
        self.revision = editor.revision
        self.view = editor.view
        self.palette = palette
        self.job: Job[SimulatorResult] = jobs[0]
        self.calibration: Job[RankCalibration] | None = jobs[1] if len(jobs) > 1 else None

    def parts(self) -> dict[str, FramePart]:
        problem = self.problem
        palette = self.palette
        self.editor.offer(self.job.latest, failed=self.job.failed)
        run = self.editor.shown
        if run is not None and run.scene.parameter_names != problem.scene.parameter_names:
            return {}
        lines = _run_texts(self.job, run) | _trust_texts(self.job.latest, self.calibration)
        stale = run is not None and run.problem is not problem
        parts = {
            "regions": FramePart(
                (problem, self.view, palette, run), lambda: self._pad(run), interim=stale, awaited=not stale
            ),
            "texts": FramePart(lines, lambda: lines),
        }
        if self.calibration and (ranks := self.calibration.latest):
            parts["ranks"] = _ranks_part(ranks, palette)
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


def _run_texts(job: Job[SimulatorResult], shown: SimulatorResult | None) -> Texts:
    """`shown` may be the run before `job`."""
    run = job.latest
    progress = "still settling" if run else "starting (a new simulator compiles first)"
    found = status_texts(
        [job], run.findings if run and run.done else (), progress, _figures(run) if run else ()
    )
    if shown is None or shown.epsilon is None:
        return found
    found |= {"epsilon": [_epsilon(shown), *_scales(shown)], "estimates": list(_estimates(shown))}
    if shown.problem is not job.subject:  # they hold their place and fade, as the picture does
        for slot in ("epsilon", "estimates"):
            found[slot] = [Line(line.text, f"{line.style} outdated", _OUTDATED) for line in found[slot]]
    if run is not None and run.done:
        found["answers"] = [Line(text) for text in answers(run.expectations, run.predictions)]
        for index, shares in enumerate(run.holding):
            if shares is not None:
                imposed = run.scene.beliefs[index].imposed
                aside = f" ({shares[1]:.0%} without beliefs)" if imposed else ", though not imposed"
                found[f"holds-{index}"] = [Line(f"holds in {shares[0]:.0%}{aside}", "holds", _HOLDS)]
    return found


def _figures(run: SimulatorResult) -> list[str]:
    if not run.doing:
        others = [
            f"{BASELINE_NAMES[name]}: {each['ess']:,.0f} from {each['simulator_calls']:,}"
            for name, each in (run.summary["baselines"] if run.done else {}).items()
            if "simulator_calls" in each
        ]
        return [f"{run.ess:,.0f} effective samples", f"{run.simulator_calls:,} simulator calls", *others]
    left = run.seconds_left or 0
    return [run.doing, f"about {duration(left)} left"] if left > _SOON else [run.doing]


def _epsilon(run: SimulatorResult) -> Line:
    if run.is_learned:
        tip = "The bars are the distances of a few simulations of the whole observation."
        return Line("The likelihood is learned from the simulations, and needs no ε", "plain", tip)
    kept = int((run.distances <= (run.epsilon or 0)).sum())
    tip = "The bars count seeds by their least distance, on a square-root scale. Those left of ε are kept."
    return Line(
        f"ε = {rounded(run.epsilon or 0)} keeps {kept:,} of {len(run.distances):,} seeds", "plain", tip
    )


def _scales(run: SimulatorResult) -> Iterator[Line]:
    if run.scene.inference.is_scaled:
        tip = "Each output is divided by its scale, which by default is its spread under the noise."
        yield Line(f"in units of {listed(map(rounded, run.distance.distinct_scales))}", "aside", tip)


def _estimates(run: SimulatorResult) -> Iterator[Line]:
    names = run.scene.parameter_names
    others = {key: each.posterior.describe(names) for key, each in run.baselines.items()}
    for name, moments in (run.posterior.describe(names) or {}).items():
        yield Line(estimate(name, moments), "plain", "Mean ± standard deviation, and the middle 90%.")
        for key, described in others.items():
            if described:
                yield Line(estimate(f"by {BASELINE_NAMES[key]}", described[name]), "aside")
    if not run.done:
        return
    if found := run.summary["divergence"]:
        yield Line(
            f"{found['total_variation']:.1%} of it is misplaced, against the exact posterior",
            "aside",
            _MISPLACED,
        )
    for name, facts in run.summary["baselines"].items():
        off = f", {facts['divergence']['total_variation']:.1%} misplaced" if facts["divergence"] else ""
        calls = f" from {facts['simulator_calls']:,} calls" if "simulator_calls" in facts else ""
        yield Line(f"By {BASELINE_NAMES[name]}: {facts['ess']:,.0f} effective samples{calls}{off}", "aside")


def _trust_texts(run: SimulatorResult | None, job: Job[RankCalibration] | None) -> Texts:
    found = {"check": list(_shares(run))}
    if job is not None and job.failed:
        found["calibration"] = [failure(job.cause)]
    elif job is not None and (latest := job.latest) is not None:
        style = "busy" if not latest.done else "good" if latest.valid else "bad"
        found["calibration"] = [Line(latest.verdict, style)]
    return found


def _ranks_part(found: RankCalibration, palette: Palette) -> FramePart:
    def frame() -> dict[str, Any]:
        return {"figure": to_plotly(ranks_plot(found, palette, in_a_column=True))}

    return FramePart((found, palette), frame)


def _shares(run: SimulatorResult | None) -> Iterator[Line]:
    if run is None or run.check is None:
        yield Line("There is no finished posterior to simulate from.", "aside")
        return
    shares = list(zip(run.problem.value_names, run.check.tolist(), strict=True))
    if len(shares) > MOST_ROWS:
        yield Line(f"The {MOST_ROWS} furthest out of {len(shares)}:", "aside")
        shares = sorted(shares, key=lambda each: -abs(each[1] - 0.5))[:MOST_ROWS]
    missed = next(
        (each.evidence["values"] for each in run.findings if each.kind is Code.CANNOT_REPRODUCE), ()
    )
    for name, share in shares:
        text = f"{name}: {share:.0%}"
        yield Line(f"{text}, which is far out", "warning") if name in missed else Line(text)
