"""Working, presenting or embedded, and which controls a lecturer has kept."""

from dataclasses import dataclass
from typing import Literal

CONTROLS = {
    "tools": "Drawing tools",
    "views": "Switches between views",
    "beliefs": "Beliefs' cards",
    "typing": "Typing beliefs and simulators",
    "data": "Data",
    "network": "Model",
    "sampler": "Sampler",
    "diagnostics": "Feedback and diagnostics",
    "undo": "Undo and redo",
}
USUAL = ("tools", "views", "beliefs", "undo")


@dataclass(frozen=True)
class Mode:
    kind: Literal["work", "present", "embed"] = "work"
    controls: tuple[str, ...] = USUAL

    def shows(self, control: str) -> bool:
        """What has no name in CONTROLS is shown only while working. The status line is always shown."""
        return self.kind == "work" or control in self.controls

    @property
    def query(self) -> dict[str, str]:
        chosen = {} if set(self.controls) == set(USUAL) else {"controls": ".".join(self.controls) or "none"}
        return {} if self.kind == "work" else {"mode": self.kind, **chosen}

    @classmethod
    def of(cls, kind: str | None, controls: str | None) -> "Mode":
        chosen = USUAL if controls is None else tuple(c for c in CONTROLS if c in controls.split("."))
        return cls("present" if kind == "present" else "embed" if kind == "embed" else "work", chosen)
