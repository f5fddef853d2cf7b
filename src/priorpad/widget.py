"""The pad as an anywidget, the output that a saved notebook keeps of it, and the name of its cell.

assets/pad/notebook.js is the other end of its messages.
"""

import asyncio
import atexit
import inspect
import json
import linecache
import os
import secrets
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from time import monotonic
from typing import Any

import anywidget
from IPython import get_ipython
from IPython.display import DisplayHandle, display
from markupsafe import Markup

from priorpad.assets import ROOT
from priorpad.core.errors import InputError
from priorpad.core.loading import SceneSource, load
from priorpad.core.scene import AnyScene
from priorpad.core.wording import counted
from priorpad.dashboard.export.offline_html import render
from priorpad.dashboard.notebook import FrameSender, PadSession, SavedEdits
from priorpad.dashboard.server import static_files
from priorpad.dashboard.server.models import wait_for_compilers
from priorpad.figures import figure

_FOLDER = ROOT / "pad"
_EXIT_SECONDS = 5
_RESTORED = "What was drawn here before has been brought back. Undo gives the scene as the code has it."
_last_cell_run: list[Any] = [None, 0]  # a run of a cell, and how often it has asked


class Pad(anywidget.AnyWidget):
    """The pad in a notebook, as `priorpad.pad` makes it. `scene` and `result` follow what is drawn."""

    _esm = (_FOLDER / "loader.js").read_text(encoding="utf-8")
    _css = "".join(
        (_FOLDER / f"{name}.css").read_text(encoding="utf-8") for name in ("pad", "texts", "notebook")
    )

    def __init__(self, scene: AnyScene, code: Callable[..., str]) -> None:
        self._sender = FrameSender(
            lambda: self._session.compose, lambda text: self.send({"frames": text}), self._ask_for_picture
        )
        self._session = PadSession(scene, self._sender.notify, code)
        self._code = code
        self._views: set[str] = set()
        self._saved_output = SavedOutput()
        self._picture_of: object = None
        self._cells_loop: asyncio.AbstractEventLoop | None = None
        self._cell = _next_cell_name()
        self._saved_edits: list[SavedEdits] = []  # for each scene that code has given
        self._restore_edits()
        super().__init__()
        self.on_msg(self._receive)
        self._sender.start()
        atexit.register(self._stop_work)

    @property
    def scene(self) -> AnyScene:
        """The scene as drawn now. Set it to anything that `priorpad.load` takes; Undo takes that back."""
        scene: AnyScene = self._session.editor.document
        return scene

    @scene.setter
    def scene(self, source: SceneSource) -> None:
        self._session.open(load(source))
        self._restore_edits()

    @property
    def result(self) -> Any:
        """The present scene's result, as `priorpad.run` gives it. It waits for the run to end."""
        result = self._session.result()
        self._save_picture()
        return result

    def to_python(self) -> str:
        """The present scene as code.

        Returns:
            Python source that opens a pad on it again.
        """
        return self._code(self.scene)

    def close(self) -> None:
        """Removes the pad and stops its work. Its last picture takes its place."""
        if hasattr(self, "_session"):  # a refused scene leaves none
            self._sender.close()
            if self._cells_loop is not None and threading.current_thread() is threading.main_thread():
                self._save_picture()
            self._session.stop()
            atexit.unregister(self._stop_work)
            super().close()

    def __repr__(self) -> str:
        return f"priorpad.pad with {counted(len(self.scene.beliefs), 'belief')}"

    def _ipython_display_(self) -> None:
        """The pad, and the output that outlasts the kernel."""
        display(self._repr_mimebundle_()[0], raw=True)  # type: ignore[index]
        self._saved_output.display()
        with suppress(RuntimeError):  # a terminal has no loop, and shows no picture
            self._cells_loop = asyncio.get_running_loop()
        self._sender.notify()

    def _receive(self, _: object, message: dict[str, Any], buffers: object) -> None:
        match message:
            case {"type": "load", "plotly": wanted}:
                plotly = [static_files.plotly_js()] if wanted else []
                self.send({"modules": _modules(), "still": self._saved_output.name}, plotly)
            case {"type": "shown", "view": view, "dark": dark}:
                self._views.add(view)
                self._session.dark = bool(dark)
                self._session.refresh()
                self._sender.resend_all()
            case {"type": "gone", "view": view}:
                self._views.discard(view)
                if not self._views:
                    self._sender.watched = False
                    self._session.stop()
            case {"type": "outbox", "outbox": outbox}:
                self._sender.edited()
                self._session.take(outbox)
                self._save_edits()
                self.send({"alive": True})
            case {"type": "ping"}:
                self.send({"alive": True})
            case {"type": "painted"}:
                self._sender.painted()

    def _restore_edits(self) -> None:
        """After code has set the scene: bring back what an earlier pad in this cell drew on it."""
        self._given = self._last_saved = self.scene
        self._saved_output.show(code="", picture={})
        self._picture_of = None
        if self._cell is None:
            return
        saved = SavedEdits(self._cell, self._given)
        # Code that goes back to an earlier scene does so on purpose.
        if any(each.path == saved.path for each in self._saved_edits):
            saved.write(self._given)
        self._saved_edits.append(saved)
        if (drawn := saved.read()) is not None:
            with suppress(InputError):
                self._session.open(drawn, _RESTORED)
            self._save_edits()

    def _save_edits(self) -> None:
        """To disk and to the saved output, at once, as the kernel may end before the run does."""
        if (scene := self.scene) == self._last_saved:
            return
        self._last_saved = scene
        if self._saved_edits:
            self._saved_edits[-1].write(scene)
        drew_rows = getattr(scene, "data", None) != getattr(self._given, "data", None)
        self._saved_output.show(code=self._code(scene, with_rows=drew_rows), picture={})
        self._picture_of = None

    def _ask_for_picture(self) -> None:
        """Matplotlib's settings are global, so it is drawn on the cells' own thread, between two cells."""
        if self._cells_loop is not None and not self._cells_loop.is_closed():
            self._cells_loop.call_soon_threadsafe(self._save_picture)

    def _save_picture(self) -> None:
        job = self._session.job
        choices = self._session.editor.choices
        if not self._saved_output.handles or (job, choices) == self._picture_of:
            return
        if not job.finished or job.retired or job.failed:
            return
        result: Any = job.latest
        with suppress(InputError):  # a run with no samples has no picture
            picture = figure(result, **choices).bundle()
            if job is self._session.job:
                self._saved_output.show(picture=picture)
                self._picture_of = job, choices

    def _stop_work(self) -> None:
        self._sender.close()
        self._session.stop()


@atexit.register
def _wait_for_threads() -> None:
    """JAX aborts the process if a thread is still computing when Python ends, also that of a closed pad."""
    wait_for_compilers()
    deadline = monotonic() + _EXIT_SECONDS
    for thread in threading.enumerate():
        if thread.name in ("priorpad-run", "priorpad-feed"):
            thread.join(max(deadline - monotonic(), 0))


@cache
def _modules() -> str:
    return json.dumps({path.name: path.read_text(encoding="utf-8") for path in _FOLDER.glob("*.js")})


class SavedOutput:
    """A pad's second output, which a saved notebook holds: its picture, and what was drawn as code.

    The live pad hides it by its CSS class, `name`.
    """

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
        """Update it. `picture` is a MIME bundle, and empty while the present scene has none."""
        with self._lock:
            self._code = self._code if code is None else code
            self._picture = picture
            for handle in self.handles:
                handle.update(self._bundle(), raw=True)

    def _bundle(self) -> dict[str, str]:
        picture = self._picture
        html = render(
            "saved_output", name=self.name, picture=Markup(picture.get("text/html", "")), code=self._code
        )
        text = "\n\n".join(filter(None, [picture.get("text/plain"), self._code]))
        return picture | {"text/html": html, "text/plain": text}


def _next_cell_name() -> str | None:
    """A name for the running cell, which it has again under the next kernel.

    Each call in one run of a cell gets another. It is None outside a notebook that someone is editing.
    """
    if (found := _jupyter_cell() or _marimo_cell()) is None:
        return None
    name, run = found
    _last_cell_run[:] = run, _last_cell_run[1] + 1 if run == _last_cell_run[0] else 0
    return f"{name} {_last_cell_run[1]}"


def _jupyter_cell() -> tuple[str, object] | None:
    """The cell's name, and a value that tells this run of it from others."""
    request = getattr(get_ipython(), "parent_header", None) or {}
    if cell := request.get("metadata", {}).get("cellId"):
        # A copy of a notebook has the same cells.
        return f"{os.environ.get('JPY_SESSION_NAME')} {cell}", request["header"]["msg_id"]
    return None


def _marimo_cell() -> tuple[str, object] | None:
    """Likewise. marimo's cells have no stable id, but no two have the same source. None in an app."""
    if "marimo" not in sys.modules or sys.modules["marimo"].app_meta().mode != "edit":
        return None
    frame = inspect.currentframe()
    while frame and not (frame.f_code.co_name == "<module>" and "__marimo__" in frame.f_code.co_filename):
        frame = frame.f_back
    if frame is None:
        return None
    return f"{frame.f_globals.get('__file__')} {linecache.getlines(frame.f_code.co_filename)}", frame
