"""The Title, Axes, Network and Sampler drawers."""

import re
from functools import partial
from typing import Any

import streamlit as st

from priorpad.core import limits
from priorpad.core.editing import edits
from priorpad.core.editing.axes import set_axes
from priorpad.core.errors import InputError
from priorpad.core.scene import Scene

from ..session.editor import AnyEditor
from ..session.sketch_editor import SketchEditor
from . import state
from .basics import fingerprint, refusal, row, seed_input, setting

_FIELDS = ("name", "unit", "from", "to")


def title_fields(editor: AnyEditor) -> None:
    def store(key: str, text: str) -> None:
        editor.edit(lambda scene: edits.change(scene, **{key: text.strip() or None}), "title")

    tips = {
        "title": "Above the plot, and the name of its files.",
        "note": "Beside the title, and in the record.",
    }
    for key, tip in tips.items():
        shown = getattr(editor.scene, key) or ""
        bound = state.bind_typed(f"{editor.scene.kind}.{key}", shown, partial(store, key))
        st.text_input("Title" if key == "title" else "Subtitle", help=tip, **bound)
    refusal(editor, "title")


def axes_panel(editor: SketchEditor) -> None:
    title_fields(editor)
    scene = editor.scene
    axes: list[Any] = [*scene.inputs, scene.output]
    titles = [*(["Input"] if len(scene.inputs) == 1 else ["Across", "Up"]), "Output"]
    key = f"axes:{fingerprint(axes)}"

    def submit(current: Scene) -> Scene:
        typed = [[state.widget(f"{key}:{title}:{field}") for field in _FIELDS] for title in titles]
        *inputs, output = [{"name": name, "unit": unit or None, "range": span} for name, unit, *span in typed]
        for title, axis in zip(titles, [*inputs, output], strict=True):
            axis["scale"] = "log" if state.widget(f"{key}:{title}:log") else None
        if (classes := current.output.classes) is not None:
            labels = [state.widget(f"{key}:class{index}") for index in (0, 1)]
            output["classes"] = [
                old if str(old) == new else new for old, new in zip(classes, labels, strict=True)
            ]
        return set_axes(current, inputs, output)

    with st.form(key, border=False):
        for title, axis in zip(titles, axes, strict=True):
            with row():
                st.text_input(
                    f"{title} name",
                    axis.name,
                    help="On the axis, and in formulas.",
                    key=f"{key}:{title}:name",
                )
                st.text_input(
                    f"{title} unit",
                    axis.unit or "",
                    help="Shown in brackets. It converts nothing.",
                    key=f"{key}:{title}:unit",
                )
            with row():
                shown = "Log-odds" if title == "Output" and scene.classifies else title
                for field, end in zip(_FIELDS[2:], axis.range, strict=True):
                    st.number_input(
                        f"{shown} {field}",
                        help="An end of the axis. The range also sets the prior's scale.",
                        value=end,
                        format="%g",
                        key=f"{key}:{title}:{field}",
                    )
            if title != "Output" or not scene.classifies:
                st.checkbox(
                    f"{title} on a log axis",
                    axis.scale == "log",
                    help="For a positive quantity that varies by factors.",
                    key=f"{key}:{title}:log",
                )
        with row():
            for index, label in enumerate(scene.output.classes or ()):
                st.text_input(
                    f"Class {index + 1}",
                    str(label),
                    help="What to call this class.",
                    key=f"{key}:class{index}",
                )
        refusal(editor, key)
        st.form_submit_button(
            "Apply axes",
            help="Formulas and data follow a new name.",
            type="primary",
            on_click=lambda: editor.edit(submit, key),
        )


def network_panel(editor: AnyEditor) -> None:
    hidden = ", ".join(map(str, editor.scene.network.hidden))

    def set_hidden(text: str) -> None:
        editor.edit(lambda scene: edits.update(scene, "network", hidden=_widths(text)), "network")

    refusal(editor, "network")
    st.segmented_control(
        "Activation",
        ["tanh", "rbf", "softplus"],
        required=True,
        help="tanh makes steps, RBF makes bumps, softplus makes bends.",
        **setting(editor, "network", "activation"),
    )
    st.slider(
        "Wiggle",
        0.1,
        5.0,
        step=0.1,
        help="How quickly draws vary.",
        **setting(editor, "network", "wiggle"),
    )
    st.number_input(
        "Spread",
        value=None,
        format="%g",
        placeholder="1",
        help="How far draws reach, as a multiple of the output's range.",
        **setting(editor, "network", "spread"),
    )
    st.text_input(
        "Units in each hidden layer",
        help=f"Up to {limits.LAYERS} numbers, such as `50` or `20, 20`, or none for a straight line. "
        "A new shape compiles first.",
        **state.bind_typed("hidden", hidden, set_hidden),
    )
    st.number_input(
        "Smoothing δ",
        format="%g",
        step=0.01,
        help="Slopes well below δ count as no slope. Smaller is stricter, and slower to sample.",
        **setting(editor, "network", "smoothing", state.bind_typed),
    )
    st.number_input(
        "One σ for all weights",
        value=None,
        format="%g",
        placeholder="scaled to the output's range",
        help="The paper's prior. It takes the place of Wiggle.",
        **setting(editor, "network", "weight_sd"),
    )
    st.segmented_control(
        "The network's units",
        ["scaled", "standard", "raw"],
        format_func=str,
        required=True,
        help="Scaled maps each range to [−1, 1], so that units do not matter. "
        "Standard uses the data's mean and deviation. The paper uses raw.",
        **setting(editor, "network", "units"),
    )


def sampler_panel(editor: AnyEditor) -> None:
    def whole(label: str, name: str, tip: str, **more: Any) -> None:
        bound = setting(editor, "inference", name, state.bind if more else state.bind_typed)
        st.number_input(label, step=1, help=tip, **more, **bound)

    refusal(editor, "inference")
    automatic: dict[str, Any] = {"value": None, "placeholder": "automatic"}
    st.segmented_control(
        "Method",
        ["auto", "hmc", "vi", "map"],
        format_func=lambda method: method if method == "auto" else method.upper(),
        required=True,
        help="HMC is exact once it has converged. VI is a quick approximation, and MAP one best fit. "
        "Auto takes HMC unless the data are too many.",
        **setting(editor, "inference", "method"),
    )
    whole("Draws to keep", "draws", "After thinning, over all chains.")
    if editor.model.method != "hmc":
        whole("Budget of steps", "max_iterations", "Of Adam, each on a minibatch.", **automatic)
        st.number_input(
            "Learning rate",
            format="%g",
            help="Where Adam starts. It is cut each time the objective stops improving.",
            **automatic,
            **setting(editor, "inference", "learning_rate"),
        )
        seed_input(editor)
        return
    whole("Chains", "chains", "Each starts from its own draw of the prior.")
    whole("Budget of iterations", "max_iterations", "For each chain, after warm-up.", **automatic)
    whole("Leapfrog steps", "leapfrog_steps", "In each trajectory. The paper uses 10.", **automatic)
    st.slider(
        "Target acceptance",
        0.5,
        0.99,
        help="Higher takes smaller, safer steps. The paper uses 0.7.",
        **setting(editor, "inference", "target_acceptance"),
    )
    seed_input(editor)


def _widths(text: str) -> list[int]:
    if not re.fullmatch(r"\s*([0-9]{1,9}([\s,]+[0-9]{1,9})*\s*)?", text):
        raise InputError("Write the layers' sizes as whole numbers, such as 50 or 20, 20.")
    return [int(width) for width in re.findall("[0-9]+", text)]
