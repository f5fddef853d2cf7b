"""The Sketch page, run by Streamlit without a browser."""

from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from priorpad.dashboard.server.runs import Runs
from priorpad.dashboard.widgets.basics import show

APP = Path(__file__).parents[2] / "dashboard" / "app.py"


@pytest.fixture
def page(monkeypatch):
    """With every drawer open, and runs that compute nothing."""
    monkeypatch.setattr("priorpad.dashboard.server.jobs.stream", lambda model, focus, evaluate: [])
    monkeypatch.setattr(
        "priorpad.dashboard.views.sketch.page.drawer", lambda label, fill, *_, **__: show(fill() or ())
    )
    monkeypatch.setattr("priorpad.dashboard.server.jobs._SERVER", Runs())
    # A thread that is still compiling when Python exits aborts the process.
    monkeypatch.setattr("priorpad.dashboard.views.sketch.page.precompile", lambda model: None)
    app = AppTest.from_file(APP, default_timeout=60).run()
    yield app
    assert not app.exception
