"""Panels as an SVG, PDF or PNG file of an exact size."""

import io
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from ..plots.description import Plot
from ..plots.marks import Mark
from ..plots.renderers.mathematics import for_matplotlib, unset_mathematics
from ..plots.renderers.matplotlib_panel import draw_panel
from ..session.figure_draft import Font, Style
from .crowding import make_room
from .layout import PageSize, PanelGrid, grid_of, with_shared_axes
from .legend import add_legend, entries_of
from .panels import FigurePanel

# The installed ones serve in turn, letter by letter. Matplotlib brings STIX and DejaVu.
FONTS: dict[Font, tuple[str, ...]] = {
    "sans": ("Arial", "Liberation Sans", "DejaVu Sans"),
    "serif": ("Times New Roman", "Liberation Serif", "STIXGeneral", "DejaVu Serif", "DejaVu Sans"),
    "mono": ("DejaVu Sans Mono", "DejaVu Sans"),
}
_WIDER_SCRIPTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "PingFang SC",
    "Microsoft YaHei",
    "Arial Unicode MS",
)
_GENERIC = {"sans": "sans-serif", "serif": "serif", "mono": "monospace"}
_POINTS_PER_MM = 72 / 25.4
_LAYOUT_DPI = 144
# Matplotlib's settings are global.
_lock = threading.RLock()


def image_file(
    panels: Sequence[FigurePanel], style: Style, kind: str, stamp: str = "", dpi: int | None = None
) -> tuple[bytes, list[str]]:
    """The panels drawn by Matplotlib.

    Args:
        kind: "svg", "pdf" or "png".
        stamp: The packed scene, for the file's metadata.
        dpi: In place of the style's, for a preview.

    Returns:
        The content, and warnings about fonts, space and mathematics.
    """
    dpi = dpi or PageSize.of(style, [panel.plot for panel in panels]).dpi
    file = io.BytesIO()
    metadata: dict[str, Any] = {"Creator" if kind != "png" else "Software": "priorpad"}
    metadata |= {"Subject" if kind == "pdf" else "Description": stamp} if stamp else {}
    metadata |= {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}[kind]
    with _lock, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        with laid_out(panels, style) as figure:
            figure.savefig(file, format=kind, dpi=dpi, metadata=metadata)
    said = " ".join(str(each.message) for each in caught)
    notes = {
        "missing from font": "Some letters are in no installed font, and show as boxes in PDF and PNG.",
        "collapsed to zero": (
            "The labels leave no room for the plot. Make the figure larger or the type smaller."
        ),
    }
    found = [note for sign, note in notes.items() if sign in said]
    return file.getvalue(), [*found, *unset_mathematics(_labels(panels, style))]


def _labels(panels: Sequence[FigurePanel], style: Style) -> list[str]:
    given = [style.title, *(words for panel in panels for words in panel.pin.words)]
    axes = [axis for panel in panels for each in panel.plot.all_panels for axis in (each.x, each.y)]
    return [*filter(None, given), *(axis.title for axis in axes)]


def _settings(style: Style, page_size: PageSize) -> dict[Any, Any]:
    size = page_size.font_size
    installed = set(get_font_names())
    names = [name for name in (*FONTS[style.font], *_WIDER_SCRIPTS) if name in installed]
    return {key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"} | {
        "font.family": [*names, _GENERIC[style.font]],
        "font.size": size,
        "mathtext.fontset": "stix" if style.font == "serif" else "dejavusans",
        "axes.titlesize": size,
        "axes.titlelocation": "left",
        "axes.titlepad": size / 2,
        "axes.labelpad": size / 3,
        "axes.axisbelow": True,
        "axes.formatter.use_mathtext": True,
        "axes.formatter.limits": (-4, 6),
        "grid.color": "#e6e6e6",
        **dict.fromkeys(
            ["axes.linewidth", "grid.linewidth", "xtick.major.width", "ytick.major.width"], size / 15
        ),
        **dict.fromkeys(
            ["xtick.major.size", "ytick.major.size", "xtick.major.pad", "ytick.major.pad"], size / 3
        ),
        "hatch.linewidth": size / 15,
        "legend.frameon": False,
        "legend.columnspacing": 1.2,
        "legend.handletextpad": 0.5,
        "svg.fonttype": "none",
        "svg.hashsalt": "priorpad",
        "pdf.fonttype": 42,
    }


@contextmanager
def laid_out(panels: Sequence[FigurePanel], style: Style) -> Iterator[Figure]:
    """The figure, which has to be measured or saved within this context, as that holds its settings."""
    page_size = PageSize.of(style, [panel.plot for panel in panels])
    with _lock, mpl.rc_context(_settings(style, page_size)):
        yield _figure(panels, style, page_size)


def _figure(panels: Sequence[FigurePanel], style: Style, page_size: PageSize) -> Figure:
    figure = Figure(
        (page_size.width_mm / 25.4, page_size.height_mm / 25.4), _LAYOUT_DPI, layout="constrained"
    )
    FigureCanvasAgg(figure)
    heights = page_size.row_heights
    outer = figure.add_gridspec(len(heights), page_size.columns, height_ratios=heights)
    drawn = []
    # Roughly how many letters fit across the figure, and up it.
    across, up = (
        mm * _POINTS_PER_MM / (0.54 * page_size.font_size) for mm in (page_size.width_mm, page_size.height_mm)
    )
    column = across * (0.75 if style.legend == "right" else 1) / page_size.columns
    for index, plot in enumerate(with_shared_axes(panels, page_size.slots)):
        row, columns = page_size.slots[index]
        place = outer[row, columns.start : columns.stop]
        room = column * len(columns), 0.8 * up * heights[row] / sum(heights)
        drawn += _draw_plot(
            figure, place, panels[index], page_size.fitted(plot, index), page_size.font_size / 15, room
        )
    if style.title:
        figure.suptitle(for_matplotlib(style.title, int(across / 1.3)), fontsize="large", fontweight="bold")
    if drawn and style.legend != "none":
        add_legend(figure, entries_of(drawn), int(across) if style.legend == "below" else 0)
    make_room(figure)
    return figure


def _draw_plot(
    figure: Figure, place: Any, panel: FigurePanel, plot: Plot, pixel: float, room: tuple[float, float]
) -> list[tuple[Mark, Any]]:
    """`room` is how many letters fit across its place, and up it."""
    grid = grid_of(plot)
    entries = []
    for index, (cell, axes) in enumerate(zip(grid.cells, _axes(figure, place, grid), strict=True)):
        share_across, share_up = grid.shares(cell)
        letters = max(8, int(room[0] * share_across) - 7), max(8, int(room[1] * share_up))
        entries += draw_panel(axes, cell.panel, pixel, letters, grid.backdrop)
        heading = str(cell.panel.heading.words) if cell.panel.heading else ""
        if index == 0:
            heading = _first_heading(panel, heading, alone=len(grid.cells) == 1)
        title = for_matplotlib(heading, letters[0])
        if letters[0] < 12 and index > 0:  # a corner plot's names take the empty cells' room
            last = cell.columns.stop == len(grid.widths)
            axes.set_title(title, loc="right" if last else "left", size="small", pad=2).set_in_layout(False)
        else:
            axes.set_title(title)
    return entries


def _first_heading(panel: FigurePanel, ours: str, *, alone: bool) -> str:
    """The panel's letter and the author's title, which over a lone panel replaces `ours`."""
    if not alone or not panel.heading:
        return "\n".join(filter(None, [panel.heading, ours]))
    return panel.heading if panel.pin.title else f"{panel.heading} {ours}"


def _axes(figure: Figure, place: Any, grid: PanelGrid) -> list[Axes]:
    if len(grid.cells) == 1:
        return [figure.add_subplot(place)]
    inner = place.subgridspec(
        len(grid.heights), len(grid.widths), height_ratios=grid.heights, width_ratios=grid.widths
    )
    return [figure.add_subplot(inner[cell.rows, cell.columns]) for cell in grid.cells]
