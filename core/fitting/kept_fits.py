"""Fits to the data alone, kept for whoever needs one next: no edit of a belief changes them."""

import hashlib
import json
import threading
from dataclasses import fields
from typing import Any

import numpy as np
from cachetools import LRUCache

from .draws import Draws
from .model import Model

KEPT_BYTES = 30_000_000
_IRRELEVANT = {"beliefs", "experts", "questions", "title", "note", "view", "data"}

# Without their models, which hold the tables.
_fits: LRUCache[bytes, tuple[dict[str, Any], int]] = LRUCache(KEPT_BYTES, getsizeof=lambda kept: kept[1])
_lock = threading.Lock()


def kept_fit(model: Model) -> Draws | None:
    """The finished fit of this model to its rows without any belief, if it is at hand."""
    key = rows_key(model)
    with _lock:
        kept = _fits.get(key) if key else None
    return Draws(model, **kept[0]) if kept else None


def keep_fit(draws: Draws) -> None:
    """Of finished draws that no belief has acted on."""
    cut_short = draws.diagnostics is not None and draws.diagnostics.stopped == "hurried"
    if not cut_short and draws.nbytes <= KEPT_BYTES and (key := rows_key(draws.model)):
        parts = {each.name: getattr(draws, each.name) for each in fields(draws) if each.name != "model"}
        with _lock:
            _fits[key] = parts, draws.nbytes


def forget() -> None:
    with _lock:
        _fits.clear()


def rows_key(model: Model) -> bytes | None:
    """Of all that the fit to the rows alone depends on. None for the user's code, which may have changed."""
    if model.runs_users_code:
        return None
    settings = model.scene.model_dump(mode="json", exclude=_IRRELEVANT)
    digest = hashlib.sha256(json.dumps([settings, model.method]).encode())
    for part in (model.data.index, model.data.compact, model.data.y, model.data.size):
        digest.update(np.ascontiguousarray(part).data)
    return digest.digest()
