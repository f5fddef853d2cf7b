"""Say where the page is. While the first browser loads, import and compile what its page will need.

Then, while nobody waits for a run, compile what a first dropped table or a first lesson would wait for.
"""

import asyncio
import gc
import socket
import sys
import threading
import time
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from typing import Any

import streamlit as st
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket
from streamlit.cli_util import open_browser
from threadpoolctl import threadpool_limits

from .server import options, static_files

_DOWNLOADS_AT_ONCE = 512
_QUIET_SECONDS = 3
_PURGE_SECONDS = 3_600
_imported = threading.Event()


async def _greet(socket: WebSocket) -> None:
    """A guest's code loads JAX, which the server's start does not wait for."""
    await asyncio.to_thread(_imported.wait)
    from . import guest

    await guest.connect(socket)


GUESTS = WebSocketRoute("/{base:path}priorpad-guest", _greet)


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    # The server's thread has to answer between the others' stretches of Python.
    sys.setswitchinterval(0.0005)
    # Importing makes many objects and little garbage, so collecting would only cost time.
    gc.disable()
    # Streamlit prepares each download on one of these threads, where it may wait long for its run.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_DOWNLOADS_AT_ONCE))
    for work in (_get_ready, static_files.plotly_js, _announce, _purge_rooms):
        threading.Thread(target=work, daemon=True).start()
    yield


def _announce() -> None:
    """Streamlit's own welcome is off, as it comes with a promotion. It opens no browser for an `st.App`."""
    host = st.get_option("server.address")
    port = st.get_option("server.port")
    base = st.get_option("server.baseUrlPath")
    everywhere = host in (None, "", "0.0.0.0", "::")
    own = "localhost" if everywhere else _in_url(host)
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    address = f"{scheme}://{{}}:{port}/{base.strip('/')}"
    print(f"priorpad is at {address.format(own)}  (Ctrl-C stops it)", flush=True)
    if everywhere:
        print(f"Other machines reach it at {address.format(socket.gethostname())}", flush=True)
    if options.opens_browser:
        open_browser(address.format(own))


def _purge_rooms() -> None:
    _imported.wait()
    from priorpad.core.errors import InputError

    from .server.room_store import RoomStore

    while True:
        with suppress(InputError):  # whoever next opens a room is told
            if options.rooms.exists():
                RoomStore(options.rooms).purge()
        time.sleep(_PURGE_SECONDS)


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _get_ready() -> None:
    try:
        import_module(".views.navigation", __package__)  # first, so that a visitor's script waits at one lock
        import_module(".guest", __package__)
        _imported.set()
        from .server.models import compile_if_small
        from .session.sketch_editor import SketchEditor
        from .session.visit import Visit

        visit = Visit()
        if options.opening is not None:
            visit.open(options.opening)
        editor = visit.editor(visit.page)
        if isinstance(editor, SketchEditor):
            compile_if_small(editor.model)
        # The first diagnostics and the first check of a fit would otherwise wait for these.
        import_module("arviz_stats.base")
        import_module("scipy.spatial")
        threadpool_limits(1, "blas")  # its idle threads would spin on the cores that runs need
    finally:
        gc.freeze()
        gc.enable()
    _compile_ahead()


def _compile_ahead() -> None:
    from priorpad.core.loading import load

    from .server.jobs import is_idle
    from .server.models import compile_if_small, model_of

    for scene in (_table("dose"), _table("dose", "group"), "blank"):
        quiet_since = time.monotonic()
        while time.monotonic() - quiet_since < _QUIET_SECONDS:
            time.sleep(0.1)
            quiet_since = quiet_since if is_idle() else time.monotonic()
        compile_if_small(model_of(load(scene)))


def _table(*inputs: str) -> dict[str, Any]:
    """Made-up measurements. Most small tables with such inputs have the same compiled code."""
    rows = [{"dose": n // 2, "group": "ab"[n % 2], "y": n + (7 * n) % 5} for n in range(24)]
    return {"inputs": list(inputs), "output": {"name": "y"}, "data": {"rows": rows}}
