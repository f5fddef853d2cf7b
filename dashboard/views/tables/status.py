"""The live texts of the Tables page."""

from priorpad.core.evaluation.report import Report
from priorpad.core.evaluation.scores import LAPLACE_NOTE, gap_lines, score_lines, score_text
from priorpad.core.evaluation.sweep import sweep_method
from priorpad.core.fitting.methods import NAMES
from priorpad.core.fitting.model import Model
from priorpad.core.results.result import Result
from priorpad.core.results.summary import figures, weight_lines

from ...server.jobs import Job
from ...session.text_lines import Line, check_lines, failure, settled, status_lines

_STAGES = {"posterior": "fitting", "prior": "sampling the prior", "data_alone": "fitting without the beliefs"}


def texts(model: Model, job: Job[Result], tab: str) -> dict[str, list[Line]]:
    finished = job.finished
    result = job.latest
    model = result.model if result else model
    report = result.report if result else None
    experts = result.expert_weights if result and tab == "Fit" else []
    status = _status(job, finished)
    rows = f"{len(model.data):,} rows fitted and {len(model.data.held_out):,} held out"
    return {
        "status": status_lines(status, finished, job.queued),
        "warnings": [Line(each.text, "warning") for each in (result or model).findings],
        "reading": [Line(text) for text in (_reading(model, report, tab) if report else ())]
        + [Line(text) for text in weight_lines(experts)]
        + check_lines(result if tab == "Check" else None)
        + [Line(f"{rows}. {_method(model, result, tab)}", "aside")],
        **{f"holds-{index}": _verdict(model, report, index, finished) for index in range(len(model.fields))},
    }


def _method(model: Model, result: Result | None, tab: str) -> str:
    own = f"By {NAMES[model.method]}, {model.method_reason}."
    trials = [trial.figures for trial in result.trials] if result else []
    if tab == "Sweep":
        return sweep_method(trials) if trials else ""
    return f"{own} {sweep_method(trials)}" if tab == "Groups" and trials else own


def _status(job: Job[Result], finished: bool) -> Line:
    result = job.latest
    if job.failed:
        return failure(job.cause)
    if job.retired:
        return Line("cancelled", "bad cancelled")
    if result is None:
        return Line("starting", "busy")
    if finished:
        found = figures(result.posterior or result.prior)[:3]
        if result.converged:
            return settled(result, found)
        return Line(" · ".join(["not settled: do not rely on this fit", *found]), "bad")
    for name, stage in _STAGES.items():
        draws = result.fitted.get(name)
        if draws is not None and not draws.done:
            share = [f"about {draws.approximation.progress:.0%}"] if draws.approximation else []
            return Line(" · ".join([stage, *share, *figures(draws)[:3]]), "busy")
    plan = result.scene.evaluation and result.scene.evaluation.sweep
    if result.report and plan:
        return Line(f"sweeping · {len(result.trials)} of {len(plan.strengths) * plan.restarts} fits", "busy")
    return Line("comparing with the baselines", "busy")


def _reading(model: Model, report: Report, tab: str) -> list[str]:
    if tab == "Effects":
        how = "Each curve is the mean prediction over 64 rows, with that one input set to each value in turn."
        return [how, LAPLACE_NOTE] if model.method == "map" else [how]
    if tab == "Groups" and report.groups:
        return [*gap_lines(report.groups), "A small invariance error does not by itself make a model fair."]
    return list(score_lines(report.metrics)) if tab == "Fit" else []


def _verdict(model: Model, report: Report | None, index: int, finished: bool) -> list[Line]:
    lines = []
    if (facts := model.fields[index].facts) is not None:
        lines.append(Line(f"The guide predicts {facts['predicts']} with {score_text(facts)}.", "aside"))
    if report is None:
        return [*lines, Line("" if finished else "waiting for the fit…", "holds")]
    verdict = report.verdicts[index]
    return [*lines, Line(verdict.text, "warning" if verdict.name == "contradicted" else "holds")]
