"""Guides and regions as one line of text each, so that whatever can be drawn can be typed."""

import json
from collections.abc import Sequence
from typing import Any

from .. import formula
from ..errors import InputError
from ..formula import Call, Node
from ..scene.beliefs import Belief, Shape, StatedRegion, written

LEARNED = "learned: "
_ROWS = "data: "


def guide_text(belief: Belief) -> str:
    if belief.learned is not None:
        return LEARNED + belief.learned
    return belief.guide if isinstance(belief.guide, str) else json.dumps(belief.guide_curve or belief.strokes)


def read_guide(text: str, inputs: int) -> Any:
    """A typed guide, as the value of a scene's `guide` key.

    Args:
        text: A formula, "learned: column", or points in brackets.
        inputs: With one the points are a curve, and with two they are strokes.
    """
    if text.lstrip().startswith(LEARNED.strip()):
        return {"learned": text.partition(":")[2].strip().strip("`")}
    if not text.lstrip().startswith("["):
        return text.strip()
    points = read_points(text)
    if inputs == 1:
        return {"curve": points}
    return {"strokes": points if "".join(text.split()).startswith("[[[") else [points]}


def region_text(region: StatedRegion | None) -> str:
    if region is None or isinstance(region, str):
        return region or ""
    if not isinstance(region, Shape) or region.axes or not all(map(_is_span, (region.box or {}).values())):
        return json.dumps(written(region), ensure_ascii=False)
    if region.data is not None:
        return _ROWS + region.data
    if region.box is not None:
        spans = region.box.items()
        return " and ".join(
            f"{low:.15g} < {formula.spell(name)} < {high:.15g}" for name, (low, high) in spans
        )
    return region.where or json.dumps(region.polygon)


def _is_span(given: Any) -> bool:
    return isinstance(given, tuple) and all(isinstance(end, float) for end in given)


def read_region(text: str, names: Sequence[str], ranges: Sequence[tuple[float, float]]) -> Any:
    """A typed region, as the value of a scene's `region` key.

    Args:
        text: Nothing, some rows, a lasso's points, a region as a scene writes it, or a condition.
        names: Those of the axes.
        ranges: Theirs, in the user's units.
    """
    text = text.strip()
    if text in ("", "data", "unlabelled"):
        return text or None
    if text.startswith(_ROWS.strip()):
        return {"data": text.partition(":")[2].strip()}
    if text[0] in "[{":
        given = read_points(text)
        return {"polygon": given} if "".join(text.split()).startswith("[[") else given
    # A condition that is a box is stored as one, which gives it handles on the pad.
    box = {name: list(span) for name, span in zip(names, ranges, strict=True)}
    named = _narrow(box, formula.parse(text, names))
    if named and all(low < high for low, high in box.values()):
        return {"box": {name: span for name, span in box.items() if name in named}}
    return {"where": text}


def read_points(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise InputError("write points as pairs in brackets, like [[0, 1], [2, 3.5]].") from None


def _narrow(box: dict[str, list[float]], condition: Node) -> set[str]:
    """Narrow the box to a condition. Gives the inputs it bounds, or none if it is no box."""
    match condition:
        case Call("logical_and", terms):
            bounded = [_narrow(box, term) for term in terms]
            return set().union(*bounded) if all(bounded) else set()
        case Call("greater" | "greater_equal", (left, right)):
            return _narrow(box, Call("less", (right, left)))
        case Call("less" | "less_equal", (left, right)):
            low = _constant(left)
            high = _constant(right)
            if isinstance(left, str) and high is not None:
                box[left][1] = min(box[left][1], high)
                return {left}
            if isinstance(right, str) and low is not None:
                box[right][0] = max(box[right][0], low)
                return {right}
    return set()


def _constant(node: Node) -> float | None:
    match node:
        case float(value):
            return value
        case Call("negative", (float(value),)):
            return -value
    return None
