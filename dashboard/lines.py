"""A line of text for the page. The browser sets it as text, so users' words cannot become markup."""

from typing import NamedTuple


class Line(NamedTuple):
    text: str
    style: str = "plain"  # the classes pp-<word> of assets/page.css
    tip: str = ""


def failure(cause: str | None) -> Line:
    why = f": {cause.rstrip('.')}" if cause else ", and the server's log says why"
    return Line(f"The run failed{why}. Undo the last change to go on.", "bad")
