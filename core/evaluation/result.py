"""The state of a table's run: the network's, with the report and the sweep that follow it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..fitting.checks.patterns import pattern_warning
from ..fitting.pooling import PooledResult
from ..fitting.result import Result
from .report import Report
from .sweep import Trial
from .verdicts import SENTENCES, outweighs, overrules


@dataclass(frozen=True, eq=False, repr=False)
class TableResult(Result):
    report: Report | None = field(default=None, repr=False)
    trials: tuple[Trial, ...] = field(default=(), repr=False)

    @cached_property
    def warnings(self) -> list[str]:
        found = list(super().warnings)
        if (alone := self.fitted.get("data_alone")) is not None and alone.done and not alone.converged:
            found.append(
                "The fit without beliefs has not converged, so take the comparisons with it as rough."
            )
        found += [
            pattern_warning(each, self.model) for each in (self.report.missed[:1] if self.report else ())
        ]
        found += self._contradictions()
        found += self.report.worse_fit if self.report else []
        if unfinished := sum(not trial.figures["converged"] for trial in self.trials):
            found.append(
                f"{unfinished} of the sweep's {len(self.trials)} fits were still improving when they stopped."
            )
        return found

    def _contradictions(self) -> Iterator[str]:
        for index, verdict in enumerate(self.report.verdicts if self.report else ()):
            if self.report is None or verdict != "contradicted":
                continue
            text = "The fit gives way to it, and is worse for that."
            if self.scene.beliefs[index].axes:
                text += (
                    " Or the rows bend too sharply for the network to obey it: try a log axis, or a formula."
                )
            if outweighs(self.scene.beliefs[index], self.report.standings[index][0]):
                text = "They outweigh it, so the fit breaks it."
            elif overrules(*self.report.standings[index]):
                text = "The fit still has the effects that it forbids. Made firm, it would hold."
            yield f"Belief {index + 1}: {SENTENCES[verdict]}. {text}"

    @cached_property
    def summary(self) -> dict[str, Any]:
        summary = super().summary
        report = self.report
        if report is None:
            return summary
        for belief, verdict, lacking, standings in zip(
            summary["beliefs"], report.verdicts, report.lacking, report.standings, strict=True
        ):
            belief |= {
                "verdict": verdict,
                "no_evidence": lacking,
                "network": standings[0].summary,
                "without_beliefs": standings[1].summary,
            }
        return summary | {
            "rows_held_out": len(self.model.data.held_out),
            "metrics": report.metrics,
            "effects": report.effects,
            "importances": report.importances,
            "groups": report.groups,
            "sweep": [trial.figures for trial in self.trials],
        }


@dataclass(frozen=True, eq=False, repr=False)
class PooledTableResult(TableResult, PooledResult):
    """With several experts. It is their pool that is scored."""
