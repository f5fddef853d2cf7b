"""The Present menu."""

from dataclasses import replace

import streamlit as st

from ..session.mode import CONTROLS
from . import state


def present_menu() -> None:
    visit = state.visit()

    def change(**values: object) -> None:
        visit.mode = replace(visit.mode, **values)  # type: ignore[arg-type]

    tip = "Large type, thick lines, and only the controls that you choose."
    menu = st.popover("Present", icon=":material/co_present:", key="present", on_change="rerun", help=tip)
    if not menu.open:
        return
    with menu:
        on = state.bind(
            "presenting", visit.mode.kind == "present", lambda on: change(kind="present" if on else "work")
        )
        st.toggle("Presenting", help=tip, **on)
        st.pills(
            "Controls to keep",
            list(CONTROLS),
            selection_mode="multi",
            format_func=CONTROLS.__getitem__,
            width=380,
            help="The line that says whether the run can be trusted always stays.",
            **state.bind(
                "controls", list(visit.mode.controls), lambda chosen: change(controls=tuple(chosen))
            ),
        )
