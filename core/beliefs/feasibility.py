"""Find statements about values that no function can meet together, by linear programming on a grid."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import scipy

from ..arrays import Floats
from ..errors import listed
from ..scene import Scene
from .coherence import incoherent_odds
from .field import Field
from .values import OPEN, STRAY, bounds_of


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
    ticks = [
        np.unique(np.r_[np.linspace(-1, 1, 41 if marks.shape[1] == 1 else 9), column].round(4))
        for column in marks.T
    ]
    rows = {number: np.array(list(_inequalities(field, scene, ticks))) for number, field in imposed.items()}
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


def _inequalities(field: Field, scene: Scene, ticks: list[Floats]) -> Iterator[Floats]:
    """Rows (a, b) for a · f ≤ b, where f is the function on the grid. What it cannot express is left out."""
    nodes = np.array(list(product(*ticks)))
    belief = field.belief
    numbers = np.arange(len(nodes)).reshape([len(each) for each in ticks])

    def row(places: Sequence[int], factors: Sequence[float], limit: float = 0.0) -> Floats:
        made = np.zeros(len(nodes) + 1)
        made[[*places, -1]] = [*factors, limit]
        return made

    inside = field.area.contains(nodes)
    if belief.type in ("range", "interval", "near"):
        bounds = bounds_of(field, scene, 256)
        gaps = np.linalg.norm(nodes[:, None] - bounds.points, axis=2)
        slack = (bounds.high - bounds.low) if belief.type == "near" else np.full(len(bounds.low), STRAY / 4)
        for node in [int(gaps.argmin())] if belief.at else np.flatnonzero(inside).tolist():
            point = gaps[node].argmin()
            for sign, end in ((1, bounds.high[point]), (-1, bounds.low[point])):
                if abs(end) < OPEN:
                    yield row([node], [sign], sign * end + slack[point])
        return
    for axis, along in enumerate(ticks):
        for line in np.moveaxis(numbers, axis, -1).reshape(-1, len(along)):
            if not belief.guided and scene.names[axis] == (belief.along or scene.names[0]):
                for i in np.flatnonzero(inside[line[:-2]] & inside[line[1:-1]] & inside[line[2:]]):
                    before, after = 1 / np.diff(along[i : i + 3]) * (1 if belief.type == "convex" else -1)
                    yield row(line[i : i + 3].tolist(), [-before, before + after, -after])
            directions, level = field.read((nodes[line[:-1]] + nodes[line[1:]]) / 2)
            for i in np.flatnonzero(
                inside[line[:-1]] & inside[line[1:]] & (np.abs(directions[:, axis]) > 0.9999)
            ):
                for sign in (1, -1) if level[i] else (np.sign(directions[i, axis]),):
                    yield row(line[i : i + 2].tolist(), [sign, -sign])
