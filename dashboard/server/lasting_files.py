"""Serves the page's unchanging files from memory, compressed once.

Streamlit reads each from the disk on a thread, in small pieces, and every piece queues behind the samplers
for Python's lock. A class that arrives together asks for thousands.
"""

import asyncio
import gzip

from cachetools import LRUCache
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_KEPT_BYTES = 30_000_000
_COMPRESSION = 3


class LastingFiles:
    """Keeps the answers that are marked public, which have a version in their address, if gzip is taken."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._kept: LRUCache[str, Response] = LRUCache(_KEPT_BYTES, getsizeof=lambda kept: len(kept.body))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        asked = Headers(scope=scope) if scope.get("method") == "GET" else Headers()
        if "gzip" not in asked.get("accept-encoding", "") or "range" in asked:
            await self._app(scope, receive, send)
        elif (kept := self._kept.get(scope["path"])) is not None:
            await kept(scope, receive, send)
        else:
            await self._pass_on(scope, receive, send)

    async def _pass_on(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers()
        pieces: list[bytes] = []

        async def noting(message: Message) -> None:
            nonlocal headers
            if message["type"] == "http.response.start" and message["status"] == 200:
                headers = Headers(raw=list(message["headers"]))
            elif headers.get("cache-control", "").startswith("public"):
                pieces.append(message.get("body", b""))
            await send(message)

        await self._app(scope, receive, noting)
        body = b"".join(pieces)
        # A browser that leaves early cuts the answer short.
        if body and headers.get("content-length") == str(len(body)) and len(body) <= _KEPT_BYTES:
            if "content-encoding" not in headers:
                body = await asyncio.to_thread(gzip.compress, body, _COMPRESSION)
            shared = {name: headers[name] for name in ("cache-control", "content-type")}
            packed = {"content-encoding": "gzip", "vary": "Accept-Encoding"}
            self._kept[scope["path"]] = Response(body, headers=shared | packed)
