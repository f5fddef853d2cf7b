"""What a ROMC run has to tell its user, in plain words."""

import numpy as np

from ..errors import listed
from ..wording import rounded
from .baselines import suits_hmc
from .seeds import noticeable_epsilon
from .state import State

LEAST_ESS = 200
_METHOD_CAVEATS = {
    "classic": "One box for each seed misses mass where a region is split or curved.",
    "omc": "Plain OMC lets one point stand for each region. That fails where the simulator is flat, "
    "has several solutions, or has fewer outputs than parameters.",
}


def warnings(run: State) -> list[str]:
    """All that is worth saying of a run or a snapshot, the gravest first."""
    problem = run.problem
    inference = run.scene.inference
    found = list(problem.beliefs.conflicts)
    if run.done:
        found = [
            *run.doubts,
            *(_no_posterior(run) or _low_ess(run) if len(run.posterior) or not run.doubts else ()),
            *found,
            *_wide_epsilon(run),
            *_rough_simulator(run),
            *run.notes,
            *_failures(run),
            *_outputs_left_out(run),
        ]
    if inference.method in _METHOD_CAVEATS:
        found.append(f"{_METHOD_CAVEATS[inference.method]} For an answer to rely on, use the method romc.")
    if "hmc" in inference.compare and not suits_hmc(problem):
        found.append(
            "There is no HMC to compare with: that needs a known likelihood, and uniform or normal priors."
        )
    if "rejection" in inference.compare and run.engine == "apart":
        found.append("There is no rejection ABC to compare with, as the observed rows are matched apart.")
    if "hmc" in run.baselines and not run.baselines["hmc"].facts["converged"]:
        found.append("The HMC comparison has not converged, so do not rely on it.")
    return found


def _no_posterior(run: State) -> list[str]:
    if not len(run.distances):
        return ["The prior's region holds next to none of the prior. Widen, move or remove it."]
    closest = float(run.distances.min())
    sampled = any(len(group.points) for group in run.groups)
    if not np.isfinite(closest):
        return ["The simulator gave no finite output for any seed. Check it against the prior."]
    if not run.groups:
        return [
            f"No seed came within ε = {rounded(run.epsilon or 0)} of the observation; the closest reached "
            f"{rounded(closest)}. Raise ε, widen the prior, or check the observation."
        ]
    if not sampled and any(group.hits for group in run.groups):
        return [
            "The prior's region leaves out all parameters that match the observation. "
            "Widen, move or remove it."
        ]
    if sampled and not len(run.posterior):
        return [
            "The beliefs rule out all parameters that match the observation. "
            "Make them gentler, or switch one off."
        ]
    return []


def _low_ess(run: State) -> list[str]:
    if run.ess >= LEAST_ESS:
        return []
    inference = run.scene.inference
    by_regions = run.engine in ("pooled", "black box")
    remedies = {
        "more seeds, or leaving their number open": inference.seeds is not None and run.engine != "smc",
        "more samples per region": by_regions and run.sample_ess < run.seed_ess,
        "the method smc": by_regions and inference.is_sound and run.ess < run.accepted / 10,
        "summaries in place of the outputs": run.problem.values > run.problem.prior.size + 2,
        'the scale "auto"': not inference.is_scaled and run.problem.values > 1,
        "a wider prior region": run.scene.prior_region is not None,
        "gentler beliefs": run.problem.beliefs.imposed,
        "a larger ε": True,
    }
    advice = ", or ".join(remedy for remedy, applies in remedies.items() if applies)
    return [
        f"The effective sample size is only {run.ess:.0f} ({LEAST_ESS} wanted), "
        f"so do not rely on this posterior. Try {advice}."
    ]


def _wide_epsilon(run: State) -> list[str]:
    values = run.problem.values
    if run.engine == "apart":
        values //= len(run.problem.observed)
    if not run.groups or not 0 < noticeable_epsilon(run.noise_spread, values) <= (run.epsilon or 0):
        return []
    remedy = "Lower ε. If few seeds come closer, the model may not fit the observation."
    if run.engine == "smc" and not isinstance(run.scene.inference.epsilon, float):
        remedy = "A smaller ε takes many more calls: state one, or match fewer summaries."
    return [
        f"ε = {rounded(run.epsilon or 0)} is large beside the simulator's noise "
        f"({rounded(run.noise_spread)}), so the posterior is wider than the true one. {remedy}"
    ]


def _failures(run: State) -> list[str]:
    if not run.failed:
        return []
    number, cause = min(run.failed.items())
    return [
        f"{len(run.failed):,} of {len(run.distances):,} seeds met a failure; in seed {number + 1}, {cause}. "
        "What failed counts as no match, which biases the posterior if failures depend on the parameters."
    ]


def _outputs_left_out(run: State) -> list[str]:
    outputs = zip(run.scene.output_names, run.problem.heeded, strict=True)
    names = [repr(name) for name, heeded in outputs if not heeded]
    if not names:
        return []
    return [f"Left out of the distance, as saying nothing about the parameters: {listed(names)}."]


def _rough_simulator(run: State) -> list[str]:
    found = []
    if run.undefined:
        found.append(
            f"{run.undefined:,} simulations gave NaN or infinity. They count as not matching the observation."
        )
    if np.isfinite(run.distances).any() and not any(batch.moved.any() for batch in run.batches):
        found.append(
            "The outputs have no slope in the parameters, so the optimiser cannot move and may miss regions. "
            "Use the method smc, which needs none."
        )
    return found
