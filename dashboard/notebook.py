"""The pad in a notebook's cell: its session, the thread that sends its frames, and its edits on disk.

It has the page's editors, frames and JavaScript, and no server.
"""

import hashlib
import json
import logging
import threading
from collections.abc import Callable, Mapping
from time import monotonic
from typing import Any

from priorpad.core.errors import InputError
from priorpad.core.loading import load
from priorpad.core.resources import cache_folder
from priorpad.core.scene import AnyScene, Scene

from .plots.style import DARK, LIGHT
from .server.channel import Compose, FramePart, next_message
from .server.jobs import Job, Runner
from .server.models import precompile
from .session.controls import ControlBoard, button, cards_of, is_sliced, slice_controls, undo_buttons
from .session.editor import AnyEditor, Inbox, Notice
from .session.model_controls import model_panel
from .session.simulator_editor import SimulatorEditor
from .session.sketch_editor import SketchEditor
from .views.simulators import pad as simulator_pad
from .views.simulators.live import SimulatorFrames
from .views.sketch import gestures
from .views.sketch.live import SketchFrames

_LOG = logging.getLogger(__name__)
_POLL_SECONDS = 0.1  # so that an interrupt is heard
_INTERIM_SECONDS = 0.5  # as on the page
# A busy kernel may hold the browser's answers back, so a frame is not waited for longer than this.
_ANSWER_SECONDS = 0.7
_IDLE_SECONDS = 0.6


class PadSession:
    """One pad's editor and run, and the frames that show them.

    Events and cells come on different threads, so all that touches the editor holds the lock.

    Args:
        on_change: Called from any thread when there is something new to show.
        code: Writes a scene as Python.
    """

    def __init__(
        self, scene: AnyScene, on_change: Callable[[], None], code: Callable[[AnyScene], str]
    ) -> None:
        self._lock = threading.RLock()
        self._on_change = on_change
        self._code = code
        self._runner = Runner()
        self._inboxes: dict[str, Inbox] = {}
        self._board = ControlBoard()
        self._shows_code = False
        self.dark = False
        self.editor: AnyEditor = _editor_for(scene)
        self.compose: Compose = dict
        self.job: Job[Any] = self.refresh()

    def open(self, scene: AnyScene, remark: str | None = None) -> None:
        """Open a scene as an undo step. One that cannot run raises InputError, and changes nothing."""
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
        """Handle the events in the outbox of one surface of one view."""
        with self._lock:
            inbox = self._inboxes.setdefault(outbox["token"], Inbox(outbox["token"]))
            for event in inbox.take(outbox):
                self._handle(event)
            self.refresh()

    def result(self) -> Any:
        """Wait for the result of the scene, following any edits that are made meanwhile."""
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
        """Stop the run, until the next event or call of `result`."""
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
            self._board.operate(event["id"], event.get("value"))
            self._panels()
        elif event["type"] == "remedy":
            editor.take_remedy(event["key"], self._runner.findings(editor.model))
        elif isinstance(editor, SketchEditor):
            gestures.handle(editor, event)
        elif isinstance(editor, SimulatorEditor):
            simulator_pad.handle(editor, event)

    def _panels(self) -> dict[str, Any]:
        """The buttons, slice controls, cards and model, for assets/pad/notebook.js."""
        editor = self.editor
        self._board.clear()
        tip = "Code that opens this scene again."
        as_python = button("As Python", tip, lambda: setattr(self, "_shows_code", not self._shows_code))
        return {
            "buttons": self._board.serialised([*undo_buttons(editor), as_python]),
            "slice": self._board.serialised(
                slice_controls(editor) if isinstance(editor, SketchEditor) and is_sliced(editor) else ()
            ),
            "cards": [
                {
                    "lines": card.lines,
                    "index": card.number - 1,
                    "controls": self._board.serialised(
                        [*card.firmness, *card.values, *card.scope, card.delete]
                    ),
                }
                for card in cards_of(editor)
            ],
            "model": self._model(editor) if isinstance(editor, SketchEditor) else None,
            "code": self._code(editor.document) if self._shows_code else None,
            "answered": {token: [each.acknowledged, each.attempt] for token, each in self._inboxes.items()},
        }

    def _model(self, editor: SketchEditor) -> dict[str, Any]:
        return {
            "title": f"Model: {editor.scene.model.name}",
            "items": self._board.serialised(model_panel(editor)),
        }


def _editor_for(scene: AnyScene) -> AnyEditor:
    if isinstance(scene, Scene) and not scene.numeric_names:
        raise InputError("the pad needs a numeric input for its axis. priorpad.run takes categories alone.")
    return SketchEditor(scene) if isinstance(scene, Scene) else SimulatorEditor(scene)


class FrameSender:
    """The thread that sends a pad's frames, so that samples stream while other cells run."""

    def __init__(
        self, compose: Callable[[], Compose], send: Callable[[str], None], on_idle: Callable[[], None]
    ) -> None:
        """`on_idle` is called once nothing has changed for a moment."""
        self.watched = False
        self._compose = compose
        self._send = send
        self._on_idle = on_idle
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

    def resend_all(self) -> None:
        """Send every part again, for a new view."""
        self._sent = {}
        self.watched = True
        self.notify()

    def close(self) -> None:
        self._closed = True
        self.notify()
        self.painted()

    def _work(self) -> None:
        while not self._closed:
            if not self._changed.wait(_IDLE_SECONDS):
                self._send_changes()  # an interim figure that was held back
                self._on_idle()
                self._changed.wait()
            self._changed.clear()
            self._send_changes()

    def _send_changes(self) -> None:
        if self._closed or not self.watched:
            return
        early = monotonic() < self._edited + _INTERIM_SECONDS
        if message := next_message(self._compose(), self._sent, early)[1]:
            self._painted.clear()
            self._send(message)
            self._painted.wait(_ANSWER_SECONDS)


class SavedEdits:
    """What was drawn in one cell, on disk, so that the cell brings it back under the next kernel.

    Only the keys that differ from the scene that the cell's code gave are stored, and so seldom any rows.
    """

    def __init__(self, cell: str, given: AnyScene) -> None:
        self._given = given
        name = hashlib.sha256(json.dumps([cell, given.to_dict()]).encode()).hexdigest()
        self.path = cache_folder("pads") / f"{name}.json"

    def write(self, scene: AnyScene) -> None:
        now, before = scene.parts, self._given.parts
        changed = {key for key in now | before if now.get(key) != before.get(key)}
        written = scene.model_dump(mode="json", include={*changed, "model"}, exclude_none=True)
        changes = {key: written.get(key) for key in changed}
        try:
            if not changes:
                self.path.unlink(missing_ok=True)
                return
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = self.path.with_suffix(".draft")
            draft.write_text(json.dumps(changes), encoding="utf-8")
            draft.replace(self.path)
        except OSError as error:
            _LOG.warning("What is drawn cannot be kept for the next kernel: %s", error)

    def read(self) -> AnyScene | None:
        """The scene with the saved edits, or None if there are none."""
        try:
            changes = json.loads(self.path.read_text(encoding="utf-8"))
            return load(self._changed(changes))
        except FileNotFoundError:
            return None
        except (OSError, ValueError) as error:
            _LOG.warning("What was drawn before, in %s, cannot be opened: %s", self.path, error)
            return None

    def _changed(self, changes: dict[str, Any]) -> dict[str, Any]:
        """The given scene's own parts are used where they can be, as only they hold Python's functions."""
        given = self._given
        if "beliefs" in changes:
            guides = {
                belief.id: {"guide": belief.guide} for belief in given.beliefs if callable(belief.guide)
            }
            changes["beliefs"] = [belief | guides.get(belief.get("id"), {}) for belief in changes["beliefs"]]
        return {key: part for key, part in (given.parts | changes).items() if part is not None}
