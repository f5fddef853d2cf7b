"""A line of text for the page. The browser sets it as text, so users' words cannot become markup."""

from typing import NamedTuple


class Line(NamedTuple):
    text: str
    style: str = "plain"  # the classes pp-<word> of assets/page.css
    tip: str = ""


FAILED = Line("The run failed, and the server's log says why. Undo the last change to go on.", "bad")
