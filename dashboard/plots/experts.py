"""Each expert's own distribution, over the pool."""

from collections.abc import Iterator

from priorpad.core.fitting.draws import Draws

from .marks import Dash
from .style import Palette

_DASHES: tuple[Dash, ...] = ("dot", "dashdot", "longdash", "dash", "longdashdot", "solid")


def expert_styles(draws: Draws, palette: Palette) -> Iterator[tuple[Draws, str, str, Dash]]:
    """Their draws, name, colour and dash."""
    colours = (palette.rises, palette.falls, palette.classes[0], palette.value, palette.flat, palette.ink)
    names = [expert.name for expert in draws.model.scene.experts or ()]
    for name, (_, own) in draws.pooled.items():
        yield own, name, colours[names.index(name)], _DASHES[names.index(name)]
