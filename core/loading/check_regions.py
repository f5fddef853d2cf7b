"""Whether a region names what the scene has."""

from collections.abc import Mapping, Sequence
from typing import Any

from .. import formula
from ..errors import InputError, quote, suggest
from ..scene.beliefs import Shape, StatedRegion, region_parts
from ..scene.places import is_number, labels_of
from ..scene.schema import NetworkInput


def check_region(
    region: StatedRegion | None, names: Sequence[str], axis: str, inputs: Sequence[NetworkInput] = ()
) -> None:
    """`axis` is the word for what `names` name. Only a box on `inputs` can name labels and single values."""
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
