"""Serves plotly.js. Streamlit would compress its five megabytes anew for every visitor."""

import gzip
from functools import cache
from importlib.metadata import version
from importlib.resources import files

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

NAME = f"priorpad-plotly-{version('plotly')}.js"


# Streamlit's own charts may put another Plotly on the window later, so this one is held on to.
LOADER = f"""window.priorpadPlotly ??= new Promise((resolve, reject) => {{
    const script = document.createElement("script"), src = new URL("{NAME}", document.baseURI);
    Object.assign(script, {{ src, onload: () => resolve(window.Plotly), onerror: reject }});
    document.head.append(script);
}});"""


@cache
def compressed() -> bytes:
    return gzip.compress(files("plotly").joinpath("package_data/plotly.min.js").read_bytes(), 3)


def _serve(request: Request) -> Response:
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return Response(gzip.decompress(compressed()), 200, headers, "text/javascript")
    return Response(compressed(), 200, headers | {"Content-Encoding": "gzip"}, "text/javascript")


ROUTE = Route(f"/{{base:path}}{NAME}", _serve)


class Preloading:
    """Starts the loader from the page's own HTML, as a first browser is idle while the server imports."""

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
