"""How far the run can be trusted: one line under the plot, and the figures behind it."""

from priorpad.core.bnn.draws import Draws
from priorpad.core.bnn.result import Result

from ..jobs import Job
from .widgets import words


def status_line(job: Job, result: Result | None, shown: str) -> str:
    """The verdict covers the prior and the posterior; the figures are those of the one that is shown."""
    if job.failed:
        return words(
            "The run failed, and the server's log says why. Undo the last change to go on.", "status pp-bad"
        )
    draws = result.distributions.get(shown) if result else None
    if result is None or draws is None or not draws.iterations:
        return words(
            "paused" if job.paused else "starting (a new network shape compiles first)", "status pp-busy"
        )
    waiting = [name for name, each in result.distributions.items() if not each.done]
    if any(each.done and not each.converged for each in result.distributions.values()):
        verdict, style = "not settled: do not rely on this picture", "bad"
    elif waiting:
        verdict = "still settling" if shown in waiting else f"{shown} ready, {waiting[0]} still settling"
        verdict, style = f"paused, {verdict}" if job.paused else verdict, "busy"
    else:
        verdict, style = "settled", "good"
    return words(" · ".join([verdict, *_figures(draws)[:3]]), f"status pp-{style}")


def details(result: Result | None) -> str:
    lines = result.distributions.items() if result else ()
    return "".join(
        words(f"{name.capitalize()}: {' · '.join(_figures(draws))}", "aside") for name, draws in lines
    )


def _figures(draws: Draws) -> list[str]:
    inference, found = draws.model.scene.inference, draws.diagnostics
    if draws.history is None:
        return [f"{inference.draws:,} exact draws"]
    chains = f"{inference.chains} chains"
    if found is None:
        return [chains, "sampling" if draws.phase == "sampling" else "warming up"]
    return [
        chains,
        f"R-hat {found.rhat:.2f}",
        f"{found.ess:,.0f} effective draws",
        f"{len(draws.history.values):,} iterations",
        f"{draws.leapfrog_steps} leapfrog steps of {draws.step_size:.2g}",
        f"acceptance {found.acceptance:.2f}",
        f"{found.divergent:.1%} divergent",
    ]
