"""Changes to a scene, by the user or by a remedy. Each takes a resolved scene and gives a new one.

All raise InputError where the new scene would be bad.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, count
from string import ascii_uppercase
from typing import Any, TypeVar, cast

from pydantic import BaseModel

from ..beliefs.kinds import firm_strength
from ..errors import InputError
from ..findings import Remedy
from ..loading.files import builtin_scenes, load_untrusted, parse_json
from ..loading.resolve import resolve
from ..loading.resolve_simulator import resolve_simulator
from ..models.kind import model_kind
from ..models.kinds import KINDS
from ..scene import AnyScene, Belief
from ..scene.code import refuse_code
from ..scene.data import Data
from ..scene.fields import validate
from ..scene.places import usual_place
from ..scene.question_words import example
from ..scene.schema import Scene
from ..scene.simulator import SimulatorScene

Edited = TypeVar("Edited", bound=AnyScene)


def change(scene: Edited, **parts: Any) -> Edited:
    """Replaces top-level keys. A model takes the place of the last, and of periods that it cannot honour.

    Args:
        scene: Resolved.
        **parts: The new values, as a scene file writes them. None restores a default.
    """
    if kinds := [kind for key, kind in KINDS.items() if parts.get(key) is not None]:
        parts = dict.fromkeys(KINDS) | parts
        if isinstance(scene, Scene) and scene.model.repeats and not kinds[0].repeats:
            scene = cast(Edited, _with_periods(scene, {}))
        if isinstance(scene, Scene) and kinds[0].key != scene.model.key:
            scene = cast(Edited, scene.varying_only(()))
    if isinstance(scene, SimulatorScene) and "simulator" not in parts:  # its code, if any, is trusted already
        return cast(Edited, resolve_simulator(validate(SimulatorScene, dict(scene) | parts)))
    if isinstance(scene, Scene) and _has_code(scene):
        refuse_code(parts)
        return cast(Edited, resolve(validate(Scene, scene.parts | parts)))
    changed = load_untrusted(scene.to_dict() | parts)
    # An undo history then holds one copy of the rows, not one for each step.
    if isinstance(scene, Scene) and isinstance(changed, Scene) and changed.data == scene.data:
        changed = changed.model_copy(update={"data": scene.data})
    return cast(Edited, changed)


def with_model_of(scene: Scene, earlier: Scene) -> Scene:
    """The scene with the model and the periods that it had `earlier`. They follow renamed inputs."""
    model = model_kind(earlier)
    periods = {axis.name: axis.period for axis in earlier.inputs}
    if len(earlier.inputs) == len(scene.inputs) and set(earlier.names) != set(scene.names):
        model = model.model_copy(update=model.on_axes(earlier, scene))
        periods = dict(zip(scene.names, periods.values(), strict=True))
    model = model if scene.data else model.without_rows()
    return resolve(_with_periods(scene.varying_only(()), periods).model_copy(update={"model": model}))


def _with_periods(scene: Scene, periods: Mapping[str, float | None]) -> Scene:
    inputs = tuple(axis.model_copy(update={"period": periods.get(axis.name)}) for axis in scene.inputs)
    return scene.model_copy(update={"inputs": inputs})


def _has_code(scene: Scene) -> bool:
    """Which only a trusted source can have given it."""
    return bool(scene.model.users_code) or any(callable(b.guide) for b in scene.beliefs)


def update(scene: Edited, part: str, **values: Any) -> Edited:
    """Sets some keys of one part.

    Args:
        scene: Resolved.
        part: "output", "inference", "evaluation" or the model's key.
        **values: The new values. None restores a default.
    """
    if part in KINDS and isinstance(scene, Scene):
        if part != scene.model.key:
            raise InputError(f"the {KINDS[part].name} is no longer there.")
        values = model_kind(scene).updated(scene, values)
    return change(scene, **{part: scene.to_dict().get(part, {}) | values})


def self_contained(scene: Edited) -> Edited:
    """The scene with an id on every belief, and a data file's text written into it."""
    if isinstance(scene, Scene) and scene.data is not None and scene.data.file is not None:
        kept = scene.data.model_dump(include=set(Data.options) - {"sheet"})
        scene = cast(Edited, scene.model_copy(update={"data": Data(csv=scene.data.text, **kept)}))
    unused = _unused_ids({belief.id for belief in scene.beliefs})
    beliefs = tuple(belief.model_copy(update={"id": belief.id or next(unused)}) for belief in scene.beliefs)
    return cast(Edited, scene.model_copy(update={"beliefs": beliefs}))


def add_belief(scene: Edited, belief: Mapping[str, Any]) -> Edited:
    return _set_beliefs(scene, [*_beliefs(scene), dict(belief)])


def update_belief(scene: Edited, belief_id: str, **values: Any) -> Edited:
    """Sets keys of the belief with this id. A firm one stays firm, whatever λ its new form takes."""
    old = next((belief for belief in scene.beliefs if belief.id == belief_id), None)
    if old is not None and old.strength == firm_strength(old, len(scene.features)):
        values.setdefault("strength", None)
    if "strength" in values:
        values.setdefault("firm", True)  # which counts from the usual strength up
    if values.get("probability") is not None:
        values |= {"strength": None, "firm": None}
    return _set_beliefs(scene, [b | values if b.get("id") == belief_id else b for b in _beliefs(scene)])


def for_other_inputs(belief: Mapping[str, Any]) -> dict[str, Any]:
    """A written belief without what a firm one has by default, which depends on the number of inputs."""
    usual = {"strength"} if belief.get("form") in ("push", "hint") else {"strength", "form"}
    return {key: value for key, value in belief.items() if key not in usual or not belief.get("firm")}


def remove_belief(scene: Edited, belief_id: str) -> Edited:
    return _set_beliefs(scene, [belief for belief in _beliefs(scene) if belief.get("id") != belief_id])


def without_questions(scene: Scene) -> Scene:
    """What is fitted, whatever is asked or planned: also without the usual values that those write out.

    A best fit cannot answer, so there one question stays, for the run to make draws.
    """
    stays = (example(scene),) if scene.questions and scene.inference.method == "map" else None
    unasked = scene.model_copy(update={"questions": stays, "plan": None})
    if all(axis.usual is None for axis in scene.inputs):
        return unasked
    unheld = tuple(axis.model_copy(update={"usual": None}) for axis in scene.inputs)
    bare = unasked.model_copy(update={"inputs": unheld})
    return bare if usual_place(bare) == usual_place(scene) else unasked


def add_expert(scene: Scene) -> Scene:
    """One more. Whoever made the statements so far becomes the first, so that they bind nobody else."""
    taken = {expert.name for expert in scene.experts or ()}
    names = (name for mark in chain(ascii_uppercase, count(27)) if (name := f"Expert {mark}") not in taken)
    experts = [expert.to_dict() for expert in scene.experts or ()]
    beliefs = _beliefs(scene)
    if beliefs and not experts:
        experts = [{"name": next(names)}]
        beliefs = [belief | {"expert": experts[0]["name"]} for belief in beliefs]
    return change(scene, experts=[*experts, {"name": next(names)}], beliefs=beliefs)


def update_expert(scene: Scene, index: int, **values: Any) -> Scene:
    """Sets keys of the expert at `index`. Their beliefs follow a new name."""
    experts = _experts(scene, index)
    before = experts[index]["name"]
    experts[index] |= values
    beliefs = [
        b | {"expert": experts[index]["name"]} if b.get("expert") == before else b for b in _beliefs(scene)
    ]
    return change(scene, experts=experts, beliefs=beliefs)


def remove_expert(scene: Scene, index: int) -> Scene:
    """Removes the expert at `index`, and their beliefs."""
    experts = _experts(scene, index)
    name = experts.pop(index)["name"]
    return change(
        scene, experts=experts or None, beliefs=[b for b in _beliefs(scene) if b.get("expert") != name]
    )


def _experts(scene: Scene, wanted: int) -> list[dict[str, Any]]:
    if wanted >= len(scene.experts or ()):
        raise InputError("that expert is no longer there.")
    return list(scene.to_dict()["experts"])


def _beliefs(scene: AnyScene) -> list[dict[str, Any]]:
    return [
        belief.to_dict() | ({"guide": belief.guide} if callable(belief.guide) else {})
        for belief in scene.beliefs
    ]


def with_beliefs(scene: Edited, beliefs: Sequence[Belief], **parts: Any) -> Edited:
    """With these in place of its own, and other top-level keys as `change` takes them."""
    return _set_beliefs(scene, _beliefs(scene.model_copy(update={"beliefs": tuple(beliefs)})), **parts)


def _set_beliefs(scene: Edited, beliefs: list[dict[str, Any]], **parts: Any) -> Edited:
    unused = _unused_ids({belief.get("id") for belief in beliefs})
    return change(
        scene, beliefs=[belief | {"id": belief.get("id") or next(unused)} for belief in beliefs], **parts
    )


def _unused_ids(taken: set[str | None]) -> Iterator[str]:
    return (f"b{number}" for number in count(1) if f"b{number}" not in taken)


def apply_remedy(scene: Edited, remedy: Remedy) -> Edited:
    """The scene with all the remedy's changes, made as one edit. Its code and rows are kept.

    Raises:
        InputError: The scene has changed since, and the remedy no longer fits it.
    """
    keys = {path.partition(".")[0] for path in remedy.changes}
    stated = scene.parts
    parts = {key: _written(stated[key]) for key in stated if key in keys and stated[key] is not None}
    for path, value in remedy.changes.items():
        *way, last = path.split(".")
        place = parts
        for step in way:
            place = place.setdefault(step, {}) if isinstance(place, dict) else place[_index(place, step)]
        if not isinstance(place, dict):
            place[_index(place, last)] = value
        elif value is None and way:  # a key that is left out has its default
            place.pop(last, None)
        else:
            place[last] = value
    if not isinstance(scene, Scene):
        return change(scene, **parts)
    # A remedy comes from a check, so the scene's code and its file are as trusted as they were.
    replaced = dict.fromkeys(KINDS) if keys & KINDS.keys() else {}
    if keys & (KINDS.keys() - {scene.model.key}):
        stated = scene.varying_only(()).parts
    return cast(Edited, resolve(validate(Scene, stated | replaced | parts)))


def _written(part: Any) -> Any:
    """As dicts and lists. Unlike `to_dict`, it keeps Python's functions."""
    if isinstance(part, BaseModel):
        keys = part.model_dump(exclude_none=True)
        return {key: _written(getattr(part, key)) for key in keys}
    return [_written(each) for each in part] if isinstance(part, tuple) else part


def _index(items: object, step: str) -> int:
    if not (isinstance(items, list) and step.isdecimal() and int(step) < len(items)):
        raise InputError("what that would change is no longer there.")
    return int(step)


def describes_an_example(key: str, value: Any) -> bool:
    """Whether a scene's key holds a built-in's title or note, which would not fit other data or formulas."""
    return key in ("title", "note") and any(value == example.get(key) for example in _examples())


@cache
def _examples() -> list[dict[str, Any]]:
    return [parse_json(path.read_bytes()) for path in builtin_scenes(downloads=True).values()]
