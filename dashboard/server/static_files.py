"""Serves plotly.js and the page's other unchanging files from memory, compressed once.

Streamlit would compress them anew for every visitor, and read each in small pieces that queue behind the
samplers for Python's lock. A class that arrives together asks for thousands.
"""

import asyncio
import gzip
import hashlib
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from cachetools import LRUCache
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from priorpad.assets import ROOT

_TYPES = {".js": "text/javascript", ".css": "text/css"}
_PAD_FILES = {path.name: path for path in sorted((ROOT / "pad").iterdir()) if path.suffix in _TYPES}
# The folder has their hash in its name, so that a browser never runs stale ones.
PAD = "priorpad-pad-" + hashlib.sha256(b"".join(map(Path.read_bytes, _PAD_FILES.values()))).hexdigest()[:10]
_FOR_EVER = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
NAME = f"priorpad-plotly-{version('plotly')}.js"


# Streamlit's own charts may put another Plotly on the window later, so this one is held on to.
LOADER = f"""window.priorpadPlotly ??= new Promise((resolve, reject) => {{
    const script = document.createElement("script"), src = new URL("{NAME}", document.baseURI);
    Object.assign(script, {{ src, onload: () => resolve(window.Plotly), onerror: reject }});
    document.head.append(script);
}});"""
_KEPT_BYTES = 30_000_000
_COMPRESSION = 3


@cache
def plotly_js() -> bytes:
    return gzip.compress(files("plotly").joinpath("package_data/plotly.min.js").read_bytes(), _COMPRESSION)


def _serve(request: Request) -> Response:
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return Response(gzip.decompress(plotly_js()), 200, _FOR_EVER, "text/javascript")
    return Response(plotly_js(), 200, _FOR_EVER | {"Content-Encoding": "gzip"}, "text/javascript")


def _serve_pad(request: Request) -> Response:
    if (path := _PAD_FILES.get(request.path_params["name"])) is None:
        return Response(status_code=404)
    return Response(path.read_bytes(), 200, _FOR_EVER, _TYPES[path.suffix])


def _serve_guests_page(request: Request) -> Response:
    html = (ROOT / "pad" / "guest.html").read_text(encoding="utf-8").replace("PAD/", f"{PAD}/")
    html = html.replace("LOADER", LOADER)
    return Response(html, 200, {"Cache-Control": "no-cache", "Referrer-Policy": "no-referrer"}, "text/html")


ROUTES = [
    Route(f"/{{base:path}}{NAME}", _serve),
    Route(f"/{{base:path}}{PAD}/{{name}}", _serve_pad),
    Route("/{base:path}answer", _serve_guests_page),
]


class Preloading:
    """Middleware that adds `LOADER` to the page's HTML, so that plotly.js loads while the server imports."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        addition = b""

        async def extended(message: Message) -> None:
            nonlocal addition
            if message["type"] == "http.response.start" and message["status"] == 200:
                headers = MutableHeaders(scope=message)
                is_page = (
                    headers.get("content-type", "").startswith("text/html") and "/media/" not in scope["path"]
                )
                if is_page and "content-encoding" not in headers and "content-length" in headers:
                    addition = f"<script>{LOADER}</script>".encode()
                    headers["content-length"] = str(int(headers["content-length"]) + len(addition))
            elif addition and not message.get("more_body"):
                message["body"] += addition
            await send(message)

        await self._app(scope, receive, extended if scope.get("method") == "GET" else send)


class StaticCache:
    """Middleware that caches gzipped the responses marked public, which have a version in their address."""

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
