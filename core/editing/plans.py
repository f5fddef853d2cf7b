"""Edits of a scene's plan, as the page makes them: along one input, for each group on the plot."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ..errors import InputError
from ..scene import Scene
from ..scene.fields import validate
from ..scene.places import Slice, planned_places, round_place
from ..scene.plan import Plan
from ..scene.question_words import bare_subject
from ..scene.questions import read_question
from ..wording import number
from .edits import change

_PLACES = 5


def plan_of(scene: Scene, cut: Slice | None) -> Plan:
    """The scene's, or else one to start from: even places, and the first claim that there is."""
    if scene.plan is not None:
        return scene.plan
    if cut is None:
        places: list[dict[str, Any]] = [{scene.names[0]: label} for label in scene.inputs[0].categories or ()]
    else:
        values = [round_place(scene, cut.columns[0], each) for each in np.linspace(-1, 1, _PLACES)]
        places = _for_each_group(cut, values)
    sizes = [each for each in (20, 40, 80, 160, 320, 640, 1_280, 2_560) if each >= len(places)][:5]
    return validate(Plan, {"at": places, "sizes": sizes, "success": _first_claim(scene, places)})


def _for_each_group(cut: Slice, values: Sequence[float]) -> list[dict[str, Any]]:
    groups = [{cut.by: label} if cut.by else {} for label in cut.groups]
    return [{cut.along[0]: value} | group for group in groups for value in values]


def _first_claim(scene: Scene, places: list[dict[str, Any]]) -> str | None:
    name = next(iter(places[0]))
    ends = [
        each[name] if isinstance(each[name], str) else number(each[name]) for each in (places[-1], places[0])
    ]
    rise = " minus ".join(
        f"{bare_subject(scene)} at {f'{name} = ' * (len(scene.inputs) > 1)}{end}" for end in ends
    )
    for text in [*(scene.questions or ()), f"{rise} above 0"]:
        with suppress(InputError):
            question = read_question(text, scene)
            if (question.low, question.high) != (None, None) and not question.subjects:
                return text
    return None


def with_plan(scene: Scene, plan: Plan, **values: Any) -> Scene:
    """With this plan, in which some keys are set. None restores a default."""
    keys = plan.to_dict() | values
    return change(scene, plan={key: value for key, value in keys.items() if value is not None})


def markers(scene: Scene, plan: Plan, cut: Slice) -> dict[float, float]:
    """By each planned value of the slice's first input, in order, its share of the rows."""
    values = [place[cut.along[0]] for place in planned_places(scene, plan)]
    distinct, places = np.unique(values, return_inverse=True)
    shares = np.bincount(places, plan.shares)
    return dict(zip(distinct.tolist(), (shares / shares.sum()).tolist(), strict=True))


def with_markers(
    scene: Scene, plan: Plan, cut: Slice, values: Sequence[float], shares: Sequence[float] | None = None
) -> Scene:
    """Measuring each group at each of these values. Without `shares` the rows are split evenly."""
    if shares is not None and len(shares) != len(values):
        raise InputError(f"shares: there are {len(values)} places, but {len(shares)} shares.")
    return with_plan(
        scene, plan, at=_for_each_group(cut, values), shares=shares and [*shares] * len(cut.groups)
    )


def with_moved(scene: Scene, plan: Plan, cut: Slice, moved: Sequence[int], value: float) -> Scene:
    """With the places of these indices at the round number nearest to `value`."""
    column = cut.columns[0]
    said = round_place(scene, column, float(scene.input_scaling.axis(column).to_scaled([value])[0]))
    places = [
        place | {cut.along[0]: said} if index in moved else place
        for index, place in enumerate(planned_places(scene, plan))
    ]
    return with_plan(scene, plan, at=places)


def nearest_places(scene: Scene, plan: Plan, cut: Slice, value: float) -> list[int]:
    """The indices of those under the marker that is nearest to `value` on the screen."""
    axis = scene.input_scaling.axis(cut.columns[0])
    distances = np.abs(
        axis.to_scaled([place[cut.along[0]] for place in planned_places(scene, plan)])
        - axis.to_scaled([value])
    )
    return np.flatnonzero(distances == distances.min()).tolist()
