"""Checks of what elicitation adds to a scene: beliefs about values, odds, experts and questions."""

from collections.abc import Iterator

from ..beliefs.kinds import kind_of
from ..errors import InputError, at, quote, suggest
from ..scene.beliefs import Belief, Shape, region_parts
from ..scene.questions import read_question
from ..scene.schema import Scene, check_on_axis


def elicited_parts(scene: Scene) -> Iterator[str]:
    """The keys of the scene that need one or two numeric inputs."""
    yield from (f"beliefs[{i}]" for i, belief in enumerate(scene.beliefs) if is_elicited(belief))
    yield from (key for key in ("experts", "questions") if getattr(scene, key))
    if scene.hides_data:
        yield "data.hidden"
    if "log" in (scene.output.scale, *(axis.scale for axis in scene.inputs)):
        yield "scale"


def is_elicited(belief: Belief) -> bool:
    """Whether it is about values or bends, or has odds or an owner."""
    return not belief.guided or belief.probability is not None or belief.expert is not None


def check_elicited(scene: Scene) -> None:
    """Of a scene whose axes are resolved."""
    if (scene.tabular or not scene.sketchable) and (part := next(elicited_parts(scene), None)):
        raise InputError(f'{part}: this needs a scene of one or two numeric inputs, without "evaluation".')
    experts = [expert.name for expert in scene.experts or ()]
    if len(set(experts)) < len(experts) or (experts and not sum(e.weight for e in scene.experts or ())):
        raise InputError("experts: each needs a name of their own, and one at least a weight above zero.")
    for index, belief in enumerate(scene.beliefs):
        if belief.expert is not None and belief.expert not in experts:
            raise InputError(
                f'beliefs[{index}].expert: {quote(belief.expert)} is not in "experts". '
                + suggest(belief.expert, experts)
            )
        if scene.sketchable:
            _check_places(belief, scene, f"beliefs[{index}]")
            kind_of(belief).check(belief, scene, f"beliefs[{index}]")
    for index, text in enumerate(scene.questions or ()):
        with at(f"questions[{index}]"):
            read_question(text, scene)


def _check_places(belief: Belief, scene: Scene, place: str) -> None:
    """Its region and what was drawn have to lie on any log axis."""
    with at(f"{place}.region"):
        for part in [part for part in region_parts(belief.region) if isinstance(part, Shape)]:
            for column, axis in enumerate(scene.inputs):
                corners = [corner[column] for corner in part.polygon or ()]
                check_on_axis([*(part.box or {}).get(axis.name, ()), *corners], axis)
    drawn = [point for path in belief.strokes or [belief.curve or belief.guide_curve or ()] for point in path]
    with at(place):
        for column, axis in enumerate(scene.inputs):
            check_on_axis([point[column] for point in drawn], axis)
