"""Find statements about values that no function can meet together, by linear programming on a grid."""

from collections.abc import Sequence

import numpy as np
import scipy

from ..arrays import Floats
from ..errors import listed
from ..scene import Scene
from .coherence import incoherent_odds
from .field import Field
from .kinds import kind_of
from .lattice import Lattice


def impossible(fields: Sequence[Field], scene: Scene) -> list[str]:
    """Statements with odds may exclude each other, as long as their doubts add up to one."""
    imposed = {number: field for number, field in enumerate(fields, start=1) if field.belief.imposed}
    if len(imposed) < 2:
        return []
    if all(field.belief.guided for field in imposed.values()):
        return incoherent_odds(imposed, {}, scene)
    marks = np.concatenate(
        [f.area.spread(1, 1)[0] for f in imposed.values()] + [np.zeros((0, len(scene.inputs)))]
    )
    even = np.linspace(-1, 1, 41 if marks.shape[1] == 1 else 9)
    lattice = Lattice([np.unique(np.r_[even, column].round(4)) for column in marks.T])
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
            found.append(
                f"Beliefs {listed(sorted(group), 16)} conflict: no function meets them all. {remedy}"
            )
    return found or incoherent_odds(imposed, every, scene)


def _feasible(tables: list[Floats]) -> bool:

    rows = np.concatenate(tables)
    return bool(
        scipy.optimize.linprog(
            np.zeros(rows.shape[1] - 1), rows[:, :-1], rows[:, -1], bounds=(None, None)
        ).status
        != 2
    )
