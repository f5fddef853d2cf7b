"""The Streamlit script: `priorpad serve`, or `streamlit run dashboard/app.py`."""

import streamlit as st

from priorpad.assets import ROOT
from priorpad.dashboard.views import sketch

st.set_page_config(page_title="priorpad", page_icon=(ROOT / "icon.svg").read_text(), layout="wide")
st.html(ROOT / "page.css")
st.html(ROOT / "pad" / "pad.css")
sketch.page()
