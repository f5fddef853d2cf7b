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
    helped = [
        (
            name,
            call.lineno,
            "help" in [k.arg for k in call.keywords] or (call.func.attr == "button" and len(call.args) > 2),
        )
        for name, call in calls
    ]
    assert len(helped) > 100 and [each for each in helped if not each[2]] == []
