"""A run as the terminal shows it: progress on standard error, then a summary in words."""

import re
from collections.abc import Iterator
from time import monotonic, perf_counter
from typing import Any, Literal

from rich.console import Console
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from priorpad.core.checks.free_model import is_compared
from priorpad.core.checks.model_choice import is_undecided
from priorpad.core.checks.verdicts import Verdict
from priorpad.core.errors import listed
from priorpad.core.evaluation.report import sweep_method
from priorpad.core.evaluation.scores import gap_lines, score_lines, score_text
from priorpad.core.findings import finding_lines
from priorpad.core.fitting.methods import NAMES
from priorpad.core.fitting.model import Model
from priorpad.core.questions.answers import answer_lines
from priorpad.core.resources import Resources
from priorpad.core.results.result import Result
from priorpad.core.results.summary import fit_lines, influence_text, weight_lines
from priorpad.core.romc.calibration import CalibrationPlan, RankCalibration
from priorpad.core.romc.result import SimulatorResult, answers, estimate
from priorpad.core.run import last_of, prepare_resolved, stream
from priorpad.core.scene import AnyScene
from priorpad.core.subjects.words import spread_lines
from priorpad.core.wording import duration, rounded

_LOG_SECONDS = 2


class ProgressLine:
    """A line that is rewritten in a terminal. A log gets each new stage, and new counts only now and then."""

    def __init__(self, *, quiet: bool = False) -> None:
        self._console = Console(stderr=True, quiet=quiet)
        self._status = self._console.status("compiling")
        self._began = monotonic()
        self._logged = ""
        self._logged_at = 0.0

    def __enter__(self) -> "ProgressLine":
        self._status.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._status.stop()

    def say(self, text: str) -> None:
        """Print a line that is not overwritten."""
        self._console.print(Text(text), soft_wrap=True)

    def show(self, stage: str, seconds_left: float | None = None) -> None:
        """Show the stage, with a progress bar if the time that is left is known."""
        line = Table.grid(padding=(0, 1))
        if seconds_left is None:
            text = stage
            line.add_row(Text(text))
        else:
            spent = monotonic() - self._began
            text = f"{stage}; about {duration(max(round(seconds_left), 1))} left"
            line.add_row(ProgressBar(spent + seconds_left, spent, width=16), Text(text))
        self._status.update(line)
        news = _without_numbers(stage) != _without_numbers(self._logged)
        due = stage != self._logged and monotonic() - self._logged_at > _LOG_SECONDS
        if (news or due) and not (self._console.is_terminal or self._console.is_jupyter):
            self.say(text)
            self._logged = stage
            self._logged_at = monotonic()


def _without_numbers(text: str) -> str:
    return re.sub(r"[\d,.]", "", text)


def compute(
    scene: AnyScene,
    resources: Resources | None = None,
    *,
    until: Literal["odds", "prior", "end"] = "end",
    quiet: bool = False,
) -> Result | SimulatorResult:
    """Run a scene, with its progress on standard error.

    Args:
        resources: Where a simulator without gradients is run.
        until: For a function, "prior" stops once the prior is complete. "odds" does so too, or stops at once
            if no belief has odds to calibrate. Neither stops before the rows have chosen the noise.
        quiet: Whether to show no progress.

    Returns:
        The result, or the snapshot at which it stopped.
    """
    model = prepare_resolved(scene, resources)
    snapshots: Iterator[Result | SimulatorResult] = (
        stream(model, lambda: "prior") if isinstance(model, Model) else stream(model)
    )
    has_odds = any(belief.probability and belief.imposed for belief in scene.beliefs)

    def shown(line: ProgressLine) -> Iterator[Result | SimulatorResult]:
        warned = False
        for result in snapshots:
            yield result
            if isinstance(result, SimulatorResult):
                line.show(_progress(result), result.seconds_left)
                continue
            if not warned and not result.valid:  # so that nobody waits for an answer that is void
                warned = True
                line.say(printable(next(finding_lines(result.findings))))
            line.show(_progress(result))
            if until == "end" or result.provisional or is_undecided(result.model):
                continue
            if (until == "odds" and not has_odds) or result.prior.done:
                return

    with ProgressLine(quiet=quiet) as line:
        return last_of(model, shown(line))


def calibrated(plan: CalibrationPlan) -> RankCalibration:
    """Calibrate, with the progress on standard error."""
    began = perf_counter()
    fitted = 0
    expected = None
    with ProgressLine() as line:
        for found in stream(plan):
            if len(found.ranks) > fitted:
                fitted = len(found.ranks)
                expected = (perf_counter() - began) * plan.runs / fitted
            left = expected and max(expected - (perf_counter() - began), 0)
            line.show(f"fitted {fitted} of {plan.runs} simulated observations", left)
    return found


def _progress(result: Result | SimulatorResult) -> str:
    if isinstance(result, Result):
        return _progress_of_a_fit(result)
    if result.done:
        return f"comparing with {', '.join(result.baselines)}" if result.baselines else "sampled"
    if result.doing or result.epsilon is None:
        return f"{result.doing or 'simulating'}: {result.simulator_calls:,} calls"
    spent = f"{result.seed_count:,} seeds solved, {result.simulator_calls:,} calls"
    return f"at epsilon {rounded(result.epsilon)}: {spent}"


def _progress_of_a_fit(result: Result) -> str:
    if not (result.done and result.posterior):
        return ", ".join(
            f"{name}: {'fitting' if draws.method in ('map', 'vi') and not draws.done else draws.phase}"
            for name, draws in result.distributions.items()
        )
    stage = "checking the fit"
    if result.left_out and is_compared(result.model) and not result.comparison:
        stage = "comparing with the smooth model"
    elif result.scene.tabular:
        stage = f"sweep: {len(result.trials)} fits done" if result.trials else "comparing with the baselines"
    awaits_draws = result.scene.questions and result.cannot_answer
    return f"{stage}, then drawing for the questions" if awaits_draws else stage


def _function_lines(summary: dict[str, Any]) -> Iterator[str]:
    method = NAMES.get(summary["method"])
    yield f"{summary['rows']:,} data rows." + (f" By {method}, {summary['method_reason']}." if method else "")
    for name in ("prior", "posterior"):
        if summary[name] is not None:
            yield f"  {name:<10} {_sampling(summary[name], summary['chains'])}"
    if summary["terms"] is not None:
        yield summary["terms"]["text"]
    if "experts" in summary:
        yield "Experts:"
        yield from (f"  {line}" for line in weight_lines(summary["experts"]))
    noise = summary["noise"] or {}
    inferred = {
        "noise": noise if "median" in noise else None,
        "freedom": noise.get("degrees_of_freedom"),
        "concentration": noise.get("concentration"),
        "wiggle": summary["wiggle"],
    }
    for name, found in inferred.items():
        if found is not None:
            low, high = found["interval_90"]
            yield f"  {name:<10} {rounded(found['median'])} (90% between {rounded(low)} and {rounded(high)})"
    yield from spread_lines(summary["subjects"])
    for name, parameters in (summary["parameters"] or {}).items():
        yield f"Parameters in the {name}:"
        for parameter, found in parameters.items():
            ends = found["interval_90"]
            median, low, high = (rounded(v, spread=ends[1] - ends[0]) for v in (found["median"], *ends))
            yield f"  {parameter:<10} {median}" + (f" (90% between {low} and {high})" if low != high else "")
    if summary["comparison"] is not None and summary["comparison"]["better"] != "network":  # else a warning
        yield summary["comparison"]["text"]
    if summary["fit"] is not None:
        yield from fit_lines(summary["fit"])
    if "metrics" in summary:
        held = summary["rows_held_out"]
        yield f"On {held:,} held-out rows:" if held else "On the fitted rows, as none are held out:"
        yield from (f"  {line}" for line in score_lines(summary["metrics"]))
        if summary["groups"]:
            yield "Gaps between the two largest groups, over the whole table:"
            yield from (f"  {line}" for line in gap_lines(summary["groups"]))
        if summary["sweep"]:
            yield sweep_method(summary["sweep"])
        for trial in summary["sweep"]:
            strength = rounded(trial["strength"], 6)
            yield f"  strength {strength}, start {trial['restart'] + 1}: {score_text(trial)}"


def _simulator_lines(summary: dict[str, Any]) -> Iterator[str]:
    matched = f"{summary['accepted_seeds']:,} of {summary['seeds']:,} seeds"
    yield (
        f"{'Each row matched apart' if summary['engine'] == 'apart' else matched} within epsilon "
        f"{rounded(summary['epsilon'] or 0)}, ESS {summary['ess']:,.0f}, "
        f"{summary['simulator_calls']:,} simulator calls."
    )
    if set(summary["scales"]) != {1}:
        yield f"Distances are in units of {listed(map(rounded, summary['scales']), 8)}."
    for method, found in {"": summary, **summary["baselines"]}.items():
        if method:
            yield f"Compared with {method}, ESS {found['ess']:,.0f}:"
        yield from (f"  {estimate(name, moments)}" for name, moments in (found["parameters"] or {}).items())
        if found["divergence"]:
            yield f"  total variation from the exact posterior {found['divergence']['total_variation']:.3f}"
    yield from answers(summary["expectations"], summary["predictions"])


def report(summary: dict[str, Any]) -> str:
    """A result's `summary` as lines for a person to read."""
    first, *rest = (_function_lines if summary["scene"]["kind"] == "network" else _simulator_lines)(summary)
    lines = [f"{'Converged' if summary['converged'] else 'NOT CONVERGED'}. {first}", *rest]
    for number, belief in enumerate(summary["beliefs"], start=1):
        lines.append(f"Belief {number}{'' if belief['enabled'] else ' (off)'}: {belief['words']}")
        if belief.get("influence"):
            lines.append(f"  {influence_text(belief['influence'])}")
        if "verdict" in belief:
            lines.append(f"  {Verdict(belief['verdict'], belief['no_evidence']).text}")
        for name in ("prior", "posterior"):
            share = belief["holds"].get(name)
            without = belief["holds"].get(f"{name}_without_beliefs")
            if share is not None:
                aside = "" if without is None else f" ({without:.0%} without beliefs)"
                lines.append(f"  holds in {share:.0%} of {name} draws{aside}")
    lines += [
        line
        for each in summary.get("answers", ())
        for line in answer_lines(each["question"], each, pooled="experts" in summary)
    ]
    if summary.get("named_priors") and summary["beliefs"]:
        lines += ["Named priors:", *(f"  {line}" for line in summary["named_priors"]["text"].splitlines())]
    if summary.get("ask_next") and any(belief["probability"] for belief in summary["beliefs"]):
        lines.append(f"Ask next: {summary['ask_next']['question']}")
    lines += finding_lines(summary["findings"], remedies=True)
    return "\n".join(map(printable, lines))


def printable(line: str) -> str:
    """The line with spaces for control characters, so that a scene cannot steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in line)


def _sampling(found: dict[str, Any], chains: int) -> str:
    if found["method"] == "exact":
        return f"{found['draws']} exact draws"
    if found.get("pooled") and found["method"] == "map":
        return "MAP, the best fit of the expert who weighs most"
    if found.get("pooled"):
        checks = f", R-hat {found['rhat']:.3f}, {found['ess']:.0f} effective" if "rhat" in found else ""
        return f"{found['draws']} draws, pooled over the experts{checks}"
    if found["method"] == "importance":
        return f"{found['draws']} draws by {NAMES['importance']}"
    if found["method"] == "laplace" and "rhat" not in found:
        return f"{found['draws']} draws about a best fit of {found['steps']:,} steps"
    if found["method"] in ("map", "vi"):
        return f"{NAMES[found['method']]}, {found['steps']:,} steps"
    return (
        f"{found['draws']} draws from {chains} chains, R-hat {found['rhat']:.3f}, "
        f"{found['ess']:.0f} effective ({found['tail_ess']:.0f} in the tails), "
        f"{rounded(100 * found['divergent'], 2)}% divergent"
    )
