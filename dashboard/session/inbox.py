"""The server's end of assets/pad/outbox.js."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass
class Inbox:
    """The browser resends numbered events until they are acknowledged, so each is taken exactly once."""

    token: str
    acknowledged: int = 0
    attempt: int = 0  # of the last sending that has arrived

    def take(self, outbox: Any) -> list[dict[str, Any]]:
        """The events of the browser's last outbox that have not been taken before."""
        if not isinstance(outbox, Mapping) or outbox.get("token") != self.token:
            return []  # meant for a visit that a server restart has ended
        self.attempt = outbox.get("attempt", 0)
        fresh = [dict(event) for event in outbox["events"] if event["n"] > self.acknowledged]
        self.acknowledged = max((event["n"] for event in fresh), default=self.acknowledged)
        return fresh
