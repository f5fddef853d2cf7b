"""Write the tables of findings and limits from the code: `python -m docs.reference`."""

from pathlib import Path

from priorpad.core import limits
from priorpad.core.findings import Code

PAGE = Path(__file__).with_suffix(".md")
_TEXT = """\
# Findings and limits

`python -m docs.reference` writes this page from the code.

## Findings

[Each finding](fit.md#findings) has one of these codes.

| Code | Meaning |
|---|---|
{findings}

## Limits

| What | Most |
|---|---|
{limits}
"""


def text() -> str:
    findings = [f"| `{code.name.lower()}` | {code.value} |" for code in Code]
    most = [
        f"| {kind.__metadata__[0]} | {getattr(limits, name):,.0f} |"
        for name, kind in limits.__annotations__.items()
    ]
    return _TEXT.format(findings="\n".join(findings), limits="\n".join(most))


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8")
