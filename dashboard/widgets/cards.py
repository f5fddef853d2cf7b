"""A card for each belief: in words, with its switch, its strength and how often it holds."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from priorpad.core.beliefs.words import describe
from priorpad.core.editing import edits
from priorpad.core.scene import Belief

from ..session.editor import AnyEditor
from ..session.firmness import firmness
from . import state
from .basics import fingerprint, heading, row, say, shows, slot
from .belief_form import belief_form


def cards(editor: AnyEditor, invitation: str, scope: Callable[[Belief, int], None] | None = None) -> None:
    """`scope` adds to a card, given its belief and number."""
    if not shows("beliefs"):
        return
    heading("Beliefs")
    if not editor.scene.beliefs:
        say(f"None yet. {invitation}" if shows("typing") else "None yet.", "aside")
    for number, belief in enumerate(editor.scene.beliefs, start=1):
        _card(editor, belief, number, scope)


def _card(
    editor: AnyEditor, belief: Belief, number: int, scope: Callable[[Belief, int], None] | None
) -> None:
    belief_id = belief.id or ""
    key = fingerprint(belief_id)

    def set_value(name: str, value: Any) -> None:
        editor.edit(lambda scene: edits.update_belief(scene, belief_id, **{name: value}))

    with st.container(border=True, key=f"card-{key}", gap="xxsmall"):
        selected = "claim selected" if editor.selected == belief_id else "claim"
        say(f"{number}. {describe(belief, editor.scene)}", selected)
        if belief.note:
            say(belief.note, "aside")
        if scope is not None:
            scope(belief, number)
        slot(f"holds-{number - 1}")
        with row(vertical_alignment="bottom"):
            measure, names = firmness(belief, editor.scene)
            st.select_slider(
                f"{measure.capitalize()} of belief {number}",
                list(names),
                help="How strongly it is imposed.",
                format_func=names.__getitem__,
                label_visibility="collapsed",
                disabled=not belief.enabled,
                **state.bind(
                    f"{measure}-{key}-{fingerprint(names)}",
                    getattr(belief, measure),
                    partial(set_value, measure),
                ),
            )
            st.toggle(
                f"Belief {number} is on",
                help="Off, it is still counted, but not imposed.",
                label_visibility="collapsed",
                **state.bind(f"enabled-{key}", belief.enabled, partial(set_value, "enabled")),
            )
            form = st.popover(
                "Edit", help="Change it by typing.", type="tertiary", key=f"edit-{key}", on_change="rerun"
            )
            if form.open:
                with form:
                    belief_form(editor, belief)
            st.button(
                "",
                icon=":material/delete:",
                type="tertiary",
                help=f"Delete belief {number}",
                key=f"delete-{key}",
                on_click=lambda: editor.edit(lambda scene: edits.remove_belief(scene, belief_id)),
            )
