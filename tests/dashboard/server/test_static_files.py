import asyncio
import gzip

import pytest
from starlette.datastructures import Headers
from starlette.responses import Response

from priorpad.dashboard.server.static_files import StaticCache

SCRIPT = b"let answer = 42;" * 100
GZIP = {"accept-encoding": "gzip, br"}


def asked_twice(response, second=GZIP):
    """The second answer's headers and body, and how often the application was reached."""
    reached = []
    messages = []

    async def application(scope, receive, send):
        reached.append(scope)
        await response(scope, receive, send)

    async def send(message):
        messages.append(message)

    files = StaticCache(application)
    for headers in (GZIP, second):
        scope = {"type": "http", "method": "GET", "path": "/a.js", "headers": Headers(headers).raw}
        asyncio.run(files(scope, None, send))
    return Headers(raw=messages[-2]["headers"]), messages[-1]["body"], len(reached)


def script(body=SCRIPT, status=200, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Response(body, status, {"cache-control": "public, immutable"} | headers, "text/javascript")


@pytest.mark.parametrize("response", [script(), script(gzip.compress(SCRIPT), content_encoding="gzip")])
def test_a_public_file_is_read_once_and_compressed_once(response):
    headers, body, reached = asked_twice(response)
    assert (gzip.decompress(body), reached) == (SCRIPT, 1)
    assert headers["content-encoding"] == "gzip" and headers["content-length"] == str(len(body))
    assert headers["content-type"].startswith("text/javascript")


@pytest.mark.parametrize(
    ("response", "second"),
    [
        (script(cache_control="no-cache"), GZIP),
        (script(status=404), GZIP),
        (script(content_length="9999"), GZIP),
        (script(), {}),
        (script(), GZIP | {"range": "bytes=0-9"}),
    ],
)
def test_all_else_is_left_to_streamlit(response, second):
    assert asked_twice(response, second)[1:] == (SCRIPT, 2)
