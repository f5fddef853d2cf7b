"""Whether the sampler or the optimiser has done its job."""

from collections.abc import Iterator

import numpy as np

from .. import limits, thresholds
from ..beliefs.kinds import firm_strength
from ..findings import Code, Finding, Remedy
from ..fitting.draws import Draws
from ..fitting.pooled_draws import PooledDraws
from ..inference.descent import LEARNING_RATE, STEPS_AT_ONCE
from ..inference.diagnostics import Diagnostics
from ..inference.sampler import usual_budget
from ..likelihoods.measurement import usual_noise
from ..scene import Scene
from ..wording import plural, rounded
from .comparison import posterior_sd
from .patterns import fitted_means

_ROWS = 256

Suggestion = tuple[str, Remedy | None]  # something to try, in words and as an edit


def larger_budget(scene: Scene) -> Remedy | None:
    """The remedy of more iterations. None where the scene has set no budget, or the largest."""
    stated = scene.inference.max_iterations
    if stated is None or stated == limits.ITERATIONS:
        return None
    return Remedy("Raise the budget", {"inference.max_iterations": min(10 * stated, limits.ITERATIONS)})


def not_converged(name: str, draws: Draws) -> Iterator[Finding]:
    """A finding with the failed diagnostics and what to try. `name` is "prior" or "posterior"."""
    if not draws.done or draws.converged:
        return
    found = draws.mixed if isinstance(draws, PooledDraws) else draws.diagnostics
    if found is not None and not found.converged:
        evidence = {key: getattr(found, key) for key in ("rhat", "ess", "tail_ess", "divergent")}
        cause = ", and ".join(_failures(draws, found))
        suggestions = _suggestions_for_chains(draws, found)
    elif (fitted := draws.approximation) is not None and not draws.pooled:
        evidence = {"steps": fitted.steps}
        cause = f"its objective was still improving after {fitted.steps:,} steps"
        longer = larger_budget(draws.model.scene)  # Adam's usual budget is the largest
        suggestions = [
            ("a larger budget (inference.max_iterations)" if longer else "a higher learning rate", longer)
        ]
        if len(fitted.objective) * STEPS_AT_ONCE < fitted.steps:
            cause = "its objective overflowed"
            rate = max((draws.model.scene.inference.learning_rate or LEARNING_RATE) / 10, 1e-5)
            suggestions = [
                ("a lower learning rate", Remedy("Lower the rate", {"inference.learning_rate": rate}))
            ]
    else:  # the fault is an expert's, and is told of their run
        return
    text = f"The {'pooled ' * bool(draws.pooled)}{name} has not converged, so do not rely on it: {cause}."
    if found and found.stopped == "hurried":
        text += " It was cut short, as another part of the run cannot converge."
        suggestions = []
    if found and found.stopped == "hopeless":
        text += " It was stopped early, as the whole budget would be far too little."
    text += f" Try {', or '.join(words for words, _ in suggestions)}." if suggestions else ""
    remedy = next((remedy for _, remedy in suggestions if remedy), None)
    yield Finding(Code.NOT_CONVERGED, "invalid", text, {"distribution": name} | evidence, remedy)


def baseline_not_converged(alone: Draws) -> Iterator[Finding]:
    """A note if the fit without beliefs has not converged."""
    if alone.done and not alone.converged:
        text = "The fit without beliefs has not converged, so take the comparisons with it as rough."
        yield Finding(Code.ROUGH_COMPARISON, "note", text, remedy=larger_budget(alone.model.scene))


def band_too_wide(posterior: Draws) -> Iterator[Finding]:
    """VI's band against Laplace's approximation. That leaves out the beliefs, which only narrow it."""
    if posterior.method != "vi" or posterior.pooled:
        return
    x = posterior.model.data.sample(_ROWS).x
    own = posterior.model.scene.output_scaling.log_transformed(posterior.functions.subset(128).values(x)).std(
        axis=0
    )
    ratio = float(np.median(own / np.maximum(posterior_sd(posterior)(x), 1e-30)))
    if ratio > thresholds.BAND_RATIO:
        brief = f"VI's band is about {rounded(ratio, 2)} times too wide"
        text = f"{brief} at the rows, as it takes the weights as independent. Use HMC for a band."
        remedy = Remedy("Use HMC", {"inference.method": "hmc"})
        yield Finding(Code.BAND_TOO_WIDE, "caution", text, {"ratio": ratio}, remedy, brief)


def _failures(draws: Draws, found: Diagnostics) -> Iterator[str]:
    if found.rhat >= thresholds.RHAT:
        _, about = draws.model.watched_in_words(found.worst_probe)
        yield f"its chains disagree {about} (R-hat {found.rhat:.3f}, wanted under {thresholds.RHAT})"
    if found.ess < thresholds.ESS:
        yield f"it has only {found.ess:.0f} effective draws ({thresholds.ESS} wanted)"
    elif found.tail_ess < thresholds.ESS:
        yield f"its tails have only {found.tail_ess:.0f} effective draws ({thresholds.ESS} wanted)"
    if found.divergent:
        yield f"{rounded(100 * found.divergent, 2)}% of its steps diverged"


def _suggestions_for_chains(draws: Draws, found: Diagnostics) -> list[Suggestion]:
    """The likeliest first."""
    model = draws.model
    scene = model.scene
    inference = scene.inference
    if draws.pooled:
        more = min(2 * inference.draws, limits.DRAWS)
        return [("more draws", Remedy("Double the draws", {"inference.draws": more}))]
    suggestions: list[Suggestion] = []
    if draws.has_data and (noise := usual_noise(scene, model.data)):
        rows = model.data.sample(_ROWS)
        log_transformed = scene.output_scaling.log_transformed
        miss = float(
            np.sqrt(np.mean((log_transformed(fitted_means(draws, rows)) - log_transformed(rows.y)) ** 2))
        )
        if miss > thresholds.FAR_BEYOND * noise:
            words = f"a larger noise level, as the fit misses the rows by {rounded(miss, 2)}"
            suggestions.append((words, Remedy("Infer the noise", {"output.noise": None})))
    harsh = [
        index
        for index, b in enumerate(scene.beliefs)
        if b.imposed and (b.strength or 0) > thresholds.FAR_BEYOND * firm_strength(b, len(scene.features))
    ]
    if harsh:
        usual = Remedy("Use the usual strength", {f"beliefs.{index}.strength": None for index in harsh})
        suggestions.append(
            (
                f"the usual firm strength for {plural('belief', len(harsh))} "
                f"{', '.join(str(i + 1) for i in harsh)}",
                usual,
            )
        )
    if inference.recipe == "paper":
        own = Remedy("Use priorpad's recipe", {"inference.recipe": None, "inference.target_acceptance": None})
        suggestions.append(("priorpad's own recipe in place of the paper's", own))
    if inference.leapfrog_steps is not None:
        suggestions.append(
            ("automatic leapfrog steps", Remedy("Tune them", {"inference.leapfrog_steps": None}))
        )
    if found.divergent and inference.target_acceptance < 0.95:
        finer = Remedy("Take smaller steps", {"inference.target_acceptance": 0.95})
        suggestions.append(("a higher target acceptance", finer))
    suggestions += [("gentler beliefs", None)] * (model.has_beliefs and not harsh)
    suggestions += [(words, None) for words in model.kind.simplifications]
    if found.stopped is None:
        # The trace is shorter than the budget where sampling has started over.
        spent = max(
            len(draws.history.values) if draws.history else 0, usual_budget(draws.leapfrog_steps or 1)
        )
        longer = Remedy("Raise the budget", {"inference.max_iterations": min(4 * spent, limits.ITERATIONS)})
        remedy = larger_budget(scene) if inference.max_iterations else longer
        suggestions.append(("a larger budget of iterations (inference.max_iterations)", remedy))
    return suggestions
