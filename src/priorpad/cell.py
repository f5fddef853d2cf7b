"""Which notebook cell is running, by a name that it has again under the next kernel."""

import inspect
import linecache
import os
import sys
from typing import Any

from IPython import get_ipython

_last: list[Any] = [None, 0]  # a run of a cell, and how often it has asked


def next_name() -> str | None:
    """Each call in one run of a cell gets another. None outside a notebook that someone is editing."""
    if (found := _in_jupyter() or _in_marimo()) is None:
        return None
    name, run = found
    _last[:] = run, _last[1] + 1 if run == _last[0] else 0
    return f"{name} {_last[1]}"


def _in_jupyter() -> tuple[str, object] | None:
    request = getattr(get_ipython(), "parent_header", None) or {}
    if cell := request.get("metadata", {}).get("cellId"):
        # A copy of a notebook has the same cells.
        return f"{os.environ.get('JPY_SESSION_NAME')} {cell}", request["header"]["msg_id"]
    return None


def _in_marimo() -> tuple[str, object] | None:
    """Its cells have no lasting id, but no two define the same variable. An app's visitors get no name."""
    if "marimo" not in sys.modules or sys.modules["marimo"].app_meta().mode != "edit":
        return None
    frame = inspect.currentframe()
    while frame and not (frame.f_code.co_name == "<module>" and "__marimo__" in frame.f_code.co_filename):
        frame = frame.f_back
    if frame is None:
        return None
    return f"{frame.f_globals.get('__file__')} {linecache.getlines(frame.f_code.co_filename)}", frame
