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
    for name, (share, own) in draws.pooled.items():
        # Until a posterior is done, its shares are still the stated ones.
        label = f"{name}, {share:.0%} given the data" if draws.has_data and draws.done else name
        yield own, label, colours[names.index(name)], _DASHES[names.index(name)]
