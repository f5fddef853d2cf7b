"""A line of text for the page. The browser sets it as text, so users' words cannot become markup."""

from typing import NamedTuple


class Line(NamedTuple):
    text: str
    style: str = "plain"  # the classes pp-<word> of assets/page.css
    tip: str = ""


def sentence(text: object) -> str:
    """`str.capitalize` would lower the user's own capitals."""
    return str(text)[:1].upper() + str(text)[1:]


def failure(cause: str | None) -> Line:
    why = f": {cause.rstrip('.')}" if cause else ", and the server's log says why"
    return Line(f"The run failed{why}. Undo the last change to go on.", "bad")


def status_lines(status: Line, finished: bool, queued: bool) -> list[Line]:
    text = status.text + " · waiting its turn, as others are using the server" * queued
    return [Line(text, f"status {status.style}{'' if finished else ' active'}")]
