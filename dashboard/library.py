"""Serves plotly.js. Streamlit would compress its five megabytes anew for every visitor."""

import gzip
from functools import cache
from importlib.metadata import version
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

NAME = f"priorpad-plotly-{version('plotly')}.js"


@cache
def compressed() -> bytes:
    return gzip.compress(files("plotly").joinpath("package_data/plotly.min.js").read_bytes(), 3)


def _serve(request: Request) -> Response:
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return Response(gzip.decompress(compressed()), 200, headers, "text/javascript")
    return Response(compressed(), 200, headers | {"Content-Encoding": "gzip"}, "text/javascript")


ROUTE = Route(f"/{{base:path}}{NAME}", _serve)
