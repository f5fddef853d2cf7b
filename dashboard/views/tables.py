"""The Tables page: a fit to a table, what is known about it, and the beliefs beside it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from priorpad.core import limits
from priorpad.core.bnn.result import Result
from priorpad.core.errors import at
from priorpad.core.scene import Scene, edits
from priorpad.core.scene.data import Evaluation, Sweep
from priorpad.core.scene.typed_simulator import numbers
from priorpad.core.study.predictions import predictions_csv

from .. import pad, state
from ..figures.tables import beliefs, inputs
from ..figures.tables.tabs import TABS
from ..jobs import Job, result_of
from ..tabling.desk import Desk
from ..tabling.live import Live
from . import keeping
from .belief_form import belief_form
from .cards import cards
from .header import header
from .settings import network_panel, sampler_panel, title_fields
from .stage import columns, follow
from .table_columns import table_chooser
from .widgets import drawer, fingerprint, refusal, row, shows, slot


def page(links: Callable[[], None]) -> None:
    desk = state.desk()
    palette = keeping.palette()
    model, channel = desk.model, state.channel()
    job = desk.cancelled or follow(desk)
    desk.first = desk.first if desk.first < _paged(desk)[0] else 0
    channel.publish(Live(model, desk.revision, desk.tab, desk.first, palette, job).parts)

    header(desk, links, job)
    main, side = columns()
    with main:
        refusal(desk, "pad")
        if desk.choosing:
            table_chooser(desk)
        else:
            if shows("views"):
                _tab_controls(desk)
            pad.surface("table", {"label": f"{desk.tab} of the fit"})
            _run_controls(desk, job)
    with side:
        if shows("data"):
            st.button(
                "Back to the fit" if desk.choosing else "Choose a table and columns",
                icon=":material/arrow_back:" if desk.choosing else ":material/table:",
                width="stretch",
                help="Upload, paste or pick a table, and say which columns to fit.",
                on_click=lambda: setattr(desk, "choosing", not desk.choosing),
            )
        cards(desk, "Add one below.")
        drawer("Add a belief by typing", partial(belief_form, desk), "typing")
        drawer("Held-out rows", partial(_holdout, desk), "data")
        drawer("Network", partial(network_panel, desk), "network")
        drawer("Method", partial(sampler_panel, desk), "sampler")
        drawer("Title", partial(title_fields, desk))


def _paged(desk: Desk) -> tuple[int, int]:
    """How many things this tab has, and how many it shows at once."""
    if desk.tab == "Effects" or not len(desk.model.data):
        return len(desk.scene.inputs), inputs.AT_ONCE
    return len(desk.scene.beliefs) * (desk.tab == "Beliefs"), beliefs.AT_ONCE


def _set(desk: Desk, name: str, value: Any, origin: str = "pad") -> None:
    desk.edit(lambda scene: edits.update(scene, "evaluation", **{name: value}), origin)


def _tab_controls(desk: Desk) -> None:
    evaluation, (count, at_once) = desk.scene.evaluation or Evaluation(), _paged(desk)
    hidden: dict[str, Any] = {"label_visibility": "collapsed"}
    with row(wrap=True, key="table-tabs"):
        st.segmented_control(
            "Show",
            TABS if len(desk.model.data) else [TABS[0], TABS[-1]],
            format_func=lambda tab: tab if len(desk.model.data) or tab != TABS[0] else "Prior",
            help="Which side of the fit to look at.",
            required=True,
            **hidden,
            **state.bind(f"tab:{len(desk.model.data) > 0}", desk.tab, desk.look_at),
        )
        if count > at_once:
            st.selectbox(
                "Which",
                range(0, count, at_once),
                help="Not all fit on the screen at once.",
                format_func=lambda first: f"{first + 1} to {min(count, first + at_once)} of {count}",
                **hidden,
                **state.bind(f"first:{desk.tab}:{count}", desk.first, partial(setattr, desk, "first")),
            )
        if desk.tab == "Groups":
            table = desk.model.data.table
            offered = [name for name, c in table.columns.items() if 2 <= len(c.values) <= limits.CATEGORIES]
            chosen = evaluation.group and table.find(evaluation.group)
            st.selectbox(
                "Group column",
                offered,
                None,
                help="Compare the predictions for its groups.",
                placeholder="group column",
                **hidden,
                **state.bind(f"group:{fingerprint(offered)}", chosen, partial(_set, desk, "group")),
            )
        if desk.tab in ("Sweep", "Groups"):
            on = state.bind(
                "sweep", evaluation.sweep is not None, lambda on: _set(desk, "sweep", {} if on else None)
            )
            st.toggle("Run the sweep", help="Fit again at several strengths λ, from several starts.", **on)
        if desk.tab == "Sweep" and evaluation.sweep is not None:
            with st.popover("Settings", help="The strengths and starts of the sweep."):
                _sweep_settings(desk, evaluation.sweep)


def _sweep_settings(desk: Desk, sweep: Sweep) -> None:
    def change(name: str, value: Any) -> None:
        def changed(scene: Scene) -> Scene:
            now = (scene.evaluation and scene.evaluation.sweep) or sweep
            with at(name):
                read = numbers(value) if name == "strengths" else value
            return edits.update(scene, "evaluation", sweep=now.model_dump() | {name: read})

        desk.edit(changed, "sweep")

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
    refusal(desk, "sweep")


def _run_controls(desk: Desk, job: Job[Result]) -> None:
    def predictions() -> str:
        whole = job.finished and not job.retired and not job.failed
        result = job.latest if whole else result_of(job.subject)
        assert result is not None and result.posterior is not None
        return predictions_csv(result.posterior)

    with row(key="status-row"):
        slot("status")
        if desk.cancelled is not None:
            st.button(
                "Fit again",
                help="Start the cancelled fit afresh.",
                icon=":material/play_arrow:",
                type="tertiary",
                on_click=lambda: setattr(desk, "cancelled", None),
            )
        else:
            st.button(
                "Cancel",
                help="Stop this fit.",
                icon=":material/stop:",
                type="tertiary",
                key="pause",
                on_click=partial(desk.cancel, job),
            )
        st.download_button(
            "Predictions",
            predictions,
            "predictions.csv",
            "text/csv",
            "predictions",
            help="Every row with its prediction, as CSV. Low and high bound the mean, not a new value.",
            disabled=not len(desk.model.data),
            icon=":material/download:",
            type="tertiary",
            on_click="ignore",
        )
    slot("warnings")
    slot("reading")


def _holdout(desk: Desk) -> None:
    def set_holdout(text: str) -> None:
        try:
            value: float | str | None = float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
        except ValueError:
            value = text.strip() or None
        _set(desk, "holdout", value, "holdout")

    holdout = desk.scene.evaluation and desk.scene.evaluation.holdout
    st.text_input(
        "Hold out",
        placeholder="no rows",
        help="A share of the rows, such as `20%`, or a condition on the columns, such as `year > 2020`.",
        **state.bind_typed(
            "holdout", f"{100 * holdout:g}%" if isinstance(holdout, float) else holdout or "", set_holdout
        ),
    )
    refusal(desk, "holdout")
