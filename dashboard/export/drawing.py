"""Panels as an SVG, PDF or PNG file of an exact size."""

import io
import threading
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from ..session.figure_draft import Font, Style
from .cells import CellGrid, grid_of
from .composing import PageSize, composed, heading_of
from .plotting import draw_cell
from .text import for_matplotlib, unmarked, unset_mathematics
from .views import Shown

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
# Matplotlib's settings are global.
_lock = threading.Lock()


def drawn(
    panels: Sequence[Shown], style: Style, kind: str, stamp: str = "", dpi: int | None = None
) -> tuple[bytes, list[str]]:
    """The file, and what the author should know about it."""
    sheet = PageSize.of(style, len(panels))
    file = io.BytesIO()
    metadata: dict[str, Any] = {"Creator" if kind != "png" else "Software": "priorpad"}
    metadata |= {"Subject" if kind == "pdf" else "Description": stamp} if stamp else {}
    metadata |= {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}[kind]
    with _lock, mpl.rc_context(_settings(style, sheet)), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        _figure(panels, style, sheet).savefig(file, format=kind, dpi=dpi or sheet.dpi, metadata=metadata)
    said = " ".join(str(each.message) for each in caught)
    notes = {
        "missing from font": "Some letters are in no installed font, and show as boxes in PDF and PNG.",
        "collapsed to zero": (
            "The labels leave no room for the plot. Make the figure larger or the type smaller."
        ),
    }
    found = [note for sign, note in notes.items() if sign in said]
    return file.getvalue(), [*found, *unset_mathematics(_labels(panels, style))]


def _labels(panels: Sequence[Shown], style: Style) -> list[str]:
    axes = [axis for panel in panels for key, axis in panel.figure["layout"].items() if key[1:5] == "axis"]
    own = [style.title, style.x_label, style.y_label, *(panel.pin.title for panel in panels)]
    return [*filter(None, own), *(unmarked(axis["title"]["text"]) for axis in axes)]


def _settings(style: Style, sheet: PageSize) -> dict[Any, Any]:
    size = sheet.font_size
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


def _figure(panels: Sequence[Shown], style: Style, sheet: PageSize) -> Figure:
    figure = Figure((sheet.width_mm / 25.4, sheet.height_mm / 25.4), layout="constrained")
    outer = figure.add_gridspec(sheet.rows, sheet.columns)
    entries: dict[tuple[str, str], Any] = {}
    # Roughly how many letters fit across the figure, and up it.
    across, up = (mm * _POINTS_PER_MM / (0.54 * sheet.font_size) for mm in (sheet.width_mm, sheet.height_mm))
    room = (across * (0.75 if style.legend == "right" else 1)) / sheet.columns, 0.8 * up / sheet.rows
    for index, (panel, plot) in enumerate(zip(panels, composed(panels, style, sheet.columns), strict=True)):
        grid = grid_of(plot)
        places = _axes(figure, outer[divmod(index, sheet.columns)], grid)
        for cell, axes in zip(grid.cells, places, strict=True):
            shares = (
                sum(grid.widths[cell.columns]) / sum(grid.widths),
                sum(grid.heights[cell.rows]) / sum(grid.heights),
            )
            letters = max(8, int(room[0] * shares[0]) - 7), max(8, int(room[1] * shares[1]))
            entries |= draw_cell(axes, cell, sheet.font_size / 15, letters)
            lines = [heading_of(panel) * (axes is places[0]), unmarked(cell.heading)]
            if lines[0] and len(places) == 1:  # the author's title takes the place of ours
                lines = lines[:1] if panel.pin.title else [" ".join(lines)]
            title = for_matplotlib("\n".join(filter(None, lines)), letters[0])
            if letters[0] < 12 and axes is not places[0]:  # a corner plot's names take the empty cells' room
                last = cell.columns.stop == len(grid.widths)
                axes.set_title(title, loc="right" if last else "left", size="small", pad=2).set_in_layout(
                    False
                )
            else:
                axes.set_title(title)
    if style.title:
        figure.suptitle(for_matplotlib(style.title, int(across / 1.3)), fontsize="large", fontweight="bold")
    if entries and style.legend != "none":
        _legend(figure, entries, int(across) if style.legend == "below" else 0)
    return figure


def _axes(figure: Figure, place: Any, grid: CellGrid) -> list[Axes]:
    if len(grid.cells) == 1:
        return [figure.add_subplot(place)]
    inner = place.subgridspec(
        len(grid.heights), len(grid.widths), height_ratios=grid.heights, width_ratios=grid.widths
    )
    return [figure.add_subplot(inner[cell.rows, cell.columns]) for cell in grid.cells]


def _legend(figure: Figure, entries: dict[tuple[str, str], Any], letters: int) -> None:
    """Beneath the panels, in as many columns as fit in `letters`, or without any, beside them."""
    names = [name for name, _ in entries]

    def fits(columns: int) -> bool:
        rows = -(-len(names) // columns)
        return sum(max(map(len, names[at : at + rows])) + 6 for at in range(0, len(names), rows)) <= letters

    columns = max(filter(fits, range(1, len(names) + 1)), default=1)
    figure.legend(
        list(entries.values()),
        [" " * name.startswith("_") + for_matplotlib(name, letters or 20) for name in names],
        loc="outside lower center" if letters else "outside right center",
        ncols=-(-len(names) // -(-len(names) // columns)),
    )
