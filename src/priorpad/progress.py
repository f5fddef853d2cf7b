"""A run's progress on standard error."""

import re
from time import monotonic
from types import TracebackType

from rich.console import Console
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from priorpad.core.wording import duration

_LOG_SECONDS = 2


class ProgressLine:
    """A line that is rewritten in a terminal. A log gets each new stage, and new counts only now and then."""

    def __init__(self, *, quiet: bool = False) -> None:
        self._console = Console(stderr=True, quiet=quiet)
        self._status = self._console.status("compiling")
        self._began = monotonic()
        self._logged = ""
        self._logged_at = 0.0

    def __enter__(self) -> "ProgressLine":
        self._status.start()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._status.stop()

    def say(self, text: str) -> None:
        """A line that stays."""
        self._console.print(Text(text), soft_wrap=True)

    def show(self, stage: str, seconds_left: float | None = None) -> None:
        """With the time that is left it has a bar too."""
        line = Table.grid(padding=(0, 1))
        if seconds_left is None:
            text = stage
            line.add_row(Text(text))
        else:
            spent = monotonic() - self._began
            text = f"{stage}; about {duration(max(round(seconds_left), 1))} left"
            line.add_row(ProgressBar(spent + seconds_left, spent, width=16), Text(text))
        self._status.update(line)
        news = _without_numbers(stage) != _without_numbers(self._logged)
        due = stage != self._logged and monotonic() - self._logged_at > _LOG_SECONDS
        if (news or due) and not (self._console.is_terminal or self._console.is_jupyter):
            self.say(text)
            self._logged = stage
            self._logged_at = monotonic()


def _without_numbers(text: str) -> str:
    return re.sub(r"[\d,.]", "", text)
