"""The tabs above the plot, and the controls of each: paging, the group column and the sweep."""

from functools import partial
from typing import Any

import streamlit as st

from priorpad.core import limits
from priorpad.core.editing import edits
from priorpad.core.editing.simulator_text import numbers
from priorpad.core.errors import at
from priorpad.core.scene import Scene
from priorpad.core.scene.data import Evaluation, Sweep

from ...plots.tables import fit as beliefs
from ...plots.tables import inputs
from ...plots.tables.tabs import TABS
from ...session.table_editor import TableEditor
from ...widgets import state
from ...widgets.basics import fingerprint, refusal, row


def paging(editor: TableEditor) -> tuple[int, int]:
    """How many things this tab has, and how many it shows at once."""
    if editor.tab == "Effects" or not len(editor.model.data):
        return len(editor.scene.inputs), inputs.AT_ONCE
    count = len(editor.scene.beliefs) if editor.tab == "Beliefs" else 0
    return count, beliefs.AT_ONCE


def _set(editor: TableEditor, name: str, value: Any) -> None:
    editor.edit(lambda scene: edits.update(scene, "evaluation", **{name: value}))


def tab_controls(editor: TableEditor) -> None:
    evaluation = editor.scene.evaluation or Evaluation()
    count, at_once = paging(editor)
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
