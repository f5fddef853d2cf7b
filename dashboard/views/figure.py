"""The Figure page: a preview at its true proportions, its style and panels, the files, and the caption."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, get_args

import streamlit as st

from priorpad.core import limits
from priorpad.core.errors import InputError
from priorpad.core.scene.schema import Look
from priorpad.core.wording import counted

from ..export.panels import NAMES, plot_of, plots_of
from ..plots.tables.tabs import REPORT_TABS
from ..server.jobs import Job, ReportOn, VariantsOf
from ..session.controls import Control, Item, Kind, Panel, button, fingerprint, named, undo_buttons
from ..session.editor import AnyEditor
from ..session.figure_draft import PRESETS, Draft, Font, Legend, Pin
from ..session.status import failure, in_words
from ..session.visit import editor_for
from ..widgets import state
from ..widgets.basics import download_button, drawer, heading, row, say, show
from ..widgets.header import brand, notices
from ..widgets.menus import file_stem

_PREVIEW_PIXELS = 1_440  # Streamlit would shrink a wider picture
_TIPS = {
    "svg": "Vector lines, and text that can be edited.",
    "pdf": "Vector lines and embedded fonts.",
    "png": "Pixels, at the chosen dpi.",
    "html": "A page that can be zoomed, and needs no network.",
}
_CARRIES = {"rows shown": "shown", "all rows": "all", "no rows": "no-data", "nothing": "nothing"}
_MATHS = "Mathematics goes between dollar signs, as in `$\\theta_1$`. θ₁ works too."
_LABEL = f"Other panels with the same axis take it too, unless they have their own. {_MATHS}"


def _subject(model: Any, plot: str) -> object:
    """What has to run for that plot."""
    if plot == "sensitivity":
        return VariantsOf(model, everything=True)
    return ReportOn(model) if plot in REPORT_TABS else model


def page(links: Callable[[], None]) -> None:
    draft = state.visit().draft
    state.channel().publish(dict)
    editors = [editor_for(pin.scene) for pin in draft.panels]
    subjects = [
        _subject(editor.model, plot_of(pin, editor))
        for pin, editor in zip(draft.panels, editors, strict=True)
    ]
    jobs = state.runner().follow([editor.model for editor in editors] + subjects, state.channel().notify)
    for job in jobs:
        job.resume()
    with row(key="header", wrap=True):
        brand(links)
        show(undo_buttons(state.visit().drafts))
    notices()
    if not jobs:
        say("There is no view to draw yet. On any page, choose Export, and then a figure or a pin.")
        return
    main, side = st.container(key="stage").columns([0.7, 0.3], gap="medium")
    with side, st.container(gap="xsmall"):
        show(_style_controls())
        drawer("Size, type and legend", _size_controls)
        layers = st.container()
        _panel_controls(editors)
    with main:
        if any(job.failed for job in jobs):
            say(failure(next(job.cause for job in jobs if job.failed)).text, "refusal")
        elif not all(job.finished for job in jobs):
            _wait(list(dict.fromkeys(jobs)))
        else:
            try:
                offered = _figure(draft, [job.latest for job in jobs[len(editors) :]])
            except InputError as error:
                say(in_words(error), "refusal")
            else:
                with layers:
                    tip = "From all panels."
                    label = "Layers to leave out"
                    show([_style("hide", "some menu", label, tip, named(offered), empty="none")])


@st.fragment(run_every=0.4)
def _wait(jobs: list[Job[Any]]) -> None:
    if all(job.finished for job in jobs) or any(job.failed for job in jobs):
        st.rerun()
    say(
        f"A figure needs finished runs: {sum(job.finished for job in jobs)} of {len(jobs)} so far.",
        "status busy",
    )


def _figure(draft: Draft, results: list[Any]) -> list[str]:
    """Draw the downloads, the preview and the caption. Returns the layers that could be hidden."""
    # Matplotlib is slow to import, and most visits never come here.
    from ..export.caption import caption, doubts
    from ..export.carried import carried_draft
    from ..export.files import KINDS, figure_file, numbers_csv
    from ..export.images import image_file
    from ..export.layout import PageSize
    from ..export.panels import figure_panels, offered_layers

    stem = file_stem(draft.style.title or draft.panels[0].title or draft.panels[0].scene.title)
    # Drawing takes a second or two, and most reruns change nothing.
    last: dict[str, Any] = state.kept("preview", dict)
    if last.get("of") != (draft, results):
        panels = figure_panels(draft, results)
        size = PageSize.of(draft.style, [panel.plot for panel in panels])
        dpi = int(25.4 * _PREVIEW_PIXELS / max(size.width_mm, size.height_mm))
        made = panels, size, *image_file(panels, draft.style, "png", dpi=dpi), carried_draft(draft, panels)[1]
        last.update(of=(draft, results), made=made)
    panels, size, preview, notes, carries = last["made"]
    for text in filter(None, [draft.missing_rows, *doubts(panels), *notes]):
        say(text, "warning")
    tip = "The caption will say that it is not to be relied on."
    held = bool(doubts(panels)) and not st.checkbox(
        "Export it all the same", key=f"anyway:{fingerprint(doubts(panels))}", help=tip
    )

    def file(kind: str) -> bytes:
        return figure_file(draft, panels, kind)[0]

    with row(wrap=True):
        for kind, mime in KINDS.items():
            download_button(
                kind.upper(), _TIPS[kind], f"{stem}.{kind}", partial(file, kind), mime=mime, disabled=held
            )
        tip = "Every plotted point, by panel and layer."
        download_button("CSV", tip, f"{stem}.csv", lambda: numbers_csv(panels), disabled=held)
        say(f"{size.width_mm:.4g} × {size.height_mm:.4g} mm, {size.font_size:g} pt, {size.dpi} dpi", "aside")
    say(carries, "aside")
    st.container(key="preview").image(preview, width="stretch")
    heading("Caption")
    st.container(key="caption").code(caption(panels), None, wrap_lines=True)
    return offered_layers(panels)


def _style(name: str, kind: Kind, label: str, tip: str, *options: dict[str, Any], **more: Any) -> Control:
    """A control for one key of the figure's style."""
    visit = state.visit()

    def change(value: Any) -> None:
        try:
            visit.draft = visit.draft.restyled(**{name: None if value == "" else value})
            visit.notice = None
        except InputError as error:
            visit.notice = in_words(error)

    return Control(
        kind, label, tip, change, getattr(visit.draft.style, name), *options, key=f"style.{name}", **more
    )


def _style_controls() -> Panel:
    presets = {preset.label: name for name, preset in PRESETS.items()}
    yield _style("preset", "segments", "Made for", "Sets the size, the type size and the dpi.", presets)
    yield _style("title", "text", "Title", _MATHS)
    yield _style(
        "greyscale", "toggle", "Greyscale", "No colour: lightness, dashes and shapes tell things apart."
    )
    tip = "With its scene, a figure reopens in priorpad. Anyone who has the file can read the rows in it."
    yield _style("carry", "segments", "The file carries", tip, _CARRIES)


def _size_controls() -> Panel:
    own = partial(_style, empty="preset")
    yield [
        own("width_mm", "number", "Width (mm)", "As printed."),
        own("height_mm", "number", "Height (mm)", "As printed."),
    ]
    yield [
        own("font_size", "number", "Type (pt)", "Lines grow with it."),
        own("dpi", "count", "dpi", "Of a PNG, and of maps in SVG and PDF."),
        own("columns", "count", "Columns", "Panels side by side."),
    ]
    yield _style("font", "segments", "Font", "The kind of typeface.", named(get_args(Font)))
    yield _style("legend", "segments", "Legend", "One for all panels.", named(get_args(Legend)))


def _panel_controls(editors: list[AnyEditor]) -> None:
    visit = state.visit()
    panels = visit.draft.panels

    # Several of these can run in one go, so each takes the panels as they are by then. Its own may be gone.
    def put(index: int, *pins: Pin, count: int = 1) -> None:
        now = visit.draft.panels
        visit.draft = visit.draft.with_panels([*now[:index], *pins, *now[index + count :]])

    def set_title(index: int, title: str) -> None:
        if index < len(now := visit.draft.panels):
            put(index, replace(now[index], title=title or None))

    def set_label(index: int, key: str, label: str) -> None:
        if index < len(now := visit.draft.panels):
            put(index, now[index].labelled(**{key: label or None}))

    def set_plot(index: int, plot: Any) -> None:
        if index < len(now := visit.draft.panels):
            scene = now[index].scene
            view = (scene.view or Look()).model_copy(update={"plot": plot})
            put(index, replace(now[index], scene=scene.model_copy(update={"view": view})))

    def move_up(index: int) -> None:
        if index < len(now := visit.draft.panels):
            put(index - 1, now[index], now[index - 1], count=2)

    def show_pins() -> None:
        visit.draft = visit.draft.of_pins()

    def reopen(index: int) -> None:
        with visit.refusing("The panel"):
            visit.edit_panel(panels[index], plot_of(panels[index], editors[index]))

    heading("Panels")
    if visit.draft.pins and not visit.draft.shows_pins:
        tip = "They are kept, with their title and labels."
        show([button(f"Show the {counted(len(visit.draft.pins), 'pinned view')} instead", tip, show_pins)])
    for index, (pin, editor) in enumerate(zip(panels, editors, strict=True)):
        letter = chr(ord("a") + index)
        plots = {NAMES[name]: name for name in plots_of(editor)}
        longest = {"max_chars": limits.NAME_LENGTH}
        fields: Item = [
            Control(
                "text", f"Title of ({letter})", _MATHS, partial(set_title, index), pin.title, look=longest
            ),
            Control(
                "menu",
                f"Plot of ({letter})",
                "Which of the scene's plots.",
                partial(set_plot, index),
                plot_of(pin, editor),
                plots,
            ),
        ]
        label = partial(Control, "text", tip=_LABEL, empty="from the scene", look={"max_chars": 200})
        labels: Item = [
            label(f"Label across of ({letter})", act=partial(set_label, index, "x_label"), value=pin.x_label),
            label(f"Label up of ({letter})", act=partial(set_label, index, "y_label"), value=pin.y_label),
        ]
        quiet = partial(button, kind="tertiary")
        key = f"{index}-of-{len(panels)}"
        buttons: list[Item] = [
            quiet(
                "Edit",
                "Change this view on its page, and bring it back here.",
                partial(reopen, index),
                key=f"open-{key}",
            )
        ]
        if index:
            buttons.append(
                quiet("Move up", "Put it before the panel above.", partial(move_up, index), key=f"up-{key}")
            )
        buttons.append(quiet("Remove", "Take it out of the figure.", partial(put, index), key=f"unpin-{key}"))
        with st.container(border=True, gap="xxsmall"):
            show([fields, labels, buttons])
