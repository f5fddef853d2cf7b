"""Find odds that no prior can have together, such as an interval that is likelier than one around it.

A draw makes each statement true or false. What the statements imply rules some of those combinations out.
The odds are coherent if a distribution over the rest has them, which is a linear programme.
What is missed here shows after sampling, as odds that are not met.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np
import scipy

from ..arrays import Floats, Mask
from ..errors import listed
from ..findings import Code, Finding, switch_off
from ..scene import Belief, Scene
from .field import Field
from .kinds import firm_strength, kind_of

_INFEASIBLE = 2  # a status of linprog
_ONLY_ABOUT_IT = {"probability", "strength", "firm", "expert", "id", "note"}


class Clash(NamedTuple):
    """No draw has all of `true` hold and all of `false` fail. Both are beliefs' numbers."""

    true: tuple[int, ...]
    false: tuple[int, ...] = ()


def incoherent_odds(fields: Mapping[int, Field], rows: Mapping[int, Floats], scene: Scene) -> list[Finding]:
    """By the beliefs' numbers. `rows` are (a, b) for a · f ≤ b, where f is the function on a grid."""
    odds = {number: f.belief.probability for number, f in fields.items() if f.belief.probability is not None}
    if not odds:
        return []
    firm = [
        n
        for n, f in fields.items()
        if (f.belief.strength or 0) >= firm_strength(f.belief, len(scene.features))
    ]

    def clashes(stated: list[int], certain: list[int]) -> list[Clash]:
        return [*_by_bounds(stated, certain, fields, rows), *_by_wording(stated, certain, fields)]

    def coherent(stated: list[int], certain: list[int]) -> bool:
        return _attainable({number: odds[number] for number in stated}, clashes(stated, certain))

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
        always = Clash((), (stated[0],)) in clashes(stated, firm)
        why = (
            f". Belief {stated[0]} holds in {100 if always else 0}% of the draws that obey belief(s) "
            f"{listed(firm, 16)}, not the stated {shares}. Change one of them."
        )
    return [impossible_together([*stated, *firm], why)]


def impossible_together(numbers: Sequence[int], why: str) -> Finding:
    """`why` follows "Beliefs 1 and 2 conflict". The remedy switches off the latest."""
    text = f"Beliefs {listed(sorted(numbers), 16)} conflict{why}"
    evidence = {"beliefs": sorted(numbers)}
    return Finding(Code.BELIEFS_IMPOSSIBLE, "invalid", text, evidence, switch_off(max(numbers) - 1))


def _attainable(odds: dict[int, float], clashes: list[Clash]) -> bool:
    involved = sorted({number for clash in clashes for number in (*clash.true, *clash.false)})
    if not involved:
        return True
    combinations = np.arange(2 ** len(involved))
    holds = {number: (combinations >> bit) % 2 == 1 for bit, number in enumerate(involved)}
    possible = np.ones(len(combinations), dtype=bool)
    for clash in set(clashes):
        possible &= ~np.all([*(holds[n] for n in clash.true), *(~holds[n] for n in clash.false)], axis=0)
    table = np.array([*holds.values(), possible], dtype=float)[:, possible]
    wanted = [*(odds[number] for number in involved), 1]
    if not possible.any():
        return False
    return bool(
        scipy.optimize.linprog(np.zeros(table.shape[1]), A_eq=table, b_eq=wanted).status != _INFEASIBLE
    )


def _by_bounds(
    stated: list[int], certain: list[int], fields: Mapping[int, Field], rows: Mapping[int, Floats]
) -> Iterator[Clash]:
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
                yield Clash((*given, number))
            elif number in bounded and np.all((low >= own[number][0]) & (high <= own[number][1])):
                yield Clash(given, (number,))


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


def _by_wording(stated: list[int], certain: list[int], fields: Mapping[int, Field]) -> Iterator[Clash]:
    """What follows with no grid: from the same claim made twice, and from intervals at one place."""
    for one, other in permutations([*stated, *certain], 2):
        if other in stated and _restates(fields[one], fields[other]):
            yield Clash((one,) if one in stated else (), (other,))
    intervals = {number: fields[number].belief for number in stated if fields[number].belief.at}
    for one, first in intervals.items():
        neighbours = {n: belief for n, belief in intervals.items() if n != one and belief.at == first.at}
        for pair in permutations(neighbours, 2):
            (low, middle), (again, high) = (_ends(neighbours[number]) for number in pair)
            if low <= _ends(first)[0] and again <= middle and _ends(first)[1] <= high:
                yield Clash((one,), tuple(sorted(pair)))
        yield from (
            Clash((one, n)) for n, belief in neighbours.items() if _ends(first)[1] <= _ends(belief)[0]
        )


def _ends(interval: Belief) -> tuple[float, float]:
    assert interval.low is not None and interval.high is not None
    return interval.low, interval.high


def _restates(one: Field, other: Field) -> bool:
    """Whether `other` claims the same: in the same region, or on a line in a part of it."""
    first, second = (
        {key: value for key, value in field.belief if key not in _ONLY_ABOUT_IT} for field in (one, other)
    )
    if first == second:
        return True
    if first | {"region": None} != second | {"region": None} or one.belief.form != "cosine":
        return False
    points = other.area.spread(256, most_rows=256)[0]
    inside: Mask = one.area.contains(points)
    return points.shape[1] == 1 and bool(inside.all())
