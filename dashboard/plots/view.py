"""The choices that decide which plot of a scene is drawn."""

from dataclasses import dataclass
from typing import Literal

from priorpad.core.scene.look import Band, MapLayer, Show
from priorpad.core.scene.slices import Slice


@dataclass(frozen=True)
class View:
    show: Show
    map_layer: MapLayer  # for two inputs
    push: tuple[int, tuple[float, ...] | None] | None = None  # which belief's to show, and from where
    band: Band = "function"
    ask_at: tuple[float, ...] | None = None  # the place of the next question, which only the page marks
    cut: Slice | None = None  # left out, the scene's usual one

    @property
    def main(self) -> Literal["prior", "posterior"]:
        return "prior" if self.show == "prior" else "posterior"

    @property
    def distributions(self) -> tuple[str, ...]:
        return ("prior", "posterior") if self.show == "both" else (self.show,)
