"""The files that a run can be exported as: the prior as code, the draws, and the elicitation's record."""

import datetime
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from typing import Any, NamedTuple

from priorpad.core.errors import InputError, quote, suggest
from priorpad.core.export.code import (
    LIBRARIES,
    compact_code,
    compact_lacks,
    prior_code,
    shortfalls,
    stan_code,
)
from priorpad.core.export.draws import ARVIZ_MISSING, can_write_arviz, draws_csv, draws_netcdf
from priorpad.core.findings import finding_lines
from priorpad.core.loading import dumps
from priorpad.core.models.kind import model_kind
from priorpad.core.planning.assurance import plan_in_words
from priorpad.core.questions.answers import answer_lines
from priorpad.core.questions.sensitivity import row_in_words
from priorpad.core.results.result import Result
from priorpad.core.results.summary import figures, influence_text
from priorpad.core.romc.result import SimulatorResult
from priorpad.core.scene import AnyScene, Scene
from priorpad.core.scene.passing_on import as_passed_on
from priorpad.core.subjects.words import spread_lines
from priorpad.core.wording import rounded

from ..plots.plan import assurance_plot
from ..plots.renderers.plotly_figure import to_plotly
from ..plots.section import View
from ..plots.sketch import sketch_plot
from ..plots.style import LIGHT
from .offline_html import render_page

_WEIGHTS = ("weight", "posterior_weight")
_STATEMENT_COLUMNS = ("", "Statement", "Rationale", "Stated", "Achieved", "Without beliefs")


def record_html(result: Result) -> str:
    """The record of an elicitation, as one HTML file that needs no network."""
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
        else " ".join([f"{summary['rows']:,} data rows were used.", *spread_lines(summary["subjects"])]),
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
        answers=[
            line
            for each in summary["answers"]
            for line in answer_lines(each["question"], each, pooled=bool(experts))
        ],
        sensitivities=[_sensitivity(result, question) for question in scene.questions or ()],
        plan=_plan(result),
        named_priors=summary["named_priors"],
        comparison=summary["comparison"],
        diagnostics=_diagnostics(result),
        scene_json=dumps(
            as_passed_on(
                result.model.scene.model_copy(
                    update={key: getattr(scene, key) for key in ("questions", "plan", "inputs")}
                )
            )
        ),
    )


def _plan(result: Result) -> dict[str, Any] | None:
    """One that cannot be simulated yet must not keep the record from being written."""
    if result.scene.plan is None:
        return None
    try:
        found = result.assurance
    except InputError as error:
        return {"sentences": [f"The plan is not complete: {error}"]}
    rows = [
        [f"{size:,}", f"{assurance:.1%} ± {error:.1%}", f"{false:.1%}"]
        for size, assurance, error, false in zip(
            found.sizes, found.assurance, found.se, found.false_success, strict=True
        )
    ]
    sentences = [plan_in_words(result.scene, result.scene.plan), found.sentence]
    return {"sentences": sentences, "rows": rows, "figure": to_plotly(assurance_plot(found, LIGHT))}


def _sensitivity(result: Result, question: str) -> tuple[str, str, list[list[str]]]:
    table = result.sensitivity(question)
    rows: Any = table.to_dict("records")
    return question, table.attrs["sentence"], [[row["variant"], row_in_words(row)] for row in rows]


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


class Format(NamedTuple):
    label: str
    file_name: str
    make: Callable[[Any], str | bytes]  # from a finished run


COMPACT = {
    "numpyro-compact": Format("NumPyro", "prior_numpyro.py", partial(compact_code, library="numpyro")),
    "pymc-compact": Format("PyMC", "prior_pymc.py", partial(compact_code, library="pymc")),
    "stan": Format("Stan", "prior.stan", stan_code),
}
FULL = {
    "numpyro-full": Format("NumPyro, exact", "full_numpyro.py", partial(prior_code, library="numpyro")),
    "pymc-full": Format("PyMC, exact", "full_pymc.py", partial(prior_code, library="pymc")),
}
FORMATS = {
    **COMPACT,
    **FULL,
    "csv": Format("Draws as CSV", "draws.csv", draws_csv),
    "arviz": Format("Draws for ArviZ", "draws.nc", draws_netcdf),
    "record": Format("A record of the elicitation", "record.html", record_html),
}
PURPOSES = {
    "For a report, or further analysis": ("record", "csv", "arviz"),
    "The prior as short code, for your own model": tuple(COMPACT),
    "The prior with its penalties, for MCMC alone": tuple(FULL),
}


def form_of(to: str, scene: AnyScene, *, compact: bool | None = None) -> str:
    """The key of `FORMATS` for `to`. A library alone means its compact form, wherever there is one."""
    if to not in LIBRARIES:
        return to
    if compact is None:
        compact = isinstance(scene, Scene) and not compact_lacks(scene)
    return f"{to}-compact" if compact else f"{to}-full"


def lacking(name: str, scene: AnyScene) -> str | None:
    """What the format needs that the scene is not, if anything."""
    if name == "record" and not (isinstance(scene, Scene) and scene.numeric_names):
        return "a function's scene with a numeric input"
    if name in COMPACT | FULL and not isinstance(scene, Scene):
        return "a function's scene"
    if name in COMPACT | FULL and isinstance(scene, Scene) and (lack := model_kind(scene).export_lacks):
        return lack
    return compact_lacks(scene) if name in COMPACT and isinstance(scene, Scene) else None


def suits(name: str, scene: AnyScene) -> bool:
    return lacking(name, scene) is None


def missing(name: str) -> str | None:
    """What has to be installed first, if anything."""
    return ARVIZ_MISSING if name == "arviz" and not can_write_arviz() else None


def export(result: Result | SimulatorResult, to: str) -> str | bytes:
    """The prior as code, the draws, or the record of the elicitation.

    Args:
        result: A finished run.
        to: "numpyro", "pymc", "stan", "csv", "arviz" or "record". The first two give the compact prior, which
            can be sampled forwards, wherever there is one. With "-compact" or "-full" they give that form.

    Returns:
        The content of the file: bytes for "arviz", and text for the others.

    Raises:
        InputError: There is no such format, or it does not suit the scene.
    """
    name = form_of(to, result.scene)
    if name not in FORMATS:
        raise InputError(f"to: {quote(to)} is not available. {suggest(to, [*LIBRARIES, *FORMATS])}")
    if (needed := lacking(name, result.scene)) is not None:
        raise InputError(f"to: {quote(to)} needs {needed}.")
    if name in COMPACT and isinstance(result, Result):
        for finding in shortfalls(result):
            warnings.warn(finding.text, stacklevel=2)
    return FORMATS[name].make(result)
