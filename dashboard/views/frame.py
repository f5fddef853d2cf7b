"""What every page shares: the tab's title and icon, the style sheets, and the way between pages."""

import streamlit as st

from priorpad.assets import ROOT

from .. import state
from . import simulators, sketch


def page() -> None:
    st.set_page_config(page_title="priorpad", page_icon=(ROOT / "icon.svg").read_text(), layout="wide")
    pages = {
        "network": st.Page(lambda: sketch.page(links), title="Sketch", url_path="sketch", default=True),
        "simulator": st.Page(lambda: simulators.page(links), title="Simulators", url_path="simulators"),
    }
    current = st.navigation(list(pages.values()), position="hidden")
    if (kind := state.destination()) is not None and pages[kind] is not current:
        st.switch_page(pages[kind])

    def links() -> None:
        for each in pages.values():
            with st.container(key="page-here" if each is current else f"page-{each.title}", width="content"):
                st.page_link(each)

    st.html(ROOT / "page.css")
    st.html(ROOT / "pad" / "pad.css")
    current.run()
