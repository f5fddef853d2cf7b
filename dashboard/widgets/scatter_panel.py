"""How the rows scatter around the curve: its settings, and the button that adopts a better one."""

from typing import Any

import streamlit as st

from priorpad.core.editing import edits

from ..server.jobs import Job
from ..session.editor import AnyEditor
from . import state
from .basics import refusal

_ORIGIN = "scatter"


def scatter_panel(editor: AnyEditor) -> None:
    scene = editor.scene
    output = scene.output

    def change(**values: Any) -> None:
        editor.edit(lambda current: edits.update(current, "output", **values), _ORIGIN)

    def switch(key: str, label: str, tip: str, **with_it: None) -> None:
        bound = state.bind(key, bool(getattr(output, key)), lambda on: change(**{key: on}, **with_it))
        st.toggle(label, help=tip, **bound)

    if scene.link == "identity":
        tip = "The scatter may grow or shrink along the inputs. It is inferred, in place of any level below."
        switch("noise_varies", "Noise that varies", tip, noise=None)
        switch("heavy_tails", "Heavy tails", "A few rows may lie far off without pulling the curve along.")
        st.number_input(
            "Noise (standard deviation)",
            placeholder="inferred from the data",
            format="%g",
            value=None,
            help="In the output's units, or on a log axis as a share. Leave it empty to infer it.",
            disabled=bool(output.noise_varies),
            **state.bind("noise", output.noise, lambda noise: change(noise=noise)),
        )
    elif not scene.classifies:
        switch(
            "overdispersed", "Overdispersed", "The rows may scatter more than chance alone would make them."
        )
    refusal(editor, _ORIGIN)


def adopt_button(editor: AnyEditor, job: Job[Any]) -> None:
    """assets/page.css shows it only while the status line has a suggestion, which comes without a rerun."""

    def adopt() -> None:
        fit = job.latest and job.latest.fit_figures
        if job.subject is editor.model and fit and fit["suggested"]:
            editor.edit(lambda scene: edits.update(scene, "output", **fit["suggested"]))

    if editor.scene.kind == "network" and len(editor.model.data):
        tip = "Fit again in the way that the note below names. Undo goes back."
        st.button("Allow for that", icon=":material/auto_fix_high:", key="adopt", help=tip, on_click=adopt)
