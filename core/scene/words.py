"""A belief in the user's words."""

from .. import formula
from ..formula import Call
from .beliefs import Belief, RegionPart, Shape, region_parts
from .files import AnyScene


def along_axis(belief: Belief, scene: AnyScene) -> tuple[str, int] | None:
    """The input and the sign, where the guide is just an input or its negative."""
    if not isinstance(belief.guide, str):
        return None
    match formula.parse(belief.guide, scene.names):
        case str(name):
            return name, 1
        case Call("negative", (str(name),)):
            return name, -1
    return None


def describe(belief: Belief, scene: AnyScene) -> str:
    parts = " or ".join(_place(part, scene) for part in region_parts(belief.region))
    return f"{scene.subject} {_claim(belief, scene)}" + (f" {parts}" if parts else "")


def number(value: float) -> str:
    return f"{value + 0:,.10g}" if abs(value) >= 1e4 else f"{value + 0:.10g}"


def _claim(belief: Belief, scene: AnyScene) -> str:
    invariant = belief.type == "invariant"
    if belief.curve is not None:
        return "rises and falls as the drawn curve does"
    if belief.strokes is not None:
        return "is constant along the strokes" if invariant else "rises along the arrows"
    name, sign = along_axis(belief, scene) or (str(belief.guide), 1)
    if invariant:
        return "is flat" if len(scene.inputs) == 1 else f"does not change with {name}"
    verb = "rises" if sign > 0 else "falls"
    named_by_region = scene.names == (name,) and isinstance(belief.region, Shape) and belief.region.box
    return verb if named_by_region else f"{verb} with {name}"


def _place(part: RegionPart, scene: AnyScene) -> str:
    if isinstance(part, str):
        return "at the data"
    if part.box is None:
        return "inside the lasso" if part.where is None else f"where {part.where}"
    spans = [
        f"{axis.name} {number(span[0])} to {number(span[1])}" + (f" {axis.unit}" if axis.unit else "")
        for axis in scene.inputs
        if (span := part.box.get(axis.name))
    ]
    return "for " + " and ".join(spans)
