"""What a check has to tell the user. The page, the notebook, the terminal and the files render one list."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal, TypeAlias

Severity: TypeAlias = Literal["note", "caution", "invalid"]
_GRAVEST_FIRST = ("invalid", "caution", "note")


class Code(Enum):
    """The kinds of finding, each with its meaning. Programs rely on the names, in lower case."""

    NOT_CONVERGED = "The sampler or the optimiser failed its diagnostics."
    BELIEFS_CONFLICT = "Only a flat function obeys some beliefs together."

    # Of a function's scene
    BELIEFS_IMPOSSIBLE = "No function meets some beliefs together, or no prior has their odds."
    PARTLY_UNDEFINED = "The model is undefined on part of its parameters' prior."
    TABLE_READING = "The table's reader left something out, or had to choose."
    ROWS_OUTSIDE_INPUTS = "Some rows lie outside the inputs' ranges."
    ROWS_OUTSIDE_OUTPUT = "Some rows lie well outside the output's range, which scales the prior."
    SUBJECTS_FOUND = "The rows chose a column of subjects, where the scene left that open."

    # Of its prior
    BELIEF_OUT_OF_REACH = "No values of the declared parameters meet a belief, or several together."
    ODDS_NOT_MET = "A belief does not hold as often as was stated."
    PRIOR_GONE_FLAT = "A guide that the model cannot follow is met by having no gradient."
    PARAMETER_AT_LIMIT = "The beliefs or the data press a parameter against its prior's edge."

    # Of its posterior
    BELIEF_CONTRADICTED = "The data contradict a belief."
    MODEL_TOO_STIFF = "The beliefs worsen the fit, though the data do not contradict them."
    MISSED_PATTERN = "Neighbouring or repeated rows share their residuals."
    NOISE_ADOPTED = "The rows chose the likelihood, where the scene left it open."
    WRONG_NOISE = "Another likelihood fits clearly better."
    NETWORK_FITS_BETTER = "The smooth model predicts clearly better than a parametric one."
    NETWORK_CHOSEN = "The network predicts clearly better, and took the smooth model's place."
    BAND_TOO_WIDE = "VI's band is much wider than Laplace's approximation."
    ROUGH_COMPARISON = "The fit without beliefs failed its diagnostics."
    SWEEP_NOT_CONVERGED = "Some of the sweep's fits were still improving."

    # Of what is made of a result: an answer, a slice or an export
    QUESTION_OUTSIDE_RANGES = "A question is about what the scene's ranges do not cover."
    ANSWER_HANGS_ON_RANGES = "Wider ranges for a formula's parameters give another answer."
    FAR_FROM_ROWS = "No row lies near the slice on show."
    COMPACT_MISSES_BELIEF = "The compact prior does not keep a belief."

    # Of a simulator's run
    STOPPED_EARLY = "The run was interrupted, or spent its calls or its time."
    NO_FINITE_OUTPUT = "No simulation gave a finite output."
    NO_MATCH = "No seed came within ε of the observation."
    REGION_EXCLUDES_MATCHES = "The prior's region leaves out all parameters that match."
    BELIEFS_EXCLUDE_MATCHES = "The beliefs leave no weight to any parameters that match."
    LOW_ESS = "The importance weights have too small an effective sample size."
    HEAVY_TAILED_WEIGHTS = "The importance weights fail the Pareto k diagnostic."
    CURVED_REGIONS = "Much of the weight lies outside the boxes or ellipsoids."
    EPSILON_OUT_OF_REACH = "Sequential Monte Carlo did not get down to the stated ε."
    WIDE_EPSILON = "ε widens the posterior noticeably."
    EPSILON_CORRECTED = "ε would widen the posterior noticeably, and was corrected for."
    NO_NOISE = "The simulator is deterministic, so the posterior's width is that of ε."
    CANNOT_REPRODUCE = "An observed value fails the posterior predictive check."
    OUTPUT_LEFT_OUT = "An output that says nothing about the parameters is not in the distance."
    INFORMATIVE_OUTPUT_LEFT_OUT = "An output that was left out does move near the posterior."
    MATCHED_BY_ORDER = "Labelled observations were matched with unlabelled outputs by their order."
    UNDEFINED_SIMULATIONS = "Some simulations gave NaN or infinity."
    SIMULATOR_FAILED = "Some simulations raised, hung or ended their worker."
    UNDEFINED_EXPECTATION = "A formula is undefined on part of the posterior."
    HANDED_OVER = "Sequential Monte Carlo, or a learned likelihood, went on in ROMC's place."
    UNSOUND_METHOD = "The method is one of those that are there to show how they fail."
    NO_BASELINE = "A comparison that was asked for cannot be made."
    BASELINE_NOT_CONVERGED = "The HMC comparison failed its diagnostics."
    MISCALIBRATED = "Simulation-based calibration failed."


_NO_POSTERIOR = {
    Code.NO_FINITE_OUTPUT,
    Code.NO_MATCH,
    Code.REGION_EXCLUDES_MATCHES,
    Code.BELIEFS_EXCLUDE_MATCHES,
}
# A cause, and the symptoms that are not worth telling beside it. No check silences another in any other way.
EXPLAINS: Mapping[Code, set[Code]] = {
    Code.NOT_CONVERGED: {Code.ROUGH_COMPARISON},
    Code.BELIEFS_CONFLICT: {Code.PRIOR_GONE_FLAT},
    Code.BELIEFS_IMPOSSIBLE: {Code.BELIEF_OUT_OF_REACH, Code.ODDS_NOT_MET, Code.PRIOR_GONE_FLAT},
    Code.BELIEF_OUT_OF_REACH: {Code.ODDS_NOT_MET},
    Code.BELIEF_CONTRADICTED: {Code.MODEL_TOO_STIFF, Code.MISSED_PATTERN},
    Code.MODEL_TOO_STIFF: {Code.MISSED_PATTERN},
    # The scatter around a wrong shape says nothing about the noise.
    Code.NETWORK_FITS_BETTER: {Code.MISSED_PATTERN, Code.WRONG_NOISE},
    Code.MISSED_PATTERN: {Code.WRONG_NOISE},
    Code.STOPPED_EARLY: {*_NO_POSTERIOR, Code.LOW_ESS},
    Code.NO_FINITE_OUTPUT: {Code.LOW_ESS, Code.UNDEFINED_SIMULATIONS},
    Code.NO_MATCH: {Code.LOW_ESS, Code.WIDE_EPSILON, Code.EPSILON_CORRECTED},
    Code.REGION_EXCLUDES_MATCHES: {Code.LOW_ESS},
    Code.BELIEFS_EXCLUDE_MATCHES: {Code.LOW_ESS},
    Code.CURVED_REGIONS: {Code.HEAVY_TAILED_WEIGHTS},
    Code.CANNOT_REPRODUCE: {Code.WIDE_EPSILON, Code.EPSILON_CORRECTED},
    Code.INFORMATIVE_OUTPUT_LEFT_OUT: {Code.OUTPUT_LEFT_OUT},
}


@dataclass(frozen=True)
class Remedy:
    """An edit of the scene that answers a finding.

    Attributes:
        label: The words on its button.
        changes: New values by their path in the scene file, such as `output.heavy_tails` or
            `beliefs.2.enabled`. None restores a default.
    """

    label: str
    changes: Mapping[str, Any]


@dataclass(frozen=True)
class Finding:
    """The outcome of one check.

    Attributes:
        kind: What was found. `code` is its name.
        severity: A `note` informs, a `caution` stands against the answer, and `invalid` voids it.
        text: Whole sentences in the user's words, as plain text.
        evidence: The figures behind it, as JSON values.
        remedy: An edit that answers it, where there is one.
        brief: For a fault of the fit, a few words that can follow "settled, but".
    """

    kind: Code = field(repr=False)
    severity: Severity
    text: str
    evidence: Mapping[str, Any] = field(default_factory=dict)
    remedy: Remedy | None = None
    brief: str = ""

    @property
    def code(self) -> str:
        return self.kind.name.lower()

    def to_dict(self) -> dict[str, Any]:
        """As it stands in `summary["findings"]`."""
        remedy = self.remedy and {"label": self.remedy.label, "changes": dict(self.remedy.changes)}
        return {
            "code": self.code,
            "severity": self.severity,
            "text": self.text,
            "evidence": dict(self.evidence),
            "remedy": remedy,
        }


def switch_off(index: int) -> Remedy:
    """The remedy that disables the belief with this index, counted from 0."""
    return Remedy(f"Switch belief {index + 1} off", {f"beliefs.{index}.enabled": False})


def finding_lines(
    findings: Iterable[Finding | Mapping[str, Any]], *, remedies: bool = False
) -> Iterator[str]:
    """Findings as plain text.

    Args:
        findings: `Finding`s, or the dicts that a summary has of them.
        remedies: Whether each one's edit follows on a line of its own.
    """
    for each in findings:
        found = each.to_dict() if isinstance(each, Finding) else each
        yield f"{'Note' if found['severity'] == 'note' else 'Warning'}: {found['text']}"
        if remedies and (remedy := found["remedy"]):
            yield f"  {remedy['label']}: {json.dumps(remedy['changes'], ensure_ascii=False)}"


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    """The findings sorted by severity. Those of one severity keep their order."""
    return sorted(findings, key=lambda finding: _GRAVEST_FIRST.index(finding.severity))


def worth_telling(findings: Iterable[Finding]) -> list[Finding]:
    """The findings, gravest first, without the symptoms that an equally grave cause `EXPLAINS`."""
    ordered = gravest_first(findings)

    def explains(cause: Finding, symptom: Finding) -> bool:
        as_grave = _GRAVEST_FIRST.index(cause.severity) <= _GRAVEST_FIRST.index(symptom.severity)
        return as_grave and symptom.kind in EXPLAINS.get(cause.kind, ())

    return [finding for finding in ordered if not any(explains(cause, finding) for cause in ordered)]


class WithFindings:
    """What every result derives from its `findings`."""

    @property
    def findings(self) -> list[Finding]:
        """All that the checks have found so far, the gravest first."""
        raise NotImplementedError

    @property
    def warnings(self) -> list[str]:
        """The texts of the findings that stand against the answer."""
        return [finding.text for finding in self.findings if finding.severity != "note"]

    @property
    def valid(self) -> bool:
        """Whether no finding voids the answer."""
        return all(finding.severity != "invalid" for finding in self.findings)
