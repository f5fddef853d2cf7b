"""The Figure page: a preview at its true proportions, the files, and the caption."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from priorpad.core.errors import InputError

from ...server.jobs import Job
from ...session.editors import editor_for
from ...session.figure_draft import Draft
from ...session.text_lines import failure, in_words
from ...widgets import state
from ...widgets.basics import fingerprint, heading, row, say
from ...widgets.header import brand, notices, undo_buttons
from ...widgets.share_menu import file_stem
from .controls import layer_controls, panel_controls, style_controls

_PREVIEW_PIXELS = 1_440  # Streamlit would shrink a wider picture


def page(links: Callable[[], None]) -> None:
    draft = state.visit().draft
    state.channel().publish(dict)
    editors = [editor_for(pin.scene) for pin in draft.panels]
    jobs = state.runner().follow([editor.model for editor in editors], state.channel().notify)
    for job in jobs:
        job.resume()
    with row(key="header", wrap=True):
        brand(links)
        undo_buttons(state.visit().drafts)
    notices()
    if not jobs:
        say("There is no view to draw yet. On any page, choose Export, and then a figure or a pin.")
        return
    main, side = st.container(key="stage").columns([0.7, 0.3], gap="medium")
    with side, st.container(gap="xsmall"):
        style_controls()
        layers = st.container()
        panel_controls(editors)
    with main:
        if not all(job.finished for job in jobs):
            _wait(jobs)
        elif any(job.failed for job in jobs):
            say(failure(next(job.cause for job in jobs if job.failed)).text, "refusal")
        else:
            try:
                offered = _figure(draft, [job.latest for job in jobs])
            except InputError as error:
                say(in_words(error), "refusal")
            else:
                with layers:
                    layer_controls(offered)


@st.fragment(run_every=0.4)
def _wait(jobs: list[Job[Any]]) -> None:
    if all(job.finished for job in jobs):
        st.rerun()
    say(
        f"A figure needs finished runs: {sum(job.finished for job in jobs)} of {len(jobs)} so far.",
        "status busy",
    )


def _figure(draft: Draft, results: list[Any]) -> list[str]:
    """Gives the layers that it could have."""
    # Matplotlib is slow to import, and most visits never come here.
    from ...export.caption import caption, doubts
    from ...export.carried import carried_draft
    from ...export.figure_panels import figure_panels, offered_layers
    from ...export.files import KINDS, figure_file
    from ...export.images import image_file
    from ...export.page_size import PageSize
    from ...export.plotted_numbers import numbers_csv

    sheet = PageSize.of(draft.style, len(results))
    stem = file_stem(draft.style.title or draft.panels[0].title or draft.panels[0].scene.title)
    # Drawing takes a second or two, and most reruns change nothing.
    last: dict[str, Any] = state.kept("preview", dict)
    if last.get("of") != (draft, results):
        panels = figure_panels(draft, results)
        dpi = int(25.4 * _PREVIEW_PIXELS / max(sheet.width_mm, sheet.height_mm))
        made = panels, *image_file(panels, draft.style, "png", dpi=dpi), carried_draft(draft, panels)[1]
        last.update(of=(draft, results), made=made)
    panels, preview, notes, carries = last["made"]
    for text in filter(None, [draft.missing_rows, *doubts(panels), *notes]):
        say(text, "warning")
    tip = "The caption will say that it is not to be relied on."
    held = bool(doubts(panels)) and not st.checkbox(
        "Export it all the same", key=f"anyway:{fingerprint(doubts(panels))}", help=tip
    )
    download: dict[str, Any] = {"icon": ":material/download:", "on_click": "ignore", "disabled": held}
    with row(wrap=True):
        for kind, mime in KINDS.items():
            st.download_button(
                kind.upper(),
                lambda kind=kind: figure_file(draft, panels, kind)[0],  # type: ignore[misc]
                f"{stem}.{kind}",
                mime,
                help=_TIPS[kind],
                **download,
            )
        tip = "Every plotted point, by panel and layer."
        st.download_button(
            "CSV", lambda: numbers_csv(panels), f"{stem}.csv", "text/csv", help=tip, **download
        )
        say(
            f"{sheet.width_mm:.4g} × {sheet.height_mm:.4g} mm, {sheet.font_size:g} pt, {sheet.dpi} dpi",
            "aside",
        )
    say(carries, "aside")
    st.container(key="preview").image(preview, width="stretch")
    heading("Caption")
    st.container(key="caption").code(caption(panels), None, wrap_lines=True)
    return offered_layers(panels)


_TIPS = {
    "svg": "Vector lines, and text that can be edited.",
    "pdf": "Vector lines and embedded fonts.",
    "png": "Pixels, at the chosen dpi.",
    "html": "A page that can be zoomed, and needs no network.",
}
