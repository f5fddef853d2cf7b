"""What a check has to tell the user. The page, the notebook, the terminal and the files render one list."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal, TypeAlias

Severity: TypeAlias = Literal["note", "caution", "invalid"]
_GRAVEST_FIRST = ("invalid", "caution", "note")


class Code(Enum):
    """The kinds of finding, each with its meaning. Programs rely on the names, in lower case."""

    NOT_CONVERGED = "The sampler or the optimiser failed its diagnostics."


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
    """

    kind: Code = field(repr=False)
    severity: Severity
    text: str
    evidence: Mapping[str, Any] = field(default_factory=dict)
    remedy: Remedy | None = None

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


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    """Sorted by severity. Those of one severity keep their order."""
    return sorted(findings, key=lambda finding: _GRAVEST_FIRST.index(finding.severity))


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
