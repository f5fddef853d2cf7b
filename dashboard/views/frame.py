"""What every page shares: the tab's title and icon, and the style sheets."""

import streamlit as st

from priorpad.assets import ROOT

from . import sketch


def page() -> None:
    st.set_page_config(page_title="priorpad", page_icon=(ROOT / "icon.svg").read_text(), layout="wide")
    st.html(ROOT / "page.css")
    st.html(ROOT / "pad" / "pad.css")
    sketch.page()
