"""The pad as an anywidget. assets/pad/notebook.js is the other end of its messages."""

import atexit
import json
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import anywidget
from IPython.display import DisplayHandle, display

from priorpad.assets import ROOT
from priorpad.core.errors import InputError
from priorpad.core.loading import SceneSource, load
from priorpad.core.scene import AnyScene
from priorpad.dashboard.notebook.desk import Desk
from priorpad.dashboard.notebook.feed import Feed
from priorpad.dashboard.server import plotly_route
from priorpad.dashboard.server.precompile import wait_for_compilers

from .notebook import figure

_FOLDER = ROOT / "pad"
_EXIT_SECONDS = 5


class Pad(anywidget.AnyWidget):
    """Made by `priorpad.pad`."""

    _esm = (_FOLDER / "loader.js").read_text(encoding="utf-8")
    _css = "".join(
        (_FOLDER / f"{name}.css").read_text(encoding="utf-8") for name in ("pad", "texts", "notebook")
    )

    def __init__(self, scene: AnyScene, code: Callable[[AnyScene], str]) -> None:
        self._feed = Feed(
            lambda: self._desk.compose, lambda text: self.send({"frames": text}), self._keep_picture
        )
        self._desk = Desk(scene, self._feed.notify, code)
        self._code = code
        self._views: set[str] = set()
        self._still = f"pp-still-{secrets.token_hex(6)}"
        self._stills: list[DisplayHandle] = []
        self._pictured: object = None
        self._picturing = threading.Lock()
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
            self._desk.stop()
            atexit.unregister(self._wind_down)
            super().close()

    def __repr__(self) -> str:
        return f"priorpad.pad with {len(self.scene.beliefs)} belief(s)"

    def _ipython_display_(self) -> None:
        """The picture is an output of its own, which outlasts the kernel. The live pad hides it."""
        display(self._repr_mimebundle_()[0], raw=True)  # type: ignore[index]
        self._stills.append(display({"text/plain": ""}, raw=True, display_id=True))
        self._pictured = None
        self._feed.notify()

    def _receive(self, _: object, message: dict[str, Any], buffers: object) -> None:
        match message:
            case {"type": "load", "plotly": wanted}:
                plotly = [plotly_route.compressed()] if wanted else []
                self.send({"modules": _modules(), "still": self._still}, plotly)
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
            case {"type": "painted"}:
                self._feed.painted()

    def _keep_picture(self) -> None:
        with self._picturing, suppress(InputError):  # a run with no samples has no picture
            job = self._desk.job
            editor = self._desk.editor
            shown = job, editor.choices
            if not self._stills or shown == self._pictured or not job.finished or job.retired or job.failed:
                return
            result: Any = job.latest
            bundle = figure(result, **editor.choices).bundle(result.warnings, self._still)
            for still in self._stills:
                still.update(bundle, raw=True)
            self._pictured = shown

    def _wind_down(self) -> None:
        """JAX aborts the process if a thread is still computing when Python ends."""
        self._feed.close()
        self._desk.stop()
        self._desk.job.wait(_EXIT_SECONDS)
        wait_for_compilers()


@cache
def _modules() -> str:
    return json.dumps({path.name: path.read_text(encoding="utf-8") for path in _FOLDER.glob("*.js")})
