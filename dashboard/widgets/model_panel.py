"""The Model drawer: the choice among the registered models, and the chosen one's keys."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from pydantic import TypeAdapter, ValidationError

from priorpad.core.editing import edits
from priorpad.core.models.kinds import KINDS

from ..session.editor import AnyEditor
from . import state
from .basics import drawer, refusal, say, setting
from .formula_panel import formula_panel
from .network_panel import network_panel

_ORIGIN = "choice of model"
# By the model's key. Any other gets a form that is made from its schema.
_OWN_EDITORS: dict[str, Callable[[AnyEditor], None]] = {"network": network_panel, "model": formula_panel}


def model_drawer(editor: AnyEditor) -> None:
    drawer("Model", partial(_model_panel, editor), "network")


def _model_panel(editor: AnyEditor) -> None:
    present = editor.scene.model
    # A model that cannot start from its defaults shows its editor first. That choice lasts as the model does.
    pending = state.kept("pending_model", dict[str, str])
    if present.key not in pending:
        pending.clear()
    shown = pending.get(present.key, present.key)

    def choose(key: str) -> None:
        pending.clear()
        if not _starts_from_defaults(key):
            pending[editor.scene.model.key] = key
        elif key != editor.scene.model.key:
            editor.edit(lambda scene: edits.change(scene, **{key: {}}), _ORIGIN)

    st.radio(
        "The function is",
        list(KINDS),
        format_func=lambda key: KINDS[key].label,
        help="Beliefs and data stay. Undo brings the last model back.",
        horizontal=True,
        label_visibility="collapsed",
        **state.bind("choice_of_model", shown, choose),
    )
    refusal(editor, _ORIGIN)
    if shown != present.key:
        say(f"Until you give one, the model is still {present.noun}.", "aside")
    _OWN_EDITORS.get(shown, _schema_form)(editor)


def _starts_from_defaults(key: str) -> bool:
    try:
        KINDS[key]()
    except ValidationError:
        return False
    return True


def _schema_form(editor: AnyEditor) -> None:
    """A field for each key that has a title: a choice, a switch, a number or text."""
    model = editor.scene.model
    refusal(editor, model.key)
    for name in model.own_keys_first():
        field = type(model).model_fields[name]
        if field.title is None:
            continue
        schema = TypeAdapter(field.annotation).json_schema()
        schema = schema.get("anyOf", [schema])[0]  # without its None
        bound = partial(setting, editor, model.key, name)
        tip = field.description
        if "enum" in schema:
            st.selectbox(field.title, schema["enum"], help=tip, filter_mode=None, **bound())
        elif schema["type"] == "boolean":
            st.toggle(field.title, help=tip, **bound())
        elif schema["type"] == "integer":
            st.number_input(field.title, step=1, help=tip, **bound(state.bind_typed))
        elif schema["type"] == "number":
            st.number_input(field.title, format="%g", help=tip, **bound(state.bind_typed))
        else:
            st.text_input(field.title, help=tip, **bound(state.bind_typed))
