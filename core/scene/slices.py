"""A slice of a scene: one or two numeric inputs on the axes, with the others held."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .. import formula, limits
from ..arrays import Floats
from ..errors import InputError, at, quote
from .beliefs import Belief
from .look import Look
from .places import features_at, find_category, find_input, is_number, labels_of, place_in_words, whole_place
from .schema import NetworkInput, Scene


@dataclass(frozen=True)
class Slice:
    inputs: tuple[NetworkInput, ...]
    along: tuple[str, ...]
    by: str | None  # the category that gets a curve for each label
    values: tuple[Any, ...]  # for each input. That of `by` is the group that stated values are about

    @classmethod
    def of(cls, scene: Scene, look: Look | None = None) -> "Slice":
        """As the view asks, or else the scene's own axes. A table opens on its first input and group."""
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
        """From places on the axes (points, axes) to (points, features), in the user's units."""
        found = np.tile(features_at(self.inputs, dict.fromkeys(self.along, 0) | self.held), (len(points), 1))
        found[:, self.columns] = np.reshape(points, (len(points), len(self.along)))
        return found

    def flat(self, scene: Scene) -> Scene:
        """With the axes for its only inputs. It serves for their ranges and words, and cannot be fitted."""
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
        is_drawn = belief.curve or belief.guide_curve or belief.strokes
        about_them = own == self.along if is_drawn else set(own) <= set(self.along)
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
