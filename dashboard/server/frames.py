"""What a browser is sent: the figures and texts that have changed since its last message."""

import json
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from ..plots.renderers.plotly_json import encode

_FAULT = (
    "This could not be drawn, and the server's log says why. Choose another view, or undo the last change."
)
_UNSHOWN = {"status": [(_FAULT, "status bad", "")]}

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class FramePart:
    """One figure or set of texts. It is built and sent only when `shows` has changed."""

    shows: object  # all that the part depends on, compared by ==
    build: Callable[[], Any]  # gives what `encode` can write
    interim: bool = False  # a stand-in, such as the last scene's draws
    awaited: bool = False  # the samples that the visitor's last edit asked for


Compose: TypeAlias = Callable[[], Mapping[str, FramePart]]


def next_message(
    compose: Compose, sent: dict[str, object], early: bool
) -> tuple[Mapping[str, FramePart], str | None]:
    """All the parts, and the JSON of those that are not in `sent` yet, which is brought up to date."""
    try:
        every = compose()
    except Exception:
        _LOG.exception("A frame failed")
        every = {"texts": FramePart(_UNSHOWN, lambda: _UNSHOWN)}
    parts = {
        key: part
        for key, part in every.items()
        if key not in sent or (sent[key] != part.shows and not (early and part.interim))
    }
    sent.update({key: part.shows for key, part in parts.items()})
    built = [f"{json.dumps(key)}:{_built(key, part)}" for key, part in parts.items()]
    return every, "{" + ",".join(built) + "}" if built else None


def _built(key: str, part: FramePart) -> str:
    """One figure's fault costs that figure alone."""
    try:
        return encode(part.build())
    except Exception:
        _LOG.exception("The figure %r failed", key)
        return encode({"fault": _FAULT})
