"""The field for questions, and the drawers Axes, Experts, Sensitivity and Feedback."""

from functools import partial
from typing import Any

import streamlit as st

from priorpad.core import limits
from priorpad.core.editing import edits
from priorpad.core.editing.rows import set_axes
from priorpad.core.editing.tables import has_given_model, with_model_for_rows
from priorpad.core.errors import InputError, quote
from priorpad.core.scene import Scene
from priorpad.core.scene.question_words import example
from priorpad.core.wording import counted

from ...session.controls import Control, Panel, button, fingerprint, named, refused, setting
from ...session.sketch_editor import SketchEditor
from ...session.status import Line
from ...widgets import state, surface
from ...widgets.basics import row, show, slot, submit_button
from ...widgets.header import answers_chooser
from ...widgets.menus import ask_button
from ...widgets.plot_page import title_fields

_AXIS_FIELDS = ("name", "unit", "from", "to")


def axes_panel(editor: SketchEditor) -> None:
    show(title_fields(editor))
    if not editor.has_pad:
        return
    scene = editor.scene
    along = editor.cut.along
    axes: list[Any] = [*editor.cut.axes, scene.output]
    titles = [*(["Input"] if len(along) == 1 else ["Across", "Up"]), "Output"]
    is_table = scene.data is not None and not scene.sketchable  # whose columns keep their names
    key = f"axes:{fingerprint(axes)}"

    def submit(current: Scene) -> Scene:
        typed = [[state.widget(f"{key}:{title}:{field}") for field in _AXIS_FIELDS] for title in titles]
        *inputs, output = [{"name": name, "unit": unit or None, "range": span} for name, unit, *span in typed]
        for title, axis in zip(titles, [*inputs, output], strict=True):
            axis["scale"] = "log" if state.widget(f"{key}:{title}:log") else None
        for title, axis in zip(titles, inputs, strict=False):
            axis["linear_below"] = state.widget(f"{key}:{title}:break")
            axis["period"] = _period(state.widget(f"{key}:{title}:period"))
        if any(axis["period"] for axis in inputs) and not editor.keeps_model and has_given_model(current):
            current = with_model_for_rows(current)
        if (classes := current.output.classes) is not None:
            labels = [state.widget(f"{key}:class{index}") for index in (0, 1)]
            output["classes"] = [
                old if str(old) == new else new for old, new in zip(classes, labels, strict=True)
            ]
        return set_axes(
            current, [dict(zip(along, inputs, strict=True)).get(name, {}) for name in current.names], output
        )

    with st.form(key, border=False):
        for title, axis in zip(titles, axes, strict=True):
            _axis_fields(
                title,
                axis,
                f"{key}:{title}",
                keeps_name=is_table,
                is_log_odds=title == "Output" and scene.predicts_chance,
            )
        with row():
            for index, label in enumerate(scene.output.classes or ()):
                tip = "What to call this class."
                st.text_input(
                    f"Class {index + 1}", str(label), help=tip, disabled=is_table, key=f"{key}:class{index}"
                )
        submit_button(editor, key, "Apply axes", "Formulas and data follow a new name.", submit)


def _axis_fields(title: str, axis: Any, key: str, *, keeps_name: bool, is_log_odds: bool) -> None:
    with row():
        tip = "On the axis, and in formulas."
        st.text_input(f"{title} name", axis.name, help=tip, disabled=keeps_name, key=f"{key}:name")
        tip = "Shown in brackets. It converts nothing."
        st.text_input(f"{title} unit", axis.unit or "", help=tip, key=f"{key}:unit")
    with row():
        tip = "An end of the axis. The range also sets the prior's scale."
        for field, end in zip(("from", "to"), axis.range, strict=True):
            label = f"{'Log-odds' if is_log_odds else title} {field}"
            st.number_input(label, help=tip, value=end, format="%g", key=f"{key}:{field}")
    if not is_log_odds:
        tip = "For a quantity that varies by factors. An input may start at 0, beyond a break."
        st.checkbox(f"{title} on a log axis", axis.scale == "log", help=tip, key=f"{key}:log")
    if title != "Output" and axis.linear_below is not None:
        tip = "Between 0 and this value the axis is straight."
        label = f"{title} is logarithmic from"
        st.number_input(label, help=tip, value=axis.linear_below, format="%g", key=f"{key}:break")
    if title != "Output":
        tip = "In its own units, such as 24 for hours, and for a date in years. It needs the smooth model."
        typed = "" if axis.period is None else f"{axis.period:.15g}"
        st.text_input(
            f"{title} repeats every", typed, help=tip, placeholder="it does not repeat", key=f"{key}:period"
        )


def _period(typed: str) -> float | None:
    """From text, as a field for a number cannot be cleared once it has a value."""
    try:
        return float(typed) if typed.strip() else None
    except ValueError:
        raise InputError(f"period: {quote(typed)} is not a number. Left empty, there is none.") from None


def experts_panel(editor: SketchEditor) -> Panel:
    experts = editor.scene.experts or ()

    # Several of these can run in one go, as when a name is typed and a button pressed straight after.
    def change(index: int, key: str, value: str | float) -> None:
        editor.edit(lambda scene: edits.update_expert(scene, index, **{key: value}), "experts")

    def remove(index: int) -> None:
        editor.edit(lambda scene: edits.remove_expert(scene, index), "experts")

    def add() -> None:
        editor.edit(edits.add_expert, "experts")
        if editor.notice is None and editor.scene.experts:
            editor.listen_to(editor.scene.experts[-1].name)

    yield Line(
        "Each expert has beliefs of their own, beside those that all share. The plot shows their pool. "
        "Data raise the weight of those who foresaw them.",
        "aside",
    )
    if editor.scene.has_a_crowd and editor.speaker is None:
        yield Line(
            "Choose one above the cards, to see their beliefs or change their name and weight.", "aside"
        )
    for index, expert in enumerate(experts):
        if editor.scene.has_a_crowd and expert.name != editor.speaker:
            continue
        tip = "A name for the cards and the record."
        name = Control("text", f"Expert {index + 1}", tip, partial(change, index, "name"), expert.name)
        tip = "Their share of the pool, relative to the others."
        weigh = partial(change, index, "weight")
        weight = Control(
            "number", f"Weight {index + 1}", tip, weigh, expert.weight, look={"step": 1.0, "width": 80}
        )
        own = sum(belief.expert == expert.name for belief in editor.scene.beliefs)
        tip = f"Remove expert {index + 1} and their {counted(own, 'belief')}"
        key = f"leave:{index}:{len(experts)}"
        yield [
            name,
            weight,
            button(tip, tip, partial(remove, index), "delete", "tertiary", short="", key=key),
        ]
    yield from refused(editor, "experts")
    tip = "Each has beliefs of their own, and the priors are pooled."
    yield button(
        "Add an expert", tip, add, key=f"add-expert:{len(experts)}", disabled=len(experts) >= limits.EXPERTS
    )
    slot("experts")
    yield from ask_button(editor)
    answers_chooser("sketch")


def speaker_choice(editor: SketchEditor) -> Panel:
    if names := named(expert.name for expert in editor.scene.experts or ()):
        tip = "Whose prior the next belief goes into."
        label = "Show the beliefs of, and add to" if editor.scene.has_a_crowd else "New beliefs belong to"
        options = {"(all experts)": None} | names
        yield Control("menu", label, tip, editor.listen_to, editor.speaker, options)


def signature(editor: SketchEditor) -> Panel:
    """On the pad of a question that came as a file."""

    def sign(name: str) -> None:
        def signed(scene: Scene) -> Scene:
            if scene.experts:
                return edits.update_expert(scene, 0, name=name)
            return edits.change(scene, experts=[{"name": name}])

        editor.edit(signed, "signature")

    name = editor.scene.experts[0].name if editor.scene.experts else None
    yield Control("text", "Your name", "The host sees it with your answer.", sign, name)
    yield from refused(editor, "signature")
    yield Line(
        "When you have drawn, Save the answer and send the file, or send the link under Share.", "aside"
    )


def question_field(editor: SketchEditor) -> None:
    """A question that is refused stays in it, to be mended."""

    def ask() -> None:
        editor.ask(state.widget("question"))
        if editor.notice is None:
            state.clear("question")

    tip = (
        "Such as `y at 2`, `y at 2 minus y at 0`, `y at 2 over y at 0`, `x where y is 5`, `x where y is "
        "highest`, `ED50`, or a parameter's name. Add above, below or between for a probability."
    )
    st.text_input(
        "Ask a question", key="question", on_change=ask, help=tip, placeholder=example(editor.scene)
    )
    show(refused(editor, "question"))
    slot("answers")


def sensitivity_panel(editor: SketchEditor) -> None:
    questions = editor.scene.questions or ()
    if len(questions) > 1:
        chosen = editor.varied_question if editor.varied_question in questions else questions[-1]
        choose = partial(setattr, editor, "varied_question")
        show(
            [Control("menu", "Question", "The one whose answer is varied.", choose, chosen, named(questions))]
        )
    slot("sensitivity")
    variants = (
        3 + len(editor.scene.experts or ()) + len(editor.scene.beliefs) * (not editor.scene.has_a_crowd)
    )
    surface.surface("sensitivity", {"label": "The answer under each variant", "height": 100 + 26 * variants})


def feedback_panel(editor: SketchEditor) -> None:
    """What the prior implies, for an expert to check."""
    scene = editor.scene

    def hide(hidden: bool) -> None:
        def changed(current: Scene) -> Scene:
            return edits.update(
                edits.update(current, "data", hidden=hidden or None), "inference", influence=True
            )

        editor.edit(changed, "feedback")

    if scene.data is not None:
        with row(wrap=True):
            tip = "So that the expert is not led by them. They stay in the scene."
            show([Control("toggle", "Hide the data until the prior is agreed", tip, hide, scene.hides_data)])
            if scene.sketchable:
                asked = (
                    editor.model.elicits if scene.inference.influence is None else scene.inference.influence
                )
                label = "Weigh each belief against the data"
                tip = "Fits once more without each belief. Its card then says how far it moves the posterior."
                show([setting(editor, "inference.influence", "toggle", label, tip, value=asked)])
        show(refused(editor, "feedback"))
    if editor.has_pad:
        surface.surface("simulated", {"label": "Data sets simulated from the prior", "height": 230})
