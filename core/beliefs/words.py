"""A belief in the user's words."""

from ..scene import AnyScene
from ..scene.beliefs import Belief, RegionPart, region_parts
from ..wording import number
from .kinds import kind_of


def describe(belief: Belief, scene: AnyScene) -> str:
    """As in "Ann: response rises for dose 0 to 200 mg, 90% sure"."""
    kind = kind_of(belief)
    places = " or ".join(_place(part, scene) for part in region_parts(belief.region))
    text = " ".join(filter(None, [kind.subject(scene), kind.claim(belief, scene), places]))
    if belief.expert:
        text = f"{belief.expert}: {text}"
    return f"{text}, {100 * belief.probability:.4g}% sure" if belief.probability else text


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
