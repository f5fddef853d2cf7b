"""What a column's values suggest: that someone set them, in what steps, and whether the output follows."""

import numpy as np
import pandas as pd
import scipy

from ..arrays import Floats
from ..tables import Column

_SAMPLED_ROWS = 5_000
_MOST_BINS = 12
# The level at which a column that could be a mere numbering is taken for a group.
_SIGNIFICANCE = 0.005


def sampled(column: Column) -> Floats:
    """Its numbers, or its labels' codes, in the same few thousand rows at each call. A gap is NaN."""
    codes = column.codes
    if len(codes) > _SAMPLED_ROWS:
        codes = codes[np.sort(np.random.default_rng(0).choice(len(codes), _SAMPLED_ROWS, replace=False))]
    values = np.arange(len(column.values)) if column.kind == "category" else column.numbers
    return np.asarray(np.append(np.where(np.isfinite(values), values, np.nan), np.nan)[codes])


def is_log_spaced(values: Floats) -> bool:
    """Whether the distinct values lie far more evenly on a log axis than on a linear one. 0 may be one."""
    levels = np.unique(values[np.isfinite(values)])
    positive = levels[levels > 0]
    # A few levels were chosen, as 1, 2, 4 and 8 are. Many were observed, and have to span more.
    least_ratio = 8 if len(positive) <= _MOST_BINS else 50
    if len(positive) < 3 or levels[0] < 0 or positive[-1] < least_ratio * positive[0]:
        return False
    return _unevenness(positive) > max(0.2, 2 * _unevenness(np.log(positive)))


def _unevenness(levels: Floats) -> float:
    """The furthest that one of these ascending values is from an even grid, as a share of their span."""
    return float(np.abs((levels - levels[0]) / np.ptp(levels) - np.linspace(0, 1, len(levels))).max())


def is_designed(values: Floats) -> bool:
    """Whether they look set, not measured: levels that recur equally often, or that go in even steps."""
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(levels) < 3 or counts.max() > 1.5 * np.median(counts) or counts.min() < np.median(counts) / 2:
        return False
    if np.median(counts) >= 2:
        return True
    positive = levels[levels > 0]
    in_order = is_sorted(values) and len(positive) >= 4
    return in_order and min(_unevenness(levels), _unevenness(np.log(positive)) / 3) < 0.01


def is_sorted(values: Floats) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    return len(steps) >= 4 and bool(np.all(steps >= 0) or np.all(steps <= 0))


def is_numbering(values: Floats) -> bool:
    """Whether the distinct values are 1, 2, 3 and so on, or 0, 1, 2."""
    levels = np.unique(values[~np.isnan(values)])
    return len(levels) > 1 and levels[0] in (0, 1) and bool(np.all(np.diff(levels) == 1))


def are_crossed(first: Floats, second: Floats) -> bool:
    """Whether nearly every pair of their values occurs, as in an experiment with two factors."""
    pairs, firsts, seconds = _distinct(first, second)
    return pairs >= 0.85 * firsts * seconds > 0


def are_aliases(first: Floats, second: Floats) -> bool:
    """Whether each tells the other, as a label and its code do."""
    return len(set(_distinct(first, second))) == 1


def _distinct(first: Floats, second: Floats) -> tuple[int, int, int]:
    """How many different pairs there are, and how many values of each."""
    first, second = _complete(first, second)
    return len(np.unique(first + 1j * second)), len(np.unique(first)), len(np.unique(second))


def explained(y: Floats, x: Floats) -> float:
    """How closely `y` follows `x`, from 0 to 1: η² by bins of x, or Spearman's ρ² if more. Both adjusted."""
    y, x = _complete(y, x)
    rows = len(y)
    if rows < 5 or not y.var() or not x.var():
        return 0.0
    residuals, bins = _centred(y, _bins(x, rows // 3))
    ranks = pd.DataFrame({"y": y, "x": x}).rank().to_numpy()
    left = (residuals.var() / y.var() / (rows - bins), (1 - np.corrcoef(*ranks.T)[0, 1] ** 2) / (rows - 2))
    return max(0.0, float(1 - min(left) * (rows - 1)))


def shifts(y: Floats, x: Floats, group: Floats) -> bool:
    """Whether `y` differs by `group` at the same `x`, by the F test of a two-way analysis of variance."""
    y, x, group = _complete(y, x, group)
    if len(y) < 6:
        return False
    within, bins = _centred(y, _bins(x, len(x) // 2))
    residuals, groups = _centred(within, group)
    freedom = len(y) - bins - groups + 1
    if groups < 2 or freedom < 1 or not residuals.var():
        return groups > 1 and bool(within.var() > residuals.var())
    ratio = (within.var() / residuals.var() - 1) * freedom / (groups - 1)
    return bool(scipy.special.fdtrc(groups - 1, freedom, ratio) < _SIGNIFICANCE)


def _complete(*columns: Floats) -> list[Floats]:
    known = ~np.isnan(columns).any(axis=0)
    return [column[known] for column in columns]


def _bins(x: Floats, most: int) -> Floats:
    """A label for each value: itself if they recur, or else which of some equal shares it is in."""
    if len(np.unique(x)) <= most:
        return x
    return np.searchsorted(np.quantile(x, np.linspace(0, 1, min(most, _MOST_BINS) + 1)[1:-1]), x)


def _centred(y: Floats, labels: Floats) -> tuple[Floats, int]:
    """`y` less its mean for each label, and the number of labels."""
    _, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return y - (np.bincount(codes, y) / counts)[codes], len(counts)
