"""Find statements about values that no function can meet together, by linear programming on a grid."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import scipy

from ..arrays import Floats
from ..findings import Finding
from ..scene import Scene
from ..scene.slices import axes_of
from .coherence import impossible_together, incoherent_odds
from .field import Field
from .kinds import kind_of
from .lattice import Lattice

_MOST_LABELS = 4
_MOST_LINES = 4


def impossible(fields: Sequence[Field], scene: Scene) -> list[Finding]:
    """Statements with odds may exclude each other, as long as their doubts add up to one."""
    imposed = {number: field for number, field in enumerate(fields, start=1) if field.belief.imposed}
    if len(imposed) < 2:
        return []
    if all(field.belief.guided for field in imposed.values()):
        return incoherent_odds(imposed, {}, scene)
    lattices = _lattices(list(imposed.values()), scene)
    return next(filter(None, (_impossible_on(lattice, imposed, scene) for lattice in lattices)), [])


def _lattices(fields: Sequence[Field], scene: Scene) -> list[Lattice]:
    """One over the whole pad. Among more inputs, lines through the stated places, for a few groups."""
    marks = np.concatenate([field.area.spread(1, 1)[0] for field in fields])
    if scene.sketchable:
        even = np.linspace(-1, 1, 41 if marks.shape[1] == 1 else 9)
        return [Lattice([np.unique(np.r_[even, column].round(4)) for column in marks.T])]
    compared = {(field.belief.model_extra or {}).get("by") for field in fields}
    labels = [name for axis in scene.inputs if axis.name in compared for name in axis.features][:_MOST_LABELS]
    along = dict.fromkeys(name for field in fields for name in axes_of(field.belief, scene))
    intervals_first = sorted(fields, key=lambda field: field.belief.at is None)
    found = {}
    for field, name in product(intervals_first, along or scene.numeric_names[:1] or [""]):
        ticks = [np.array([value]) for value in field.area.spread(1, 1)[0][0]]
        for index, feature in enumerate(scene.features):
            if feature == name:
                ticks[index] = np.unique(np.r_[np.linspace(-1, 1, 21), marks[:, index]].round(4))
            elif feature in labels:
                ticks[index] = np.array([-1.0, 1.0])
        found[repr(ticks)] = Lattice(ticks)
    return list(found.values())[:_MOST_LINES]


def _impossible_on(lattice: Lattice, imposed: dict[int, Field], scene: Scene) -> list[Finding]:
    rows = {
        number: np.array(list(kind_of(field.belief).inequalities(field, scene, lattice)))
        for number, field in imposed.items()
    }
    rows = {number: table for number, table in rows.items() if len(table)}
    doubts = {number: 1 - (imposed[number].belief.probability or 1) for number in rows}
    found = []
    every = dict(rows)
    while rows and not _feasible(list(rows.values())):
        group = sorted(rows, key=lambda number: -doubts[number])
        for number in list(group):
            if len(group) > 1 and not _feasible([rows[other] for other in group if other != number]):
                group.remove(number)
        del rows[group[0]]
        if len(group) > 1 and sum(doubts[number] for number in group) < 1 - 1e-9:
            remedy = "Lower their odds, or change one." if doubts[group[0]] else "Change one of them."
            found.append(impossible_together(group, f": no function meets them all. {remedy}"))
    return found or incoherent_odds(imposed, every, scene)


def _feasible(tables: list[Floats]) -> bool:
    rows = np.concatenate(tables)
    return bool(
        scipy.optimize.linprog(
            np.zeros(rows.shape[1] - 1), rows[:, :-1], rows[:, -1], bounds=(None, None)
        ).status
        != 2
    )
