"""The live texts of a function's run: its progress, the lines on the cards, and what goes with a tab."""

import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby
from weakref import WeakKeyDictionary

from priorpad.core.beliefs.kinds import kind_of
from priorpad.core.errors import listed
from priorpad.core.evaluation.guesses import MEANING, Scores, own_score_text, scores_of
from priorpad.core.evaluation.report import sweep_method
from priorpad.core.evaluation.scores import LAPLACE_NOTE, gap_lines, score_lines, score_text
from priorpad.core.findings import Code, Finding
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.methods import NAMES
from priorpad.core.fitting.model import Model
from priorpad.core.questions.answers import answer_texts
from priorpad.core.results.result import Result
from priorpad.core.results.subjects import subjects_summary
from priorpad.core.results.summary import figures, fit_lines, influence_text, weight_lines
from priorpad.core.subjects.words import spread_lines

from ...plots.answers import letter_of
from ...plots.section import View, shown_beliefs
from ...server.jobs import Job
from ...session.status import Line, Texts, status_texts, table_lines

_EFFECTS = "Each curve is the mean prediction over up to 64 rows, with that input set to each value in turn."
_NEW_ROWS = "To predict new rows, add them to the table with the output left empty, and drop it on the page."

_DEFINITION = re.compile(r"(.+?) [~≈] (.+); median (\S+), 90% between (.+)")

_fitter = ThreadPoolExecutor(1, "priorpad-named-priors")
_scores: WeakKeyDictionary[Draws, Scores] = WeakKeyDictionary()
_named_priors: WeakKeyDictionary[Model, Future[str]] = WeakKeyDictionary()


def run_texts(
    model: Model, jobs: Sequence[Job[Result]], result: Result | None, view: View, more: Sequence[Finding]
) -> Texts:
    """The status, findings, experts' weights and cards' lines, by their slots.

    Args:
        result: The latest snapshot of any of the `jobs`.
        view: The diagnostics and the shares are those of its main distribution.
        more: Findings about the view.
    """
    shown = view.main
    draws = result.distributions.get(shown) if result else None
    # Counting would hold up the first frames after a stroke.
    counted = result if jobs[0].paused or not _just_begun(draws) else None
    # What an answer hangs on is said beside it.
    found = [
        each for each in (*(result or model).findings, *more) if each.kind is not Code.ANSWER_HANGS_ON_RANGES
    ]
    diagnostics = figures(draws)[:3] if draws and draws.ready else []
    texts = status_texts(jobs, found, _progress(result, shown), [*_report_progress(jobs), *diagnostics])
    if model.scene.has_a_crowd:
        texts["findings"] = _in_a_crowd(jobs, found, view.speaker)
    return {
        **texts,
        "score": _score(result)
        if result and model.scene.ask and model.has_beliefs and result.checked
        else [],
        "experts": [Line(text) for text in weight_lines(result.expert_weights if result else ())],
        **{
            f"holds-{index}": list(_card(model, counted, index, shown))
            for index in shown_beliefs(model.scene, view.speaker)
        },
    }


def answer_lines(model: Model, result: Result | None, shown: str) -> Iterator[Line]:
    """Each question under the letter that marks it on the plot, and its answers."""
    pooled = len(model.scene.experts or ()) > 1
    is_ready = result is not None and not _just_begun(result.distributions.get(shown))
    for index, text in enumerate(model.scene.questions or ()):
        yield Line(
            f"{letter_of(index)}. {text}",
            "asking",
            button=("×", ("question", text), "Take this question away."),
        )
        answers = result.answers_so_far(text) if result and is_ready else {}
        lines = list(answer_texts(answers, pooled=pooled, brief=True)) or ["counting…"]
        leading = max((len(each.get("groups", [None])) for each in answers.values()), default=1)
        yield from (Line(line, "plain" if number < leading else "aside") for number, line in enumerate(lines))
    if result and model.scene.questions and result.cannot_answer:
        yield Line("drawing from the posterior, as one best fit cannot answer…", "aside")


def guests_texts(model: Model, job: Job[Result]) -> Texts:
    """The findings about their own statements, and a status only while there is something to say."""
    findings = for_a_guest((job.latest or model).findings)
    texts = status_texts([job], findings, "drawing the curves that you believe in")
    if job.succeeded and not findings:
        texts["status"] = [
            Line("The thin curves are what your statements imply. The band holds 90% of them.", "aside")
        ]
    return texts


def for_a_guest(findings: Sequence[Finding]) -> list[Finding]:
    """They can change only their statements. A finding that asks for more is told only if it is invalid."""

    def is_theirs(finding: Finding) -> bool:
        return finding.remedy is None or all(path.startswith("beliefs.") for path in finding.remedy.changes)

    return [
        each if is_theirs(each) else replace(each, remedy=None)
        for each in findings
        if is_theirs(each) or each.severity == "invalid"
    ]


def _in_a_crowd(jobs: Sequence[Job[Result]], found: Sequence[Finding], speaker: str | None) -> list[Line]:
    """The findings, of which the cautions about others than the speaker come as one line."""
    others = [
        each
        for each in found
        if each.severity != "invalid" and each.evidence.get("expert", speaker) != speaker
    ]
    lines = status_texts(jobs, [each for each in found if each not in others], "")["findings"]
    if names := list(dict.fromkeys(each.evidence["expert"] for each in others if each.severity == "caution")):
        text = f"There are cautions about the statements of {listed(names)}. Choose an expert to read theirs."
        lines.append(Line(text, "finding warning caution"))
    return lines


def _score(result: Result) -> list[Line]:
    """Of a guess whose rows are shown."""
    alone = result.data_alone
    if not (alone and alone.done and alone.method != "map" and result.prior.done):
        return []
    if (scores := _scores.get(result.prior)) is None:
        scores = _scores[result.prior] = scores_of({"": (1.0, result.prior)}, result.free, alone)
    return [Line(own_score_text(scores.pool, scores.blank, result.scene), "score", MEANING)]


def _just_begun(draws: Draws | None) -> bool:
    if draws is None or draws.method != "hmc" or draws.done or draws.pooled:
        return False
    # A formula has many draws at once, and is soon past its tuning.
    return len(draws.iterations) < 4 or (draws.scouted is not None and draws.phase == "tuning")


def _progress(result: Result | None, shown: str) -> str:
    draws = result.distributions.get(shown) if result else None
    if result is not None and draws is None:  # the run has gone on with the posterior
        return "a large table's prior is not sampled: show the posterior"
    if result is None or draws is None or not draws.ready:
        has_pad = result is not None and result.scene.numeric_names
        return "starting: faint draws have not met the beliefs or the data yet" if has_pad else "starting"
    waiting = [name for name, each in result.distributions.items() if not each.done]
    if shown not in waiting:
        return f"{shown} settled, {f'{waiting[0]} still settling' if waiting else 'still checking'}"
    if draws.approximation and not draws.laplace:
        return f"still settling, about {draws.approximation.progress:.0%} done"
    return "usable, still settling" if draws.usable else "still settling"


def _report_progress(jobs: Sequence[Job[Result]]) -> Iterator[str]:
    for job in jobs[1:]:
        if job.finished or job.blocked:
            continue
        result = job.latest
        sweep = result.scene.evaluation.sweep if result and result.scene.evaluation else None
        if result and result.report and sweep:
            yield f"sweeping, {len(result.trials)} of {len(sweep.strengths) * sweep.restarts} fits"
        else:
            yield "scoring"


def _card(model: Model, result: Result | None, index: int, shown: str) -> Iterator[Line]:
    if (facts := model.fields[index].facts) is not None:
        yield Line(f"The guide predicts {facts['predicts']} with {score_text(facts)}.", "aside")
    yield _holds(result, index, shown)
    if result and result.verdicts:
        verdict = result.verdicts[index]
        yield Line(verdict.text, "warning" if verdict.name == "contradicted" else "holds")
    if result and (influence := result.influences[index]):
        yield Line(influence_text(influence._asdict(), model.scene.output.unit), "holds")


def _holds(result: Result | None, index: int, shown: str) -> Line:
    if result is None or (share := result.share(shown, index)) is None:
        return Line("counting…", "holds")
    belief = result.scene.beliefs[index]
    whose = f"{belief.expert}'s" if belief.expert else "the pooled" if len(result.experts) > 1 else "the"
    # Level draws pass for falling ones, though the formula has no fall in it.
    if any(
        each.kind is Code.BELIEF_OUT_OF_REACH and each.evidence["beliefs"] == [index + 1]
        for each in result.findings
    ):
        return Line(f"{result.model.kind.noun} cannot do this", "warning")
    if belief.probability and belief.imposed:
        if result.tilt(index) is None and not result.prior.done:
            return Line("finding its strength…", "holds")
        text = f"holds in {result.share('prior', index) or 0:.0%} of {whose} prior"
        if shown == "posterior":
            text += f", and {share:.0%} with the data"
        return Line(text, "holds")
    text = f"holds in {share:.0%} of {f'{whose} draws' if len(result.experts) > 1 else 'draws'}"
    if result.distributions[shown].method == "map":
        text = "holds in the best fit" if share else "does not hold in the best fit"
        return Line(text if belief.imposed else f"{text}, and is not imposed", "holds")
    without = result.share(f"{shown}_without_beliefs", index)
    if not result.scene.beliefs[index].imposed:
        text += ", though not imposed"
    elif without is not None:
        text += f" ({without:.0%} without beliefs)"
    meaning = kind_of(belief).test_in_words(belief, result.scene)
    return Line(text, "holds", f"A draw from {whose} {shown} holds if it {meaning}.")


def tab_lines(tab: str | None, result: Result | None) -> Iterator[Line]:
    """What is said under the open tab's plot."""
    if tab is None or result is None:
        return
    model = result.model
    if tab == "convergence":
        for name, draws in result.distributions.items():
            yield Line(f"{name.capitalize()}: {' · '.join(figures(draws))}", "aside")
    if tab == "check":
        yield from map(Line, fit_lines(result.fit_figures) if result.fit_figures else ())
        yield from map(
            Line,
            spread_lines(subjects_summary(result.posterior)) if result.checked and result.posterior else (),
        )
        yield from map(Line, result.comparison.lines if result.comparison else ())
    if (report := result.report) is None:
        return
    if tab == "fit":
        yield from map(Line, score_lines(report.metrics))
        rows = f"{len(model.data):,} rows fitted and {len(model.data.held_out):,} held out"
        yield Line(f"{rows}. By {NAMES[model.method]}, {model.method_reason}.", "aside")
    if tab in ("effects", "predictions"):
        yield Line(_EFFECTS if tab == "effects" else _NEW_ROWS)
        yield from [Line(LAPLACE_NOTE)] if model.method == "map" else ()
    if tab == "groups" and report.groups:
        yield from map(Line, gap_lines(report.groups))
        yield Line("A small invariance error does not by itself make a model fair.")
    if tab in ("sweep", "groups") and result.trials:
        yield Line(sweep_method([trial.figures for trial in result.trials]), "aside")


def named_prior_lines(result: Result | None, on_ready: Callable[[], None]) -> list[Line]:
    """The named priors. Their fit takes a second, so it runs on a thread and then calls `on_ready`."""
    waiting = [Line("They come once the prior is complete.", "aside")]
    if result is None or not result.model.family.priors or not result.prior.done:
        return waiting
    if (text := _named_priors.get(result.model)) is None:
        text = _named_priors[result.model] = _fitter.submit(lambda: (result.named_priors or {})["text"])
    if not text.done():
        text.add_done_callback(lambda _: on_ready())
        return waiting
    return _as_table(text.result())


def _as_table(text: str) -> list[Line]:
    """The lines that define a parameter become rows."""
    lines = [Line("", button=("Copy", {"copy": text}, "All of it, as text for a paper or a protocol."))]
    for defines, group in groupby(text.splitlines(), lambda line: bool(_DEFINITION.fullmatch(line))):
        own = list(group)
        rows = [found.groups() for line in own if (found := _DEFINITION.fullmatch(line))]
        lines += (
            table_lines(["Parameter", "Prior", "Median", "90% between"], rows) if defines else map(Line, own)
        )
    return lines
