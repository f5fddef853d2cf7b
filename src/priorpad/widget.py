"""The pad as an anywidget. assets/pad/notebook.js is the other end of its messages."""

import asyncio
import atexit
import json
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from time import monotonic
from typing import Any

import anywidget
from IPython.display import display

from priorpad.assets import ROOT
from priorpad.core.errors import InputError
from priorpad.core.loading import SceneSource, load
from priorpad.core.scene import AnyScene
from priorpad.dashboard.notebook.desk import Desk, Feed
from priorpad.dashboard.notebook.kept_work import KeptWork
from priorpad.dashboard.server import static_files
from priorpad.dashboard.server.models import wait_for_compilers

from . import cell
from .lasting_output import LastingOutput
from .notebook import figure

_FOLDER = ROOT / "pad"
_EXIT_SECONDS = 5
_BROUGHT_BACK = "What was drawn here before has been brought back. Undo gives the scene as the code has it."


class Pad(anywidget.AnyWidget):
    """Made by `priorpad.pad`."""

    _esm = (_FOLDER / "loader.js").read_text(encoding="utf-8")
    _css = "".join(
        (_FOLDER / f"{name}.css").read_text(encoding="utf-8") for name in ("pad", "texts", "notebook")
    )

    def __init__(self, scene: AnyScene, code: Callable[..., str]) -> None:
        self._feed = Feed(
            lambda: self._desk.compose, lambda text: self.send({"frames": text}), self._ask_for_picture
        )
        self._desk = Desk(scene, self._feed.notify, code)
        self._code = code
        self._views: set[str] = set()
        self._lasting = LastingOutput()
        self._pictured: object = None
        self._cells_loop: asyncio.AbstractEventLoop | None = None
        self._cell = cell.next_name()
        self._kept: list[KeptWork] = []  # for each scene that code has given
        self._take_as_given()
        super().__init__()
        self.on_msg(self._receive)
        self._feed.start()
        atexit.register(self._wind_down)

    @property
    def scene(self) -> AnyScene:
        """As it is drawn now. It can be set to all that `priorpad.load` takes, as a step for Undo."""
        scene: AnyScene = self._desk.editor.document
        return scene

    @scene.setter
    def scene(self, source: SceneSource) -> None:
        self._desk.open(load(source))
        self._take_as_given()

    @property
    def result(self) -> Any:
        """That of the present scene, as `priorpad.run` gives it. It waits for the run to end."""
        result = self._desk.result()
        self._keep_picture()
        return result

    def to_python(self) -> str:
        """Code that opens the present scene again."""
        return self._code(self.scene)

    def close(self) -> None:
        """Removes the pad and stops its work. Its last picture takes its place."""
        if hasattr(self, "_desk"):  # a refused scene leaves none
            self._feed.close()
            if self._cells_loop is not None and threading.current_thread() is threading.main_thread():
                self._keep_picture()
            self._desk.stop()
            atexit.unregister(self._wind_down)
            super().close()

    def __repr__(self) -> str:
        return f"priorpad.pad with {len(self.scene.beliefs)} belief(s)"

    def _ipython_display_(self) -> None:
        """The pad, and the output that outlasts the kernel."""
        display(self._repr_mimebundle_()[0], raw=True)  # type: ignore[index]
        self._lasting.display()
        with suppress(RuntimeError):  # a terminal has no loop, and shows no picture
            self._cells_loop = asyncio.get_running_loop()
        self._feed.notify()

    def _receive(self, _: object, message: dict[str, Any], buffers: object) -> None:
        match message:
            case {"type": "load", "plotly": wanted}:
                plotly = [static_files.plotly_js()] if wanted else []
                self.send({"modules": _modules(), "still": self._lasting.name}, plotly)
            case {"type": "shown", "view": view, "dark": dark}:
                self._views.add(view)
                self._desk.dark = bool(dark)
                self._desk.refresh()
                self._feed.begin_again()
            case {"type": "gone", "view": view}:
                self._views.discard(view)
                if not self._views:
                    self._feed.watched = False
                    self._desk.stop()
            case {"type": "outbox", "outbox": outbox}:
                self._feed.edited()
                self._desk.take(outbox)
                self._keep_work()
                self.send({"alive": True})
            case {"type": "ping"}:
                self.send({"alive": True})
            case {"type": "painted"}:
                self._feed.painted()

    def _take_as_given(self) -> None:
        """The present scene is from code. What an earlier pad in this cell drew on it is brought back."""
        self._given = self._noted = self.scene
        self._lasting.show(code="", picture={})
        self._pictured = None
        if self._cell is None:
            return
        kept = KeptWork(self._cell, self._given)
        if any(each.path == kept.path for each in self._kept):  # the code has gone back to it on purpose
            kept.write(self._given)
        self._kept.append(kept)
        if (drawn := kept.read()) is not None:
            with suppress(InputError):
                self._desk.open(drawn, _BROUGHT_BACK)
            self._keep_work()

    def _keep_work(self) -> None:
        """At once, as the kernel may end before the run does."""
        if (scene := self.scene) == self._noted:
            return
        self._noted = scene
        if self._kept:
            self._kept[-1].write(scene)
        drew_rows = getattr(scene, "data", None) != getattr(self._given, "data", None)
        self._lasting.show(code=self._code(scene, with_rows=drew_rows), picture={})
        self._pictured = None

    def _ask_for_picture(self) -> None:
        """Matplotlib's settings are global, so it is drawn on the cells' own thread, between two cells."""
        if self._cells_loop is not None and not self._cells_loop.is_closed():
            self._cells_loop.call_soon_threadsafe(self._keep_picture)

    def _keep_picture(self) -> None:
        job = self._desk.job
        choices = self._desk.editor.choices
        if not self._lasting.handles or (job, choices) == self._pictured:
            return
        if not job.finished or job.retired or job.failed:
            return
        result: Any = job.latest
        with suppress(InputError):  # a run with no samples has no picture
            picture = figure(result, **choices).bundle()
            if job is self._desk.job:
                self._lasting.show(picture=picture)
                self._pictured = job, choices

    def _wind_down(self) -> None:
        self._feed.close()
        self._desk.stop()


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
