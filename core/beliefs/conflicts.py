"""Find beliefs that only a constant function can obey together."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ..findings import Code, Finding, switch_off
from ..space import Space
from .field import Field

# Regions drawn to meet often overlap by a hair, which is no contradiction.
_LEAST_OVERLAP = 0.04


def conflicts(fields: Sequence[Field], space: Space) -> list[Finding]:
    """One for each pair or triple that leaves ∇f no direction to point in, over some shared part."""
    imposed = {
        number: field
        for number, field in enumerate(fields, start=1)
        if field.belief.imposed and field.belief.guided and field.belief.probability is None
    }
    if len(imposed) < 2:
        return []
    if len(space.names) > 2:
        return _head_on(imposed)
    samples = {number: field.area.spread(128, most_rows=128)[0] for number, field in imposed.items()}
    points = np.concatenate(list(samples.values()))
    owner = np.repeat(list(samples), [len(sample) for sample in samples.values()])
    angles = np.linspace(0, 2 * np.pi, 2 if len(space.names) == 1 else 72, endpoint=False)
    compass = np.array([np.cos(angles), np.sin(angles)])[: len(space.names)]
    applies = {}
    allowed = {}
    levels = {}
    for number, field in imposed.items():
        directions, level = field.read(points)
        cosines = directions @ compass
        levels[number] = level
        applies[number] = field.area.contains(points) & directions.any(axis=1)
        allowed[number] = np.where(level[:, None], np.abs(cosines) < 0.1, cosines > 0.1)

    found: dict[tuple[int, ...], Finding] = {}
    for group in [*combinations(imposed, 2), *combinations(imposed, 3)]:
        if any(set(known) <= set(group) for known in found):
            continue
        overlap = np.all([applies[number] for number in group], axis=0)
        if len(space.names) == 1:  # where all ask for flat, they agree
            overlap &= ~np.all([levels[number] for number in group], axis=0)
        shared = np.flatnonzero(overlap)
        stuck = shared[~np.all([allowed[number][shared] for number in group], axis=0).any(axis=1)]
        if any(np.sum(owner[stuck] == number) > _LEAST_OVERLAP * len(samples[number]) for number in group):
            where = space.describe(points[stuck])
            found[group] = _conflict(group, f" where {where}: only a function that is flat there")
    return list(found.values())


def _head_on(imposed: dict[int, Field]) -> list[Finding]:
    """With many inputs ∇f has room for almost anything, but for two demands along one line."""
    found = []
    for (one, first), (other, second) in combinations(imposed.items(), 2):
        demand = first.demand(64, most_rows=64)
        directions, level = second.read(demand.points)
        cosines = np.sum(directions * demand.directions, axis=1)
        opposed = np.where(level == demand.level, ~level & (cosines < -0.99), np.abs(cosines) > 0.99)
        if opposed.any() and np.mean(opposed & second.area.contains(demand.points)) > _LEAST_OVERLAP:
            found.append(_conflict((one, other), ": only a function that ignores their guide"))
    return found


def _conflict(numbers: tuple[int, ...], how: str) -> Finding:
    named = f"{', '.join(map(str, numbers[:-1]))} and {numbers[-1]}"
    text = f"Beliefs {named} contradict each other{how} obeys them together."
    return Finding(
        Code.BELIEFS_CONFLICT, "caution", text, {"beliefs": [*numbers]}, switch_off(numbers[-1] - 1)
    )
