"""Checks of what elicitation adds to a scene: beliefs about values, odds, experts and questions."""

import numpy as np

from ..beliefs.kinds import kind_of
from ..errors import InputError, at, quote, suggest
from ..scene.beliefs import Belief, Shape, region_parts
from ..scene.places import find_input, whole_place
from ..scene.questions import read_question
from ..scene.schema import Scene, check_on_axis
from ..scene.slices import check_axes


def with_axes(scene: Scene) -> list[Belief]:
    """Its beliefs. Beside categories, a drawing is on the numeric inputs, and a bend along the only one."""
    numeric = scene.numeric_names
    beliefs = []
    for index, belief in enumerate(scene.beliefs):
        with at(f"beliefs[{index}].axes"):
            check_axes(scene, belief.axes or ())
        defaults: dict[str, object] = {}
        if not scene.sketchable and 1 <= len(numeric) <= 2:
            if belief.curve or belief.guide_curve or belief.strokes:
                defaults["axes"] = belief.axes or numeric
            if "along" in kind_of(belief).takes and len(numeric) == 1:
                defaults["along"] = belief.along or numeric[0]
        beliefs.append(belief.model_copy(update=defaults))
    return beliefs


def with_whole_places(scene: Scene) -> Scene:
    """An input that a belief's `at` leaves out is held at its usual value."""
    beliefs = list(scene.beliefs)
    for index, belief in enumerate(beliefs):
        if belief.at is not None:
            with at(f"beliefs[{index}].at"):
                beliefs[index] = belief.model_copy(update={"at": whole_place(scene, belief.at)})
    return scene.model_copy(update={"beliefs": tuple(beliefs)})


def is_elicited(belief: Belief) -> bool:
    """Whether it is about values or bends, or has odds or an owner."""
    return not belief.guided or belief.probability is not None or belief.expert is not None


def check_elicited(scene: Scene) -> None:
    """Of a scene whose axes are resolved."""
    experts = [expert.name for expert in scene.experts or ()]
    if len(set(experts)) < len(experts) or (experts and not sum(e.weight for e in scene.experts or ())):
        raise InputError("experts: each needs a name of their own, and one at least a weight above zero.")
    for index, belief in enumerate(scene.beliefs):
        if belief.expert is not None and belief.expert not in experts:
            raise InputError(
                f'beliefs[{index}].expert: {quote(belief.expert)} is not in "experts". '
                + suggest(belief.expert, experts)
            )
        _check_places(belief, scene, f"beliefs[{index}]")
        kind_of(belief).check(belief, scene, f"beliefs[{index}]")
    for index, text in enumerate(scene.questions or ()):
        with at(f"questions[{index}]"):
            read_question(text, scene)


def _check_places(belief: Belief, scene: Scene, place: str) -> None:
    """Its region and what was drawn have to lie on any log axis."""
    logarithmic = {axis.name: axis for axis in scene.inputs if axis.scale == "log"}
    shapes = [part for part in region_parts(belief.region) if isinstance(part, Shape)]
    with at(f"{place}.region"):
        for box in [belief.only, *(part.box for part in shapes)]:
            for name in logarithmic.keys() & (box or {}).keys():
                check_on_axis(np.ravel((box or {})[name]).tolist(), logarithmic[name])
        for part in shapes:
            for column, name in enumerate((part.axes or scene.names)[:2]):
                if name in logarithmic:
                    check_on_axis([corner[column] for corner in part.polygon or ()], logarithmic[name])
    drawn = [point for path in belief.strokes or [belief.curve or belief.guide_curve or ()] for point in path]
    with at(place):
        for column, name in enumerate((belief.axes or scene.names)[:2]):
            check_on_axis([point[column] for point in drawn], find_input(scene.inputs, name))
