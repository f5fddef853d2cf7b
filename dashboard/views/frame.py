"""What every page shares: the tab's title and icon, the style sheets, and the way between pages."""

import streamlit as st

from priorpad.assets import ROOT

from .. import state
from . import simulators, sketch, tables


def page() -> None:
    st.set_page_config(page_title="priorpad", page_icon=(ROOT / "icon.svg").read_text(), layout="wide")
    pages = {
        "sketch": st.Page(lambda: sketch.page(links), title="Sketch", url_path="sketch", default=True),
        "simulators": st.Page(lambda: simulators.page(links), title="Simulators", url_path="simulators"),
        "tables": st.Page(lambda: tables.page(links), title="Tables", url_path="tables"),
    }
    current = st.navigation(list(pages.values()), position="hidden")
    if (wanted := state.destination()) is not None and pages[wanted] is not current:
        st.switch_page(pages[wanted])

    def links() -> None:
        for each in pages.values():
            with st.container(key="page-here" if each is current else f"page-{each.title}", width="content"):
                st.page_link(each)

    st.html(ROOT / "page.css")
    st.html(ROOT / "pad" / "pad.css")
    current.run()
