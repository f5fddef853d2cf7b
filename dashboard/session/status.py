"""Live text for the page and the notebook: a run's status, its findings, and messages in the page's words.

The browser sets each line as text, so users' words cannot become markup.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from priorpad.core.findings import Finding, Remedy

from ..server.jobs import Job

_PLACE = re.compile(r"[a-z_]+(\[\d+]|\.\w+)*(?=: )")
# Where the control that sets a key has another name.
_CONTROLS = {
    "(range|normal) 1": r"\1, first number",
    "(range|normal) 2": r"\1, second number",
    r"network\.hidden( \d+)?": "units in each hidden layer",
    "weight_sd": "one σ for all weights",
    "linear_below": "logarithmic from",
    "max_iterations": "budget",
    r"(inference|smooth|network|model|evaluation|simulator)\.(\w+)": r"\2",
    "inference": "sampler",
    "epsilon": "ε",
    "holdout": "hold out",
    "probability": "how sure",
    "low": "at least",
    "high": "at most",
    "(width|height)_mm": r"\1",
}


class Line(NamedTuple):
    text: str
    style: str = "plain"  # the classes pp-<word> of assets/pad/texts.css
    tip: str = ""
    button: tuple[str, object, str] | None = None  # its label, the key that it sends back, and its tip


def table_lines(head: Sequence[str], rows: Iterable[Sequence[str]]) -> list[Line]:
    def joined(cells: Sequence[str]) -> str:
        return "\t".join(cell.replace("\t", " ") for cell in cells)

    return [Line(joined(head), "cells head"), *(Line(joined(row), "cells") for row in rows)]


Texts: TypeAlias = dict[str, list[Line]]  # by the name of the slot that they go into


def sentence(text: object) -> str:
    """With a capital first letter. `str.capitalize` would lower the others, and turn ε into Ε."""
    first = str(text)[:1]
    return (first.upper() if first.isascii() else first) + str(text)[1:]


def in_words(error: object) -> str:
    """An error for the page: its scene keys become the controls' names, and indices count from 1."""
    text = re.sub(r"\brows\[(\d+)]", lambda found: f"row {int(found[1]) + 1}", str(error))
    if found := _PLACE.match(text):
        place = re.sub(r"(\w+?)s?\[(\d+)]", lambda step: f"{step[1]} {int(step[2]) + 1}", found[0])
        for key, words in _CONTROLS.items():
            place = re.sub(rf"\b{key}(?![a-z_])", words, place)
        text = place.replace("_", " ").replace(".", ", ") + text[found.end() :]
    return sentence(text)


def failure(cause: str | None) -> Line:
    why = f". {in_words(cause).rstrip('.')}" if cause else ", and the server's log says why"
    return Line(f"The run failed{why}. Undo the last change to go on.", "bad")


def status_texts(
    jobs: Sequence[Job[Any]], findings: Sequence[Finding], progress: str, figures: Iterable[str] = ()
) -> Texts:
    """The status line and the findings below it. The tick is green only if nothing stands against the answer.

    Args:
        jobs: The scene's run, and any that goes on from it.
        findings: What the checks have found so far.
        progress: What to say until the scene's run has ended.
        figures: Diagnostics, which follow the verdict.
    """
    run = jobs[0]
    severities = {finding.severity for finding in findings}
    if "invalid" in severities:
        verdict = Line("not settled: do not rely on it", "bad")
    elif not run.succeeded:
        verdict = Line(progress, "busy")
    elif "caution" in severities:
        briefs = [each.brief for each in findings if each.severity == "caution" and each.brief]
        verdict = Line(f"settled, but {briefs[0] if briefs else 'see below'}", "doubt")
    else:
        verdict = Line("settled", "good")
    text = " · ".join([verdict.text, *figures])
    if any(job.paused for job in jobs):
        text = f"paused · {text}"
    if any(job.queued for job in jobs):
        text += " · waiting its turn, as others are using the server"
    status = failure(run.cause) if run.failed else verdict._replace(text=text)
    active = "" if run.failed or all(job.finished for job in jobs) else " active"
    # Remedies go first, so that their buttons are on the first screen.
    ordered = sorted(findings, key=lambda each: (each.severity == "note", each.remedy is None))
    return {
        "status": [Line(status.text, f"status {status.style}{active}")],
        "findings": [_finding_line(finding) for finding in ordered],
    }


def _finding_line(finding: Finding) -> Line:
    remedy = finding.remedy
    style = "finding note" if finding.severity == "note" else f"finding warning {finding.severity}"
    tip = "Make this change, and run again. Undo takes it back."
    return Line(finding.text, style, button=(remedy.label, remedy_key(remedy), tip) if remedy else None)


def remedy_key(remedy: Remedy) -> str:
    """What its button sends back. That only picks among the run's own remedies, and is never applied."""
    return repr(remedy)
