"""One pad's scene, its run, and what its views are shown. Knows no notebook."""

import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from priorpad.core.errors import InputError
from priorpad.core.scene import AnyScene, Scene

from ..plots.style import DARK, LIGHT
from ..server.channel import Compose, FramePart
from ..server.jobs import Job, Runner
from ..server.models import precompile
from ..session.editor import AnyEditor, Notice
from ..session.inbox import Inbox
from ..session.simulator_editor import SimulatorEditor
from ..session.sketch_editor import SketchEditor
from ..views.simulators import pad as simulator_pad
from ..views.simulators.live import SimulatorFrames
from ..views.sketch import events as sketch_events
from ..views.sketch import tools as sketch_tools
from ..views.sketch.live import SketchFrames
from .controls import Control, card_controls, card_title, slice_controls

_POLL_SECONDS = 0.1  # so that an interrupt is heard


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
        self._acts: dict[str, Callable[[Any], None]] = {}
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
                if job.finished:
                    return job.latest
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
            job = self._runner.follow([editor.model], self._on_change)[0]
            self.job = job
            if isinstance(editor, SketchEditor):
                job.focus = lambda: editor.view.main
                parts = SketchFrames(
                    editor.model, editor.revision, editor.view, palette, job, editor.last_draws
                ).parts
                pad = sketch_tools.pad_contents(editor, palette) | {"switches": sketch_tools.switches(editor)}
                surfaces = {"pad": pad}
                precompile(editor.model)
            else:
                assert isinstance(editor, SimulatorEditor)
                parts = SimulatorFrames(
                    editor, editor.model, editor.revision, editor.view, palette, job
                ).parts
                pad = simulator_pad.pad_contents(editor, palette) | {
                    "switches": simulator_pad.switches(editor)
                }
                surfaces = {"regions": pad, "epsilon": simulator_pad.EPSILON_DIAL}
            pad |= {
                "revision": editor.revision,
                "notice": editor.notice and editor.notice.text,
                "usable": True,
            }
            spec = {"surfaces": surfaces, **self._panels()}
            self.compose = lambda: {"spec": FramePart(spec, lambda: spec), **parts()}
            self._on_change()
            return job

    def _handle(self, event: Mapping[str, Any]) -> None:
        editor = self.editor
        if event["type"] == "control":
            # One that was drawn for an earlier scene may mean something else by now.
            if (act := self._acts.get(event["id"])) is not None:
                act(event.get("value"))
                self._panels()
        elif isinstance(editor, SketchEditor):
            sketch_events.handle(editor, event)
        elif isinstance(editor, SimulatorEditor):
            simulator_pad.handle(editor, event)

    def _panels(self) -> dict[str, Any]:
        editor = self.editor
        self._acts = {}
        buttons = [
            Control({"label": "Undo", "disabled": not editor.can_undo}, lambda _: editor.undo()),
            Control({"label": "Redo", "disabled": not editor.can_redo}, lambda _: editor.redo()),
            Control({"label": "As Python"}, lambda _: setattr(self, "_shows_code", not self._shows_code)),
        ]
        return {
            "buttons": self._drawn("pad", buttons),
            "slice": self._drawn("slice", slice_controls(editor)),
            "cards": [
                card_title(editor, belief, number)
                | {"controls": self._drawn(f"card {belief.id}", card_controls(editor, belief))}
                for number, belief in enumerate(editor.scene.beliefs, start=1)
            ],
            "code": self._code(editor.document) if self._shows_code else None,
            "answered": {token: [each.acknowledged, each.attempt] for token, each in self._inboxes.items()},
        }

    def _drawn(self, owner: str, controls: Iterable[Control]) -> list[dict[str, Any]]:
        looks = []
        for index, (look, act) in enumerate(controls):
            looks.append(look | {"id": repr((owner, index, look["label"], look.get("options")))})
            self._acts[looks[-1]["id"]] = act
        return looks


def _editor_for(scene: AnyScene) -> AnyEditor:
    if isinstance(scene, Scene) and not scene.numeric_names:
        raise InputError("the pad needs a numeric input for its axis. priorpad.run takes categories alone.")
    return SketchEditor(scene) if isinstance(scene, Scene) else SimulatorEditor(scene)
