"""The Tables page: a fit to a table, what is known about it, and the beliefs beside it."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from priorpad.core.editing import edits
from priorpad.core.evaluation.predictions import predictions_csv
from priorpad.core.results.result import Result

from ...server.jobs import Job, final_result
from ...session.table_editor import TableEditor
from ...widgets import state, surface, theme
from ...widgets.basics import drawer, refusal, row, shows, slot
from ...widgets.belief_form import belief_form
from ...widgets.cards import cards
from ...widgets.header import header
from ...widgets.model_panel import model_drawer
from ...widgets.plot_page import columns, follow, other_page_button
from ...widgets.sampler_panel import sampler_panel
from ...widgets.scatter_panel import adopt_button, scatter_panel
from ...widgets.title_fields import title_fields
from .column_chooser import table_chooser
from .live import TableFrames
from .tab_controls import paging, tab_controls


def page(links: Callable[[], None]) -> None:
    editor = state.table_editor()
    palette = theme.palette()
    model = editor.model
    channel = state.channel()
    job = editor.cancelled or follow(editor)
    editor.first = editor.first if editor.first < paging(editor)[0] else 0
    channel.publish(TableFrames(model, editor.revision, editor.tab, editor.first, palette, job).parts)

    header(editor, links, job)
    main, side = columns()
    with main:
        refusal(editor, "pad")
        if editor.choosing:
            table_chooser(editor)
        else:
            if shows("views"):
                tab_controls(editor)
            surface.surface("table", {"label": f"{editor.tab} of the fit"})
            _run_controls(editor, job)
    with side:
        if shows("data"):
            st.button(
                "Back to the fit" if editor.choosing else "Choose a table and columns",
                icon=":material/arrow_back:" if editor.choosing else ":material/table:",
                width="stretch",
                help="Upload, paste or pick a table, and say which columns to fit.",
                on_click=lambda: setattr(editor, "choosing", not editor.choosing),
            )
        if shows("") and editor.scene.numeric_names:
            other_page_button("sketch")
        cards(editor, "Add one below.")
        drawer("Add a belief by typing", partial(belief_form, editor), "typing")
        drawer("Held-out rows", partial(_holdout, editor), "data")
        if not editor.scene.classifies:
            drawer("Scatter", partial(scatter_panel, editor), "data")
        model_drawer(editor)
        drawer("Method", partial(sampler_panel, editor), "sampler")
        drawer("Title", partial(title_fields, editor))


def _run_controls(editor: TableEditor, job: Job[Result]) -> None:
    def predictions() -> str:
        result = final_result(job)
        assert result is not None and result.posterior is not None
        return predictions_csv(result.posterior)

    with row(key="status-row"):
        slot("status")
        adopt_button(editor, job)
        if editor.cancelled is not None:
            st.button(
                "Fit again",
                help="Start the cancelled fit afresh.",
                icon=":material/play_arrow:",
                type="tertiary",
                on_click=lambda: setattr(editor, "cancelled", None),
            )
        else:
            st.button(
                "Cancel",
                help="Stop this fit.",
                icon=":material/stop:",
                type="tertiary",
                key="pause",
                on_click=partial(editor.cancel, job),
            )
        st.download_button(
            "Predictions",
            predictions,
            "predictions.csv",
            "text/csv",
            "predictions",
            help="Every row with its prediction, as CSV. Low and high bound the mean, not a new value.",
            disabled=not len(editor.model.data),
            icon=":material/download:",
            type="tertiary",
            on_click="ignore",
        )
    slot("warnings")
    slot("reading")


def _holdout(editor: TableEditor) -> None:
    def set_holdout(text: str) -> None:
        try:
            value: float | str | None = float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
        except ValueError:
            value = text.strip() or None
        editor.edit(lambda scene: edits.update(scene, "evaluation", holdout=value), "holdout")

    holdout = editor.scene.evaluation and editor.scene.evaluation.holdout
    st.text_input(
        "Hold out",
        placeholder="no rows",
        help="A share of the rows, such as `20%`, or a condition on the columns, such as `year > 2020`.",
        **state.bind_typed(
            "holdout", f"{100 * holdout:g}%" if isinstance(holdout, float) else holdout or "", set_holdout
        ),
    )
    refusal(editor, "holdout")
