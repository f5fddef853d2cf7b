"""Changes to a sketch's rows and to its axes. All that names an axis follows a new name.

Columns that the scene does not use, and rows with gaps, stay as they are.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import formula
from ..models.kind import model_kind
from ..scene.dataset import load_dataset
from ..scene.fields import validate
from ..scene.question_words import tidied
from ..scene.schema import Scene
from ..tables import Table
from .edits import change

Row: TypeAlias = dict[str, Any]


def table_rows(scene: Scene, named_as: Scene | None = None) -> list[Row]:
    """The whole table of a scene that can be sketched, with the names and class labels of `named_as`."""
    data = load_dataset(scene)
    named_as = named_as or scene
    table = data.table
    if not table.size:
        return []
    used = [*scene.names, scene.output_name]
    # Dates become years, so that a point drawn beside them is of the same kind.
    columns = {new: numbers_of(table, old) for old, new in zip(scene.names, named_as.names, strict=True)}
    if (classes := named_as.output.classes) is None:
        columns[named_as.output_name] = outputs_of(table, scene.output_name)
    else:
        places = table.indices(scene.output_name, data.classes or ())
        columns[named_as.output_name] = [None if np.isnan(each) else classes[int(each)] for each in places]
    for name in filter(None, [scene.output.size_column, scene.output.error_column]):
        used.append(name)
        columns.setdefault(name, numbers_of(table, name))
    for name in [name for name in table.columns if name not in set(map(table.find, used))]:
        clashes = any(name.casefold() == taken.casefold() for taken in columns)
        columns[f"{name} (data)" if clashes else name] = table.cells(name)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def numbers_of(table: Table, name: str) -> list[float | None]:
    """A column as JSON values, with None where it is missing."""
    return [None if np.isnan(value) else value for value in table.numbers(name).tolist()]


def outputs_of(table: Table, name: str) -> list[Any]:
    """As `numbers_of`, with bounds such as "<0.5" as text."""
    return numbers_of(table, name) if table.column(name).sides is None else table.cells(name)


def edit_rows(scene: Scene, changed: Mapping[int, Row | None], added: Sequence[Row] = ()) -> Scene:
    """Changes, removes and adds rows.

    Args:
        scene: One that can be sketched.
        changed: By the row's place in the table, its new cells, or None to remove it.
        added: New rows, by column.
    """
    kept = [
        row | (changed.get(index) or {})
        for index, row in enumerate(table_rows(scene))
        if changed.get(index, row) is not None
    ]
    output = scene.output.to_dict() | (
        {"trials": size_column_of(scene)} if scene.output.type == "proportion" else {}
    )
    return change(scene, output=output, data=rows_as_data([*kept, *added], scene))


def size_column_of(scene: Scene) -> str | None:
    """The column of the trials or the exposure. A proportion without rows gets one with its first."""
    return scene.output.size_column or ("trials" if scene.output.type == "proportion" else None)


def rows_as_data(rows: Sequence[Row], scene: Scene) -> dict[str, Any] | None:
    """A `data` key for these rows, hidden if the scene's own are. None for no rows."""
    return {"rows": list(rows), "hidden": scene.hides_data or None} if rows else None


def set_axes(scene: Scene, inputs: Sequence[Mapping[str, Any]], output: Mapping[str, Any]) -> Scene:
    """Gives the axes new names, units, ranges, scales, periods or class labels.

    Args:
        scene: One that can be sketched.
        inputs: For each input, the keys to change, as a scene file writes them.
        output: The keys of the output to change.
    """
    before = scene.to_dict()
    merged = [
        old | dict(new) | ({"usual": None} if "range" in new else {})
        for old, new in zip(before["inputs"], inputs, strict=True)
    ]
    bare = validate(Scene, {"inputs": merged, "output": before["output"] | dict(output)})
    pairs = zip([*scene.names, scene.output_name], [*bare.names, bare.output_name], strict=True)
    renamed = {old: new for old, new in pairs if old != new}
    parts = {key: value for key, value in bare.to_dict().items() if key in ("inputs", "output")}
    parts["beliefs"] = [_renamed_belief(belief, renamed) for belief in before["beliefs"]]
    for each in before.get("subjects", ()):
        each |= {"within": renamed.get(each["within"], each["within"])} if "within" in each else {}
        each |= {"vary": [renamed.get(name, name) for name in each["vary"]]} if "vary" in each else {}
        parts["subjects"] = before["subjects"]
    if changed := model_kind(scene).on_axes(scene, bare):
        parts[scene.model.key] = before[scene.model.key] | changed
    if scene.data is not None and (renamed or scene.output.classes != bare.output.classes):
        parts["data"] = rows_as_data(table_rows(scene, bare), scene)
    if scene.questions and (renamed or scene.subject != bare.subject):
        parts["questions"] = [_renamed_question(text, scene, bare) for text in scene.questions]
    if plan := before.get("plan"):
        plan["at"] = [_renamed_belief({"at": place}, renamed)["at"] for place in plan["at"]]
        parts["plan"] = plan | {
            "success": plan.get("success") and _renamed_question(plan["success"], scene, bare)
        }
    return change(scene, **parts)


def _renamed_question(text: str, old: Scene, new: Scene) -> str:
    """In one pass, so that two names can change places."""
    subjects = {old.output_name: new.output_name}
    subjects[old.subject.removeprefix("the ")] = new.subject.removeprefix("the ")
    names = dict(zip(old.names, new.names, strict=True))
    return re.sub(
        rf"(?<!\w)(?:({_any_of(subjects)})(?= (?:at|is|minus|equals|reaches|crosses|=) )"
        rf"|({_any_of(names)})(?=`?\s*=|`? where |`? at which )|(?<= of )(?:{_any_of(names)})(?!\w))",
        lambda found: subjects[found[1]] if found[1] else names[found[0]],
        tidied(text, old),
    )


def _any_of(texts: Iterable[str]) -> str:
    """A pattern that tries the longest first."""
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True)))


def _renamed_belief(belief: dict[str, Any], renamed: Mapping[str, str]) -> dict[str, Any]:
    def follow(value: Any, key: str) -> Any:
        match key, value:
            case "region" | "axes", list():
                return [follow(each, key) for each in value]
            case "guide" | "region", dict():
                return {inner: follow(each, inner) for inner, each in value.items()}
            case "at" | "box" | "only", dict():
                return {renamed.get(name, name): each for name, each in value.items()}
            case "guide" | "where" | "data", str():
                return formula.rename(value, renamed)
            case "along" | "axes" | "learned", str():
                return renamed.get(value, value)
        return value

    return {key: follow(value, key) for key, value in belief.items()}
