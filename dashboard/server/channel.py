"""Frames and live text reach the browser over a WebSocket of their own, as far as they have changed.

Sending them by timed Streamlit reruns took over a second under load, and made some clicks count twice.
The browser asks for the next message once it has painted the last, so a slow one skips frames and
nothing queues. A channel is found by a secret token that only its visitor's page is given.
"""

import asyncio
import json
import logging
import secrets
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

from starlette.routing import WebSocketRoute
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.websockets import WebSocket, WebSocketDisconnect

from priorpad.core.resources import cores

from ..plots.renderers.plotly_figure import encode

_FAULT = (
    "This could not be drawn, and the server's log says why. Choose another view, or undo the last change."
)
_UNSHOWN = {"status": [(_FAULT, "status bad", "")]}

_LOG = logging.getLogger(__name__)
# Painting an interim figure would hold up the real one, so it is sent only if that takes longer than this.
_INTERIM_SECONDS = 0.5
# The loop's own threads also prepare downloads, which can wait long for a run.
_builders = ThreadPoolExecutor(cores() + 4, "priorpad-frames")
_channels: WeakValueDictionary[str, "Channel"] = WeakValueDictionary()


@dataclass(frozen=True)
class FramePart:
    """One figure or set of texts. It is built and sent only when `shows` has changed."""

    shows: object  # all that the part depends on, compared by ==
    build: Callable[[], Any]  # gives what `encode` can write
    interim: bool = False  # a stand-in, such as the last scene's draws
    awaited: bool = False  # the samples that the visitor's last edit asked for


Compose: TypeAlias = Callable[[], Mapping[str, FramePart]]


def next_message(
    compose: Compose, sent: dict[str, object], early: bool
) -> tuple[Mapping[str, FramePart], str | None]:
    """Build the parts that have changed.

    Args:
        sent: What each part showed when it was last sent. It is brought up to date.
        early: Whether to hold interim parts back.

    Returns:
        All the parts, and a JSON object of the changed ones, or None if there are none.
    """
    try:
        every = compose()
    except Exception:
        _LOG.exception("A frame failed")
        every = {"texts": FramePart(_UNSHOWN, lambda: _UNSHOWN)}
    parts = {
        key: part
        for key, part in every.items()
        if key not in sent or (sent[key] != part.shows and not (early and part.interim))
    }
    sent.update({key: part.shows for key, part in parts.items()})
    built = [f"{json.dumps(key)}:{_built(key, part)}" for key, part in parts.items()]
    return every, "{" + ",".join(built) + "}" if built else None


def _built(key: str, part: FramePart) -> str:
    """The part as JSON, or a fault in its place, so that the other parts still arrive."""
    try:
        return encode(part.build())
    except Exception:
        _LOG.exception("The figure %r failed", key)
        return encode({"fault": _FAULT})


class Channel:
    """One visitor's WebSocket for frames. It lasts for as long as their session refers to it."""

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(24)
        self._compose: Compose = dict
        self._wake: Callable[[], object] | None = None
        self._answered = threading.Event()
        self._published = 0.0
        _channels[self.token] = self

    def publish(self, compose: Compose) -> None:
        """Set what the visitor sees from now on. `compose` runs on another thread."""
        self._compose = compose
        self._published = time.monotonic()
        self._answered = threading.Event()
        self.notify()

    def wait_for_answer(self) -> None:
        """Block briefly until the samples are painted, as Streamlit's rerun would take their cores."""
        if self._wake is not None:
            self._answered.wait(_INTERIM_SECONDS)

    def notify(self) -> None:
        """Wake the sender, as something may have changed. Safe to call from any thread."""
        with suppress(RuntimeError):  # the server has shut down
            wake = self._wake
            if wake is not None:
                wake()

    async def serve(self, socket: WebSocket, take: Callable[[str], None] | None = None) -> None:
        """Send JSON objects of the changed parts, one for each "next" from the browser, until it leaves.

        Its other messages go to `take`, on another thread.
        """
        changed = asyncio.Event()
        ready = asyncio.Event()
        loop = asyncio.get_running_loop()
        painting: list[threading.Event] = []

        async def send() -> None:
            sent: dict[str, object] = {}
            while True:
                await ready.wait()
                await changed.wait()
                changed.clear()
                answered = self._answered
                early = self._published + _INTERIM_SECONDS - time.monotonic()
                parts, message = await loop.run_in_executor(
                    _builders, next_message, self._compose, sent, early > 0
                )
                if early > 0 and any(part.interim for part in parts.values()):
                    loop.call_later(early, changed.set)
                awaited = any(part.awaited for part in parts.values())
                if message:
                    if awaited:
                        painting.append(answered)
                    ready.clear()
                    await socket.send_text(message)
                elif awaited:
                    answered.set()

        def wake() -> None:
            loop.call_soon_threadsafe(changed.set)

        self._wake = wake
        changed.set()
        ready.set()
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(send())
                while True:
                    if (text := await socket.receive_text()) != "next" and take is not None:
                        await loop.run_in_executor(_builders, take, text)
                        continue
                    while painting:
                        painting.pop().set()
                    ready.set()
        except* WebSocketDisconnect:
            pass
        finally:
            if self._wake is wake:  # or the browser has connected again already
                self._wake = None


async def _connect(socket: WebSocket) -> None:
    with suppress(WebSocketDisconnect, TimeoutError):
        await socket.accept()
        # The token comes as a message, since addresses end up in logs.
        first = await asyncio.wait_for(socket.receive(), 10)
        if first["type"] == "websocket.disconnect":
            return
        channel = _channels.get(first.get("text") or "")
        if channel is None:
            await socket.close(WS_1008_POLICY_VIOLATION)
        else:
            await channel.serve(socket)


# Under any base path.
ROUTE = WebSocketRoute("/{base:path}priorpad-live", _connect)
