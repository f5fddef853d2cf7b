"""New names, units, ranges and class labels for a sketch's axes. All that names them follows."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .. import formula
from ..models.kind import model_kind
from ..scene.schema import Scene
from ..scene.validate import validate
from .edits import change
from .rows import rows_as_data, table_rows


def set_axes(scene: Scene, inputs: Sequence[Mapping[str, Any]], output: Mapping[str, Any]) -> Scene:
    """`inputs` has an entry for each input. Both take a scene file's keys, and those left out stay."""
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
    if changed := model_kind(scene).on_axes(scene, bare):
        parts[scene.model.key] = before[scene.model.key] | changed
    if scene.data is not None and (renamed or scene.output.classes != bare.output.classes):
        parts["data"] = rows_as_data(table_rows(scene, bare), scene)
    if scene.questions and (renamed or scene.subject != bare.subject):
        parts["questions"] = [_renamed_question(text, scene, bare) for text in scene.questions]
    return change(scene, **parts)


def _renamed_question(text: str, old: Scene, new: Scene) -> str:
    """In one pass, so that two names can change places."""
    subjects = {old.output_name: new.output_name}
    subjects[old.subject.removeprefix("the ")] = new.subject.removeprefix("the ")
    names = dict(zip(old.names, new.names, strict=True))
    return re.sub(
        rf"(?<!\w)(?:({_any_of(subjects)})(?= (?:at|is|equals|reaches|crosses|=) )"
        rf"|({_any_of(names)})(?=`?\s*=|`? where |`? at which ))",
        lambda found: subjects[found[1]] if found[1] else names[found[2]],
        text,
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
