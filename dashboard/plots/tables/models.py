"""How the three models look, wherever they are compared."""

from ..marks import Dash, Hatching, Symbol
from ..style import Palette

DASHES: dict[str, Dash] = {"network": "solid", "without_beliefs": "dash", "linear": "dot"}
SYMBOLS: dict[str, Symbol] = {"network": "circle", "without_beliefs": "open diamond", "linear": "cross"}
HATCHINGS: dict[str, Hatching] = {"network": "none", "without_beliefs": "stripes", "linear": "dots"}


def colour_of(model: str, palette: Palette) -> str:
    return {"network": palette.posterior, "without_beliefs": palette.prior, "linear": palette.flat}[model]
