"""How the three models look, wherever they are compared."""

from collections.abc import Sequence
from typing import Any

from priorpad.core.evaluation.words import MODELS

from ..style import Palette, Trace, plain

DASHES = {"network": "solid", "without_beliefs": "dash", "linear": "dot"}
SYMBOLS = {"network": "circle", "without_beliefs": "diamond-open", "linear": "x"}
_PATTERNS = {"network": "", "without_beliefs": "/", "linear": "."}


def colour_of(model: str, palette: Palette) -> str:
    return {"network": palette.posterior, "without_beliefs": palette.prior, "linear": palette.flat}[model]


def bars(model: str, x: Any, y: Any, palette: Palette, **more: Any) -> Trace:
    marker = {
        "color": colour_of(model, palette),
        "pattern": {
            "shape": _PATTERNS[model],
            "solidity": 0.25,
            "fgcolor": palette.paper,
            "fillmode": "overlay",
        },
    }
    return {"type": "bar", "x": x, "y": y, "name": MODELS[model], "marker": marker} | more


def named_ticks(labels: Sequence[Any], longest: int = 22) -> dict[str, Any]:
    """For an axis with the labels at 0, 1, 2 and so on. Plotly would take some for numbers or dates."""
    texts = [plain(text if len(text) <= longest else text[: longest - 1] + "…") for text in map(str, labels)]
    return {"tickmode": "array", "tickvals": list(range(len(texts))), "ticktext": texts, "showgrid": False}
