"""The Tables page: a fit to a table, what is known about it, and the beliefs beside it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from priorpad.core import limits
from priorpad.core.editing import edits
from priorpad.core.editing.simulator_text import numbers
from priorpad.core.errors import at
from priorpad.core.evaluation.predictions import predictions_csv
from priorpad.core.fitting.result import Result
from priorpad.core.scene import Scene
from priorpad.core.scene.data import Evaluation, Sweep

from ...plots.tables import beliefs, inputs
from ...plots.tables.tabs import TABS
from ...server.jobs import Job, result_of
from ...session.table_editor import TableEditor
from ...widgets import keeper, state, surface
from ...widgets.basics import drawer, fingerprint, refusal, row, shows, slot
from ...widgets.belief_form import belief_form
from ...widgets.cards import cards
from ...widgets.header import header
from ...widgets.settings import network_panel, sampler_panel, title_fields
from ...widgets.stage import columns, follow
from .column_chooser import table_chooser
from .live import TableFrames


def page(links: Callable[[], None]) -> None:
    editor = state.table_editor()
    palette = keeper.palette()
    model = editor.model
    channel = state.channel()
    job = editor.cancelled or follow(editor)
    editor.first = editor.first if editor.first < _paged(editor)[0] else 0
    channel.publish(TableFrames(model, editor.revision, editor.tab, editor.first, palette, job).parts)

    header(editor, links, job)
    main, side = columns()
    with main:
        refusal(editor, "pad")
        if editor.choosing:
            table_chooser(editor)
        else:
            if shows("views"):
                _tab_controls(editor)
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
        cards(editor, "Add one below.")
        drawer("Add a belief by typing", partial(belief_form, editor), "typing")
        drawer("Held-out rows", partial(_holdout, editor), "data")
        drawer("Network", partial(network_panel, editor), "network")
        drawer("Method", partial(sampler_panel, editor), "sampler")
        drawer("Title", partial(title_fields, editor))


def _paged(editor: TableEditor) -> tuple[int, int]:
    """How many things this tab has, and how many it shows at once."""
    if editor.tab == "Effects" or not len(editor.model.data):
        return len(editor.scene.inputs), inputs.AT_ONCE
    return len(editor.scene.beliefs) * (editor.tab == "Beliefs"), beliefs.AT_ONCE


def _set(editor: TableEditor, name: str, value: Any, origin: str = "pad") -> None:
    editor.edit(lambda scene: edits.update(scene, "evaluation", **{name: value}), origin)


def _tab_controls(editor: TableEditor) -> None:
    evaluation = editor.scene.evaluation or Evaluation()
    count, at_once = _paged(editor)
    hidden: dict[str, Any] = {"label_visibility": "collapsed"}
    with row(wrap=True, key="table-tabs"):
        st.segmented_control(
            "Show",
            TABS if len(editor.model.data) else [TABS[0], TABS[-1]],
            format_func=lambda tab: tab if len(editor.model.data) or tab != TABS[0] else "Prior",
            help="Which side of the fit to look at.",
            required=True,
            **hidden,
            **state.bind(f"tab:{len(editor.model.data) > 0}", editor.tab, editor.look_at),
        )
        if count > at_once:
            st.selectbox(
                "Which",
                range(0, count, at_once),
                help="Not all fit on the screen at once.",
                format_func=lambda first: f"{first + 1} to {min(count, first + at_once)} of {count}",
                **hidden,
                **state.bind(f"first:{editor.tab}:{count}", editor.first, partial(setattr, editor, "first")),
            )
        if editor.tab == "Groups":
            table = editor.model.data.table
            offered = [name for name, c in table.columns.items() if 2 <= len(c.values) <= limits.CATEGORIES]
            chosen = evaluation.group and table.find(evaluation.group)
            st.selectbox(
                "Group column",
                offered,
                None,
                help="Compare the predictions for its groups.",
                placeholder="group column",
                **hidden,
                **state.bind(f"group:{fingerprint(offered)}", chosen, partial(_set, editor, "group")),
            )
        if editor.tab in ("Sweep", "Groups"):
            on = state.bind(
                "sweep", evaluation.sweep is not None, lambda on: _set(editor, "sweep", {} if on else None)
            )
            st.toggle("Run the sweep", help="Fit again at several strengths λ, from several starts.", **on)
        if editor.tab == "Sweep" and evaluation.sweep is not None:
            with st.popover("Settings", help="The strengths and starts of the sweep."):
                _sweep_settings(editor, evaluation.sweep)


def _sweep_settings(editor: TableEditor, sweep: Sweep) -> None:
    def change(name: str, value: Any) -> None:
        def changed(scene: Scene) -> Scene:
            now = (scene.evaluation and scene.evaluation.sweep) or sweep
            with at(name):
                read = numbers(value) if name == "strengths" else value
            return edits.update(scene, "evaluation", sweep=now.model_dump() | {name: read})

        editor.edit(changed, "sweep")

    st.text_input(
        "Strengths",
        help="The values of λ to try, with spaces between.",
        **state.bind_typed(
            "strengths", " ".join(f"{s:.10g}" for s in sweep.strengths), partial(change, "strengths")
        ),
    )
    st.number_input(
        "Starts for each",
        help="More starts show how much fits vary.",
        step=1,
        **state.bind_typed("restarts", sweep.restarts, partial(change, "restarts")),
    )
    refusal(editor, "sweep")


def _run_controls(editor: TableEditor, job: Job[Result]) -> None:
    def predictions() -> str:
        whole = job.finished and not job.retired and not job.failed
        result = job.latest if whole else result_of(job.subject)
        assert result is not None and result.posterior is not None
        return predictions_csv(result.posterior)

    with row(key="status-row"):
        slot("status")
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
        _set(editor, "holdout", value, "holdout")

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
