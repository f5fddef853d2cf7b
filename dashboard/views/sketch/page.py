"""The page of a function: the pad, the panels beside it, and the tabs under it, of which one is computed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, cast

import streamlit as st

from priorpad.core import limits
from priorpad.core.checks.free_model import is_compared
from priorpad.core.editing import edits
from priorpad.core.editing.simulator_text import numbers
from priorpad.core.errors import at
from priorpad.core.evaluation.scores import predictions_csv
from priorpad.core.results.result import Result
from priorpad.core.scene import Scene
from priorpad.core.scene.data import Evaluation, Sweep

from ...export.panels import plots_of
from ...plots.tables.tabs import REPORT_TABS, TABS, page_size, tabs_of
from ...server.jobs import Job, final_result
from ...server.models import precompile
from ...session.controls import Control, Panel, named, refused
from ...session.model_controls import model_panel
from ...session.sketch_editor import SketchEditor
from ...widgets import state, surface
from ...widgets.basics import download_button, drawer, refusal, row, say, show, shows, slot
from ...widgets.belief_form import belief_form
from ...widgets.header import header
from ...widgets.menus import figure_buttons, file_name
from ...widgets.plot_page import cards, columns, pad, run_status, take_events
from . import gestures
from .data_panel import data_panel
from .live import SketchFrames
from .panels import (
    axes_panel,
    experts_panel,
    feedback_panel,
    question_field,
    sensitivity_panel,
    signature,
    speaker_choice,
)
from .plan_panel import drag_marker, plan_panel
from .sampler_panel import sampler_panel
from .strip import strip

_NAMED = "Named priors"
# What each drawer needs of the channel while it is open.
_PARTS = {"Feedback": "simulated", _NAMED: "named-priors"}


def page(links: Callable[[], None]) -> None:
    editor = cast(SketchEditor, state.visit().editor("sketch"))
    before = editor.revision
    cut_before = state.kept("cut", lambda: [editor.view.cut])
    take_events(partial(gestures.handle, editor), "pad")
    stroked = editor.revision != before
    take_events(partial(drag_marker, editor), "places")
    channel = state.channel()
    jobs = state.runner().follow(editor.subjects, channel.notify)
    palette = state.palette()
    opened = frozenset(part for name, part in _PARTS.items() if state.widget(f"drawer:{name}"))
    asks = shows("tools") and ("simulated" in opened or any(belief.at for belief in editor.scene.beliefs))
    frames = SketchFrames(editor, palette, jobs, opened, asks=asks)
    channel.publish(frames.parts)
    if editor.has_pad and (stroked or frames.view.cut != cut_before[0]):
        cut_before[0] = frames.view.cut
        channel.wait_for_answer()
    precompile(editor.model)

    header(editor, links, jobs[0])
    main, side = columns()
    with main:
        if editor.scene.ask and editor.source.place is None:
            say(editor.scene.ask.text, "title asked")
        strip(editor)
        if editor.has_pad:
            pad("pad", editor, gestures.pad_contents(editor, palette))
        else:
            refusal(editor, "pad")
        slot("score")
        run_status(editor, jobs)
        slot("ask-next")
        _tabs(editor, jobs[0])
        if editor.model.family.priors:
            drawer(_NAMED, partial(slot, "named-priors"), "diagnostics")
        if editor.scene.questions:
            _decision(editor, "sensitivity", "Sensitivity", lambda: sensitivity_panel(editor))
        if editor.scene.ask is None:
            _decision(editor, "plan", "Plan a study", lambda: plan_panel(editor, jobs[0]))
        drawer("Feedback", partial(feedback_panel, editor), "diagnostics")
    with side:
        if shows("diagnostics") and editor.scene.ask is None:
            question_field(editor)
        is_answering = (
            editor.scene.ask and editor.source.place is None and len(editor.scene.experts or ()) < 2
        )
        show(signature(editor) if is_answering else speaker_choice(editor))
        cards(editor, "Draw one on the plot, or type one below." if editor.has_pad else "Type one below.")
        drawer("Add a belief by typing", partial(belief_form, editor), "typing", is_form=True)
        drawer("Data", partial(data_panel, editor), "data")
        drawer("Experts", partial(experts_panel, editor))
        drawer("Axes", partial(axes_panel, editor))
        drawer("Model", partial(model_panel, editor), "network")
        drawer("Sampler", partial(sampler_panel, editor), "sampler")


def _tabs(editor: SketchEditor, job: Job[Result]) -> None:
    """A strip of tabs for a scene with rows. One without has its few plots in drawers."""
    offered = [
        tab for tab in tabs_of(editor.model) if shows("views" if tab in REPORT_TABS else "diagnostics")
    ]
    with st.container(key="tabs", gap="xsmall"):
        if len(editor.model.data):
            if offered:
                tip = "More about the fit. A second click closes the tab."
                options = {TABS[tab]: tab for tab in offered}
                closed = "" if editor.has_pad else None
                tabs = Control("segments", "Look further", tip, editor.open_tab, editor.tab, options)
                show([replace(tabs, short="", empty=closed)])
            if editor.tab is not None:
                _tab_content(editor, editor.tab, job)
            return
        for tab in tabs_of(editor.model):
            if tab in offered or tab == editor.tab:
                toggled = state.bind(f"drawer:{tab}", tab == editor.tab, partial(_toggle, editor, tab))
                with st.expander(TABS[tab], **toggled):
                    if tab == editor.tab:
                        _tab_content(editor, tab, job)


def _decision(editor: SketchEditor, name: str, label: str, fill: Callable[[], None]) -> None:
    if shows("diagnostics") or editor.decision == name:
        with st.expander(
            label, **state.bind(f"drawer:{name}", editor.decision == name, partial(_toggle, editor, name))
        ):
            if editor.decision == name:
                fill()


def _toggle(editor: SketchEditor, tab: str, opened: bool) -> None:
    editor.open_tab(tab if opened else None)


def _tab_content(editor: SketchEditor, tab: str, job: Job[Result]) -> None:
    def predictions() -> str:
        return predictions_csv(final_result(job).posterior)

    with row(wrap=True, vertical_alignment="bottom", key="tab-controls"):
        if shows("views"):
            show(_tab_controls(editor, tab))
        if tab == "predictions":
            tip = "Every row with its prediction, as CSV. Low and high bound the mean, not a new value."
            download_button(
                "Download all predictions", tip, file_name(editor.scene, "predictions.csv"), predictions
            )
        if shows("") and tab in plots_of(editor):
            st.space("stretch")
            show(figure_buttons("tab", lambda: editor.document, ("tertiary", "tertiary")))
    show(refused(editor, "evaluation"))
    awaited = {"tab": tab, "revision": editor.revision}
    surface.surface("tab", {"label": TABS[tab], "revealed": editor.tab_revealed, "awaited": awaited})
    slot("reading")
    if tab == "check" and is_compared(editor.model):
        surface.surface("comparison", {"label": "The model beside the smooth model", "height": 330})


def _tab_controls(editor: SketchEditor, tab: str) -> Panel:
    evaluation = editor.scene.evaluation or Evaluation()
    narrow = {"width": 220}
    count, at_once = page_size(editor.model, tab)
    if count > at_once:
        pages = {
            f"{first + 1} to {min(count, first + at_once)} of {count}": first
            for first in range(0, count, at_once)
        }
        tip = "Not all fit on the screen at once."
        yield Control(
            "menu", "Which", tip, partial(editor.open_tab, tab), editor.first, pages, short="", look=narrow
        )
    if tab == "fit" and shows("data"):
        holdout = evaluation.holdout
        shown = f"{100 * holdout:g}%" if isinstance(holdout, float) else holdout
        tip = "A share of the rows, such as `20%`, or a condition on the columns, such as `year > 2020`."
        act = partial(_evaluate, editor, "holdout", _holdout)
        yield Control("text", "Hold out", tip, act, shown, empty="no rows", look=narrow)
    if tab == "groups":
        table = editor.model.data.table
        offered = named(
            name for name, column in table.columns.items() if 2 <= len(column.values) <= limits.CATEGORIES
        )
        act = partial(_evaluate, editor, "group", lambda name: name)
        chosen = evaluation.group and table.find(evaluation.group)
        tip = "Compare the predictions for its groups."
        yield Control("menu", "Group column", tip, act, chosen, {"(none)": None} | offered, look=narrow)
    if tab in ("sweep", "groups"):
        act = partial(_evaluate, editor, "sweep", lambda on: {} if on else None)
        tip = "Fit again at several strengths λ, from several starts."
        yield Control("toggle", "Run the sweep", tip, act, evaluation.sweep is not None)
    if tab == "sweep" and (sweep := evaluation.sweep) is not None:
        strengths = " ".join(f"{each:.10g}" for each in sweep.strengths)
        tip = "The values of λ to try, with spaces between."
        yield Control(
            "text", "Strengths", tip, partial(_set_sweep, editor, "strengths"), strengths, look=narrow
        )
        tip = "More starts show how much fits vary."
        act = partial(_set_sweep, editor, "restarts")
        yield Control("count", "Starts for each", tip, act, sweep.restarts, look={"width": 140})


def _evaluate(editor: SketchEditor, key: str, read: Callable[[Any], Any], typed: Any) -> None:
    """Set a key of `evaluation`. With none left, the scene is a plain sketch again."""

    def changed(scene: Scene) -> Scene:
        keys = (scene.evaluation or Evaluation()).model_dump(mode="json") | {key: read(typed)}
        stated = {name: value for name, value in keys.items() if value is not None}
        return edits.change(scene, evaluation=stated or None)

    editor.edit(changed, "evaluation")


def _holdout(text: str) -> float | str | None:
    try:
        return float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        return text.strip() or None


def _set_sweep(editor: SketchEditor, key: str, typed: Any) -> None:
    def read(value: Any) -> dict[str, Any]:
        sweep = (editor.scene.evaluation or Evaluation()).sweep or Sweep()
        with at(key):
            return sweep.model_dump() | {key: numbers(value) if key == "strengths" else value}

    _evaluate(editor, "sweep", read, typed)
