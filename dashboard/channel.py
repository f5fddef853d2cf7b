"""Frames and live text reach the browser over a WebSocket of their own.

Sending them by timed Streamlit reruns took over a second under load, and made some clicks count twice.
The browser asks for the next message once it has painted the last, so a slow one skips frames and
nothing queues. A channel is found by a secret token that only its visitor's page is given.
"""

import asyncio
import json
import secrets
import time
from base64 import b64encode
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

# Frames come quickly just after an edit. Later they only refine, and would take the cores from the sampler.
_LIVELY_SECONDS = 1.0
_LIVELY_GAP, _CALM_GAP = 0.05, 0.3
# Painting an interim figure would hold up the real one, so it is sent only if that takes longer than this.
_INTERIM_SECONDS = 0.4
_channels: WeakValueDictionary[str, "Channel"] = WeakValueDictionary()


@dataclass(frozen=True)
class Part:
    """One figure or set of texts. It is built and sent only when `shows` has changed."""

    shows: object
    build: Callable[[], Any]
    interim: bool = False


class Channel:
    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(24)
        self._compose: Callable[[], Mapping[str, Part]] = dict
        self._wake: Callable[[bool], object] = lambda urgent: None
        self._published = 0.0
        _channels[self.token] = self

    def publish(self, compose: Callable[[], Mapping[str, Part]]) -> None:
        """Set what the visitor sees from now on. `compose` runs on another thread."""
        self._compose, self._published = compose, time.monotonic()
        self.notify(urgent=True)

    def notify(self, urgent: bool = False) -> None:
        """Something may have changed. Safe to call from any thread."""
        with suppress(RuntimeError):  # the server has shut down
            self._wake(urgent)

    async def serve(self, socket: WebSocket) -> None:
        changed, pressing, ready = asyncio.Event(), asyncio.Event(), asyncio.Event()
        loop = asyncio.get_running_loop()

        def wake(urgent: bool) -> None:
            changed.set()
            if urgent:
                pressing.set()

        async def send() -> None:
            sent: dict[str, object] = {}
            while True:
                await ready.wait()
                await changed.wait()
                changed.clear()
                pressing.clear()
                now = time.monotonic()
                due = now + (_LIVELY_GAP if now - self._published < _LIVELY_SECONDS else _CALM_GAP)
                early = now - self._published < _INTERIM_SECONDS
                if early:
                    changed.set()
                if message := await asyncio.to_thread(self._message, sent, early):
                    ready.clear()
                    await socket.send_text(message)
                with suppress(TimeoutError):
                    await asyncio.wait_for(pressing.wait(), due - time.monotonic())

        self._wake = lambda urgent: loop.call_soon_threadsafe(wake, urgent)
        changed.set()
        ready.set()
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(send())
                while True:
                    await socket.receive_text()
                    ready.set()
        except* WebSocketDisconnect:
            pass

    def _message(self, sent: dict[str, object], early: bool) -> str | None:
        parts = {
            key: part
            for key, part in self._compose().items()
            if key not in sent or (sent[key] != part.shows and not (early and part.interim))
        }
        sent.update({key: part.shows for key, part in parts.items()})
        return encode({key: part.build() for key, part in parts.items()}) if parts else None


def encode(value: Any) -> str:
    """JSON, with arrays in Plotly's binary form, which can hold the NaN that separates curves."""

    def typed_array(array: Any) -> dict[str, str]:
        content = b64encode(np.ascontiguousarray(array, dtype="<f8").tobytes()).decode()
        return {"dtype": "f8", "bdata": content, "shape": ",".join(map(str, array.shape))}

    return json.dumps(value, default=typed_array, allow_nan=False)


async def _connect(socket: WebSocket) -> None:
    with suppress(WebSocketDisconnect, TimeoutError):
        await socket.accept()
        # The token comes as a message, since addresses end up in logs.
        first = await asyncio.wait_for(socket.receive(), 10)
        if first["type"] == "websocket.disconnect":
            return
        channel = _channels.get(first.get("text") or "")
        await (channel.serve(socket) if channel else socket.close(1008))


# Under any base path.
ROUTE = WebSocketRoute("/{base:path}priorpad-live", _connect)
