"""Every control explains itself."""

import ast
from pathlib import Path

DASHBOARD = Path(__file__).parents[3] / "dashboard"


def test_every_control_has_help():
    controls = """button download_button form_submit_button menu_button popover page_link selectbox
        multiselect slider select_slider toggle checkbox radio pills segmented_control text_input
        text_area number_input file_uploader"""
    calls = [
        (path.name, node)
        for path in DASHBOARD.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in controls.split()
    ]
    unhelped = [(name, call.lineno) for name, call in calls if "help" not in [k.arg for k in call.keywords]]
    # basics.py draws each `Control`, which cannot be made without its tip.
    assert len(calls) > 40 and [each for each in unhelped if each[0] != "basics.py"] == []
