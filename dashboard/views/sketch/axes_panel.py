"""The Axes drawer: names, units, ranges and class labels."""

from typing import Any

import streamlit as st

from priorpad.core.editing.axes import set_axes
from priorpad.core.scene import Scene

from ...session.sketch_editor import SketchEditor
from ...widgets import state
from ...widgets.basics import fingerprint, refusal, row
from ...widgets.title_fields import title_fields

_FIELDS = ("name", "unit", "from", "to")


def axes_panel(editor: SketchEditor) -> None:
    title_fields(editor)
    scene = editor.scene
    along = editor.cut.along
    axes: list[Any] = [*editor.cut.axes, scene.output]
    titles = [*(["Input"] if len(along) == 1 else ["Across", "Up"]), "Output"]
    is_table = scene.data is not None and not scene.sketchable  # whose columns keep their names
    key = f"axes:{fingerprint(axes)}"

    def submit(current: Scene) -> Scene:
        typed = [[state.widget(f"{key}:{title}:{field}") for field in _FIELDS] for title in titles]
        *inputs, output = [{"name": name, "unit": unit or None, "range": span} for name, unit, *span in typed]
        for title, axis in zip(titles, [*inputs, output], strict=True):
            axis["scale"] = "log" if state.widget(f"{key}:{title}:log") else None
        for title, axis in zip(titles, inputs, strict=False):
            axis["linear_below"] = state.widget(f"{key}:{title}:break")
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
            with row():
                st.text_input(
                    f"{title} name",
                    axis.name,
                    help="On the axis, and in formulas.",
                    disabled=is_table,
                    key=f"{key}:{title}:name",
                )
                st.text_input(
                    f"{title} unit",
                    axis.unit or "",
                    help="Shown in brackets. It converts nothing.",
                    key=f"{key}:{title}:unit",
                )
            with row():
                shown = "Log-odds" if title == "Output" and scene.predicts_chance else title
                for field, end in zip(_FIELDS[2:], axis.range, strict=True):
                    st.number_input(
                        f"{shown} {field}",
                        help="An end of the axis. The range also sets the prior's scale.",
                        value=end,
                        format="%g",
                        key=f"{key}:{title}:{field}",
                    )
            if title != "Output" or not scene.predicts_chance:
                st.checkbox(
                    f"{title} on a log axis",
                    axis.scale == "log",
                    help="For a quantity that varies by factors. An input may start at 0, beyond a break.",
                    key=f"{key}:{title}:log",
                )
            if title != "Output" and axis.linear_below is not None:
                st.number_input(
                    f"{title} is logarithmic from",
                    help="Between 0 and this value the axis is straight.",
                    value=axis.linear_below,
                    format="%g",
                    key=f"{key}:{title}:break",
                )
        with row():
            for index, label in enumerate(scene.output.classes or ()):
                st.text_input(
                    f"Class {index + 1}",
                    str(label),
                    help="What to call this class.",
                    disabled=is_table,
                    key=f"{key}:class{index}",
                )
        refusal(editor, key)
        st.form_submit_button(
            "Apply axes",
            help="Formulas and data follow a new name.",
            type="primary",
            on_click=lambda: editor.edit(submit, key),
        )
