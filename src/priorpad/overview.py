"""What a result says of itself, as text and as HTML: its status, its findings and its scorecard."""

from typing import NamedTuple, TypeAlias

from priorpad.core.beliefs.words import describe
from priorpad.core.findings import finding_lines
from priorpad.core.fitting.methods import NAMES
from priorpad.core.results.result import Result
from priorpad.core.results.summary import figures
from priorpad.core.romc.calibration import RankCalibration
from priorpad.core.romc.result import SimulatorResult, estimate
from priorpad.core.wording import rounded
from priorpad.dashboard.export.offline_html import render

from .terminal import printable

AnyResult: TypeAlias = Result | SimulatorResult | RankCalibration

_MOST_PARAMETERS = 10


class Overview(NamedTuple):
    status: str
    facts: list[str]
    findings: list[str]
    scorecard: list[tuple[str, str]]  # each belief in words, and how often it holds


def as_text(result: AnyResult) -> str:
    found = overview(result)
    lines = [f"{type(result).__name__}: {found.status}", *(f"  {fact}" for fact in found.facts)]
    lines += [f"  {n}. {words}: {holds}" for n, (words, holds) in enumerate(found.scorecard, start=1)]
    return "\n".join(map(printable, [*lines, *found.findings]))


def as_html(result: AnyResult) -> str:
    return render("overview", **overview(result)._asdict())


def overview(result: AnyResult) -> Overview:
    if isinstance(result, RankCalibration):
        return Overview(result.verdict, [], [], [])
    status = "settled" if result.converged else "NOT CONVERGED, so do not rely on it"
    if not result.done:
        return Overview("still settling", [], [], [])
    facts, holds = _of_function(result) if isinstance(result, Result) else _of_simulator(result)
    words = [
        describe(belief, result.scene) + ("" if belief.enabled else " (off)")
        for belief in result.scene.beliefs
    ]
    return Overview(status, facts, [*finding_lines(result.findings)], list(zip(words, holds, strict=True)))


def _of_function(result: Result) -> tuple[list[str], list[str]]:
    model = result.model
    facts = [
        f"{name.capitalize()}: {', '.join(figures(draws)[:3])}"
        for name, draws in result.distributions.items()
    ]
    if len(model.data):
        facts.insert(0, f"{len(model.data):,} rows, by {NAMES[model.method]}")
    holds = []
    for index in range(len(result.scene.beliefs)):
        shares = {name: result.share(name, index) for name in result.distributions}
        holds.append(
            "holds in "
            + " and ".join(f"{s:.0%} of the {name}" for name, s in shares.items() if s is not None)
        )
    return facts, holds


def _of_simulator(result: SimulatorResult) -> tuple[list[str], list[str]]:
    work = f"{result.ess:,.0f} effective samples from {result.simulator_calls:,} simulator calls"
    described = list((result.posterior.describe(result.scene.parameter_names) or {}).items())
    facts = [
        f"ε = {rounded(result.epsilon or 0)}, {work}",
        *(estimate(*each) for each in described[:_MOST_PARAMETERS]),
    ]
    if len(described) > _MOST_PARAMETERS:
        facts.append(f"and {len(described) - _MOST_PARAMETERS} more parameters, in summary")
    return facts, [
        f"holds in {each[0]:.0%} of the posterior" if each else "no samples" for each in result.holding
    ]
