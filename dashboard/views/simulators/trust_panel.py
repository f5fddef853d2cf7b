"""The folded panel that checks a fit: simulations from the posterior, and calibration."""

import streamlit as st

from priorpad.core.romc.calibration import USUAL_RUNS

from ...plots.romc.ranks import MOST_PANELS
from ...session.simulator_editor import SimulatorEditor
from ...widgets import surface
from ...widgets.basics import say, slot


def trust_panel(editor: SimulatorEditor) -> None:
    say("Simulated from the posterior, the share that lies below each observed value:", "aside")
    slot("check")
    going = editor.calibration is not None
    st.button(
        "Close the calibration" if going else "Calibrate",
        help=f"Fit {USUAL_RUNS} observations simulated from the prior, and see where the true values fall.",
        on_click=editor.toggle_calibration,
    )
    if going:
        slot("calibration")
        height = 50 + 110 * min(len(editor.scene.parameters), MOST_PANELS)
        surface.surface(
            "ranks", {"label": "The true values' ranks in their own posteriors", "height": height}
        )
        say("Even bars within the grey band are right. A U means too narrow, and a hill too wide.", "aside")
