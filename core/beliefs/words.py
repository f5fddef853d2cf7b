"""A belief in the user's words."""

from ..errors import listed
from ..scene import AnyScene, Scene
from ..scene.beliefs import Belief, RegionPart, region_parts
from ..scene.places import place_in_words
from .kinds import kind_of


def describe(belief: Belief, scene: AnyScene) -> str:
    """As in "Ann: response rises for dose 0 to 200 mg, 90% sure"."""
    kind = kind_of(belief)
    places = " or ".join(_place(part, scene) for part in region_parts(belief.region))
    text = " ".join(filter(None, [kind.subject(scene), kind.claim(belief, scene), places]))
    if scope := scope_in_words(belief, scene):
        text = f"{text}, {scope}"
    if belief.expert:
        text = f"{belief.expert}: {text}"
    return f"{text}, {100 * belief.probability:.4g}% sure" if belief.probability else text


def scope_in_words(belief: Belief, scene: AnyScene) -> str:
    """Whom it is about, where it was drawn on a slice or has been narrowed."""
    if belief.only:
        return f"only for {place_in_words(scene.inputs, belief.only)}"
    on_a_table = isinstance(scene, Scene) and not scene.sketchable
    if not (belief.axes or (on_a_table and not belief.guided and belief.at is None)):
        return ""
    boxes = [part.box or {} for part in belief.shapes]
    named = {*(belief.axes or ()), belief.along, belief.compared_by}.union(*boxes)
    others = [name for name in scene.names if name not in named]
    if not others or len(boxes) < len(region_parts(belief.region)):
        return ""
    return f"whatever the {listed(others) if len(others) <= 3 else 'other inputs'}"


def _place(part: RegionPart, scene: AnyScene) -> str:
    if isinstance(part, str):
        return "at the data" if part == "data" else "at the unlabelled rows"
    if part.data is not None:
        return f"at the rows with {part.data}"
    if part.box is None:
        return "inside the lasso" if part.where is None else f"where {part.where}"
    return f"for {place_in_words(scene.inputs, part.box)}"
