"""Colours, dashes and symbols. No meaning rests on colour alone, or on red against green."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from priorpad.core.arrays import Floats

from .marks import Curve, Dash, Hatching, Symbol, joined


@dataclass(frozen=True)
class Palette:
    ink: str
    paper: str
    grid: str
    prior: str
    posterior: str
    rises: str
    falls: str
    flat: str
    boundary: str
    value: str
    low_to_high: tuple[str, ...]
    sure_to_unsure: tuple[str, ...]
    classes: tuple[str, str]
    chains: tuple[str, ...] = (
        "#3b7dd8",
        "#e08a1e",
        "#1a9c8e",
        "#a65fd1",
        "#d9668f",
        "#7a8699",
        "#b5a122",
        "#39aee0",
    )
    # None is near the prior's or the posterior's colour, until they run out.
    groups: tuple[str, ...] = (
        "#12917f",
        "#9a55cc",
        "#8c8a14",
        "#d9668f",
        "#7a8699",
        "#39aee0",
        "#a3624e",
        "#3b7dd8",
    )

    def of_distribution(self, name: str) -> str:
        return self.prior if name == "prior" else self.posterior


LIGHT = Palette(
    ink="#1c2330",
    paper="#ffffff",
    grid="#e6e9f0",
    prior="#c26a00",
    posterior="#2563c9",
    rises="#0b8478",
    falls="#9340bf",
    flat="#5d6879",
    boundary="#5b2a86",
    value="#b0245f",
    low_to_high=("#4d8fd6", "#a8cbee", "#f8f7f4", "#f9cf95", "#e8912b"),
    sure_to_unsure=("#fbfafd", "#cdbfe8", "#8f73c9"),
    classes=("#174a9c", "#a34e00"),
)
DARK = Palette(
    ink="#e6eaf2",
    paper="#12161f",
    grid="#272f3e",
    prior="#f2a93b",
    posterior="#6aa5ff",
    rises="#3fd0bd",
    falls="#cf8ff5",
    flat="#a3aec0",
    boundary="#e3c8ff",
    value="#ff8fb8",
    low_to_high=("#3479c9", "#22456f", "#1a1e27", "#6f4618", "#c9791c"),
    sure_to_unsure=("#151923", "#42356b", "#8468c9"),
    classes=("#a9ccff", "#ffc777"),
)
# For print without colour: lightness, dashes and shapes tell things apart, and every scale runs one way.
GREY = Palette(
    ink="#000000",
    paper="#ffffff",
    grid="#e6e6e6",
    prior="#8a8a8a",
    posterior="#262626",
    rises="#404040",
    falls="#666666",
    flat="#777777",
    boundary="#000000",
    value="#404040",
    low_to_high=("#ffffff", "#6e6e6e"),
    sure_to_unsure=("#ffffff", "#808080"),
    classes=("#555555", "#000000"),
    chains=("#000000", "#555555", "#888888", "#aaaaaa"),
    groups=("#000000", "#555555", "#777777"),
)


def tint(colour: str, opacity: float) -> str:
    """A `#rrggbb` colour made translucent, as CSS writes it."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity:.3g})"


_DASHES: tuple[Dash, ...] = ("solid", "dashdot", "dot", "longdashdot", "longdash")  # "dash" is the prior's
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
    return GroupStyle(*(each[index % len(each)] for each in (palette.groups, _DASHES, _SYMBOLS)))  # type: ignore[arg-type]


_EXPERTS_DASHES: tuple[Dash, ...] = ("dot", "dashdot", "longdash", "dash", "longdashdot", "solid")


def expert_style(index: int, palette: Palette) -> tuple[str, Dash]:
    """The colour and the dash of one of a few experts."""
    colours = (palette.rises, palette.falls, palette.classes[0], palette.value, palette.flat, palette.ink)
    return colours[index], _EXPERTS_DASHES[index]


def faint_curves(paths: Iterable[Floats], people: int, name: str, palette: Palette) -> Curve:
    """Those of a crowd, as one mark. The more they are, the fainter."""
    return Curve(
        *joined(paths), tint(palette.flat, max(0.18, min(0.6, 2 / people**0.5))), 1.2, name=name, role="crowd"
    )


# Of the three models, wherever they are compared.
DASHES: dict[str, Dash] = {"network": "solid", "without_beliefs": "dash", "linear": "dot"}
SYMBOLS: dict[str, Symbol] = {"network": "circle", "without_beliefs": "open diamond", "linear": "cross"}
HATCHINGS: dict[str, Hatching] = {"network": "none", "without_beliefs": "stripes", "linear": "dots"}


def colour_of(model: str, palette: Palette) -> str:
    return {"network": palette.posterior, "without_beliefs": palette.prior, "linear": palette.flat}[model]
