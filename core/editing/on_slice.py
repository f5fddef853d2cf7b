"""Drawing on a slice. A gesture edits a scene of the axes alone, and what it changed is carried back."""

from typing import Any, cast

from .. import formula
from ..beliefs.kinds import KINDS
from ..loading.files import load_untrusted
from ..scene import Belief, Scene, Shape, region_parts, written
from ..scene.places import Slice
from . import edits


def flat_scene(scene: Scene, cut: Slice) -> Scene:
    """A scene of the slice's axes alone, with the beliefs that lie wholly in them and so can be moved."""
    if cut.is_whole:
        return scene
    beliefs = [_flat(belief, cut) for belief in scene.beliefs if _lies_flat(belief, cut, scene)]
    document = scene.model_dump(mode="json", include={"output", "experts"}, exclude_none=True)
    inputs = [axis.model_dump(mode="json", exclude={"usual"}, exclude_none=True) for axis in cut.axes]
    return cast(Scene, load_untrusted(document | {"inputs": inputs, "beliefs": beliefs}))


def carried_back(scene: Scene, cut: Slice, before: Scene, after: Scene) -> Scene:
    """Applies an edit of a slice to the whole scene.

    Args:
        scene: The whole one.
        cut: The slice.
        before: Its `flat_scene`.
        after: That scene as it was edited.
    """
    if cut.is_whole:
        return after
    old = {belief.id: belief.to_dict() for belief in before.beliefs}
    whole = {belief.id: belief for belief in scene.beliefs}
    for belief in after.beliefs:
        values = belief.to_dict()
        if belief.id not in old:
            scene = edits.add_belief(scene, _new(belief, cut))
        elif (known := old.pop(belief.id)) != values:
            changed = {
                key: values.get(key)
                for key in known.keys() | values.keys()
                if known.get(key) != values.get(key)
            }
            scene = edits.update_belief(
                scene, str(belief.id), **_placed(changed, belief, cut, whole[belief.id].at)
            )
    for gone in old:
        scene = edits.remove_belief(scene, str(gone))
    return scene


def scopes(belief: Belief, cut: Slice) -> dict[str, dict[str, Any] | None]:
    """The values of `only` that one click offers, by their names. A belief's own inputs are never held."""
    own = {*(belief.axes or ()), belief.along, belief.compared_by}
    own |= {name for part in belief.shapes for name in part.box or ()}
    held = {name: value for name, value in cut.held.items() if name not in own}
    labels = {axis.name: held[axis.name] for axis in cut.inputs if axis.categories and axis.name in held}
    found: dict[str, dict[str, Any] | None] = {"all": None}
    if cut.by is not None and cut.by in labels:
        found |= {f"only {label}": {cut.by: label} for label in cut.groups}
    elif labels:
        found["this group"] = labels
    return found | ({"this slice": held} if held and held not in found.values() else {})


def _new(belief: Belief, cut: Slice) -> dict[str, Any]:
    """A direction, a bend or a range holds whatever the other inputs. A drawn height is about this slice."""
    values = _placed(belief.to_dict(), belief, cut, cut.held) | {"id": None, "strength": None}
    takes = KINDS[belief.type].takes
    if "axes" in takes:
        values["axes"] = cut.along
    if "along" in takes:
        values["along"] = belief.along or cut.along[0]
    return values | ({"only": cut.held or None} if belief.curve else {})


def _placed(
    values: dict[str, Any], belief: Belief, cut: Slice, held: dict[str, Any] | None
) -> dict[str, Any]:
    """With the other inputs in its `at`, and the axes in its lassos."""
    if values.get("at"):
        values = values | {"at": (held or {}) | values["at"]}
    if values.get("region"):
        parts = [part | {"axes": cut.along} if "polygon" in part else part for part in written(belief.region)]
        values = values | {"region": parts if len(parts) > 1 else parts[0]}
    return values


def _lies_flat(belief: Belief, cut: Slice, scene: Scene) -> bool:
    along = set(cut.along)
    if not cut.shows(belief, scene) or belief.model_extra or belief.learned or callable(belief.guide):
        return False
    if (
        isinstance(belief.guide, str)
        and formula.variables(formula.parse(belief.guide, scene.features)) - along
    ):
        return False
    return all(
        isinstance(part, Shape)
        and (
            (
                part.box is not None
                and all(name in along and isinstance(span, tuple) for name, span in part.box.items())
            )
            or (part.polygon is not None and (part.axes or scene.names) == cut.along)
        )
        for part in region_parts(belief.region)
    )


def _flat(belief: Belief, cut: Slice) -> dict[str, Any]:
    place = belief.at and {name: belief.at[name] for name in cut.along}
    return belief.to_dict() | {"axes": None, "only": None, "at": place}
