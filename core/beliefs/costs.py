"""What each kind of row costs a function. The same code runs on JAX in the sampler, and on NumPy outside it.

A table has its columns on the first axis. The function's values may have draws on a leading axis.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any, Literal, NamedTuple, TypeAlias

from .penalty import effect_penalty, penalty

Kind: TypeAlias = Literal["cosines", "pushes", "values", "bends"]
KINDS: tuple[Kind, ...] = ("cosines", "pushes", "values", "bends")
# With odds, a belief whose firm penalty is E costs tilt · log(1 + E / ODDS_SCALE) instead.
ODDS_SCALE = 3.0


class Subject(NamedTuple):
    """A function, and what else its costs depend on."""

    xp: ModuleType
    value: Callable[[Any], Any]  # (inputs, points) -> (..., points)
    gradient: Callable[[Any], Any]  # (inputs, points) -> (inputs, ..., points)
    inputs: int
    smoothing: Any
    tilts: Any  # by slot; that of slot 0 is 0
    widening: Any = 1.0  # above 1 in warm-up, when every wall is softer


def columns_of(kind: Kind, inputs: int) -> int:
    return {"values": inputs + 4, "bends": inputs + 1}.get(kind, 2 * inputs + 2)


def cost(kind: Kind, table: Any, f: Subject) -> Any:
    x = table[: f.inputs]
    rest = table[f.inputs :]
    xp = f.xp
    if kind == "cosines":
        # In 1D the squared slope has no δ to widen, so soften it to match.
        level = rest[-1] / f.widening**2 if f.inputs == 1 else rest[-1]
        return penalty(f.gradient(x), rest[:-2], rest[-2], level, f.smoothing * f.widening)
    if kind == "pushes":
        both = f.value(xp.concatenate([x, rest[:-2]], axis=1))
        points = x.shape[1]
        return effect_penalty(both[..., points:] - both[..., :points], rest[-2], rest[-1]) / f.widening**2
    values = f.value(x)
    if kind == "bends":
        bends = (values[..., :-2] - 2 * values[..., 1:-1] + values[..., 2:]) * rest[0, 1:-1]
        return (xp.minimum(bends, 0) ** 2).sum(axis=-1) / f.widening**2
    low, high, weight, slot = rest
    excess = xp.maximum(values - high, 0) + xp.maximum(low - values, 0)
    distance = (2 * values - low - high) / xp.where(slot > 0, high - low, 1)
    return (weight * excess**2 / f.widening**2 + f.tilts[slot.astype(int)] * xp.log1p(distance**2)).sum(
        axis=-1
    )
