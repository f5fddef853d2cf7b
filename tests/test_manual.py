"""The manual's examples run, its links lead somewhere, and its generated page is current."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

import priorpad
from docs import reference
from priorpad.cli import app
from priorpad.dashboard.session.lessons import read_lesson
from tests.scenes import line, rises

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "assets/data/README.md",
    *sorted(ROOT.glob("docs/*.md")),
]
EXAMPLE = re.compile(r"^```(python|json|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def text_of(page):
    return page.read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.+)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)(?:#([^)]+))?\)", text_of(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"


def test_every_picture_is_shown():
    shown = re.findall(r"images/([^)]+)\)", "".join(map(text_of, PAGES)))
    assert set(shown) == {path.name for path in ROOT.glob("docs/images/*")}


def test_the_tables_of_findings_and_limits_are_the_codes():
    assert text_of(reference.PAGE) == reference.text(), "Run python -m docs.reference"


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """With the files that the examples take for the reader's own."""
    shutil.copytree(ROOT / "assets/data", tmp_path / "assets/data")
    for name, scene in {"scene": line(), "ann": line(rises()), "bo": line(rises(span=[0, 5]))}.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(scene))
    _, simulator = EXAMPLE.findall(text_of(ROOT / "docs/your-simulator.md"))[0]
    (tmp_path / "model.py").write_text(simulator.partition("\nobserved = ")[0])
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def run_command(words):
    if words[1] == "serve":
        app.parse_args(words[1:], exit_on_error=False)
        return
    app(words[1:])
    assert Path(words[words.index("-o") + 1]).stat().st_size


@pytest.mark.long
@pytest.mark.usefixtures("readers_folder")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(text_of(page))], ids=lambda page: page.name
)
def test_the_examples_run(page):
    names = {"__name__": "__main__"}
    for language, code in EXAMPLE.findall(text_of(page)):
        if language == "python":
            exec(code, names)
        elif language == "sh":
            for command in re.findall(r"^priorpad [^&#\n]+", code, re.MULTILINE):
                run_command(shlex.split(command))
        elif '"lesson"' in code:
            assert read_lesson(json.loads(code)).scenes
        else:
            assert priorpad.run(json.loads(code)).converged
        assert "result" not in names or names["result"].converged
    if "pad" in names:
        assert names["pad"].result.converged
        names["pad"].close()
