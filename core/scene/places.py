"""Places and slices, as a user names them.

A place has a number for each numeric input and a label for each category. A slice has one or two numeric
inputs on its axes, and holds the others at a place.
"""

import threading
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import cached

from .. import formula, limits
from ..arrays import Floats
from ..errors import InputError, at, listed, quote, suggest
from ..tables.numbers import read_number
from ..wording import number, rounded
from .beliefs import Belief
from .dataset import Dataset, load_dataset
from .plan import Plan
from .schema import Look, NetworkInput, Scene, check_on_axis


def find_input(inputs: Sequence[NetworkInput], name: str) -> NetworkInput:
    by_name = {axis.name: axis for axis in inputs}
    if name not in by_name:
        raise InputError(f"there is no input {quote(name)}. {suggest(name, by_name)}")
    return by_name[name]


def find_category(inputs: Sequence[NetworkInput], name: str) -> NetworkInput:
    if (axis := find_input(inputs, name)).categories is None:
        raise InputError(f'{quote(name)} has numbers, not labels. Give it "type": "category" to group by it.')
    return axis


def label_of(axis: NetworkInput, given: Any) -> Any:
    """The category's own label, whatever the letter case, and for a code also as text."""
    return labels_of(axis, (given,))[0]


def labels_of(axis: NetworkInput, given: Any) -> list[Any]:
    """The category's own labels for one that is `given`, or for a tuple of them. See `label_of`."""
    labels = axis.categories or ()
    exact = {label: label for label in labels}
    folded = {str(label).casefold(): label for label in reversed(labels)}

    def found(one: Any) -> Any:
        if isinstance(one, Hashable) and one in exact:
            return exact[one]
        text = str(one).strip().casefold()
        if text in folded:
            return folded[text]
        if (value := read_number(text)) in exact:
            return exact[value]
        raise InputError(
            f"{quote(axis.name)} has no label {quote(one)}. {suggest(str(one), map(str, labels))}"
        )

    return [found(each) for each in (given if isinstance(given, tuple) else [given])]


def is_number(given: Any) -> bool:
    return isinstance(given, int | float) and not isinstance(given, bool)


def value_of(axis: NetworkInput, given: Any) -> Any:
    """A checked value of a resolved input: one of its labels, or a number within its range."""
    if axis.range is None:
        return label_of(axis, given)
    if not is_number(given):
        raise InputError(f"expected a number for {quote(axis.name)}, not {quote(given)}.")
    check_on_axis([given], axis)
    low, high = axis.range
    if not low <= given <= high:
        raise InputError(
            f"{rounded(given, 6)} lies outside the range of {quote(axis.name)}, "
            f"{rounded(low, 6)} to {rounded(high, 6)}."
        )
    return float(given)


def usual_value(axis: NetworkInput, column: Floats) -> Any:
    """An input's typical value: its mode or median, or with no rows its first label or its middle.

    Args:
        axis: The resolved input.
        column: Its compact column, (rows,).
    """
    if axis.categories is not None:
        return axis.categories[int(np.bincount(column.astype(int), minlength=1).argmax())]
    assert axis.range is not None, "the input is not resolved"
    low, high = axis.range
    if len(column):
        return float(np.clip(np.median(column), low, high))
    return float(np.sqrt((low or axis.linear_below or 0) * high)) if axis.scale == "log" else (low + high) / 2


def usual_place(scene: Scene) -> dict[str, Any]:
    """Where each input is held unless something says otherwise."""
    of_rows = _usual_values(load_dataset(scene), scene.inputs)
    return {
        axis.name: value if axis.usual is None else axis.usual
        for axis, value in zip(scene.inputs, of_rows, strict=True)
    }


@cached(WeakKeyDictionary(), key=lambda data, _: data, lock=threading.Lock())
def _usual_values(data: Dataset, inputs: Sequence[NetworkInput]) -> list[Any]:
    return [usual_value(axis, column) for axis, column in zip(inputs, data.compact.T, strict=True)]


def whole_place(scene: Scene, given: Mapping[str, Any]) -> dict[str, Any]:
    """A checked value for every input: the one that is `given`, or else its usual one."""
    checked = {name: value_of(find_input(scene.inputs, name), value) for name, value in given.items()}
    return checked if len(checked) == len(scene.inputs) else usual_place(scene) | checked


def features_at(inputs: Sequence[NetworkInput], place: Mapping[str, Any]) -> list[float]:
    """The features of a place that names every input, in the user's units."""
    return [
        float(feature)
        for axis in inputs
        for feature in (
            [place[axis.name]]
            if axis.categories is None
            else [label == place[axis.name] for label in axis.categories]
        )
    ]


def planned_places(scene: Scene, plan: Plan) -> list[dict[str, Any]]:
    """Each with a value for every input. They may lie outside the ranges, so that those can be edited."""
    found = []
    for index, given in enumerate(plan.at):
        with at(f"plan.at[{index}]"):
            named = given if isinstance(given, dict) else {(scene.numeric_names or scene.names)[0]: given}
            place = {
                name: float(value)
                if (axis := find_input(scene.inputs, name)).range and is_number(value)
                else value_of(axis, value)
                for name, value in named.items()
            }
        found.append(place if len(place) == len(scene.inputs) else usual_place(scene) | place)
    return found


def round_place(scene: Scene, column: int, scaled: float) -> float:
    """A number that one would say aloud, close to a scaled place on a feature's axis and within its range."""
    axis = scene.input_scaling.axis(column)
    low, high = scene.ranges[column]
    if abs(scaled) >= 1:
        return low if scaled < 0 else high
    step = float(axis.rate(np.array([scaled]))[0]) * min(0.05, (scaled + 1) / 10)
    return float(np.clip(round(float(axis.to_user([scaled])[0]), int(np.ceil(-np.log10(step)))), low, high))


def place_in_words(inputs: Sequence[Any], box: Mapping[str, Any]) -> str:
    """As in "dose 0 to 100 mg and sex female", for a place or a box."""
    named = {name: axis for axis in inputs for name in (axis.name, *getattr(axis, "features", ()))}
    parts = []
    for name in [name for name in named if name in box]:
        axis = named[name]
        values = box[name] if isinstance(box[name], tuple) else [box[name]]
        if getattr(axis, "categories", None) and name == axis.name:
            parts.append(f"{name} {' or '.join(map(str, labels_of(axis, box[name])))}")
        else:
            parts.append(" ".join(filter(None, [name, " to ".join(map(number, values)), axis.unit])))
    return listed(parts, len(parts))


@dataclass(frozen=True)
class Slice:
    inputs: tuple[NetworkInput, ...]
    along: tuple[str, ...]
    by: str | None  # the category that gets a curve for each label
    values: tuple[Any, ...]  # for each input. That of `by` is the group that stated values are about

    @classmethod
    def of(cls, scene: Scene, look: Look | None = None) -> "Slice":
        """The slice that a view names, or else the scene's own axes, or its first input and group."""
        look = look or Look()
        if not scene.numeric_names:
            raise InputError("there is no numeric input to put on an axis.")
        along = look.along or (scene.names if scene.sketchable else scene.numeric_names[:1])
        with at("view.along"):
            check_axes(scene, along)
        groups = [axis.name for axis in scene.inputs if 2 <= len(axis.categories or ()) <= limits.GROUPS]
        by = look.by or (groups[0] if groups and look.along is None else None)
        with at("view.by"):
            if by is not None and (count := len(find_category(scene.inputs, by).features)) > limits.GROUPS:
                raise InputError(
                    f"{quote(by)} has {count} labels, and at most {limits.GROUPS} can have a curve each. "
                    "Hold it at one label, or merge the rare ones."
                )
        with at("view.at"):
            place = whole_place(scene, look.at or {}) if look.at or len(along) < len(scene.inputs) else {}
        values = tuple(None if name in along else place[name] for name in scene.names)
        return cls(scene.inputs, along, by if len(along) == 1 else None, values)

    @property
    def is_whole(self) -> bool:
        """Whether the axes are the scene's inputs as they stand."""
        return self.along == tuple(axis.name for axis in self.inputs)

    @property
    def axes(self) -> tuple[NetworkInput, ...]:
        return tuple(find_input(self.inputs, name) for name in self.along)

    @property
    def held(self) -> dict[str, Any]:
        """The inputs that are not on the axes, with `by` among them."""
        pairs = zip(self.inputs, self.values, strict=True)
        return {axis.name: value for axis, value in pairs if axis.name not in self.along}

    @property
    def held_in_words(self) -> str:
        return place_in_words(self.inputs, {name: v for name, v in self.held.items() if name != self.by})

    @cached_property
    def columns(self) -> list[int]:
        """The features that are on the axes."""
        features = [name for axis in self.inputs for name in axis.features]
        return [features.index(name) for name in self.along]

    @property
    def groups(self) -> dict[Any, "Slice"]:
        """By label, the slice of that group alone. Without `by`, this one under None."""
        if self.by is None:
            return {None: self}
        index = [axis.name for axis in self.inputs].index(self.by)
        return {
            label: replace(self, by=None, values=(*self.values[:index], label, *self.values[index + 1 :]))
            for label in self.inputs[index].categories or ()
        }

    def features(self, points: Floats) -> Floats:
        """The full features of points on the slice.

        Args:
            points: In the user's units, (points, axes).

        Returns:
            Shape (points, features), with the other inputs held.
        """
        found = np.tile(features_at(self.inputs, dict.fromkeys(self.along, 0) | self.held), (len(points), 1))
        found[:, self.columns] = np.reshape(points, (len(points), len(self.along)))
        return found

    def flat(self, scene: Scene) -> Scene:
        """The scene with the axes as its only inputs. It gives ranges and words, and cannot be fitted."""
        return scene if self.is_whole else scene.model_copy(update={"inputs": self.axes})

    def meets(self, box: Mapping[str, Any]) -> bool:
        """Whether what a box or a place says of the other inputs holds here, for any of the groups."""
        for name, value in self.held.items():
            if name not in box or name == self.by:
                continue
            axis = find_input(self.inputs, name)
            if axis.categories is not None:
                if value not in labels_of(axis, box[name]):
                    return False
            elif not np.min(box[name]) <= value <= np.max(box[name]):
                return False
        return True

    def shows(self, belief: Belief, scene: Scene) -> bool:
        """Whether the belief is about these axes, and applies here."""
        own = axes_of(belief, scene)
        about_them = own == self.along if belief.is_drawn else set(own) <= set(self.along)
        return self.is_whole or (about_them and self.meets(belief.only or belief.at or {}))

    def towards(self, belief: Belief, scene: Scene) -> Look:
        """The view that is nearest to this slice and shows the belief, if any does."""
        boxes = [getattr(belief.region, "box", None), belief.only, belief.at]
        stated = {name: given for box in boxes for name, given in (box or {}).items() if name in scene.names}
        spanned = tuple(n for n in scene.numeric_names if isinstance(stated.get(n), tuple))
        along = (axes_of(belief, scene) or spanned or self.along)[:2]
        place = self.held
        for name, given in stated.items():
            first = given[0] if isinstance(given, tuple) else given
            span = find_input(self.inputs, name).range
            place[name] = float(np.clip(np.mean(given), *span)) if span and is_number(first) else first
        return Look(along=along, by=self.by, at={n: v for n, v in place.items() if n not in along} or None)


def check_axes(scene: Scene, names: tuple[str, ...]) -> None:
    """Raises InputError unless they are different numeric inputs."""
    for name in names:
        if find_input(scene.inputs, name).categories is not None:
            raise InputError(f"{quote(name)} is a category, and an axis needs numbers.")
    if len(set(names)) < len(names):
        raise InputError("the two axes need two different inputs.")


def axes_of(belief: Belief, scene: Scene) -> tuple[str, ...]:
    """The numeric inputs along which a belief says something."""
    if belief.axes or belief.along:
        return belief.axes or (str(belief.along),)
    if isinstance(belief.guide, str):
        used = formula.variables(formula.parse(belief.guide, scene.features))
        return tuple(name for name in scene.numeric_names if name in used)
    return scene.numeric_names if belief.guided or belief.curve else ()
