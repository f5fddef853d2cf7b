"""The thread that sends a pad's frames, so that samples stream while other cells run."""

import threading
from collections.abc import Callable
from time import monotonic

from ..server.channel import Compose, next_message

_INTERIM_SECONDS = 0.5  # as on the page
# A busy kernel may hold the browser's answers back, so a frame is not waited for longer than this.
_ANSWER_SECONDS = 0.7
_REST_SECONDS = 0.6


class Feed:
    def __init__(
        self, compose: Callable[[], Compose], send: Callable[[str], None], at_rest: Callable[[], None]
    ) -> None:
        """`at_rest` is called once nothing has changed for a moment."""
        self.watched = False
        self._compose = compose
        self._send = send
        self._at_rest = at_rest
        self._sent: dict[str, object] = {}
        self._changed = threading.Event()
        self._painted = threading.Event()
        self._edited = 0.0
        self._closed = False
        self._thread = threading.Thread(target=self._work, name="priorpad-feed", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def notify(self) -> None:
        self._changed.set()

    def edited(self) -> None:
        self._edited = monotonic()

    def painted(self) -> None:
        self._painted.set()

    def begin_again(self) -> None:
        """For a new view, which has seen nothing."""
        self._sent = {}
        self.watched = True
        self.notify()

    def close(self) -> None:
        self._closed = True
        self.notify()
        self.painted()

    def _work(self) -> None:
        while not self._closed:
            if not self._changed.wait(_REST_SECONDS):
                self._send_news()  # an interim figure that was held back
                self._at_rest()
                self._changed.wait()
            self._changed.clear()
            self._send_news()

    def _send_news(self) -> None:
        if self._closed or not self.watched:
            return
        early = monotonic() < self._edited + _INTERIM_SECONDS
        if message := next_message(self._compose(), self._sent, early)[1]:
            self._painted.clear()
            self._send(message)
            self._painted.wait(_ANSWER_SECONDS)
