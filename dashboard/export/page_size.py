"""The size of a printed figure, and how its panels are arranged."""

from dataclasses import dataclass
from math import ceil

from priorpad.core.errors import InputError

from ..session.figure_draft import PRESETS, Style

_MOST_PIXELS = 60_000_000


@dataclass(frozen=True)
class PageSize:
    """A style with all that its preset left open."""

    columns: int
    rows: int
    width_mm: float
    height_mm: float
    font_size: float
    dpi: int

    @classmethod
    def of(cls, style: Style, panels: int) -> "PageSize":
        preset = PRESETS[style.preset]
        columns = min(panels, style.columns or (2 if panels == 4 and preset.columns > 1 else preset.columns))
        rows = ceil(panels / columns)
        height = preset.height_mm
        if panels > 1 and style.preset != "slide":
            height = min(600, 12 + rows * (0.7 * preset.height_mm))
        height = style.height_mm or height
        width = style.width_mm or preset.width_mm
        dpi = style.dpi or preset.dpi
        if width * height * (dpi / 25.4) ** 2 > _MOST_PIXELS:
            raise InputError(f"that size and dpi make over {_MOST_PIXELS:,} pixels. Lower one of them.")
        return cls(columns, rows, width, height, style.font_size or preset.font_size, dpi)
