"""The search for ranges. Each holds the formula's ordinary curves on the axes, and those near its aims.

An aim is what it has to be able to reach: the rows, or an expert's statements about values.
"""

import hashlib
import threading
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached
from scipy.special import expit, logit, xlogy

from ...arrays import Floats
from ...beliefs.bounds import Bounds, ValueKind
from ...beliefs.field import Field
from ...beliefs.kind import OPEN
from ...beliefs.kinds import field_of, kind_of
from ...formula import Node
from ...scene import Dataset, Rows, Scene
from ...scene.fields import Span
from ...space import Space
from .curves import FormulaCurves, solve
from .ordinary import Fits, breaks_at_zero, covering, ordinary_fits, share_in_view, trimmed, usual_box

_MOST_ROWS = 300
_POINTS = 12  # of a statement about a region
_ONE_SIDED = 0.1  # how far a curve may pass a lone bound, in half ranges


class Aim(NamedTuple):
    places: Floats  # (places, features), in the user's units
    residuals: Callable[[Floats], Floats]  # from what `predict` gives there (..., places)
    rough: Floats  # values that would meet it,
    weights: Floats  # and the residuals' slopes there
    has_unknown_scale: bool  # else a residual of 1 is a standard error


def aims_of(scene: Scene, data: Dataset, fields: list[Field]) -> Iterator[Aim]:
    """They are met one at a time, as they may contradict each other."""
    if len(data):
        yield _of_rows(scene, data.sample(_MOST_ROWS))
    stated = [
        (field.belief.expert, kind.bounds(field, scene, _POINTS))
        for field in fields
        if isinstance(kind := kind_of(field.belief), ValueKind)
    ]
    for expert in dict.fromkeys(expert for expert, _ in stated):
        yield _of_statements(scene, [bounds for owner, bounds in stated if owner in (expert, None)])


def _of_rows(scene: Scene, rows: Rows) -> Aim:
    """Counts have deviance residuals, so that least squares is maximum likelihood."""
    y = rows.y
    size = rows.size
    if scene.link == "identity":
        scaling = scene.output_scaling
        heights = scaling.to_scaled(y)
        weights = 1.0 if rows.error is None else np.median(rows.error) / rows.error

        def misses(values: Floats) -> Floats:
            found = weights * (scaling.to_scaled(values) - heights)
            return np.asarray(found if rows.side is None else found * ~(rows.side * found > 0))

        return Aim(rows.x, misses, y, weights / scaling.rate(heights), True)

    def deviances(values: Floats) -> Floats:
        mean = size * (np.clip(expit(values), 1e-15, 1 - 1e-15) if scene.predicts_chance else values + 1e-100)
        rest = xlogy(size - y, (size - y) / (size - mean)) if scene.predicts_chance else mean - y
        return np.asarray(np.sign(mean - y) * np.sqrt(2 * np.abs(xlogy(y, y / mean) + rest)))

    if scene.predicts_chance:
        share = (y + 0.5) / (size + 1)
        return Aim(rows.x, deviances, logit(share), np.sqrt(size * share * (1 - share)), True)
    return Aim(rows.x, deviances, (y + 0.5) / size, size / np.sqrt(y + 0.5), True)


def _of_statements(scene: Scene, stated: list[Bounds]) -> Aim:
    """A half width counts as a standard error. A statement about a region weighs as one about a place."""
    scaling = scene.output_scaling
    chosen = [np.unique(np.linspace(0, len(each.low) - 1, _POINTS).astype(int)) for each in stated]
    points, low, high = (
        np.concatenate([getattr(each, part)[kept] for each, kept in zip(stated, chosen, strict=True)])
        for part in ("points", "low", "high")
    )
    closed = (low > -OPEN) & (high < OPEN)
    middle = np.where(closed, (low + high) / 2, np.where(low > -OPEN, low + _ONE_SIDED, high - _ONE_SIDED))
    errors = np.where(closed, (high - low) / 2, _ONE_SIDED)
    errors *= np.concatenate([np.full(len(kept), np.sqrt(len(kept))) for kept in chosen])
    least = np.where(low > -OPEN, -np.inf, 0)
    most = np.where(high < OPEN, np.inf, 0)

    def misses(values: Floats) -> Floats:
        return np.asarray(np.clip(scaling.to_scaled(values) - middle, least, most) / errors)

    weights = 1 / (errors * scaling.rate(middle))
    return Aim(scene.input_scaling.to_user(points), misses, scaling.to_user(middle), weights, False)


_CANDIDATES = 1_000
_STARTS = 24
# With fewer starts, more steps can be afforded to follow a bent valley.
_STEPS_IN_ALL = 2_400
_REPLICATES = 32
_INFLATION = 2.5  # of the noise in the replicates, whose span then covers about five standard errors
_OTHER_SIGN = 12  # the gain in χ² for which a scale or a rate is taken to be negative
_FINEST_NOISE = 1e-7


def _key(scene: Scene, data: Dataset, *trees: Node) -> bytes:
    digest = hashlib.sha256(repr((scene.inputs, scene.output, scene.model, scene.beliefs)).encode())
    digest.update(data.digest)
    return digest.digest()


@cached(LRUCache(64), key=_key, lock=threading.Lock())
def guessed_ranges(scene: Scene, data: Dataset, shared_tree: Node, grouped_tree: Node) -> list[Span]:
    """A range for each of the model's declared parameters.

    Args:
        scene: Resolved, but for those ranges.
        data: The rows that may be looked at.
        shared_tree: The function, of the features and the parameters as they are declared.
        grouped_tree: The same of `scene.parameters`, where each label has its own.
    """
    curves = FormulaCurves(scene, shared_tree, scene.model.declared)
    space = Space.of(scene.features, scene.input_scaling, data)
    fields = [field_of(b, space, f"beliefs[{i}]") for i, b in enumerate(scene.beliefs) if b.imposed]
    with np.errstate(all="ignore"):
        ways = ordinary_fits(curves, np.random.default_rng(0))
        if not any(len(way.charges) for way in ways):  # it is undefined, and the model will say where
            return [(0.0, 1.0)] * len(curves.names)
        ordinary = _of_useful_ways(curves, ways, fields)
        box = trimmed(curves, usual_box(curves, ordinary), ordinary.parameters)
        grouped = FormulaCurves(scene, grouped_tree, scene.parameters)
        aims = aims_of(scene, data, fields)
        reached = [_near(curves, grouped, aim, box, ordinary.parameters) for aim in aims]
        for fits in filter(len, reached):
            box = covering(curves, box, fits)
    # Without the last digits, which differ between machines.
    return [(float(f"{low:.10g}") + 0.0, float(f"{high:.10g}") + 0.0) for low, high in box.T]


def _of_useful_ways(curves: FormulaCurves, ways: list[Fits], fields: list[Field]) -> Fits:
    """Both rising and falling, unless one box for the two is mostly out of view, or crosses a pole."""
    both = Fits(*map(np.concatenate, zip(*ways, strict=True)))
    if not all(len(way.charges) for way in ways):
        return both
    demands = [field.demand(16, most_rows=16) for field in fields if field.belief.guided]
    axis = (curves.used or [0])[0]
    believed = sum(float(np.sum(each.directions[~each.level, axis])) for each in demands)
    alone = ways[int(believed < 0)] if believed else min(ways, key=lambda way: np.median(way.charges))
    straddled = np.flatnonzero((both.parameters.min(axis=0) < 0) & (both.parameters.max(axis=0) > 0))
    if any(breaks_at_zero(curves, index, both.parameters) for index in straddled.tolist()):
        return alone
    joint, single = share_in_view(curves, np.array([usual_box(curves, each) for each in (both, alone)]))
    return both if joint > single / 2 else alone


def _near(curves: FormulaCurves, grouped: FormulaCurves, aim: Aim, box: Floats, ordinary: Floats) -> Floats:
    """Fits (fits, parameters) to an aim under inflated noise, with a row for each label's values.

    A weak, heavy-tailed charge outside the `box` decides between equal fits, and keeps one from running
    off along a ridge.
    """
    scene = curves.scene
    rng = np.random.default_rng(0)
    labels = {axis.name: len(axis.categories or ()) for axis in scene.inputs}
    counts = [labels.get(each.by or "", 1) for each in scene.model.declared]
    owners = np.repeat(np.arange(len(counts)), counts)
    width = np.ptp(box, axis=0)[owners]

    def fitted(
        starts: Floats, noise: float, free: Floats, shifts: Floats | None = None
    ) -> tuple[Floats, Floats]:
        def residuals(parameters: Floats) -> Floats:
            misses = aim.residuals(grouped.values(parameters, aim.places)) / noise
            excess = grouped.open * (parameters - np.clip(parameters, *free)) / width
            charges = np.sign(excess) * np.sqrt(np.log1p(excess**2))
            parts = [misses, charges] if shifts is None else [misses / _INFLATION + shifts, 2 * charges]
            return np.concatenate(parts, axis=-1)

        found, squares = solve(
            residuals, grouped.defined, starts, grouped.bounds, _STEPS_IN_ALL // len(starts)
        )
        return found, squares + _OTHER_SIGN * np.sum((found < 0) & (free[0] >= 0) & ~grouped.linear, axis=1)

    def scatter(parameters: Floats) -> float:
        squares = np.sum(aim.residuals(grouped.values(parameters, aim.places)) ** 2)
        spare = len(aim.places) - len(owners)
        # Few rows say little about their noise, so a row's worth of a usual one is added.
        return float(np.sqrt((squares + (spare < 3) * 0.1**2) / max(spare, 1)) + _FINEST_NOISE)

    starts = _starts(curves, aim, box, ordinary, rng)[:, owners]
    free = box[:, owners]
    noise = 1.0
    if aim.has_unknown_scale:
        noise = float(np.nanmin([*map(scatter, starts), 1]))
        for _ in range(2):
            starts, squares = fitted(starts, noise, free)
            starts = starts[np.argsort(squares)[: _STARTS // 3]]
            noise = scatter(starts[0])
        noise = noise if scene.link == "identity" else max(noise, 1)
    starts, squares = fitted(starts, noise, free)
    if not np.isfinite(squares.min()):
        return np.zeros((0, len(counts)))
    best = starts[squares.argmin()]
    shifts = rng.standard_normal((_REPLICATES // 2, len(aim.places)))
    free = np.array([np.minimum(free[0], best), np.maximum(free[1], best)])
    width = np.ptp(free, axis=0)
    found, _ = fitted(np.tile(best, (_REPLICATES, 1)), noise, free, np.vstack([shifts, -shifts]))
    firsts = np.cumsum(counts) - counts
    return np.concatenate([found[:, firsts + label % np.array(counts)] for label in range(max(counts))])


def _starts(
    curves: FormulaCurves, aim: Aim, box: Floats, ordinary: Floats, rng: np.random.Generator
) -> Floats:
    """The most promising within the box, and as many from anywhere."""
    inside = np.concatenate([ordinary, rng.uniform(box[0], box[1], (_CANDIDATES // 2, box.shape[1]))])
    found = []
    for pool in (np.clip(inside, *curves.bounds), curves.candidates(_CANDIDATES, rng)):
        [projected] = curves.projected(pool, aim.places, aim.rough[None], aim.weights)
        tried = np.concatenate([projected, pool]) if len(aim.places) <= pool.shape[1] else projected
        squares = np.sum(aim.residuals(curves.values(tried, aim.places)) ** 2, axis=1)
        found.append(tried[np.argsort(np.where(curves.defined(tried), squares, np.inf))[: _STARTS // 2]])
    return np.concatenate(found)
