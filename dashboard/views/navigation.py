"""What every page shares: the tab's title and icon, the style sheets, and the way between pages."""

from functools import partial
from typing import Any

import streamlit as st

from priorpad.assets import ROOT

from ..session.editors import EDITORS
from ..widgets import keeper, state
from ..widgets.basics import say
from . import lessons
from .figure import page as figure
from .simulators import page as simulators
from .sketch import page as sketch
from .tables import page as tables

_PAGES: dict[str, tuple[Any, str]] = {
    "sketch": (sketch, "Draw beliefs about a function, or on a slice of any table."),
    "simulators": (simulators, "Fit a simulator that has no likelihood."),
    "tables": (tables, "Held-out scores, effects and sweeps for a table."),
    "lessons": (lessons, "Short walks through the ideas, on the live pad."),
    "figure": (figure, "Make a figure for a paper or a slide."),
}


def page() -> None:
    st.set_page_config(page_title="priorpad", page_icon=(ROOT / "icon.svg").read_text(), layout="wide")

    def links() -> None:
        for name, each in pages.items():
            if name != "figure" or name == here or visit.draft.panels:
                with st.container(key="page-here" if name == here else f"page-{name}", width="content"):
                    st.page_link(each, help=_PAGES[name][1])

    pages = {
        name: st.Page(
            partial(view.page, links), title=name.capitalize(), url_path=name, default=view is sketch
        )
        for name, (view, _) in _PAGES.items()
    }
    current = st.navigation(list(pages.values()), position="hidden")
    here = next(name for name in pages if pages[name] is current)
    visit = state.visit()
    keeper.receive(here)
    # Until the tab has handed back its work, an example would stand in its place, to be edited or saved.
    waiting = state.links().waiting
    wanted = None if waiting else visit.destination
    visit.destination = None
    if wanted not in (None, here):
        st.switch_page(pages[wanted])
    if here in EDITORS and not waiting:
        visit.arrive_at(here)
    st.html(ROOT / "pad" / "texts.css")
    st.html(ROOT / "page.css")
    st.html(ROOT / "pad" / "pad.css")
    unseen = st.container(key="unseen")
    if waiting:
        say("Opening your work…", "aside")
    else:
        current.run()
    with unseen:
        keeper.mount(here)
