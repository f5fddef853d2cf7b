"""Whether the page is light or dark. The browser reports it, as Streamlit tells only of the first load."""

import streamlit as st

from ..plots.style import DARK, LIGHT, Palette
from . import state


def palette() -> Palette:
    return DARK if is_dark() else LIGHT


def is_dark() -> bool:
    return _reported()["dark"]


def set_dark(dark: bool) -> None:
    _reported()["dark"] = dark


def _reported() -> dict[str, bool]:
    return state.kept("theme", lambda: {"dark": st.context.theme.type == "dark"})
