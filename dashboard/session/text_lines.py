"""A line of text for the page. The browser sets it as text, so users' words cannot become markup."""

import re
from typing import NamedTuple

from priorpad.core.findings import Code
from priorpad.core.results.result import Result
from priorpad.core.results.summary import fit_lines

_PLACE = re.compile(r"[a-z_]+(\[\d+]|\.\w+)*(?=: )")
# Where the control that sets a key has another name.
_CONTROLS = {
    "(range|normal) 1": r"\1, first number",
    "(range|normal) 2": r"\1, second number",
    r"network\.hidden( \d+)?": "units in each hidden layer",
    "weight_sd": "one σ for all weights",
    "linear_below": "logarithmic from",
    "max_iterations": "budget",
    r"(inference|network|model|evaluation|simulator)\.(\w+)": r"\2",
    "inference": "sampler",
    "epsilon": "ε",
    "holdout": "hold out",
    "probability": "how sure",
    "low": "at least",
    "high": "at most",
    "(width|height)_mm": r"\1",
    "x_label": "label across",
    "y_label": "label up",
}


class Line(NamedTuple):
    text: str
    style: str = "plain"  # the classes pp-<word> of assets/page.css
    tip: str = ""


def sentence(text: object) -> str:
    """`str.capitalize` would lower the user's own capitals, and ε is no Ε."""
    first = str(text)[:1]
    return (first.upper() if first.isascii() else first) + str(text)[1:]


def in_words(error: object) -> str:
    """A message for the page. Its place is written in a scene's keys, which count from 0."""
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


def settled(result: Result, figures: list[str]) -> Line:
    """The status of a run that has converged. A fault of the fit takes the place of the sampler's figures."""
    if (fault := next((each for each in result.findings if each.brief), None)) is None:
        return Line(" · ".join(["settled", *figures]), "good")
    return Line(
        f"settled, but {fault.brief}", "doubt adoptable" if fault.kind is Code.WRONG_NOISE else "doubt"
    )


def check_lines(result: Result | None) -> list[Line]:
    """The figures that go with the plot of the fit's check."""
    fit = result and result.fit_figures
    comparison = result and result.comparison
    return [
        Line(text) for text in [*(fit_lines(fit) if fit else ()), *(comparison.lines if comparison else ())]
    ]


def status_lines(status: Line, finished: bool, queued: bool) -> list[Line]:
    text = f"{status.text} · waiting its turn, as others are using the server" if queued else status.text
    style = status.style if finished else f"{status.style} active"
    return [Line(text, f"status {style}")]
