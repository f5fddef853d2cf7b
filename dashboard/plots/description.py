"""A plot as plain values: its panels, their axes and places, and where the legend stands."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from typing import Literal

from .marks import Heading, Label, Mark, PanelShape, Ticks, Words
from .style import Palette


@dataclass(frozen=True)
class Axis:
    """With a `range`, which is in the user's units on any scale, it holds still whatever is drawn on it."""

    title: str = ""
    range: Sequence[float] | None = None
    scale: Literal["linear", "log", "category"] = "linear"
    linear_below: float | None = None  # a log axis that holds 0 is straight below this, and marks the break
    is_date: bool = False  # its numbers are years
    from_zero: bool = False  # without a range
    visible: bool = True
    grid: bool = True
    zero_line: str | None = None  # its colour
    opposite_line: bool = True  # which closes the panel's frame
    ticks: Ticks | None = None
    counts_categories: bool = False  # 0, 1, … stand for the ticks' labels
    most_ticks: int | None = None
    whole_ticks: bool = False
    tick_marks: bool = True
    tick_labels: bool = True
    small_title: bool = False
    tick_size: float | None = None
    tick_angle: float | None = None
    exponents: Literal["SI", "power", "none"] = "SI"

    def unlabelled(self) -> "Axis":
        """For a panel whose neighbour has the same axis."""
        return replace(self, title="", tick_labels=False)


@dataclass(frozen=True)
class Extent:
    """Where a panel lies, in shares of the room within the plot's margins."""

    left: float = 0
    right: float = 1
    bottom: float = 0
    top: float = 1


@dataclass(frozen=True)
class Margins:
    """In pixels. They are fixed unless they may `grow`, so that the axes hold still under the pen."""

    left: int = 68
    right: int = 14
    top: int = 34
    bottom: int = 52
    grow: bool = False


@dataclass(frozen=True)
class LegendPlace:
    """The legend's left end on the screen, in the shares that `Extent` has."""

    x: float = 0
    y: float = 1.005
    anchor_y: Literal["top", "bottom"] = "bottom"
    horizontal: bool = True
    y_includes_margins: bool = False
    size: float = 14


@dataclass(frozen=True, eq=False)
class Panel:
    """A pair of axes, and what is drawn on them. Later marks lie over earlier ones."""

    x: Axis
    y: Axis
    marks: Sequence[Mark] = ()
    heading: Heading | None = None
    shapes: Sequence[PanelShape] = ()
    labels: Sequence[Label] = ()
    extent: Extent = Extent()
    own_legend: LegendPlace | None = None


@dataclass(frozen=True, eq=False)
class Plot:
    """All that a renderer needs.

    Attributes:
        panels: The first is the one that the pen draws on.
        sides: Further panels, which a phone leaves out and a figure may show alone. None if the plot keeps
            no room for any.
        marginals: Of the sides, by index, those that can stand for them all in a row, with their x axes'
            titles.
        stacked: The later panels lie over the first, one above another, and share its x axis.
        dividers: The heights of the lines between stacked panels.
        legend: None shows no legend on the screen. A printed figure places its own.
    """

    palette: Palette
    panels: Sequence[Panel]
    sides: Sequence[Panel] | None = None
    marginals: Mapping[int, str] = field(default_factory=dict)
    stacked: bool = False
    dividers: Sequence[float] = ()
    legend: LegendPlace | None = LegendPlace()
    margins: Margins = Margins()

    @property
    def all_panels(self) -> list[Panel]:
        return [*self.panels, *(self.sides or ())]

    @property
    def is_single_panel(self) -> bool:
        return len(self.panels) == 1 and not self.sides

    @property
    def marks(self) -> list[Mark]:
        return [mark for _, mark in self.marks_with_panels()]

    def marks_with_panels(self) -> Iterator[tuple[int, Mark]]:
        """Every mark in the legend's order, after its panel's index in `all_panels`."""
        for foreground in (False, True):
            for index, panel in enumerate(self.all_panels):
                yield from ((index, mark) for mark in panel.marks if mark.foreground == foreground)

    def map_panels(self, change: Callable[[Panel], Panel]) -> "Plot":
        sides = None if self.sides is None else [change(panel) for panel in self.sides]
        return replace(self, panels=[change(panel) for panel in self.panels], sides=sides)

    def map_marks(self, change: Callable[[Mark], Mark]) -> "Plot":
        return self.map_panels(lambda panel: replace(panel, marks=[change(mark) for mark in panel.marks]))


# Room for the legend, above the first row's headings.
_MARGINS = Margins(top=62)
_LEGEND = LegendPlace(y=1, anchor_y="top", y_includes_margins=True)


def grid_plot(
    panels: Sequence[Panel],
    columns: int,
    palette: Palette,
    gaps: tuple[float, float] = (0.08, 0.2),
    margins: Margins = _MARGINS,
) -> Plot:
    """Fills the grid row by row. A name stands in the legend once, however many panels have it.

    `gaps` lie between columns and between rows, in shares of the plot.
    """
    rows = max(1, ceil(len(panels) / columns))
    gap_x = gaps[0]
    gap_y = min(gaps[1], 0.55 / rows)
    width = (1 + gap_x) / columns - gap_x
    height = (1 + gap_y) / rows - gap_y
    placed = []
    explained: set[str] = set()
    for index, panel in enumerate(panels):
        row, column = divmod(index, columns)
        left = column * (width + gap_x)
        top = 1 - row * (height + gap_y)
        marks = []
        for mark in panel.marks:
            marks.append(replace(mark, in_legend=mark.name not in explained))
            explained.add(mark.name)
        extent = Extent(left, min(1, left + width), max(0, top - height), top)
        placed.append(replace(panel, marks=marks, extent=extent))
    return Plot(palette, placed, legend=_LEGEND, margins=margins)


def message_plot(text: str, palette: Palette) -> Plot:
    """Words in the place of a plot."""
    hidden = Axis(visible=False)
    label = Label(Words(text), 0.5, 0.55, x_is_share=True, y_is_share=True, anchor_x="center", size=18)
    return Plot(palette, [Panel(hidden, hidden, labels=[label])])
