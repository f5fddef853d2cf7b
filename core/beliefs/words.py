"""A belief in the user's words."""

from .. import formula
from ..formula import Call
from ..scene import AnyScene
from ..scene.beliefs import Belief, RegionPart, Shape, function_name, region_parts
from ..scene.schema import Scene
from ..wording import number


def along_axis(belief: Belief, scene: AnyScene) -> tuple[str, int] | None:
    """The input and the sign, where the guide is just an input or its negative."""
    if not isinstance(belief.guide, str):
        return None
    match formula.parse(belief.guide, scene.features):
        case str(name):
            return name, 1
        case Call("negative", (str(name),)):
            return name, -1
    return None


def describe(belief: Belief, scene: AnyScene) -> str:
    parts = " or ".join(_place(part, scene) for part in region_parts(belief.region))
    claim = _claim(belief, scene) if belief.guided else _value_claim(belief, scene)
    bends_odds = belief.type in ("convex", "concave") and isinstance(scene, Scene) and scene.classifies
    subject = scene.subject.replace("the chance", "the log-odds", 1) if bends_odds else scene.subject
    sure = f", {100 * belief.probability:.4g}% sure" if belief.probability else ""
    return (
        f"{belief.expert}: " * bool(belief.expert) + f"{subject} {claim}" + f" {parts}" * bool(parts) + sure
    )


def _value_claim(belief: Belief, scene: AnyScene) -> str:
    unit = (
        f" {scene.output.unit}"
        if isinstance(scene, Scene) and scene.output.unit and not scene.classifies
        else ""
    )
    low, high = (None if end is None else number(end) for end in (belief.low, belief.high))
    bounds = (
        f"between {low} and {high}" if low and high else f"above {low}" if low else f"below {high}"
    ) + unit
    match belief.type:
        case "range":
            return f"stays {bounds}"
        case "interval":
            at = belief.at or {}
            place = " and ".join(
                f"{a.name} {number(at[a.name])}" + f" {a.unit}" * bool(a.unit) for a in scene.inputs
            )
            return f"at {place} is {bounds}"
        case "near":
            target = (
                "the drawn curve" if belief.value is None else f"{number(belief.value)} along the drawn line"
            )
            return f"is near {target}, give or take {number(belief.tolerance or 0)}{unit}"
    along = f" along {belief.along}" * (len(scene.inputs) > 1)
    return f"bends {'up' if belief.type == 'convex' else 'down'}{along} ({belief.type})"


def _claim(belief: Belief, scene: AnyScene) -> str:
    invariant = belief.type == "invariant"
    if belief.guide_curve is not None:
        return "rises and falls as the drawn curve does"
    if belief.strokes is not None:
        return "is constant along the strokes" if invariant else "rises along the arrows"
    name, sign = along_axis(belief, scene) or (_guide_name(belief), 1)
    if invariant:
        return "is flat" if len(scene.features) == 1 else f"does not change with {name}"
    verb = "rises" if sign > 0 else "falls"
    named_by_region = scene.names == (name,) and isinstance(belief.region, Shape) and belief.region.box
    return verb if named_by_region else f"{verb} with {name}"


def _guide_name(belief: Belief) -> str:
    if belief.learned is not None:
        return f"what predicts {belief.learned}"
    return function_name(belief.guide) if callable(belief.guide) else str(belief.guide)


def _place(part: RegionPart, scene: AnyScene) -> str:
    if isinstance(part, str):
        return "at the data" if part == "data" else "at the unlabelled rows"
    if part.data is not None:
        return f"at the rows with {part.data}"
    if part.box is None:
        return "inside the lasso" if part.where is None else f"where {part.where}"
    units = {axis.name: f" {axis.unit}" for axis in scene.inputs if axis.unit}
    spans = [
        f"{name} {number(span[0])} to {number(span[1])}{units.get(name, '')}"
        for name in scene.features
        if (span := part.box.get(name))
    ]
    return "for " + " and ".join(spans)
