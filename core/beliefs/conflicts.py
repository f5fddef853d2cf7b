"""Find beliefs that only a constant function can obey together."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ..regions import Space
from .field import Field

# Regions drawn to meet often overlap by a hair, which is no contradiction.
_LEAST_OVERLAP = 0.04


def conflicts(fields: Sequence[Field], space: Space) -> list[str]:
    """A sentence for each pair or triple that leaves ∇f no direction to point in, over some shared part."""
    imposed = {number: field for number, field in enumerate(fields, start=1) if field.belief.imposed}
    if len(imposed) < 2 or len(space.names) > 2:
        return []
    samples = {number: field.area.spread(128, most_rows=128)[0] for number, field in imposed.items()}
    points = np.concatenate(list(samples.values()))
    owner = np.repeat(list(samples), [len(sample) for sample in samples.values()])
    angles = np.linspace(0, 2 * np.pi, 2 if len(space.names) == 1 else 72, endpoint=False)
    compass = np.array([np.cos(angles), np.sin(angles)])[: len(space.names)]
    applies, allowed, levels = {}, {}, {}
    for number, field in imposed.items():
        directions, level = field.read(points)
        cosines, levels[number] = directions @ compass, level
        applies[number] = field.area.contains(points) & directions.any(axis=1)
        allowed[number] = np.where(level[:, None], np.abs(cosines) < 0.1, cosines > 0.1)

    found: dict[tuple[int, ...], str] = {}
    for group in [*combinations(imposed, 2), *combinations(imposed, 3)]:
        if any(set(known) <= set(group) for known in found):
            continue
        overlap = np.all([applies[number] for number in group], axis=0)
        if len(space.names) == 1:  # where all ask for flat, they agree
            overlap &= ~np.all([levels[number] for number in group], axis=0)
        shared = np.flatnonzero(overlap)
        stuck = shared[~np.all([allowed[number][shared] for number in group], axis=0).any(axis=1)]
        if any(np.sum(owner[stuck] == number) > _LEAST_OVERLAP * len(samples[number]) for number in group):
            listed = ", ".join(map(str, group[:-1])) + f" and {group[-1]}"
            found[group] = (
                f"Beliefs {listed} contradict each other where {space.describe(points[stuck])}: "
                "only a function that is flat there obeys them together."
            )
    return list(found.values())
