"""Reading an uploaded file."""

import io

import pandas as pd
from streamlit.testing.v1 import AppTest


def test_a_workbooks_sheet_is_chosen_by_name():
    def script(content):
        import streamlit as st

        from priorpad.dashboard.session.table_file import TableFile
        from priorpad.dashboard.widgets.table_source import read_file

        data, _ = read_file(TableFile(content, "trial.xlsx"), "trial")
        st.session_state["columns"] = list(data.table.columns)

    file = io.BytesIO()
    with pd.ExcelWriter(file) as book:
        for name in ("dose", "weight"):
            pd.DataFrame({name: [1, 2], "y": [3, 4]}).to_excel(book, sheet_name=name, index=False)
    page = AppTest.from_function(script, args=(file.getvalue(),), default_timeout=60).run()
    assert page.selectbox[0].label == "Sheet"
    page.selectbox[0].select("weight").run()
    assert page.session_state["columns"] == ["weight", "y"]
