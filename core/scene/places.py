"""Places as a user names them: a number for each numeric input, and a label for each category."""

import threading
from collections.abc import Hashable, Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import cached

from ..arrays import Floats
from ..errors import InputError, listed, quote, suggest
from ..tables.numbers import read_number
from ..wording import number, rounded
from .dataset import Dataset, load_dataset
from .schema import NetworkInput, Scene, check_on_axis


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
    """From one label or several."""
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
    """A label, or a number within the resolved input's range."""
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
    """The commonest label or the median of a compact column. With no rows, the first or the middle."""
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
    """With a checked value for every input."""
    checked = {name: value_of(find_input(scene.inputs, name), value) for name, value in given.items()}
    return checked if len(checked) == len(scene.inputs) else usual_place(scene) | checked


def features_at(inputs: Sequence[NetworkInput], place: Mapping[str, Any]) -> list[float]:
    """Of a whole place."""
    return [
        float(feature)
        for axis in inputs
        for feature in (
            [place[axis.name]]
            if axis.categories is None
            else [label == place[axis.name] for label in axis.categories]
        )
    ]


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
