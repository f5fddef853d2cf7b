"""The drawer in which the next study is planned."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from priorpad.core.editing import plans
from priorpad.core.editing.simulator_text import numbers
from priorpad.core.errors import at
from priorpad.core.planning.studies import lacks_noise
from priorpad.core.results.result import Result
from priorpad.core.scene import Scene
from priorpad.core.scene.schema import Look

from ...server.jobs import Job, final_result
from ...session.controls import Control, Panel, button, named, refused
from ...session.sketch_editor import SketchEditor
from ...widgets import state, surface
from ...widgets.basics import row, say, show, shows, slot
from ...widgets.menus import figure_buttons

_HEIGHT = 290
_ALL = "(all parameters)"


def plan_panel(editor: SketchEditor, job: Job[Result]) -> None:
    with row(wrap=True, vertical_alignment="bottom"):
        show(_goal(editor))
    show(refused(editor, "plan"))
    if lacks_noise(editor.model, editor.plan):
        say(
            "How far do single rows scatter about the curve? Give their standard deviation as the noise.",
            "question",
        )
    places, curve = st.columns(2) if editor.has_pad else (None, st.container())
    if places is not None:
        with places:
            surface.surface("places", {"label": "The study's places", "height": _HEIGHT, "dial": True})
    with curve:
        surface.surface(
            "assurance",
            {"label": "Assurance by the study's size", "height": _HEIGHT, "revealed": editor.tab_revealed},
        )
    slot("assurance")
    with row(wrap=True, vertical_alignment="bottom"):
        show(_design(editor))
    with row(wrap=True, vertical_alignment="bottom"):
        show(_suggesting(editor, job))
        if shows("") and not lacks_noise(editor.model, editor.plan):
            st.space("stretch")
            show(figure_buttons("plan", partial(_pictured, editor), ("tertiary", "tertiary")))
    if editor.suggestion and editor.suggestion[0] == editor.scene.plan:
        say(editor.suggestion[1])


def _pictured(editor: SketchEditor) -> Scene:
    return plans.with_plan(editor.scene, editor.plan).model_copy(update={"view": Look(plot="plan")})


def _setter(
    editor: SketchEditor, key: str, read: Callable[[Any], Any] = lambda typed: typed
) -> Callable[[Any], None]:
    def act(typed: Any) -> None:
        def changed(scene: Scene) -> Scene:
            with at(key):
                value = read(typed)
            return plans.with_plan(scene, editor.plan, **{key: value})

        editor.edit(changed, "plan")

    return act


def _goal(editor: SketchEditor) -> Panel:
    plan = editor.plan
    scene = editor.scene
    narrow = {"width": 130}
    tip = "A claim, as in the field for questions, with above, below or between."
    yield Control(
        "text",
        "Success is showing that",
        tip,
        _setter(editor, "success", lambda text: text.strip() or None),
        plan.success,
    )
    tip = "How sure the study's own rows have to make it. 97.5 is like a two-sided test at 5%."
    act = _setter(editor, "certainty", lambda percent: round(percent / 100, 8))
    yield Control(
        "number", "Certainty (%)", tip, act, round(100 * plan.certainty, 6), look=narrow | {"step": 2.5}
    )
    if scene.link == "identity":
        tip = "The standard deviation of one new row about the curve. On a log axis, that of its logarithm."
        usual = "as stated" if scene.output.noise else "as fitted" if len(editor.model.data) else "needed"
        yield Control(
            "number", "Noise of a row", tip, _setter(editor, "noise"), plan.noise, empty=usual, look=narrow
        )
    elif not scene.classifies:
        label = "Trials in a row" if scene.predicts_chance else "Exposure of a row"
        yield Control(
            "number",
            label,
            "Of each new row.",
            _setter(editor, "per_row"),
            plan.per_row,
            empty="1",
            look=narrow,
        )
    if len(editor.model.data) and editor.has_prior:
        tip = "What is believed about the truth: after the present rows, or before them."
        yield Control(
            "segments",
            "Believing the",
            tip,
            _setter(editor, "given"),
            plan.given or "posterior",
            named(["posterior", "prior"]),
        )


def _design(editor: SketchEditor) -> Panel:
    plan = editor.plan
    if editor.has_pad:
        markers = plans.markers(editor.scene, plan, editor.cut)

        def place(values: str, shares: str) -> None:
            def changed(scene: Scene) -> Scene:
                return plans.with_markers(
                    scene,
                    editor.plan,
                    editor.cut,
                    numbers(values),
                    numbers(shares.replace("%", "")) if shares.strip() else None,
                )

            editor.edit(changed, "plan")

        values = _listed(markers)
        tip = "Where to measure, with spaces between. Each group on the plot is measured at each."
        yield Control("text", "Places", tip, partial(place, shares=""), values)
        shares = _listed(round(100 * each, 1) for each in markers.values()) if plan.shares else ""
        yield Control(
            "text",
            "Shares of the rows",
            "One for each place, in any unit.",
            partial(place, values),
            shares,
            empty="even",
        )
    yield Control(
        "text",
        "Sizes",
        "The numbers of rows to compare.",
        _setter(editor, "sizes", numbers),
        _listed(plan.sizes),
    )


def _listed(values: Any) -> str:
    return " ".join(f"{each:.10g}" for each in values)


def _suggesting(editor: SketchEditor, job: Job[Result]) -> Panel:
    offered: dict[str, str | None] = named(
        filter(None, [editor.plan.success, *(editor.scene.questions or ())])
    )
    offered |= {_ALL: None} if editor.model.family.priors else {}
    if not offered:
        return
    chosen = state.kept("narrowed", lambda: [""])
    question = chosen[0] if chosen[0] in offered.values() else next(iter(offered.values()))

    def suggest() -> None:
        said = []

        def changed(scene: Scene) -> Scene:
            found = final_result(job).suggestion(
                question, editor.plan.goal, editor.cut if editor.has_pad else None
            )
            said.append(found.sentence)
            return plans.with_plan(scene, editor.plan, at=found.places, shares=found.shares)

        editor.edit(changed, "plan")
        editor.suggestion = (editor.scene.plan, said[0]) if editor.notice is None else None

    yield Control(
        "menu",
        "The answer to narrow",
        "Ask a question to have it here.",
        partial(chosen.__setitem__, 0),
        question,
        offered,
        look={"width": 380},
    )
    yield button("Suggest places", "The places and shares that narrow that answer most.", suggest)


def drag_marker(editor: SketchEditor, event: Mapping[str, Any]) -> None:
    """An event of assets/pad/dial.js. A drag keeps the marker that it began nearest to."""
    match event:
        case {"type": "dial", "at": [int() | float() as value, _], "drag": str(drag)} if editor.has_pad:
            held: dict[str, list[int]] = state.kept("marker", dict)
            if drag not in held:
                held.clear()
                held[drag] = plans.nearest_places(editor.scene, editor.plan, editor.cut, value)
            editor.edit(
                lambda scene: plans.with_moved(scene, editor.plan, editor.cut, held[drag], value),
                "plan",
                drag,
            )
