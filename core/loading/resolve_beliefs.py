"""Check a scene's beliefs, regions, experts and questions against its axes, and fill in their defaults."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import formula, limits
from ..beliefs.direction_costs import default_reach
from ..beliefs.kinds import firm_strength, kind_of
from ..errors import InputError, at, quote, suggest
from ..scene.beliefs import Belief, Shape, StatedRegion, region_parts
from ..scene.places import check_axes, find_input, is_number, labels_of, planned_places, whole_place
from ..scene.questions import read_question
from ..scene.schema import NetworkInput, Scene, check_on_axis


def resolve_beliefs(
    beliefs: Sequence[Belief], names: Sequence[str], inputs: Sequence[NetworkInput] = ()
) -> tuple[Belief, ...]:
    """The beliefs with their defaults, once their guides and regions are checked.

    Args:
        beliefs: As the scene states them.
        names: Those of the features.
        inputs: The scene's, with their types. A simulator passes none.
    """
    check_unique("beliefs' ids", [belief.id for belief in beliefs if belief.id is not None])
    for index, belief in enumerate(beliefs):
        with at(f"beliefs[{index}].guide"):
            _check_guide(belief, names)
        with at(f"beliefs[{index}].region"):
            check_region(belief.region, names, "input", inputs)
        if not inputs and (belief.only or belief.axes):
            raise InputError(f"beliefs[{index}]: 'only' and 'axes' are for a network or a formula.")
        with at(f"beliefs[{index}].only"):
            check_box(belief.only or {}, names, "input", inputs)
        if not belief.has_reach and belief.epsilon is not None:
            raise InputError(f'beliefs[{index}].epsilon: only the forms "push" and "hint" have a reach.')
    return tuple(_with_defaults(belief, len(names), of_a_simulator=not inputs) for belief in beliefs)


def _with_defaults(belief: Belief, features: int, *, of_a_simulator: bool) -> Belief:
    unstated = belief.strength is None
    formless = belief.guided and not belief.axes and "form" not in belief.model_fields_set
    if formless and unstated and features > 2 and not of_a_simulator:
        # Among many inputs a fit can meet a cosine by growing steep in the others.
        belief = belief.model_copy(update={"form": "slope"})
    usual = firm_strength(belief, features)
    strength = usual if unstated and belief.probability is None else belief.strength
    firm = (unstated if belief.firm is None else belief.firm) and (strength or 0) >= usual
    reach = (belief.epsilon or default_reach(features)) if belief.has_reach else None
    return belief.model_copy(
        update={"strength": strength, "firm": (firm and not of_a_simulator) or None, "epsilon": reach}
    )


def _check_guide(belief: Belief, names: Sequence[str]) -> None:
    drawn_on = len(belief.axes or names)
    hint = ' With more, name its "axes".' if len(names) > drawn_on or len(names) > 2 else ""
    if isinstance(belief.guide, str):
        used = formula.variables(formula.parse(belief.guide, names))
        if belief.axes and not used <= set(belief.axes):
            raise InputError(f"it uses {quote(min(used - set(belief.axes)))}, which is not among its axes.")
    elif belief.guide_curve is not None and drawn_on != 1:
        raise InputError(f"a curve needs a scene with one input; use strokes for two.{hint}")
    elif belief.strokes is not None and drawn_on != 2:
        raise InputError(f"strokes need a scene with two inputs; use a curve for one.{hint}")
    elif belief.axes and (belief.learned or callable(belief.guide)):
        raise InputError('only a formula or a drawing can have "axes".')


def check_unique(place: str, names: Sequence[str]) -> None:
    """Raises InputError for a name that stands twice."""
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{place}: the name {quote(name)} is used twice.")


def check_region(
    region: StatedRegion | None, names: Sequence[str], axis: str, inputs: Sequence[NetworkInput] = ()
) -> None:
    """Raises InputError unless a region names only what the scene has.

    Args:
        region: As the scene states it.
        names: What it may name.
        axis: The word for those in a message, such as "input".
        inputs: If given, a box may also name their labels and single values.
    """
    for part in region_parts(region):
        if not isinstance(part, Shape):
            continue
        if part.where is not None:
            formula.parse(part.where, names)
        if part.polygon is not None and len(names) < 2:
            raise InputError(f"a polygon needs a scene with two {axis}s; use a box for one.")
        if part.polygon is not None and len(names) > 2 and part.axes is None:
            raise InputError(f'with {len(names)} {axis}s, a polygon has to name its two "axes".')
        if part.axes is not None and (part.polygon is None or part.axes[0] == part.axes[1]):
            raise InputError('"axes" names the two different axes of a polygon.')
        check_box(dict.fromkeys(part.axes or (), (0, 1)), names, axis, ())
        check_box(part.box or {}, names, axis, inputs)


def check_box(
    box: Mapping[str, Any], names: Sequence[str], axis: str, inputs: Sequence[NetworkInput]
) -> None:
    """As `check_region`, for one box."""
    categories = {each.name: each for each in inputs if each.categories is not None}
    may_be_held = len(inputs) > 1
    for name, given in box.items():
        is_span = isinstance(given, tuple) and len(given) == 2 and all(map(is_number, given))
        if name in categories:
            labels_of(categories[name], given)
        elif name not in names:
            raise InputError(f"there is no {axis} {quote(name)}. {suggest(name, [*categories, *names])}")
        elif not (is_span or (may_be_held and is_number(given))):
            wanted = "[low, high] or one number" if may_be_held else "[low, high]"
            raise InputError(f"expected {wanted} for {quote(name)}, not {quote(given)}.")


def with_axes(scene: Scene) -> list[Belief]:
    """The beliefs with default axes: beside categories a drawing or a bend is on the numeric inputs."""
    numeric = scene.numeric_names
    beliefs = []
    for index, belief in enumerate(scene.beliefs):
        with at(f"beliefs[{index}].axes"):
            check_axes(scene, belief.axes or ())
        defaults: dict[str, object] = {}
        if not scene.sketchable and 1 <= len(numeric) <= 2:
            if belief.is_drawn:
                defaults["axes"] = belief.axes or numeric
            if "along" in kind_of(belief).takes and len(numeric) == 1:
                defaults["along"] = belief.along or numeric[0]
        beliefs.append(belief.model_copy(update=defaults))
    return beliefs


def with_whole_places(scene: Scene) -> Scene:
    """The scene with each input that a belief's `at` leaves out held at its usual value."""
    beliefs = list(scene.beliefs)
    for index, belief in enumerate(beliefs):
        if belief.at is not None:
            with at(f"beliefs[{index}].at"):
                beliefs[index] = belief.model_copy(update={"at": whole_place(scene, belief.at)})
    return scene.model_copy(update={"beliefs": tuple(beliefs)})


def is_elicited(belief: Belief) -> bool:
    """Whether it is about values or bends, or has odds or an owner."""
    return not belief.guided or belief.probability is not None or belief.expert is not None


def check_count(scene: Scene) -> None:
    """Raises InputError where one prior would have too many beliefs."""
    counts = Counter(belief.expert for belief in scene.beliefs if belief.enabled or not scene.experts)
    shared = counts.pop(None, 0)
    name, own = max(counts.items(), key=lambda pair: pair[1], default=(None, 0))
    if shared + own > limits.BELIEFS:
        whose = f" for {quote(name)}" if name else ""
        raise InputError(
            f"beliefs: there are {shared + own:,} entries{whose}; the limit is {limits.BELIEFS}."
        )


def check_elicited(scene: Scene) -> None:
    """Raises InputError for bad experts, beliefs or questions, in a scene whose axes are resolved."""
    experts = [expert.name for expert in scene.experts or ()]
    check_unique("experts", experts)
    if experts and not sum(expert.weight for expert in scene.experts or ()):
        raise InputError("experts: one at least needs a weight above zero.")
    if scene.ask is not None and not scene.is_a_curve:
        raise InputError("ask: a question is answered on one input, which is a number or a date.")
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
    if scene.plan is not None:
        planned_places(scene, scene.plan)
        with at("plan.success"):
            if scene.plan.success is not None:
                read_question(scene.plan.success, scene)


def _check_places(belief: Belief, scene: Scene, place: str) -> None:
    """Its region and what was drawn have to lie on any log axis."""
    logarithmic = {axis.name: axis for axis in scene.inputs if axis.scale == "log"}
    with at(f"{place}.region"):
        for box in [belief.only, *(part.box for part in belief.shapes)]:
            for name in logarithmic.keys() & (box or {}).keys():
                check_on_axis(np.ravel((box or {})[name]).tolist(), logarithmic[name])
        for part in belief.shapes:
            for column, name in enumerate((part.axes or scene.names)[:2]):
                if name in logarithmic:
                    check_on_axis([corner[column] for corner in part.polygon or ()], logarithmic[name])
    drawn = [point for path in belief.strokes or [belief.curve or belief.guide_curve or ()] for point in path]
    with at(place):
        for column, name in enumerate((belief.axes or scene.names)[:2]):
            check_on_axis([point[column] for point in drawn], find_input(scene.inputs, name))
