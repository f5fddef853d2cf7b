import ast
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCES = [path for folder in ("core", "dashboard") for path in (ROOT / folder).rglob("*.py")]
SOURCES += [
    *(ROOT / "src" / "priorpad").glob("*.py"),
    *(ROOT / "src" / "priorpad" / "reproduce").glob("*.py"),
]


def test_no_two_public_classes_have_one_name():
    names = Counter(
        node.name
        for path in SOURCES
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    assert "Model" in names
    assert [name for name, count in names.items() if count > 1] == []
