"""One pad in a notebook: its scene, its run, what its views are shown, and the thread that sends that."""

import threading
from collections.abc import Callable, Iterable, Mapping
from time import monotonic
from typing import Any

from priorpad.core.errors import InputError
from priorpad.core.scene import AnyScene, Scene

from ..plots.style import DARK, LIGHT
from ..server.channel import Compose, FramePart, next_message
from ..server.jobs import Job, Runner
from ..server.models import precompile
from ..session.controls import Control, button, cards_of, is_sliced, slice_controls, undo_buttons
from ..session.editor import AnyEditor, Inbox, Notice
from ..session.simulator_editor import SimulatorEditor
from ..session.sketch_editor import SketchEditor
from ..views.simulators import pad as simulator_pad
from ..views.simulators.live import SimulatorFrames
from ..views.sketch import gestures
from ..views.sketch.live import SketchFrames

_POLL_SECONDS = 0.1  # so that an interrupt is heard
_INTERIM_SECONDS = 0.5  # as on the page
# A busy kernel may hold the browser's answers back, so a frame is not waited for longer than this.
_ANSWER_SECONDS = 0.7
_REST_SECONDS = 0.6


class Desk:
    """Events and cells come on different threads, so all that touches the editor holds the lock."""

    def __init__(
        self, scene: AnyScene, on_change: Callable[[], None], code: Callable[[AnyScene], str]
    ) -> None:
        self._lock = threading.RLock()
        self._on_change = on_change
        self._code = code
        self._runner = Runner()
        self._inboxes: dict[str, Inbox] = {}
        self._controls: dict[str, Control] = {}
        self._shows_code = False
        self.dark = False
        self.editor: AnyEditor = _editor_for(scene)
        self.compose: Compose = dict
        self.job: Job[Any] = self.refresh()

    def open(self, scene: AnyScene, remark: str | None = None) -> None:
        """As a step that Undo takes back. A scene that cannot run raises InputError, and changes nothing."""
        with self._lock:
            fresh = _editor_for(scene)
            if type(fresh) is type(self.editor):
                self.editor.open(lambda: scene)
            else:
                fresh.revision = self.editor.revision + 1
                self.editor = fresh
            if remark is not None:
                self.editor.notice = Notice(remark, "pad")
            self.refresh()

    def take(self, outbox: Mapping[str, Any]) -> None:
        """The events of one surface of one view."""
        with self._lock:
            inbox = self._inboxes.setdefault(outbox["token"], Inbox(outbox["token"]))
            for event in inbox.take(outbox):
                self._handle(event)
            self.refresh()

    def result(self) -> Any:
        """That of the scene as it is when the wait ends."""
        while True:
            with self._lock:
                job = self.refresh() if self.job.retired else self.job
                if job.failed:
                    raise InputError(job.cause or "the run failed, and the log says why.")
            if job.succeeded:
                result: Any = job.latest
                return (
                    result.evaluated()
                    if getattr(result.scene, "tabular", False) and result.posterior
                    else result
                )
            job.wait(_POLL_SECONDS)

    def stop(self) -> None:
        """Until the next event or question."""
        with self._lock:
            self._runner.stop()

    def refresh(self) -> Job[Any]:
        """Follow the editor's scene, and publish what it looks like."""
        with self._lock:
            editor = self.editor
            palette = DARK if self.dark else LIGHT
            if isinstance(editor, SketchEditor):
                editor.open_tab(None)  # a notebook has code in their place
            jobs = self._runner.follow(editor.subjects, self._on_change)
            self.job = jobs[0]
            if isinstance(editor, SketchEditor):
                parts = SketchFrames(editor, palette, jobs).parts
                pad = gestures.pad_contents(editor, palette)
                surfaces = {"pad": pad}
                precompile(editor.model)
            else:
                assert isinstance(editor, SimulatorEditor)
                parts = SimulatorFrames(editor, palette, jobs).parts
                pad = simulator_pad.pad_contents(editor, palette)
                surfaces = {"regions": pad, "epsilon": simulator_pad.EPSILON_DIAL}
            pad |= {
                "revision": editor.revision,
                "notice": editor.notice and editor.notice.text,
                "usable": True,
            }
            spec = {"surfaces": surfaces, **self._panels()}
            self.compose = lambda: {"spec": FramePart(spec, lambda: spec), **parts()}
            self._on_change()
            return self.job

    def _handle(self, event: Mapping[str, Any]) -> None:
        editor = self.editor
        if event["type"] == "control":
            # One that was drawn for an earlier scene may mean something else by now.
            if (control := self._controls.get(event["id"])) is not None:
                _operate(control, event.get("value"))
                self._panels()
        elif event["type"] == "remedy":
            editor.take_remedy(event["key"], self._runner.findings(editor.model))
        elif isinstance(editor, SketchEditor):
            gestures.handle(editor, event)
        elif isinstance(editor, SimulatorEditor):
            simulator_pad.handle(editor, event)

    def _panels(self) -> dict[str, Any]:
        """For assets/pad/notebook.js."""
        editor = self.editor
        self._controls = {}
        tip = "Code that opens this scene again."
        as_python = button("As Python", tip, lambda: setattr(self, "_shows_code", not self._shows_code))
        return {
            "buttons": self._written([*undo_buttons(editor), as_python]),
            "slice": self._written(
                slice_controls(editor) if isinstance(editor, SketchEditor) and is_sliced(editor) else ()
            ),
            "cards": [
                {
                    "lines": card.lines,
                    "controls": self._written([*card.firmness, *card.values, *card.scope, card.delete]),
                }
                for card in cards_of(editor)
            ],
            "code": self._code(editor.document) if self._shows_code else None,
            "answered": {token: [each.acknowledged, each.attempt] for token, each in self._inboxes.items()},
        }

    def _written(self, controls: Iterable[Control]) -> list[dict[str, Any]]:
        """For assets/pad/controls.js, with the `id` by which each reports back. Options go by their names."""
        written = []
        for control in controls:
            key = repr((control.key or control.label, list(control.options)))
            self._controls[key] = control
            look = {name: getattr(control, name) for name in ("kind", "label", "short", "tip", "disabled")}
            value = control.chosen if control.options else control.value
            written.append(look | {"id": key, "options": list(control.options), "value": value})
        return written


def _operate(control: Control, value: Any) -> None:
    if control.kind == "button":
        control.act()
    else:
        control.act(control.options[value] if control.options else value)


def _editor_for(scene: AnyScene) -> AnyEditor:
    if isinstance(scene, Scene) and not scene.numeric_names:
        raise InputError("the pad needs a numeric input for its axis. priorpad.run takes categories alone.")
    return SketchEditor(scene) if isinstance(scene, Scene) else SimulatorEditor(scene)


class Feed:
    """The thread that sends a pad's frames, so that samples stream while other cells run."""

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
