"""The live texts of the Simulators page: whether to trust the run, and what it has found."""

from collections.abc import Iterator

from priorpad.core.errors import listed
from priorpad.core.romc import words
from priorpad.core.romc.result import SimulatorResult
from priorpad.core.wording import duration, rounded

from ...plots.romc.layers import BASELINE_NAMES
from ...server.jobs import Job
from ...session.text_lines import Line, failure, status_lines

_SOON = 3  # seconds
_OUTDATED = "From before the last change."
_HOLDS = "The posterior probability that the simulator's mean response visibly obeys."


def texts(job: Job[SimulatorResult], shown: SimulatorResult | None) -> dict[str, list[Line]]:
    """By the name of the slot on the page that each goes into. `shown` may be the run before `job`."""
    finished = job.finished
    run = job.latest
    status = _status(job, run)
    found = {
        "status": status_lines(status, finished, job.queued),
        "warnings": [Line(text, "warning") for text in (run.warnings if run and run.done else ())],
    }
    if shown is None or shown.epsilon is None:
        return found
    found |= {"epsilon": [_epsilon(shown), *_scales(shown)], "estimates": list(_estimates(shown))}
    if shown.problem is not job.subject:  # they hold their place and fade, as the picture does
        for slot in ("epsilon", "estimates"):
            found[slot] = [Line(line.text, f"{line.style} outdated", _OUTDATED) for line in found[slot]]
    if run is not None and run.done:
        found["answers"] = [Line(text) for text in words.answers(run.expectations, run.predictions)]
        for index, shares in enumerate(run.holding):
            if shares is not None:
                imposed = run.scene.beliefs[index].imposed
                aside = f" ({shares[1]:.0%} without beliefs)" if imposed else ", though not imposed"
                found[f"holds-{index}"] = [Line(f"holds in {shares[0]:.0%}{aside}", "holds", _HOLDS)]
    return found


def _status(job: Job[SimulatorResult], run: SimulatorResult | None) -> Line:
    if job.failed:
        return failure(job.cause)
    if run is None:
        return Line("paused" if job.paused else "starting (a new simulator compiles first)", "busy")
    if not run.done:
        verdict = "paused, still settling" if job.paused else "still settling"
        style = "busy"
    elif not run.converged:
        verdict = "not settled: do not rely on it"
        style = "bad"
    elif not run.scene.inference.is_sound:
        verdict = "finished, by a method that can miss mass"
        style = "bad"
    else:
        verdict = "settled"
        style = "good"
    if run.doing:
        left = f" · about {duration(run.seconds_left or 0)} left" if (run.seconds_left or 0) > _SOON else ""
        return Line(f"{verdict} · {run.doing}{left}", style)
    return Line(
        f"{verdict} · {run.ess:,.0f} effective samples · {run.simulator_calls:,} simulator calls", style
    )


def _epsilon(run: SimulatorResult) -> Line:
    if run.engine == "apart":
        tip = "Each row has seeds of its own. The bars are the least distances of seeds that try all rows."
        return Line(f"ε = {rounded(run.epsilon or 0)}, for each observed row on its own", "plain", tip)
    kept = int((run.distances <= (run.epsilon or 0)).sum())
    tip = "The bars count seeds by their least distance, on a square-root scale. Those left of ε are kept."
    return Line(
        f"ε = {rounded(run.epsilon or 0)} keeps {kept:,} of {len(run.distances):,} seeds", "plain", tip
    )


def _scales(run: SimulatorResult) -> Iterator[Line]:
    if run.scene.inference.is_scaled:
        tip = "Each output is divided by its scale, which by default is its spread under the noise."
        yield Line(f"in units of {listed(map(rounded, run.problem.distinct_scales))}", "aside", tip)


def _estimates(run: SimulatorResult) -> Iterator[Line]:
    names = run.scene.parameter_names
    others = {key: each.posterior.describe(names) for key, each in run.baselines.items()}
    for name, moments in (run.posterior.describe(names) or {}).items():
        yield Line(words.estimate(name, moments), "plain", "Mean ± standard deviation, and the middle 90%.")
        for key, described in others.items():
            if described:
                yield Line(words.estimate(f"by {BASELINE_NAMES[key]}", described[name]), "aside")
    if not run.done:
        return
    if found := run.summary["divergence"]:
        yield Line(f"Total variation from the exact posterior: {found['total_variation']:.3f}", "aside")
    for name, facts in run.summary["baselines"].items():
        off = f", total variation {facts['divergence']['total_variation']:.3f}" if facts["divergence"] else ""
        calls = f" from {facts['simulator_calls']:,} calls" if "simulator_calls" in facts else ""
        yield Line(f"By {BASELINE_NAMES[name]}: {facts['ess']:,.0f} effective samples{calls}{off}", "aside")
