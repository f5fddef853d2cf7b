"""How the groups of a slice are told apart: by colour, and also by dash and symbol."""

from typing import NamedTuple

from .marks import Dash, Symbol
from .style import Palette

_DASHES: tuple[Dash, ...] = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
_SYMBOLS: tuple[Symbol, ...] = (
    "circle",
    "triangle",
    "square",
    "diamond",
    "cross",
    "open circle",
    "open diamond",
)


class GroupStyle(NamedTuple):
    colour: str
    dash: Dash
    symbol: Symbol


def group_name(by: str | None, label: object) -> str:
    """A code such as 0 says nothing by itself."""
    return label if isinstance(label, str) else f"{by} {label}"


def group_style(index: int, palette: Palette) -> GroupStyle:
    return GroupStyle(*(each[index % len(each)] for each in (palette.chains, _DASHES, _SYMBOLS)))  # type: ignore[arg-type]
