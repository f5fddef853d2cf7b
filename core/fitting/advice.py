"""What a finished run has to tell its user, in plain words."""

import numpy as np

from ..beliefs.kinds import firm_strength
from ..beliefs.words import describe
from ..inference.descent import STEPS_AT_ONCE
from ..inference.diagnostics import Diagnostics
from ..scene import Scene
from ..thresholds import ESS, RHAT
from ..wording import rounded
from .calibration import MOST_TILT
from .checks.patterns import crowded_input, shape_remedy
from .draws import Draws
from .feedback import misses_more, root_mean_square_miss, speaks_against
from .model import Model

_FIRMLY = 0.9
_HARDLY = 0.1
_FLAT = 0.05  # of the free prior's steepness, squared
_ODDS_TOLERANCE = 0.05
_FAR_BEYOND = 5
_RECOUNTED = 4_000


def unconverged(name: str, draws: Draws) -> list[str]:
    """A sentence with the failed diagnostics and their remedies, if these finished draws have any."""
    found = draws.diagnostics
    model = draws.model
    if draws.approximation is not None and draws.done and not draws.converged:
        fitted = draws.approximation
        broke = len(fitted.objective) * STEPS_AT_ONCE < fitted.steps
        cause = "overflowed" if broke else f"was still improving after {fitted.steps:,} steps"
        remedy = "a lower learning rate" if broke else "a larger budget (inference.max_iterations)"
        return [f"The {name} has not converged, so do not rely on it: its objective {cause}. Try {remedy}."]
    if found is None or not draws.done or found.converged:
        return []
    reasons = []
    if found.rhat >= RHAT:
        _, about = model.watched_in_words(found.worst_probe)
        reasons.append(f"its chains disagree {about} (R-hat {found.rhat:.3f}, wanted under {RHAT})")
    if found.ess < ESS:
        reasons.append(f"it has only {found.ess:.0f} effective draws ({ESS} wanted)")
    elif found.tail_ess < ESS:
        reasons.append(f"its tails have only {found.tail_ess:.0f} effective draws ({ESS} wanted)")
    if found.divergent:
        reasons.append(f"{rounded(100 * found.divergent, 2)}% of its steps diverged")
    verdict = f"The {name} has not converged, so do not rely on it: {', and '.join(reasons)}."
    if found.stopped == "hurried":
        return [f"{verdict} It was cut short, as another part of the run cannot converge."]
    if found.stopped == "hopeless":
        verdict += " It was stopped early, as the whole budget would be far too little."
    return [f"{verdict} Try {', or '.join(_remedies(draws, found))}."]


def _remedies(draws: Draws, found: Diagnostics) -> list[str]:
    """The likeliest first."""
    model = draws.model
    scene = model.scene
    noise = scene.output.noise if draws.has_data else None
    miss = root_mean_square_miss(draws) if noise else 0.0
    too_exact = noise is not None and miss > _FAR_BEYOND * noise
    harsh = [
        str(number)
        for number, belief in enumerate(scene.beliefs, start=1)
        if belief.imposed
        and (belief.strength or 0) > _FAR_BEYOND * firm_strength(belief, len(scene.features))
    ]
    remedies = {
        f"a larger noise level, as the fit misses the rows by {rounded(miss, 2)}": too_exact,
        f"the usual firm strength for belief(s) {', '.join(harsh)}": bool(harsh),
        "priorpad's own recipe in place of the paper's": scene.inference.recipe == "paper",
        "automatic leapfrog steps": scene.inference.leapfrog_steps is not None,
        "a higher target acceptance": found.divergent > 0,
        "gentler beliefs": model.has_beliefs and not harsh,
        "a larger noise level": draws.has_data
        and not too_exact
        and scene.link == "identity"
        and not scene.output.noise_varies,
        **dict.fromkeys(model.kind.simplifications, True),
        "a larger budget of iterations (inference.max_iterations)": found.stopped is None,
    }
    return [remedy for remedy, applies in remedies.items() if applies]


def gone_flat(prior: Draws, free: Draws) -> list[str]:
    """A 2D belief that the model cannot follow is met by having no gradient at all."""
    model = prior.model
    if model.architecture.inputs == 1 or prior.method != "hmc" or not prior.done or model.conflicts:
        return []
    sentences = []
    for number, field in enumerate(model.fields, start=1):
        if not (field.belief.strength and field.belief.enabled and field.belief.guided):
            continue
        points = model.space.scaling.to_user(field.demand(64).points)
        imposed, unimposed = (
            np.median(np.mean((slopes * model.space.scaling.half_width) ** 2, axis=(1, 2)))
            for slopes in (draws.functions.subset(64).gradient(points) for draws in (prior, free))
        )
        if imposed < _FLAT * unimposed:
            sentences.append(
                f"Belief {number} makes the draws go flat, as {model.kind.noun} cannot follow its guide. "
                "Try a gentler strength, or a region that leaves out where the guide turns sharply."
            )
    return sentences


def against_data(posterior: Draws, data_alone: Draws) -> list[str]:
    """A sentence, if the beliefs make the fit visibly worse than that of the data alone."""
    if posterior is data_alone or not (
        posterior.done and data_alone.converged and misses_more(posterior, data_alone)
    ):
        return []
    model = posterior.model
    misses = (
        f"the fit misses by {rounded(root_mean_square_miss(posterior))} with them "
        f"and by {rounded(root_mean_square_miss(data_alone))} without (root mean square)"
    )
    imposed = [index for index, belief in enumerate(model.scene.beliefs) if belief.imposed]
    if any(speaks_against(data_alone, index) for index in imposed):
        return [f"The beliefs pull against the data: {misses}."]
    return [
        f"The beliefs hold the curve away from the rows: {misses}. They may be right, and "
        f"{model.kind.noun} too stiff to obey them. Try {shape_remedy(model)}."
    ]


def perhaps_too_stiff(model: Model) -> str:
    """To follow a contradiction where the model's prior may be its true cause. Else nothing."""
    if not crowded_input(model):
        return ""
    return f" Or {model.kind.noun} is too stiff to obey it: try {shape_remedy(model)}."


def overridden(prior: Draws, posterior: Draws) -> list[str]:
    """For beliefs that the posterior simply breaks. The fit is then no worse, so nothing else would tell."""
    scene = posterior.model.scene
    if not (prior.done and posterior.done and posterior.model.has_beliefs):
        return []
    broken = [
        f"{contradicted(index, scene)} It holds in {after:.0%} of the posterior's draws, as they outweigh it."
        for index, (before, after) in enumerate(zip(prior.holding, posterior.holding, strict=True))
        if scene.beliefs[index].imposed and before > _FIRMLY and after < _HARDLY
    ]
    return broken or [contradicted(index, scene) for index in posterior.stiffened]


def contradicted(index: int, scene: Scene) -> str:
    return f"The data contradict belief {index + 1}: {describe(scene.beliefs[index], scene)}."


def unmet_odds(prior: Draws) -> list[str]:
    """Where calibration has given up, or the fresh draws do not bear it out."""
    if not prior.done or not prior.tilts or prior.model.impossible:
        return []
    fields = prior.model.fields
    sentences = []
    size = min(len(prior.functions), prior.diagnostics.ess if prior.diagnostics else np.inf)
    for index in prior.tilts:
        stated = fields[index].belief.probability or 0.0
        achieved = prior.holding[index]
        tolerance = max(_ODDS_TOLERANCE, 3.5 * np.sqrt(stated * (1 - stated) / max(size, 1)))
        if abs(achieved - stated) > tolerance and prior.iterations:
            # The chains keep up to twice the draws that are shown, and those count more finely.
            kept = prior.model.functions(np.concatenate(prior.iterations)).subset(_RECOUNTED)
            achieved = float(prior.model.gauges[index].holds(kept).mean())
        if abs(achieved - stated) <= tolerance:
            continue
        points = fields[index].area.spread(32, most_rows=32)[0]
        rivals = [
            str(other + 1)
            for other, field in enumerate(fields)
            if other != index
            and field.belief.imposed
            and (field.area.contains(points).any() or abs(prior.tilts.get(other, 0)) > MOST_TILT / 2)
        ]
        cause = f"{prior.model.kind.noun.capitalize()} cannot reach it"
        if rivals:
            cause = f"It conflicts with belief(s) {', '.join(rivals)}"
        sentences.append(
            f"Belief {index + 1} holds in {achieved:.0%} of the prior's draws, not the stated {stated:.0%}. "
            f"{cause}. Change the statements, {prior.model.kind.prior_settings}."
        )
    return sentences
