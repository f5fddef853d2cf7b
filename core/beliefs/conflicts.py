"""Beliefs that cannot hold together, found before any sampling.

- Directions conflict where they leave ∇f no way to point, so that only a flat function obeys them.
- Statements about values are impossible where their linear inequalities on a grid are infeasible.
- Odds are incoherent where no distribution has them. A draw makes each statement true or false, and what the
  statements imply excludes some combinations. A linear programme looks for a distribution over the rest.

What is missed here shows after sampling, as odds that are not met.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, permutations, product
from typing import NamedTuple

import numpy as np
import scipy

from .. import thresholds
from ..arrays import Floats, Mask
from ..errors import listed
from ..findings import Code, Finding, switch_off
from ..scene import Belief, Scene
from ..scene.places import axes_of
from ..space import Space
from ..wording import plural
from .field import Field
from .kind import Lattice
from .kinds import firm_strength, kind_of

_MOST_LABELS = 4
_MOST_LINES = 4
_PHASES = 64

_INFEASIBLE = 2  # a status of linprog
_METADATA_KEYS = {"probability", "strength", "firm", "expert", "id", "note"}


def conflicts(fields: Sequence[Field], space: Space) -> list[Finding]:
    """A finding for each direction, pair or triple that only a flat function obeys."""
    imposed = {
        number: field
        for number, field in enumerate(fields, start=1)
        if field.belief.imposed and field.belief.guided and field.belief.probability is None
    }
    endless = [each for number, field in imposed.items() for each in _endless(number, field, space)]
    if len(imposed) < 2 or endless:
        return endless
    if len(space.names) > 2:
        return _opposed_pairs(imposed, space)
    samples = {number: field.area.spread(128, most_rows=128)[0] for number, field in imposed.items()}
    points = np.concatenate(list(samples.values()))
    owner = np.repeat(list(samples), [len(sample) for sample in samples.values()])
    angles = np.linspace(0, 2 * np.pi, 2 if len(space.names) == 1 else 72, endpoint=False)
    compass = np.array([np.cos(angles), np.sin(angles)])[: len(space.names)]
    applies = {}
    allowed = {}
    levels = {}
    for number, field in imposed.items():
        own = _in_its_period(field, points, space)
        directions, level = field.read(own)
        cosines = directions @ compass
        levels[number] = level
        applies[number] = field.area.contains(own) & directions.any(axis=1)
        allowed[number] = np.where(
            level[:, None], np.abs(cosines) < thresholds.ACROSS, cosines > thresholds.ACROSS
        )

    found: dict[tuple[int, ...], Finding] = {}
    for group in [*combinations(imposed, 2), *combinations(imposed, 3)]:
        if any(set(known) <= set(group) for known in found):
            continue
        overlap = np.all([applies[number] for number in group], axis=0)
        if len(space.names) == 1:  # where all ask for flat, they agree
            overlap &= ~np.all([levels[number] for number in group], axis=0)
        shared = np.flatnonzero(overlap)
        stuck = shared[~np.all([allowed[number][shared] for number in group], axis=0).any(axis=1)]
        if any(
            np.sum(owner[stuck] == number) > thresholds.OVERLAP * len(samples[number]) for number in group
        ):
            where = space.describe(points[stuck])
            found[group] = _conflict(group, f" where {where}: only a function that is flat there")
    return list(found.values())


def _endless(number: int, field: Field, space: Space) -> Iterator[Finding]:
    """Where it asks for a rise, or a fall, along one input over a whole period."""
    for axis, period in space.periods.items():
        lines = np.repeat(field.area.lines(axis, _MOST_LINES, 2)[0][:, :1], _PHASES, axis=1)
        lines[:, :, axis] += np.linspace(0, period, _PHASES + 1)[:-1] + period / _PHASES / 2
        points = np.concatenate(lines)
        directions, level = field.read(points)
        rows = field.area.rows  # "data" stands for their span
        inside = field.area.contains(points) if rows is None else points[:, axis] <= rows[:, axis].max()
        signs = (directions[:, axis] * inside * ~level).reshape(len(lines), _PHASES)
        if np.any(np.abs(signs.mean(axis=1)) > thresholds.PARALLEL):
            text = (
                f"Belief {number} covers a whole period of {space.names[axis]}, after which the function is "
                "back where it began: only a flat one obeys it. Keep it to a part of the period."
            )
            yield Finding(
                Code.BELIEFS_CONFLICT, "caution", text, {"beliefs": [number]}, switch_off(number - 1)
            )


def _in_its_period(field: Field, points: Floats, space: Space) -> Floats:
    """The points (points, axes), each moved by whole periods into the field's area if that can be done."""
    for axis, period in space.periods.items():
        reach = int(2 / period)
        images = np.repeat(points[None], 2 * reach + 1, axis=0)
        images[:, :, axis] += period * np.array(sorted(range(-reach, reach + 1), key=abs))[:, None]
        inside = field.area.contains(np.concatenate(images)).reshape(len(images), -1)
        points = images[inside.argmax(axis=0), np.arange(len(points))]
    return points


def _opposed_pairs(imposed: dict[int, Field], space: Space) -> list[Finding]:
    """With many inputs ∇f has room for almost anything, but for two demands along one line."""
    found = []
    for (one, first), (other, second) in combinations(imposed.items(), 2):
        demand = first.demand(64, most_rows=64)
        points = _in_its_period(second, demand.points, space)
        directions, level = second.read(points)
        cosines = np.sum(directions * demand.directions, axis=1)
        parallel = np.abs(cosines) > thresholds.PARALLEL
        opposed = parallel & ((level != demand.level) | (~level & (cosines < 0)))
        if opposed.any() and np.mean(opposed & second.area.contains(points)) > thresholds.OVERLAP:
            found.append(_conflict((one, other), ": only a function that ignores their guide"))
    return found


def _conflict(numbers: tuple[int, ...], how: str) -> Finding:
    text = f"Beliefs {listed(numbers)} contradict each other{how} obeys them together."
    return Finding(
        Code.BELIEFS_CONFLICT, "caution", text, {"beliefs": [*numbers]}, switch_off(numbers[-1] - 1)
    )


def impossible(fields: Sequence[Field], scene: Scene) -> list[Finding]:
    """Findings for beliefs that no function meets together, or whose odds no prior can have.

    Statements with odds may exclude each other, as long as their doubts add up to one.
    """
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

    def ticks_on(feature: int, count: int) -> Floats:
        """The marks, among places that are even on the screen and others that are on the warped axis."""
        warp = fields[0].area.warp.axis(feature)
        even = np.linspace(-1, 1, count)
        return warp.inverse(np.unique(np.r_[even, warp.forward(np.r_[even, marks[:, feature]])].round(4)))

    if scene.sketchable:
        inputs = marks.shape[1]
        return [Lattice([ticks_on(feature, 41 if inputs == 1 else 9) for feature in range(inputs)])]
    compared = {field.belief.compared_by for field in fields}
    labels = [name for axis in scene.inputs if axis.name in compared for name in axis.features][:_MOST_LABELS]
    along = dict.fromkeys(name for field in fields for name in axes_of(field.belief, scene))
    intervals_first = sorted(fields, key=lambda field: field.belief.at is None)
    found = {}
    for field, name in product(intervals_first, along or scene.numeric_names[:1] or [""]):
        ticks = [np.array([value]) for value in field.area.spread(1, 1)[0][0]]
        for index, feature in enumerate(scene.features):
            if feature == name:
                ticks[index] = ticks_on(index, 21)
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
    found = scipy.optimize.linprog(
        np.zeros(rows.shape[1] - 1), rows[:, :-1], rows[:, -1], bounds=(None, None)
    )
    return bool(found.status != _INFEASIBLE)


class Exclusion(NamedTuple):
    """No draw has all of `true` hold and all of `false` fail. Both are beliefs' numbers."""

    true: tuple[int, ...]
    false: tuple[int, ...] = ()


def incoherent_odds(fields: Mapping[int, Field], rows: Mapping[int, Floats], scene: Scene) -> list[Finding]:
    """A finding for a smallest set of odds that no prior can have, if there is one.

    Args:
        fields: The imposed beliefs, by their numbers from 1.
        rows: By the same numbers, inequalities (rows, nodes + 1) as `Lattice.inequality` gives them.
        scene: Resolved.
    """
    odds = {number: f.belief.probability for number, f in fields.items() if f.belief.probability is not None}
    if not odds:
        return []
    firm = [
        n
        for n, f in fields.items()
        if (f.belief.strength or 0) >= firm_strength(f.belief, len(scene.features))
    ]

    def exclusions(stated: list[int], certain: list[int]) -> list[Exclusion]:
        return [*_by_bounds(stated, certain, fields, rows), *_by_statement(stated, certain, fields)]

    def coherent(stated: list[int], certain: list[int]) -> bool:
        return _attainable({number: odds[number] for number in stated}, exclusions(stated, certain))

    if coherent([*odds], firm):
        return []
    stated = [*odds]
    for number in [*odds, *firm]:
        fewer = [[each for each in group if each != number] for group in (stated, firm)]
        if not coherent(*fewer):
            stated, firm = fewer
    shares = listed((f"{100 * odds[number]:.4g}%" for number in stated), 16)
    why = (
        f": no prior can have the odds of {shares}. A statement is at least as likely as one that "
        "implies it, and those that exclude each other share 100%. Change the odds, or a statement."
    )
    if len(stated) == 1:
        always = Exclusion((), (stated[0],)) in exclusions(stated, firm)
        why = (
            f". Belief {stated[0]} holds in {100 if always else 0}% of the draws that obey "
            f"{plural('belief', len(firm))} {listed(firm, 16)}, not the stated {shares}. Change one of them."
        )
    return [impossible_together([*stated, *firm], why)]


def impossible_together(numbers: Sequence[int], why: str) -> Finding:
    """`why` follows "Beliefs 1 and 2 conflict". The remedy switches off the latest."""
    text = f"Beliefs {listed(sorted(numbers), 16)} conflict{why}"
    evidence = {"beliefs": sorted(numbers)}
    return Finding(Code.BELIEFS_IMPOSSIBLE, "invalid", text, evidence, switch_off(max(numbers) - 1))


def _attainable(odds: dict[int, float], exclusions: list[Exclusion]) -> bool:
    involved = sorted({number for exclusion in exclusions for number in (*exclusion.true, *exclusion.false)})
    if not involved:
        return True
    combinations = np.arange(2 ** len(involved))
    holds = {number: (combinations >> bit) % 2 == 1 for bit, number in enumerate(involved)}
    possible = np.ones(len(combinations), dtype=bool)
    for exclusion in set(exclusions):
        possible &= ~np.all(
            [*(holds[n] for n in exclusion.true), *(~holds[n] for n in exclusion.false)], axis=0
        )
    table = np.array([*holds.values(), possible], dtype=float)[:, possible]
    wanted = [*(odds[number] for number in involved), 1]
    if not possible.any():
        return False
    return bool(
        scipy.optimize.linprog(np.zeros(table.shape[1]), A_eq=table, b_eq=wanted).status != _INFEASIBLE
    )


def _by_bounds(
    stated: list[int], certain: list[int], fields: Mapping[int, Field], rows: Mapping[int, Floats]
) -> Iterator[Exclusion]:
    """What follows for the function's values from one statement, beside the firm beliefs."""
    stated = [number for number in stated if number in rows]
    if not stated:
        return
    known = [rows[number] for number in certain if number in rows]
    own = {number: _limits([rows[number]]) for number in stated}
    bounded = [number for number in stated if kind_of(fields[number].belief).is_its_bounds]
    for given in [(), *((number,) for number in stated)]:
        low, high = _limits([rows[stated[0]][:0], *known, *(rows[number] for number in given)])
        for number in set(stated) - set(given):
            if np.any(np.maximum(low, own[number][0]) > np.minimum(high, own[number][1])):
                yield Exclusion((*given, number))
            elif number in bounded and np.all((low >= own[number][0]) & (high <= own[number][1])):
                yield Exclusion(given, (number,))


def _limits(tables: list[Floats]) -> tuple[Floats, Floats]:
    """The least and the most that f can be at each node, from bounds and from which node is above which."""
    table = np.concatenate(tables)
    factors = table[:, :-1]
    ends = table[:, -1]
    terms = np.count_nonzero(factors, axis=1)
    single = factors[terms == 1]
    high = np.min(np.where(single > 0, ends[terms == 1, None], np.inf), axis=0, initial=np.inf)
    low = np.max(np.where(single < 0, -ends[terms == 1, None], -np.inf), axis=0, initial=-np.inf)
    below = factors[terms == 2].argmax(axis=1)
    above = factors[terms == 2].argmin(axis=1)
    while np.any((high[below] > high[above]) | (low[above] < low[below])):
        np.minimum.at(high, below, high[above])
        np.maximum.at(low, above, low[below])
    return low, high


def _by_statement(stated: list[int], certain: list[int], fields: Mapping[int, Field]) -> Iterator[Exclusion]:
    """What follows with no grid: from the same claim made twice, and from intervals at one place."""
    for one, other in permutations([*stated, *certain], 2):
        if other in stated and _restates(fields[one], fields[other]):
            yield Exclusion((one,) if one in stated else (), (other,))
    intervals = {number: fields[number].belief for number in stated if fields[number].belief.at}
    for one, first in intervals.items():
        neighbours = {n: belief for n, belief in intervals.items() if n != one and belief.at == first.at}
        for pair in permutations(neighbours, 2):
            (low, middle), (again, high) = (_ends(neighbours[number]) for number in pair)
            if low <= _ends(first)[0] and again <= middle and _ends(first)[1] <= high:
                yield Exclusion((one,), tuple(sorted(pair)))
        yield from (
            Exclusion((one, n)) for n, belief in neighbours.items() if _ends(first)[1] <= _ends(belief)[0]
        )


def _ends(interval: Belief) -> tuple[float, float]:
    assert interval.low is not None and interval.high is not None
    return interval.low, interval.high


def _restates(one: Field, other: Field) -> bool:
    """Whether `other` claims the same: in the same region, or on a line in a part of it."""
    first, second = (
        {key: value for key, value in field.belief if key not in _METADATA_KEYS} for field in (one, other)
    )
    if first == second:
        return True
    if first | {"region": None} != second | {"region": None} or one.belief.form != "cosine":
        return False
    points = other.area.spread(256, most_rows=256)[0]
    inside: Mask = one.area.contains(points)
    return points.shape[1] == 1 and bool(inside.all())
