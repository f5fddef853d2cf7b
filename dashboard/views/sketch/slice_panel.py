"""Choosing a slice, and whom a belief on it is about."""

from functools import partial
from typing import Any

import streamlit as st

from priorpad.core import limits
from priorpad.core.beliefs.kinds import kind_of
from priorpad.core.editing import edits
from priorpad.core.editing.on_slice import scopes
from priorpad.core.scene import Belief
from priorpad.core.scene.schema import NetworkInput
from priorpad.core.scene.slices import Slice

from ...session.sketch_editor import SketchEditor
from ...widgets import state
from ...widgets.basics import fingerprint, plain_label, refusal, row, say, shows


def slice_strip(editor: SketchEditor) -> None:
    """One folded line above the pad, where the scene has more than the pad can show."""
    cut = editor.cut
    if (editor.scene.sketchable and cut.is_whole) or not shows("views"):
        return
    parts = [f"Along {' and '.join(cut.along)}", cut.by and f"a curve for each {cut.by}"]
    parts.append(cut.held_in_words and f"held at {cut.held_in_words}")
    with row(key="slice-strip"):
        strip = st.popover(
            "Slice",
            icon=":material/tune:",
            help="Choose the axes and groups, and where the other inputs are held.",
            key="slice",
            on_change="rerun",
        )
        say(" · ".join(filter(None, parts)), "aside")
    if strip.open:
        with strip:
            _axes_choice(editor, cut)
            for number, axis in enumerate(cut.inputs):
                if axis.name in cut.held:
                    _held_value(editor, cut, axis, f"held:{number}:{fingerprint(axis)}")
            refusal(editor, "slice")


def _axes_choice(editor: SketchEditor, cut: Slice) -> None:
    numeric = editor.scene.numeric_names
    groups = [axis.name for axis in cut.inputs if 2 <= len(axis.categories or ()) <= limits.GROUPS]
    up = cut.along[1] if len(cut.along) > 1 else None

    def set_across(name: str | None) -> None:
        editor.move_slice(along=(name, *(other for other in editor.cut.along[1:] if other != name)))

    def set_up(name: str | None) -> None:
        editor.move_slice(along=tuple(filter(None, [editor.cut.along[0], name])))

    with row():
        _choice("Across", list(numeric), cut.along[0], set_across, "The input along the plot.")
        if others := [name for name in numeric if name != cut.along[0]]:
            _choice("Up", [None, *others], up, set_up, "A second input makes the plot a map.", "the output")
    if groups and up is None:
        tip = f"A category of up to {limits.GROUPS} labels. Others are held at one."
        _choice("A curve for each", [None, *groups], cut.by, lambda name: editor.move_slice(by=name), tip)


def _choice(label: str, options: list[Any], chosen: Any, change: Any, tip: str, none: str = "none") -> None:
    """By index, as None cannot be told from no choice."""
    st.selectbox(
        label,
        range(len(options)),
        format_func=lambda index: none if options[index] is None else str(options[index]),
        help=tip,
        **state.bind(
            f"slice:{fingerprint(label, options)}", options.index(chosen), lambda i: change(options[i])
        ),
    )


def _held_value(editor: SketchEditor, cut: Slice, axis: NetworkInput, key: str) -> None:
    def hold(value: Any) -> None:
        editor.move_slice(at={axis.name: value})

    label = plain_label(axis.name)
    value = cut.held[axis.name]
    if axis.name == cut.by:
        _choice(
            "Drawn values are about", list(cut.groups), value, hold, "The group of a new interval or curve."
        )
    elif axis.range is None:
        _choice(label, list(axis.categories or ()), value, hold, "The label that it is held at.")
    else:
        step = float(f"{(axis.range[1] - axis.range[0]) / 20:.1g}")
        tip = "The value that it is held at."
        st.number_input(label, step=step, format="%g", help=tip, **state.bind_typed(key, value, hold))


def belief_scope(editor: SketchEditor, belief: Belief, number: int) -> None:
    """On a card: the way to its slice if it is out of view, and otherwise whom it is about."""
    scene = editor.scene
    cut = editor.cut
    key = fingerprint(belief.id)
    if not cut.shows(belief, scene):
        look = cut.towards(belief, scene)
        if Slice.of(scene, look).shows(belief, scene):
            st.button(
                "Show its slice",
                icon=":material/visibility:",
                type="tertiary",
                help=f"Belief {number} is about another input or group, and still counts here.",
                key=f"towards-{key}",
                on_click=partial(editor.look_at, look),
            )
        return
    offered = scopes(belief, cut) if "only" in kind_of(belief).takes else {}
    if len(offered) < 2:
        return
    names, values = map(list, zip(*offered.items(), strict=True))

    def narrow(index: int) -> None:
        editor.edit(lambda current: edits.update_belief(current, belief.id or "", only=values[index]))

    st.pills(
        f"Whom belief {number} is about",
        range(len(names)),
        format_func=lambda index: plain_label(names[index]),
        help="Everyone, one group, or the inputs as they are held here.",
        required=True,
        label_visibility="collapsed",
        **state.bind(
            f"scope-{key}-{fingerprint(offered)}",
            values.index(belief.only) if belief.only in values else None,
            narrow,
        ),
    )
