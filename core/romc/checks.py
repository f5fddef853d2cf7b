"""The checks that read a run as it stands. Those that simulate again are in `predictive_checks.py`.

Each yields its own findings and knows of no other. `findings.EXPLAINS` says which are symptoms of which.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import compress

import numpy as np

from .. import limits, thresholds
from ..errors import listed
from ..findings import Code, Finding, Remedy
from ..wording import rounded
from .baselines import suits_hmc
from .state import State

AUTOMATIC_EPSILON = Remedy("Choose ε automatically", {"inference.epsilon": None})
USE_SMC = Remedy("Use SMC", {"inference.method": "smc"})
_UNCORRECTED = Remedy("Show it uncorrected", {"inference.adjust": False})
_METHOD_CAVEATS = {
    "classic": "One box for each seed misses mass where a region is split or curved.",
    "omc": "Plain OMC lets one point stand for each region. That fails where the simulator is flat, "
    "has several solutions, or has fewer outputs than parameters.",
}


def findings_of(run: State) -> list[Finding]:
    """The findings that a run has recorded, those of its result once it is done, and those of its scene."""
    checks = (*_OF_THE_RESULT, *_OF_THE_SCENE) if run.done else _OF_THE_SCENE
    return [*run.recorded, *(finding for check in checks for finding in check(run))]


def set_epsilon(epsilon: float) -> Remedy:
    """State ε, to two digits."""
    short = float(f"{epsilon:.2g}")
    return Remedy(f"Set ε to {rounded(short)}", {"inference.epsilon": short})


def undefined_expectations(expectations: Mapping[str, float | None]) -> Iterator[Finding]:
    """Findings for the formulas among a posterior's `expectations` that have none."""
    for text, value in expectations.items():
        if value is None:
            said = f"{text!r} is undefined on part of the posterior, so it has no expectation."
            yield Finding(Code.UNDEFINED_EXPECTATION, "caution", said, {"formula": text})


def _no_finite_output(run: State) -> Iterator[Finding]:
    if len(run.distances) and not np.isfinite(run.distances).any():
        text = "The simulator gave no finite output for any seed. Check it against the prior."
        yield Finding(Code.NO_FINITE_OUTPUT, "invalid", text, {"seeds": len(run.distances)})


def _no_match(run: State) -> Iterator[Finding]:
    closest = float(run.distances.min(initial=np.inf))
    if run.groups or not np.isfinite(closest):
        return
    yield Finding(
        Code.NO_MATCH,
        "invalid",
        f"No seed came within ε = {rounded(run.epsilon or 0)} of the observation; the closest reached "
        f"{rounded(closest)}. Raise ε, widen the prior, or check the observation.",
        {"epsilon": run.epsilon, "closest": closest},
        None if run.scene.inference.epsilon is None else AUTOMATIC_EPSILON,
    )


def _region_excludes_matches(run: State) -> Iterator[Finding]:
    matches = sum(group.hits for group in run.groups)
    if not len(run.distances):
        fault = "holds next to none of the prior"
    elif matches and not any(len(group.points) for group in run.groups):
        fault = "leaves out all parameters that match the observation"
    else:
        return
    text = f"The prior's region {fault}. Widen, move or remove it."
    yield Finding(Code.REGION_EXCLUDES_MATCHES, "invalid", text, {"matches": matches}, _whole_prior(run))


def _beliefs_exclude_matches(run: State) -> Iterator[Finding]:
    matches = sum(len(group.points) for group in run.groups)
    if not matches or len(run.posterior):
        return
    imposed = [index for index, belief in enumerate(run.scene.beliefs) if belief.imposed]
    yield Finding(
        Code.BELIEFS_EXCLUDE_MATCHES,
        "invalid",
        "The beliefs rule out all parameters that match the observation. "
        "Make them gentler, or switch one off.",
        {"matches": matches},
        Remedy("Switch the beliefs off", {f"beliefs.{index}.enabled": False for index in imposed}),
    )


def _low_ess(run: State) -> Iterator[Finding]:
    if run.ess >= thresholds.SIMULATOR_ESS:
        return
    ways = dict(_ways_to_raise_ess(run))
    yield Finding(
        Code.LOW_ESS,
        "invalid",
        f"The effective sample size is only {run.ess:.0f} ({thresholds.SIMULATOR_ESS} wanted), "
        f"so do not rely on this posterior. Try {', or '.join(ways)}.",
        {"ess": run.ess, "of_samples": run.sample_ess, "of_seeds": run.seed_ess},
        next(filter(None, ways.values()), None),
    )


def _ways_to_raise_ess(run: State) -> Iterator[tuple[str, Remedy | None]]:
    """Those that apply, the most promising first."""
    problem = run.problem
    inference = run.scene.inference
    by_regions = run.engine == "romc"
    if run.is_learned:
        yield "more calls", Remedy("Simulate more", {"inference.max_calls": 4 * run.simulator_calls})
        return
    if inference.seeds is not None:
        yield "more seeds, or leaving their number open", Remedy("Use more seeds", {"inference.seeds": None})
    if by_regions and run.sample_ess < run.seed_ess:
        count = min(4 * (inference.samples_per_region or 4), limits.SAMPLES_PER_REGION)
        yield "more samples per region", Remedy("Draw more samples", {"inference.samples_per_region": count})
    if by_regions and inference.is_sound and run.ess < thresholds.ESS_PER_SEED * run.accepted:
        yield "the method smc", USE_SMC
    if run.distance.values > problem.prior.size + 2:
        yield "summaries in place of the outputs", None
    if not inference.is_scaled and run.distance.values > 1:
        scaled = {"inference.scale": "auto", "inference.epsilon": None}
        yield 'the scale "auto"', Remedy("Scale the outputs", scaled)
    if run.scene.prior_region is not None:
        yield "a wider prior region", _whole_prior(run)
    if problem.beliefs.imposed:
        yield "gentler beliefs", None
    yield "a larger ε", set_epsilon(2 * run.epsilon) if run.epsilon else None


def _whole_prior(run: State) -> Remedy | None:
    return None if run.scene.prior_region is None else Remedy("Use the whole prior", {"prior_region": None})


def _wide_epsilon(run: State) -> Iterator[Finding]:
    noticeable = run.distance.noticeable
    if run.epsilon is None or run.is_learned or not 0 < noticeable <= run.epsilon:
        return
    wide = f"ε = {rounded(run.epsilon)} is large beside the simulator's noise ({rounded(run.noise_sd)})"
    evidence = {"epsilon": run.epsilon, "noise": run.noise_sd, "noticeable_from": noticeable}
    inference = run.scene.inference
    if not run.is_blurred:
        is_narrowed = run.sampled_epsilon < run.epsilon
        ways = [f"sampling within {rounded(run.sampled_epsilon)}"] * is_narrowed + [
            "regression"
        ] * run.is_adjusted
        text = f"{wide}, so the posterior was corrected for it, by {' and by '.join(ways)}."
        yield Finding(Code.EPSILON_CORRECTED, "note", text, evidence, _UNCORRECTED)
        return
    advice = "If few seeds come closer, the model may not fit the observation."
    remedy = set_epsilon(0.8 * noticeable)
    if not inference.adjust and inference.epsilon is not None:
        advice, remedy = (
            "Lower ε, or have it corrected for.",
            Remedy("Correct for ε", {"inference.adjust": None}),
        )
    elif not inference.is_sound:
        advice, remedy = "Lower ε.", AUTOMATIC_EPSILON
    elif run.engine == "smc":
        advice = "A smaller ε takes many more calls: state one, or match fewer summaries."
    text = f"{wide}, so the posterior is wider than the true one. {advice}"
    yield Finding(Code.WIDE_EPSILON, "caution", text, evidence, remedy)


def _undefined_simulations(run: State) -> Iterator[Finding]:
    if count := run.undefined:
        text = f"{count:,} simulations gave NaN or infinity. They count as not matching the observation."
        yield Finding(Code.UNDEFINED_SIMULATIONS, "caution", text, {"simulations": count})


def _failed_seeds(run: State) -> Iterator[Finding]:
    if not run.failed:
        return
    number, cause = min(run.failed.items())
    yield Finding(
        Code.SIMULATOR_FAILED,
        "caution",
        f"{len(run.failed):,} of {len(run.distances):,} seeds met a failure; in seed {number + 1}, {cause}. "
        "What failed counts as no match, which biases the posterior if failures depend on the parameters.",
        {"failed": len(run.failed), "seeds": len(run.distances), "cause": cause},
    )


def _outputs_left_out(run: State) -> Iterator[Finding]:
    if names := list(compress(run.scene.output_names, ~run.distance.informative)):
        said = listed(map(repr, names))
        text = f"Left out of the distance, as saying nothing about the parameters: {said}."
        yield Finding(Code.OUTPUT_LEFT_OUT, "note", text, {"outputs": names})


def _conflicting_beliefs(run: State) -> Iterator[Finding]:
    yield from run.problem.beliefs.conflicts


def _unsound_method(run: State) -> Iterator[Finding]:
    method = run.scene.inference.method
    if method in _METHOD_CAVEATS:
        text = f"{_METHOD_CAVEATS[method]} For an answer to rely on, use the method romc."
        remedy = Remedy("Use ROMC", {"inference.method": "romc"})
        yield Finding(Code.UNSOUND_METHOD, "caution", text, {"method": method}, remedy)


def _missing_baselines(run: State) -> Iterator[Finding]:
    def missing(name: str, text: str) -> Finding:
        others = [other for other in asked if other != name]
        remedy = Remedy("Drop that comparison", {"inference.compare": others})
        return Finding(Code.NO_BASELINE, "note", text, {"baseline": name}, remedy)

    asked = run.scene.inference.compare
    if "hmc" in asked and not suits_hmc(run.problem):
        needs = "a known likelihood, and uniform or normal priors"
        yield missing("hmc", f"There is no HMC to compare with: that needs {needs}.")
    if "rejection" in asked and run.is_learned:
        cause = "a learned likelihood has no ε"
        yield missing("rejection", f"There is no rejection ABC to compare with, as {cause}.")


def _unconverged_baseline(run: State) -> Iterator[Finding]:
    if (hmc := run.baselines.get("hmc")) and not hmc.facts["converged"]:
        text = "The HMC comparison has not converged, so do not rely on it."
        yield Finding(Code.BASELINE_NOT_CONVERGED, "caution", text, hmc.facts)


_OF_THE_RESULT: tuple[Callable[[State], Iterator[Finding]], ...] = (
    _no_finite_output,
    _no_match,
    _region_excludes_matches,
    _beliefs_exclude_matches,
    _low_ess,
    _wide_epsilon,
    _undefined_simulations,
    _failed_seeds,
    _outputs_left_out,
    _unconverged_baseline,
)
_OF_THE_SCENE = (_conflicting_beliefs, _unsound_method, _missing_baselines)
