"""A scene's subjects in words."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..errors import listed
from ..findings import Code, Finding, Remedy
from ..scene import Dataset, Scene
from ..scene.subjects import Subjects
from ..wording import rounded


def counted(count: int, column: str) -> str:
    """As in "18 subjects by patient"."""
    return f"{count:,} subjects" + f" by {column}" * (column.casefold() not in ("subject", "subjects"))


def column_in_words(subjects: Subjects) -> str:
    return subjects.column + (f" within {subjects.within}" if subjects.within else "")


def subjects_in_words(scene: Scene, data: Dataset) -> Iterator[str]:
    """For each column, as in "18 subjects by patient, each with its own level and slope along week"."""
    for each, labels in zip(scene.subjects or (), data.subject_labels, strict=False):
        own = list(each.vary or ())
        if not scene.model.declared:
            own = ["level", *(f"slope along {name}" for name in own)]
        varying = "parameters" if each.vary is None and not own else listed(own, len(own)) if own else "level"
        yield f"{counted(len(labels), column_in_words(each))}, each with its own {varying}"


def found_subjects(scene: Scene, data: Dataset) -> list[Finding]:
    """The note that the rows chose them."""
    if not len(data) or not any(each.found == "column" for each in scene.subjects or ()):
        return []
    fitted = "; and ".join(subjects_in_words(scene, data))
    text = f"The rows are not independent, so they are fitted as {fitted}."
    evidence = {"columns": [each.column for each in scene.subjects or ()]}
    return [
        Finding(
            Code.SUBJECTS_FOUND, "note", text, evidence, Remedy("Treat them as independent", {"subjects": []})
        )
    ]


def spread_lines(summary: Mapping[str, Any]) -> Iterator[str]:
    """The summary's `subjects`, with a line for each spread."""
    for column, found in summary.items():
        for name, spread in found["spreads"].items():
            low, high = map(rounded, spread["interval_90"])
            scale = "" if spread["scale"] == "identity" else f" on the {spread['scale']} scale"
            what = f"slope along {name}" if spread["of"] == "slope" else name
            yield (
                f"Among the {counted(found['count'], column)}, {what} has a standard deviation of "
                f"{rounded(spread['median'])}{scale} (90% between {low} and {high})."
            )
