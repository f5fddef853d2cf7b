"""The live texts of the sketch page: whether to trust the run, its warnings, and how often beliefs hold."""

from priorpad.core.beliefs.kinds import kind_of
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.questions.answers import answer_lines
from priorpad.core.results.result import Result
from priorpad.core.results.summary import figures, influence_text, weight_lines

from ...server.jobs import Job
from ...session.text_lines import Line, check_lines, failure, settled, status_lines


def texts(model: Model, job: Job[Result], shown: str) -> dict[str, list[Line]]:
    """By the name of the slot on the page that each goes into."""
    finished = job.finished
    result = job.latest
    status = _status(job, result, shown)
    # Counting would hold up the first frames after a stroke.
    counted = result if result and (job.paused or not _just_begun(result.distributions.get(shown))) else None
    return {
        "status": status_lines(status, finished, job.queued),
        "warnings": [Line(each.text, "warning") for each in (result or model).findings],
        "details": [
            Line(f"{name.capitalize()}: {' · '.join(figures(draws))}", "aside")
            for name, draws in (result.distributions.items() if result else ())
        ],
        "experts": [Line(text) for text in weight_lines(result.expert_weights if result else ())],
        "check": check_lines(result),
        "answers": [
            Line(line)
            for text in model.scene.questions or ()
            for line in (answer_lines(text, counted.answers_so_far(text)) if counted else ())
        ]
        + _awaited(result),
        **{
            f"holds-{i}": [_holds(counted, i, shown), *_influence(counted, i)]
            for i in range(len(model.fields))
        },
    }


def _awaited(result: Result | None) -> list[Line]:
    waits = result and result.awaits_draws
    return [Line("drawing from the posterior, as one best fit cannot answer…", "aside")] if waits else []


def _just_begun(draws: Draws | None) -> bool:
    if draws is None or draws.method != "hmc" or draws.done or draws.pooled:
        return False
    # A formula has many draws at once, and is soon past its tuning.
    return len(draws.iterations) < 4 or (draws.scouted is not None and draws.phase == "tuning")


def _influence(result: Result | None, index: int) -> list[Line]:
    found = result.influences[index] if result else None
    return (
        [Line(influence_text(found._asdict()), "warning" if found.contradicted else "holds")] if found else []
    )


def _status(job: Job[Result], result: Result | None, shown: str) -> Line:
    """The verdict covers the prior and the posterior; the figures are those of the one that is shown."""
    if job.failed:
        return failure(job.cause)
    draws = result.distributions.get(shown) if result else None
    if result is not None and draws is None:  # HMC has given way to MAP
        return Line("a large table's prior is not sampled: show the posterior", "bad")
    if result is None or draws is None or not draws.ready:
        return Line(
            "paused" if job.paused else "starting: faint draws have not met the beliefs or the data yet",
            "busy",
        )
    waiting = [name for name, each in result.distributions.items() if not each.done]
    failed = [name for name, each in result.distributions.items() if each.done and not each.converged]
    if failed:
        verdict = f"not settled: do not rely on the {' or the '.join(failed)}"
        style = "bad"
    elif waiting:
        verdict = "still settling" if shown in waiting else f"{shown} ready, {waiting[0]} still settling"
        verdict = f"usable, {verdict}" if shown in waiting and draws.usable else verdict
        verdict = f"paused, {verdict}" if job.paused else verdict
        style = "busy"
    elif not result.valid:
        verdict = "not settled: the statements do not hold together"
        style = "bad"
    else:
        return settled(result, figures(draws)[:3])
    return Line(" · ".join([verdict, *figures(draws)[:3]]), style)


def _holds(result: Result | None, index: int, shown: str) -> Line:
    if result is None or (share := result.share(shown, index)) is None:
        return Line("counting…", "holds")
    belief = result.scene.beliefs[index]
    if belief.probability and belief.imposed:
        if result.tilt(index) is None and not result.prior.done:
            return Line("finding its strength…", "holds")
        text = f"holds in {result.share('prior', index) or 0:.0%} of the prior"
        if shown == "posterior":
            text += f", and {share:.0%} with the data"
        return Line(text, "holds")
    text = f"holds in {share:.0%} of draws"
    if result.distributions[shown].method == "map":
        text = "holds in the best fit" if share else "does not hold in the best fit"
        return Line(text if belief.imposed else f"{text}, and is not imposed", "holds")
    without = result.share(f"{shown}_without_beliefs", index)
    if not result.scene.beliefs[index].imposed:
        text += ", though not imposed"
    elif without is not None:
        text += f" ({without:.0%} without beliefs)"
    meaning = kind_of(belief).test_in_words(belief, result.scene)
    return Line(text, "holds", f"A draw from the {shown} holds if it {meaning}.")
