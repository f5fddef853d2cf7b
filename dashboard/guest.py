"""A guest's pad: a light page of its own, with one WebSocket for gestures and frames and no Streamlit.

Its editor holds the question's pad and nothing else, so there is nothing to leak before the reveal. The
browser keeps the draft and the guest's secret, and hands both back on every connection.
"""

import asyncio
import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from pydantic import Field
from starlette.status import WS_1013_TRY_AGAIN_LATER
from starlette.websockets import WebSocket, WebSocketDisconnect

from priorpad.core import limits
from priorpad.core.editing import edits
from priorpad.core.editing.answers import Answer
from priorpad.core.errors import InputError
from priorpad.core.evaluation.guesses import MEANING, own_score_text, score_text
from priorpad.core.loading.files import pack, parse_json
from priorpad.core.scene.fields import Part, ShortText, validate

from .plots.style import DARK, LIGHT
from .server.channel import Channel, FramePart
from .server.jobs import Runner
from .server.room_store import GONE, hashed, written
from .server.rooms import check_rate, room_of, store
from .session.controls import ControlBoard, cards_of, undo_buttons
from .session.editor import Inbox
from .session.sketch_editor import SketchEditor
from .session.status import Line, in_words, sentence
from .views.sketch import gestures
from .views.sketch.live import SketchFrames
from .views.sketch.texts import for_a_guest

_FOR_GOOD = 4000  # a code of our own for a closed socket, after which the browser does not try again
_MESSAGE_LENGTH = 1_000_000
_HELLO_SECONDS = 10
_GESTURES = ("draw", "reshape", "delete", "select", "undo", "redo")


class Hello(Part):
    """The browser's first message."""

    room: ShortText
    secret: str = Field(min_length=20, max_length=200)
    draft: tuple[Any, ...] | None = None  # their beliefs
    acknowledged: int = 0  # the last event that the draft has in it
    revision: int = 0
    dark: bool = False


class Guest:
    """Events and the room's news come on different threads, so all that touches the editor holds the lock."""

    def __init__(self, hello: Hello) -> None:
        self.room = room_of(hello.room)
        self.room.refresh()
        if self.room.status is None:
            raise InputError(GONE)
        self.channel = Channel()
        self._secret = hello.secret
        self._palette = DARK if hello.dark else LIGHT
        self._lock = threading.RLock()
        self._runner = Runner()
        self._board = ControlBoard()
        self._inbox = Inbox("guest", hello.acknowledged)
        self._refusal: str | None = None
        self._link: str | None = None
        self._has_left = False
        sent = self.room.sent_by(hashed(hello.secret))
        self.editor = SketchEditor(self.room.model_for(sent).scene if sent else self.room.question)
        with suppress(InputError):  # a draft that is damaged gives way to what was sent
            if hello.draft is not None:
                self.editor = SketchEditor(edits.change(self.room.question, beliefs=hello.draft))
        self.editor.revision = hello.revision + 1
        self.room.admit(self, limits.GUESTS)
        self.notify()

    def take(self, message: str) -> None:
        """The events in the pad's outbox."""
        if len(message) > _MESSAGE_LENGTH:
            raise InputError(f"a message may have {_MESSAGE_LENGTH:,} characters.")
        with self._lock:
            for event in self._inbox.take(json.loads(message)):
                self._refusal = self._link = None
                try:
                    check_rate(self._secret, "gestures", limits.GESTURES_A_MINUTE)
                    self._handle(event)
                except InputError as error:
                    self._refusal = in_words(error)
            self.notify()

    def leave(self) -> None:
        with self._lock:
            self._has_left = True
            self._runner.stop()
        self.room.leave(self)

    def _handle(self, event: Mapping[str, Any]) -> None:
        editor = self.editor
        match event:
            case {"type": "send", "name": str(name)}:
                answer = Answer.of(name, editor.scene.beliefs)
                check_rate(self._secret, "sendings", limits.SENDS_A_MINUTE)
                store().send(self.room.key, self._secret, answer)
                self.room.refresh()
            case {"type": "link", "name": str(name)}:
                expert = {"name": Answer.of(name, editor.scene.beliefs).name}
                self._link = urlencode(
                    {"scene": pack(edits.change(editor.scene, experts=[expert]).to_dict())}
                )
            case {"type": "control", "id": str(key)}:
                self._board.operate(key, event.get("value"))
            case {"type": "remedy", "key": key}:
                editor.take_remedy(key, for_a_guest(self._runner.findings(editor.model)))
            case {"type": kind} if kind in _GESTURES:
                gestures.handle(editor, event)

    def notify(self) -> None:
        """Follow the draft, or once the question is closed what was sent, and publish what it looks like."""
        with self._lock:
            if self._has_left:
                return
            room = self.room
            status = room.status
            sent = room.sent_by(hashed(self._secret))
            is_open = status is not None and status.state == "open"
            editor = self.editor
            if sent and not is_open:
                model = room.model_for(sent)
                editor = SketchEditor(model.scene, model=model)
                editor.revision = self.editor.revision
            jobs = self._runner.follow([editor.model], self.channel.notify)
            revealed = room.of_the_rows if room.is_revealed else None
            frames = SketchFrames(editor, self._palette, jobs, for_a_guest=True, revealed=revealed)
            pad = gestures.pad_contents(editor, self._palette) | {"switches": [], "usable": is_open}
            self._board.clear()
            spec = {
                "pad": pad | {"revision": editor.revision, "notice": editor.notice and editor.notice.text},
                "state": status.state if status else "gone",
                "buttons": self._board.serialised(undo_buttons(editor)[:1] if is_open else ()),
                "cards": [
                    {
                        "lines": card.lines,
                        "controls": self._board.serialised([*card.sureness, card.delete] * is_open),
                    }
                    for card in cards_of(editor)
                ],
                "name": sent and sent.name,
                "is_sent": self._is_sent(),
                "is_refused": self._refusal is not None,
                "lines": list(self._lines()),
                "answer": self.editor.scene.to_dict(),
                "link": self._link,
                "acknowledged": self._inbox.acknowledged,
                "attempt": self._inbox.attempt,
            }
            self.channel.publish(lambda: {"spec": FramePart(spec, lambda: spec), **frames.parts()})

    def _is_sent(self) -> bool:
        """Whether the store has the draft as it is."""
        sent = self.room.sent_by(hashed(self._secret))
        with suppress(InputError):
            return bool(
                sent
                and not sent.removed
                and written(Answer.of(sent.name, self.editor.scene.beliefs)) == sent.beliefs
            )
        return False

    def _lines(self) -> Iterator[Line]:
        """How things stand for this guest."""
        room = self.room
        sent = room.sent_by(hashed(self._secret))
        if self._refusal:
            yield Line(self._refusal, "refusal")
        if room.status is None:
            yield Line(sentence(GONE), "refusal")
        elif sent and sent.removed:
            yield Line("The host has taken your answer out.", "warning")
        elif room.status.state == "open":
            if self._is_sent():
                yield Line("Sent. You can change it until the host closes the question.", "status good")
            elif sent:
                yield Line("You have changed it since you sent it. Send it again.", "warning")
        elif sent is None:
            yield Line("The question was closed before you sent an answer.", "warning")
        elif not room.is_revealed:
            yield Line("The question is closed. This is the answer that you sent.", "status good")
        elif (scores := room.scores) is None or sent.name not in scores.guesses:
            yield Line("Here are the data. Your score is on its way.", "status busy")
        else:
            yield Line(own_score_text(scores.guesses[sent.name], scores.blank, room.question), "score")
            pool = score_text(scores.pool, room.question)
            yield Line(
                f"You are number {scores.rank(sent.name)} of {len(scores.guesses)}. The pool misses by "
                f"{pool}."
            )
            yield Line(MEANING, "aside")


async def connect(socket: WebSocket) -> None:
    """Serves one guest until they leave."""
    await socket.accept()
    guest = None
    try:
        first = await asyncio.wait_for(socket.receive_text(), _HELLO_SECONDS)
        guest = await asyncio.to_thread(_greeted, first)
        await guest.channel.serve(socket, guest.take)
    except* (WebSocketDisconnect, TimeoutError):
        pass
    except* InputError as errors:
        [error, *_] = errors.exceptions
        code = _FOR_GOOD if str(error) == GONE else WS_1013_TRY_AGAIN_LATER
        await socket.close(
            code, sentence(error).encode()[:123].decode(errors="ignore")
        )  # all that a frame holds
    except* (KeyError, IndexError, TypeError, ValueError):
        await socket.close(_FOR_GOOD, "The server could not read this page's message. Load the page again.")
    finally:
        if guest is not None:
            await asyncio.to_thread(guest.leave)


def _greeted(message: str) -> Guest:
    if len(message) > _MESSAGE_LENGTH:
        raise InputError(f"a message may have {_MESSAGE_LENGTH:,} characters.")
    return Guest(validate(Hello, parse_json(message.encode())))
