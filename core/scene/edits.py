"""Changes to a scene. Each takes a resolved scene and gives a new one, or raises InputError."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any, TypeVar, cast

import numpy as np

from .. import formula, limits
from ..arrays import Floats
from ..errors import InputError
from ..tables import Table
from .data import Data
from .dataset import load_dataset
from .defaults import default_smoothing, firm_strength
from .files import AnyScene, load_untrusted
from .resolve_simulator import resolve_simulator
from .schema import Scene
from .simulator import SimulatorScene
from .validate import validate

Edited = TypeVar("Edited", bound=AnyScene)


def change(scene: Edited, **parts: Any) -> Edited:
    """Replace top-level keys."""
    if isinstance(scene, SimulatorScene) and "simulator" not in parts:  # its code, if any, is trusted already
        return cast(Edited, resolve_simulator(validate(SimulatorScene, dict(scene) | parts)))
    changed = load_untrusted(scene.to_dict() | parts)
    # An undo history then holds one copy of the rows, not one for each step.
    if isinstance(scene, Scene) and isinstance(changed, Scene) and changed.data == scene.data:
        changed = changed.model_copy(update={"data": scene.data})
    return cast(Edited, changed)


def update(scene: Edited, part: str, **values: Any) -> Edited:
    """Set keys of `output`, `network`, `inference` or `evaluation`. None restores a default."""
    merged = scene.to_dict().get(part, {}) | values
    if (
        "activation" in values
        and isinstance(scene, Scene)
        and scene.network.smoothing == default_smoothing(scene)
    ):
        merged["smoothing"] = None  # each activation has a δ that suits it
    return change(scene, **{part: merged})


def self_contained(scene: Edited) -> Edited:
    """With an id on every belief, and a data file's text written into the scene."""
    if isinstance(scene, Scene) and scene.data is not None and scene.data.file is not None:
        kept = scene.data.model_dump(include={"decimal", "dates", "keep", "hidden"})
        scene = cast(Edited, scene.model_copy(update={"data": Data(csv=scene.data.text, **kept)}))
    unused = _unused_ids({belief.id for belief in scene.beliefs})
    beliefs = tuple(belief.model_copy(update={"id": belief.id or next(unused)}) for belief in scene.beliefs)
    return cast(Edited, scene.model_copy(update={"beliefs": beliefs}))


def add_belief(scene: Edited, belief: Mapping[str, Any]) -> Edited:
    return _set_beliefs(scene, [*_beliefs(scene), dict(belief)])


def update_belief(scene: Edited, belief_id: str, **values: Any) -> Edited:
    """A firm belief stays firm, whatever λ that takes for a new type or form."""
    old = next((belief for belief in scene.beliefs if belief.id == belief_id), None)
    if old is not None and old.strength == firm_strength(old, len(scene.features)):
        values.setdefault("strength", None)
    if values.get("probability") is not None:
        values["strength"] = None
    return _set_beliefs(scene, [b | values if b.get("id") == belief_id else b for b in _beliefs(scene)])


def remove_belief(scene: Edited, belief_id: str) -> Edited:
    return _set_beliefs(scene, [belief for belief in _beliefs(scene) if belief.get("id") != belief_id])


def set_experts(scene: Scene, experts: Sequence[Mapping[str, Any]], renamed: Mapping[str, str]) -> Scene:
    """Beliefs follow their expert's new name. Those of an expert who is gone go too."""
    beliefs = [
        b | {"expert": renamed.get(b.get("expert", ""))}
        for b in _beliefs(scene)
        if b.get("expert") in (None, *renamed)
    ]
    return change(scene, experts=list(experts) or None, beliefs=beliefs)


def set_rows(scene: Scene, rows: Sequence[Mapping[str, Any]]) -> Scene:
    return change(scene, data={"rows": list(rows)} if rows else None)


def set_axes(scene: Scene, inputs: Sequence[Mapping[str, Any]], output: Mapping[str, Any]) -> Scene:
    """New names, units, ranges and class labels. Formulas, boxes and data follow a renaming."""
    bare = validate(Scene, {"inputs": inputs, "output": scene.to_dict()["output"] | dict(output)})
    names = dict(zip(scene.names, bare.names, strict=True))
    parts = {key: value for key, value in bare.to_dict().items() if key in ("inputs", "output")}
    parts["beliefs"] = [_renamed(belief, names) for belief in _beliefs(scene)]
    data = load_dataset(scene)
    labels_before = scene.names, scene.output_name, scene.output.classes
    if len(data) and labels_before != (bare.names, bare.output_name, bare.output.classes):
        parts["data"] = {"rows": data.as_rows(bare), "hidden": scene.hides_data or None}
    if scene.questions and labels_before[:2] != (bare.names, bare.output_name):
        parts["questions"] = [_requestioned(text, scene, names, bare.output_name) for text in scene.questions]
    return change(scene, **parts)


def use_table(scene: Scene, table: Table, inputs: Sequence[str], output: str, output_type: str) -> Scene:
    """Put some columns of a table on the pad. The beliefs stay if the inputs keep their names."""
    if not inputs:
        raise InputError("Choose one or two columns as inputs.")
    if output in inputs:
        raise InputError(f"The column {output!r} cannot be both an input and the output.")
    document: dict[str, Any] = {
        "inputs": [{"name": name} for name in inputs],
        "output": {"name": output, "type": output_type},
    }
    if table.size > limits.SKETCH_ROWS:
        raise InputError(f"The pad takes up to {limits.SKETCH_ROWS:,} rows. Use the Tables page for more.")
    for name in [*inputs, output][: None if output_type == "regression" else -1]:
        table.numbers(name)  # so that a doubtful cell is named by its line
    columns = {name: _plain_cells(table, name) for name in [*inputs, output]}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    document |= {"seed": scene.seed, "data": {"rows": rows}}
    data = load_dataset(validate(Scene, document))
    same_inputs = tuple(inputs) == scene.names
    for axis, before, values in zip(document["inputs"], [*scene.inputs, None], data.x.T, strict=False):
        axis["range"] = _roomy(values, 0.1)
        if same_inputs and before is not None and before.range is not None and scene.beliefs:
            axis["range"] = min(values.min(), before.range[0]), max(values.max(), before.range[1])
    if output_type == "regression":
        document["output"]["range"] = _roomy(data.y, 0.2)
    if same_inputs:
        document |= {"beliefs": _beliefs(scene), "network": scene.to_dict()["network"]}
        document |= scene.model_dump(include={"experts"})
        for axis, before in zip(document["inputs"], scene.inputs, strict=True):
            axis["scale"] = before.scale if axis["range"][0] > 0 else None
    return cast(Scene, load_untrusted(document))


def use_columns(
    scene: Scene, data: Data, inputs: Sequence[str], categories: Sequence[str], output: Mapping[str, Any]
) -> Scene:
    """Fit some columns of a table. With another table, beliefs stay only if the inputs keep their names."""
    if not inputs:
        raise InputError("Choose one or more columns as inputs.")
    if output["name"] in inputs:
        raise InputError(f"The column {output['name']!r} cannot be both an input and the output.")
    before, same_table = scene.to_dict(), data == scene.data
    axes: list[Any] = [*scene.inputs, scene.output] if same_table else []
    units = {axis.name: axis.unit for axis in axes}
    document = {
        "seed": scene.seed,
        "inputs": [
            {"name": n, "unit": units.get(n), "type": "category" if n in categories else None} for n in inputs
        ],
        "output": {**output, "unit": units.get(output["name"])},
        "data": data.model_dump(exclude_none=True),
        "evaluation": {"holdout": 0.2},
    }
    if same_table:
        document |= {
            key: before[key] for key in ("title", "note", "evaluation", "inference") if key in before
        }
    if same_table or tuple(inputs) == scene.names:
        document["beliefs"] = _beliefs(scene)
    changed = cast(Scene, load_untrusted(document))
    if same_table and changed.sketchable == scene.sketchable:
        return change(changed, network=before["network"])
    return changed


def _plain_cells(table: Table, name: str) -> list[Any]:
    """Dates as years, so that a point drawn beside them is of the same kind."""
    return table.numbers(name).tolist() if table.column(name).kind == "date" else table.cells(name)


def _roomy(values: Floats, margin: float) -> tuple[float, float]:
    """A range with round ends that leaves room around the values."""
    width = float(np.ptp(values)) or abs(float(values[0])) or 1.0
    step = 10.0 ** np.floor(np.log10(width / 4))
    low, high = (
        np.floor((values.min() - margin * width) / step),
        np.ceil((values.max() + margin * width) / step),
    )
    return float(f"{low * step:.15g}"), float(f"{high * step:.15g}")


def _beliefs(scene: AnyScene) -> list[dict[str, Any]]:
    return [belief.model_dump(mode="json", exclude_none=True) for belief in scene.beliefs]


def _set_beliefs(scene: Edited, beliefs: list[dict[str, Any]]) -> Edited:
    unused = _unused_ids({belief.get("id") for belief in beliefs})
    return change(scene, beliefs=[belief | {"id": belief.get("id") or next(unused)} for belief in beliefs])


def _unused_ids(taken: set[str | None]) -> Iterator[str]:
    return (f"b{number}" for number in count(1) if f"b{number}" not in taken)


def _requestioned(text: str, scene: Scene, names: Mapping[str, str], output: str) -> str:
    for old, new, before in [
        (scene.output_name, output, " at "),
        *((o, n, r"\s*=") for o, n in names.items()),
    ]:
        text = re.sub(rf"(?<!\w){re.escape(old)}(?={before})", new.replace("\\", "\\\\"), text)
    return text


def _renamed(belief: dict[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    def in_region(part: Any) -> Any:
        match part:
            case list():
                return [in_region(each) for each in part]
            case {"box": box}:
                return {"box": {names[name]: span for name, span in box.items()}}
            case {"where": text}:
                return {"where": formula.rename(text, changed)}
            case {"data": text}:
                return {"data": formula.rename(text, changed)}
        return part

    changed = {old: new for old, new in names.items() if old != new}
    guide = belief.get("guide")
    return belief | {
        "along": names.get(belief.get("along", "")),
        "at": {names[name]: value for name, value in belief["at"].items()} if "at" in belief else None,
        "guide": formula.rename(guide, changed) if isinstance(guide, str) else guide,
        "region": in_region(belief.get("region")),
    }
