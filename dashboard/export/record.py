"""The record of an elicitation, as one HTML file that needs no network."""

import datetime
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from priorpad.core.findings import finding_lines
from priorpad.core.loading import dumps
from priorpad.core.questions.answers import answer_lines
from priorpad.core.results.result import Result
from priorpad.core.results.summary import figures, influence_text
from priorpad.core.scene.passing_on import as_passed_on
from priorpad.core.wording import rounded

from ..plots.renderers.plotly_figure import to_plotly
from ..plots.section import View
from ..plots.sketch import sketch_plot
from ..plots.style import LIGHT
from .offline_html import render_page

_WEIGHTS = ("weight", "posterior_weight")
_STATEMENT_COLUMNS = ("", "Statement", "Rationale", "Stated", "Achieved", "Without beliefs")


def record_html(result: Result) -> str:
    scene = result.scene
    summary = result.summary
    experts = summary["experts"] if scene.experts else ()
    return render_page(
        "record",
        f"Record of elicitation: {scene.title or scene.output_name}",
        scene=scene,
        date=datetime.date.today(),
        version=version("priorpad"),
        data_used="The data were hidden."
        if scene.hides_data
        else f"{summary['rows']:,} data rows were used.",
        findings=[*finding_lines(result.findings)],
        statement_columns=(*_STATEMENT_COLUMNS, "With the data") if result.posterior else _STATEMENT_COLUMNS,
        statements=_statements(result),
        expert_columns=[
            "Name",
            "Weight in the pool",
            *(["Weight given the data"] if result.posterior else []),
        ],
        experts=[
            [each["name"], *(f"{each[key]:.0%}" for key in _WEIGHTS if each.get(key) is not None)]
            for each in experts
        ],
        figures={name: _figure(result, name) for name in result.distributions},
        answers=[line for each in summary["answers"] for line in answer_lines(each["question"], each)],
        named_priors=summary["named_priors"],
        comparison=summary["comparison"],
        diagnostics=_diagnostics(result),
        scene_json=dumps(as_passed_on(scene)),
    )


def _figure(result: Result, distribution: str) -> dict[str, Any]:
    view = View("prior" if distribution == "prior" else "posterior", "mean")
    return to_plotly(sketch_plot(result.model, result.distributions, view, LIGHT))


def _statements(result: Result) -> Iterator[list[Any]]:
    beliefs = zip(result.scene.beliefs, result.summary["beliefs"], strict=True)
    for number, (belief, found) in enumerate(beliefs, start=1):
        if not belief.enabled:
            stated = "switched off"
        elif belief.probability:
            stated = f"{100 * belief.probability:.4g}%"
        else:
            stated = f"strength {rounded(belief.strength or 0, 6)}"
            if result.posterior and (stiffer := result.posterior.stiffened.get(number - 1)):
                stated += f", raised to {rounded(stiffer.strength or 0, 6)} against the rows"
        held = [found["holds"][name] for name in ("prior", "prior_without_beliefs")]
        shares = ["" if share is None else f"{share:.0%}" for share in held]
        row = [number, found["words"], belief.note or "", stated, *shares]
        if result.posterior:
            verdict = [result.verdicts[number - 1].text] if result.verdicts else []
            row.append(
                "; ".join(verdict + ([influence_text(found["influence"])] if found["influence"] else []))
            )
        yield row


def _diagnostics(result: Result) -> Iterator[list[str]]:
    runs = result.experts or {"": result}
    for expert, run in runs.items():
        for name, draws in run.distributions.items():
            yield [f"{expert} {name}", "yes" if draws.converged else "NO", ", ".join(figures(draws))]
