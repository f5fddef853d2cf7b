"""The page of a function: the pad, whether to trust it, the tabs under it, and the panels beside it."""

from collections.abc import Callable
from functools import partial
from typing import cast

from ...server.models import precompile
from ...session.controls import is_sliced
from ...session.sketch_editor import SketchEditor
from ...widgets import state
from ...widgets.basics import drawer, refusal, show, shows, slot
from ...widgets.belief_form import belief_form
from ...widgets.header import header
from ...widgets.plot_page import cards, columns, pad, run_status, take_events
from . import gestures, tools
from .data_panel import data_panel
from .live import SketchFrames
from .model_panel import model_panel, sampler_panel
from .panels import axes_panel, experts_panel, feedback_panel, slice_strip, speaker_choice
from .tabs import tabs

_NAMED = "Named priors"
# What each drawer needs of the channel while it is open.
_PARTS = {"Feedback": "simulated", _NAMED: "named-priors"}


def page(links: Callable[[], None]) -> None:
    editor = cast(SketchEditor, state.visit().editor("sketch"))
    before = editor.revision
    cut_before = state.kept("cut", lambda: [editor.view.cut])
    take_events(partial(gestures.handle, editor), "pad")
    channel = state.channel()
    jobs = state.runner().follow(editor.subjects, channel.notify)
    palette = state.palette()
    opened = frozenset(part for name, part in _PARTS.items() if state.widget(f"drawer:{name}"))
    asks = shows("tools") and ("simulated" in opened or any(belief.at for belief in editor.scene.beliefs))
    frames = SketchFrames(editor, palette, jobs, opened, asks=asks)
    channel.publish(frames.parts)
    if editor.has_pad and (editor.revision != before or frames.view.cut != cut_before[0]):
        cut_before[0] = frames.view.cut
        channel.wait_for_answer()
    precompile(editor.model)

    header(editor, links, jobs[0])
    main, side = columns()
    with main:
        if is_sliced(editor) and shows("views"):
            slice_strip(editor)
        if editor.has_pad:
            pad("pad", editor, tools.pad_contents(editor, palette))
        else:
            refusal(editor, "pad")
        run_status(editor, jobs)
        slot("ask-next")
        tabs(editor, jobs[0])
        if editor.model.family.priors:
            drawer(_NAMED, partial(slot, "named-priors"), "diagnostics")
        drawer("Feedback", partial(feedback_panel, editor), "diagnostics")
    with side:
        show(speaker_choice(editor))
        cards(editor, "Draw one on the plot, or type one below." if editor.has_pad else "Type one below.")
        drawer("Add a belief by typing", partial(belief_form, editor), "typing")
        drawer("Data", partial(data_panel, editor), "data")
        drawer("Experts", partial(experts_panel, editor))
        drawer("Axes", partial(axes_panel, editor))
        drawer("Model", partial(model_panel, editor), "network")
        drawer("Sampler", partial(sampler_panel, editor), "sampler")
