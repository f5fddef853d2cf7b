"""What explains a panel but is none of its numbers: headings, labels and shapes. Units are as in `marks`."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from .marks import Dash

HEADINGS_LAYER = "headings"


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
