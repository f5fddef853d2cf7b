"""A pad's second output, which a saved notebook holds: its picture, and what was drawn as code."""

import secrets
import threading

from IPython.display import DisplayHandle, display
from markupsafe import Markup

from priorpad.dashboard.export.offline_html import render


class LastingOutput:
    """The live pad hides it by its class, `name`."""

    def __init__(self) -> None:
        self.name = f"pp-still-{secrets.token_hex(6)}"
        self.handles: list[DisplayHandle] = []
        self._code = ""
        self._picture: dict[str, str] = {}
        self._lock = threading.Lock()

    def display(self) -> None:
        with self._lock:
            if handle := display(self._bundle(), raw=True, display_id=True):
                self.handles.append(handle)

    def show(self, *, code: str | None = None, picture: dict[str, str]) -> None:
        """`picture` is by media type, and empty while there is none of the present scene."""
        with self._lock:
            self._code = self._code if code is None else code
            self._picture = picture
            for handle in self.handles:
                handle.update(self._bundle(), raw=True)

    def _bundle(self) -> dict[str, str]:
        picture = self._picture
        html = render(
            "lasting", name=self.name, picture=Markup(picture.get("text/html", "")), code=self._code
        )
        text = "\n\n".join(filter(None, [picture.get("text/plain"), self._code]))
        return picture | {"text/html": html, "text/plain": text}
