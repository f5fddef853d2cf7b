"""Say where the page is. While the first browser loads, import and compile what its page will need."""

import asyncio
import gc
import socket
import sys
import threading
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from importlib import import_module

import streamlit as st
from streamlit.cli_util import open_browser
from threadpoolctl import threadpool_limits

from .server import options, static_files

_DOWNLOADS_AT_ONCE = 512


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    # The server's thread has to answer between the others' stretches of Python.
    sys.setswitchinterval(0.0005)
    # Importing makes many objects and little garbage, so collecting would only cost time.
    gc.disable()
    # Streamlit prepares each download on one of these threads, where it may wait long for its run.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_DOWNLOADS_AT_ONCE))
    for work in (_get_ready, static_files.plotly_js, _announce):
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


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _get_ready() -> None:
    try:
        import_module(".views.navigation", __package__)  # first, so that a visitor's script waits at one lock
        from .server.models import precompile
        from .session.sketch_editor import SketchEditor
        from .session.visit import Visit

        visit = Visit()
        if options.opening is not None:
            visit.open(options.opening)
        editor = visit.editor(visit.page)
        if isinstance(editor, SketchEditor):
            precompile(editor.model).join()
        # The first diagnostics and the first check of a fit would otherwise wait for these.
        import_module("scipy.stats")
        import_module("arviz_stats.base")
        threadpool_limits(1, "blas")  # its idle threads would spin on the cores that runs need
    finally:
        gc.freeze()
        gc.enable()
