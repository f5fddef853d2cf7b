"""What a panel holds: the marks that show numbers, and the headings, labels and shapes that explain them.

Coordinates are in the units of the panel's axes, also where those are logarithmic. Widths and sizes are in
screen pixels, colours are `#rrggbb` or come from `style.tint`, and all words are plain text.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from priorpad.core.arrays import Floats

# A NaN or None is a gap: it parts one piece of a curve or an area from the next.
Coordinates: TypeAlias = Floats | Sequence[float | None]
Dash: TypeAlias = Literal["solid", "dot", "dash", "longdash", "dashdot", "longdashdot"]
Hatching: TypeAlias = Literal["none", "stripes", "dots"]
Symbol: TypeAlias = Literal[
    "circle", "open circle", "square", "diamond", "open diamond", "triangle", "triangle down",
    "cross", "thin cross", "thin plus", "thin dash",
]  # fmt: skip

BELIEFS_LAYER = "beliefs"
HEADINGS_LAYER = "headings"


@dataclass(frozen=True)
class ColourScale:
    """Evenly spaced colours from `low` to `high`. An end that is None follows the values."""

    colours: tuple[str, ...]
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True, eq=False)
class ColourByValue:
    values: Floats  # (points,)
    scale: ColourScale


@dataclass(frozen=True)
class Ticks:
    values: tuple[float, ...]
    labels: tuple[str, ...]


@dataclass(frozen=True)
class ColourBar:
    ticks: Ticks | None = None


@dataclass(frozen=True, eq=False)
class Marker:
    """How points look. Colour, size and symbol are each one for all, or one for each point."""

    colour: str | ColourByValue
    size: float | Floats
    symbol: Symbol | tuple[Symbol, ...] = "circle"
    outline_colour: str | None = None
    outline_width: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class BaseMark:
    """What every mark says about itself.

    Attributes:
        name: Its entry in the legend. Without one it has no entry.
        in_legend: False where another mark already explains the name.
        layer: What `--hide` and the CSV call it, if not by its name or role.
        role: What it shows, for code that looks for it on the page.
        distribution: "prior" or "posterior", where its name alone does not say whose it is.
        group: The label of the group that it shows, and `group_colour` that group's.
        stands_for_groups: Its entry explains the same mark of every group.
        foreground: It follows the other marks of all panels, in the legend too.
        live: It shows draws. While those move the page paints it on a canvas, which is far quicker.
        opacity: Below 1 while the page shows it for a scene that has since changed, and for rows off a slice.
    """

    name: str = ""
    in_legend: bool = True
    layer: str = ""
    role: str = ""
    distribution: str = ""
    group: str = ""
    group_colour: str = ""
    stands_for_groups: bool = False
    foreground: bool = False
    live: bool = False
    opacity: float = 1

    @property
    def layer_name(self) -> str:
        return self.layer or self.name or self.role

    @property
    def has_legend_entry(self) -> bool:
        return bool(self.name) and self.in_legend


@dataclass(frozen=True, eq=False)
class Curve(BaseMark):
    x: Coordinates
    y: Coordinates
    colour: str
    width: float
    dash: Dash = "solid"
    marker: Marker | None = None  # at each of its points


@dataclass(frozen=True, eq=False)
class Filled(BaseMark):
    """The inside of outlines, such as a band or a histogram. `colour` and `width` are the outline's."""

    x: Coordinates
    y: Coordinates
    fill: str
    colour: str
    width: float = 0
    dash: Dash = "solid"
    on_zero: bool = False  # it stands on y = 0, so the axis needs no margin beneath it


@dataclass(frozen=True, eq=False)
class Points(BaseMark):
    x: Coordinates
    y: Coordinates
    marker: Marker
    error_bars: tuple[Floats, Floats] | None = None  # how far they reach below each point, and above it


@dataclass(frozen=True, eq=False)
class Arrow(BaseMark):
    """From a dot at the first of two points to a head at the second."""

    x: Floats
    y: Floats
    colour: str
    width: float


@dataclass(frozen=True, eq=False)
class Bars(BaseMark):
    """Upright bars have their names in `x`. Horizontal ones share y = 0, 1, … with other marks' bars."""

    x: Sequence[float] | Sequence[str]
    y: Sequence[float]
    colour: str
    hatching: Hatching = "none"
    horizontal: bool = False
    labels: tuple[str, ...] = ()  # at the ends of upright bars


@dataclass(frozen=True, eq=False)
class HeatMap(BaseMark):
    """`values` is (len(y), len(x)). `x` and `y` are the cells' centres, and without them 0, 1, …."""

    values: Floats
    scale: ColourScale
    x: Floats | None = None
    y: Floats | None = None
    colour_bar: ColourBar | None = None
    values_on_hover: bool = False

    @property
    def centres(self) -> tuple[Floats, Floats]:
        rows, columns = self.values.shape
        x = np.arange(columns) if self.x is None else self.x
        y = np.arange(rows) if self.y is None else self.y
        return x, y


Mark: TypeAlias = Curve | Filled | Points | Arrow | Bars | HeatMap


def joined(paths: Iterable[Floats]) -> tuple[Floats, Floats]:
    """Paths (points, 2) as the x and y of one mark with gaps, which draws far faster than many marks."""
    gap = np.full((1, 2), np.nan)
    points = np.concatenate([gap[:0], *(part for path in paths for part in (path, gap))])
    return points[:, 0], points[:, 1]


def band_outline(x: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The x and y of the way along a band's lower edge, and back along its upper one."""
    return np.concatenate([x, x[::-1]]), np.concatenate([low, high[::-1]])


def histogram_outline(edges: Floats, heights: Floats) -> tuple[Floats, Floats]:
    """The x and y of the steps over (bins + 1,) edges, from zero and back to it."""
    return np.repeat(edges, 2), np.pad(np.repeat(heights, 2), 1)


def legend_line(name: str, colour: str, width: float) -> Curve:
    """An entry in the legend alone, for lines that are too faint to stand there themselves."""
    return Curve([None], [None], colour, width, name=name)


def legend_swatch(name: str, colour: str) -> Points:
    """An entry in the legend alone, for a shading."""
    nowhere = np.full(1, np.nan)
    return Points(nowhere, nowhere, Marker(colour, 14, "square", colour, 0), name=name)


def as_live(marks: Iterable[Mark], opacity: float) -> list[Mark]:
    return [replace(mark, live=True, opacity=opacity) for mark in marks]


def on_beliefs_layer(marks: Iterable[Mark]) -> list[Mark]:
    return [replace(mark, layer=BELIEFS_LAYER) for mark in marks]


def named_by_distribution(mark: Mark) -> Mark:
    """Where a legend has both a prior and a posterior, "median" has to say whose. The layer stays one."""
    if not mark.distribution:
        return mark
    plain = mark.name.removeprefix(f"{mark.distribution} ") or mark.layer_name
    return replace(mark, name=f"{mark.distribution} {plain}", layer=mark.layer_name)


@dataclass(frozen=True)
class Words:
    """Plain text, which may follow a bold beginning."""

    plain: str = ""
    bold: str = ""
    second_line: str = ""

    def __str__(self) -> str:
        first_line = self.bold + self.plain
        return f"{first_line}\n{self.second_line}" if self.second_line else first_line


@dataclass(frozen=True)
class Heading:
    """A panel's title, on one of its upper corners. In a printed figure it always stands above the panel."""

    words: Words
    corner: Literal["left", "right"] = "left"
    offset: tuple[float, float] = (0, 0)  # from that corner, in shares of the plot
    inside: bool = False  # where the legend takes the room above
    background: str | None = None


@dataclass(frozen=True)
class Label:
    """Words at a place. `anchor_x` and `anchor_y` say which side of them lies there."""

    words: Words
    x: float
    y: float
    x_is_share: bool = False  # from 0 to 1 across the plot, whatever the axis
    y_is_share: bool = False
    anchor_x: Literal["left", "center", "right"] = "left"
    anchor_y: Literal["top", "middle", "bottom"] = "bottom"
    shift: tuple[float, float] = (0, 0)  # pixels to the right, and upwards
    size: float = 14
    colour: str | None = None
    background: str | None = None
    border: str | None = None
    padding: float | None = None
    layer: str = ""


@dataclass(frozen=True)
class ShadedSpan:
    """A stretch of x, over the panel's whole height and behind its marks."""

    left: float
    right: float
    fill: str
    colour: str
    dash: Dash = "solid"
    layer: str = ""


@dataclass(frozen=True)
class VerticalLine:
    x: float
    colour: str
    dash: Dash = "dot"
    layer: str = ""


@dataclass(frozen=True)
class GraphEdge:
    """An arrow from one node to another."""

    start: tuple[float, float]
    end: tuple[float, float]
    colour: str
    layer: str = ""


PanelShape: TypeAlias = ShadedSpan | VerticalLine | GraphEdge
