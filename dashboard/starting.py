"""While the first browser loads, import and compile what its page will need."""

import gc
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module

from . import library, served


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    # The server's thread has to answer between the others' stretches of Python.
    sys.setswitchinterval(0.0005)
    # Importing makes many objects and little garbage, so collecting would only cost time.
    gc.disable()
    for work in (_get_ready, library.compressed):
        threading.Thread(target=work, daemon=True).start()
    yield


def _get_ready() -> None:
    try:
        import_module(".views.frame", __package__)  # first, so that a visitor's script waits at one lock
        from .sketching.workspace import Workspace
        from .visit import Visit
        from .warming import warm

        visit = Visit()
        if served.opening is not None:
            visit.open(served.opening)
        if isinstance(editor := visit.editor(visit.page), Workspace):
            warm(editor.model).join()
    finally:
        gc.freeze()
        gc.enable()
