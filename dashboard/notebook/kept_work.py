"""What was drawn in a cell, on disk, so that the cell brings it back under the next kernel."""

import hashlib
import json
import logging
from typing import Any

from priorpad.core.cache_folder import cache_folder
from priorpad.core.loading import load
from priorpad.core.scene import AnyScene

_LOG = logging.getLogger(__name__)


class KeptWork:
    """Of one cell and the scene that its code gave. Only what differs from that is kept, so seldom rows."""

    def __init__(self, cell: str, given: AnyScene) -> None:
        self._given = given
        name = hashlib.sha256(json.dumps([cell, given.to_dict()]).encode()).hexdigest()
        self.path = cache_folder("pads") / f"{name}.json"

    def write(self, scene: AnyScene) -> None:
        now, before = scene.parts, self._given.parts
        changed = {key for key in now | before if now.get(key) != before.get(key)}
        written = scene.model_dump(mode="json", include={*changed, "model"}, exclude_none=True)
        changes = {key: written.get(key) for key in changed}
        try:
            if not changes:
                self.path.unlink(missing_ok=True)
                return
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = self.path.with_suffix(".draft")
            draft.write_text(json.dumps(changes), encoding="utf-8")
            draft.replace(self.path)
        except OSError as error:
            _LOG.warning("What is drawn cannot be kept for the next kernel: %s", error)

    def read(self) -> AnyScene | None:
        """None if nothing was drawn."""
        try:
            changes = json.loads(self.path.read_text(encoding="utf-8"))
            return load(self._changed(changes))
        except FileNotFoundError:
            return None
        except (OSError, ValueError) as error:
            _LOG.warning("What was drawn before, in %s, cannot be opened: %s", self.path, error)
            return None

    def _changed(self, changes: dict[str, Any]) -> dict[str, Any]:
        """The given scene's own parts are used where they can be, as only they hold Python's functions."""
        given = self._given
        if "beliefs" in changes:
            guides = {
                belief.id: {"guide": belief.guide} for belief in given.beliefs if callable(belief.guide)
            }
            changes["beliefs"] = [belief | guides.get(belief.get("id"), {}) for belief in changes["beliefs"]]
        return {key: part for key, part in (given.parts | changes).items() if part is not None}
