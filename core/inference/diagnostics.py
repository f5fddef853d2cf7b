"""The chains' trace, and whether they have converged: by ArviZ's rank-normalised R-hat and bulk and tail ESS.

They are judged on quantities such as a function's values at probes, as a network's weights have symmetries.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import scipy
from scipy.special import ndtri

from .. import thresholds
from ..arrays import Floats, Mask

_TAILS = (0.05, 0.95)
_NO_RHAT = 99.0  # of chains that never moved, which is a failure, and has to be a number that JSON can hold
_VALUES_AT_ONCE = 5_000  # between two pauses
_OBSERVED_AT_ONCE = 8  # iterations, which cost about as much as one


@dataclass(frozen=True)
class Diagnostics:
    rhat: float  # the worst over the probes of the rank-normalised and the folded split R-hat
    ess: float  # the smallest bulk effective sample size
    acceptance: float
    divergent: float  # as a fraction of the transitions
    worst_probe: int
    tail_ess: float = 0.0  # the smallest, of the 5% and 95% quantiles
    # The slowest probe's expected squared jump distance, in its variances: 2 for independent draws.
    jump: float = 0.0
    # Before its budget was spent: as that could not have been enough, or as the rest of the run had failed.
    stopped: Literal["hopeless", "hurried"] | None = None

    @property
    def converged(self) -> bool:
        """Stan's standard: Vehtari and others (2021), and no divergence."""
        enough = min(self.ess, self.tail_ess) >= thresholds.ESS
        return self.rhat < thresholds.RHAT and enough and not self.divergent

    @property
    def usable(self) -> bool:
        """Good enough to look at, though not to quote."""
        mixed = self.rhat < thresholds.USABLE_RHAT and self.ess >= thresholds.USABLE_ESS
        return mixed and self.divergent < thresholds.USABLE_DIVERGENT

    def shortfall(self, wanted_ess: float) -> float:
        """About how many times as long the chains have to be."""
        by_ess = max(wanted_ess / max(self.ess, 1), thresholds.ESS / max(self.tail_ess, 1))
        return max(by_ess, (self.rhat - 1) / (thresholds.RHAT - 1))

    def is_hopeless(self, iterations: int, budget: int, chains: int) -> bool:
        """Whether a budget of so many iterations would leave the ESS far too small.

        Chains that hardly move have an ESS of about their number however short they are, which flatters
        them. But no reversible chain gains more than jump / (4 − jump) from an iteration.
        """
        rate = min(self.ess / iterations, chains * self.jump / max(4 - self.jump, 1))
        return rate * budget < thresholds.HOPELESS_ESS


# It pauses between probes, as ArviZ can take long over chains that are long and stuck.
Diagnosing: TypeAlias = Generator[None, None, Diagnostics]


def diagnose(values: Floats, acceptance: float, divergent: float) -> Diagnostics:
    """R-hat and ESS, each of the probe at which it is worst.

    Args:
        values: (chains, iterations, probes), before any thinning.
        acceptance: The mean acceptance rate, which is passed on.
        divergent: The share of the transitions that diverged, likewise.
    """
    return _finished(_diagnosing(values, acceptance, divergent, until_failure=False))


def can_be_judged(chains: int, length: int) -> bool:
    """Whether so many thinned draws can be held to the standard themselves."""
    return length >= thresholds.JUDGED_LENGTH and chains * length >= thresholds.JUDGED_DRAWS


def with_kept(whole: Diagnostics, values: Floats) -> Diagnostics:
    """The diagnostics of whole chains, made worse if the draws that are handed on fail.

    Args:
        whole: Those diagnostics.
        values: The draws that are handed on, (chains, draws, quantities).
    """
    return _finished(judging_kept(whole, values))


def judging_kept(whole: Diagnostics, values: Floats) -> Diagnosing:
    """`with_kept`, with pauses. It ends with the first quantities that fail."""
    varying = np.isfinite(values).all(axis=(0, 1)) & (values != values[0, 0]).any(axis=(0, 1))
    if not varying.any():
        return whole
    kept = yield from _diagnosing(values[..., varying], whole.acceptance, 0.0, until_failure=True)
    return whole if kept.converged else replace(whole, rhat=kept.rhat, ess=kept.ess, tail_ess=kept.tail_ess)


def _diagnosing(values: Floats, acceptance: float, divergent: float, *, until_failure: bool) -> Diagnosing:
    """A few probes at a time, beginning with the slowest. They lie far apart, as neighbours fail together."""
    found = Diagnostics(_NO_RHAT, 0.0, acceptance, divergent, 0)
    if values.shape[1] < 4:
        return found
    probes = np.moveaxis(values, 2, 0).astype(float)
    probes[~np.isfinite(probes).all(axis=(1, 2))] = 0
    with np.errstate(all="ignore"):
        jumps = np.nan_to_num(np.mean(np.diff(probes) ** 2, axis=(1, 2)) / probes.var(axis=(1, 2)))
    rhat = np.zeros(len(probes))
    sizes = np.full((2, len(probes)), np.inf)
    parts = min(len(probes), -(-probes.size // _VALUES_AT_ONCE))
    for part in range(parts):
        if part:
            yield
        some = slice((jumps.argmin() + part) % parts, None, parts)
        rhat[some], sizes[0, some], sizes[1, some] = _rhat_and_ess(probes[some])
        bulk, tail = np.nan_to_num(np.where(rhat < _NO_RHAT, sizes, 0)).min(axis=1).tolist()
        worst = int(rhat.argmax())
        found = Diagnostics(float(rhat[worst]), bulk, acceptance, divergent, worst, tail, float(jumps.min()))
        if until_failure and not found.converged:
            break
    return found


def _rhat_and_ess(probes: Floats) -> tuple[Floats, Floats, Floats]:
    """R-hat, bulk ESS and tail ESS for each of (probes, chains, iterations).

    ArviZ's own methods "rank", "bulk" and "tail" give the same, but sort each probe by itself, five times
    over, which would slow a whole run by a tenth.
    """
    from arviz_stats.base import array_stats  # slow to load, so the first samples do not wait for it

    half = probes.shape[2] // 2
    even = np.concatenate([probes[..., :half], probes[..., -half:]], axis=2)
    both = np.stack([even, np.abs(even - np.median(even, axis=(1, 2), keepdims=True))])
    ranks = scipy.stats.rankdata(both.reshape(2, len(probes), -1), axis=2)
    scores = ndtri((ranks - 3 / 8) / (even[0].size + 1 / 4)).reshape(both.shape)
    with np.errstate(all="ignore"):
        rhat = np.fmin(array_stats.rhat(scores, method="split").max(axis=0), _NO_RHAT)
        below = probes <= np.quantile(probes, _TAILS, axis=(1, 2), keepdims=True)
        tail = array_stats.ess(below, method="mean").min(axis=0)
        return rhat, array_stats.ess(scores[0], method="mean"), tail


def _finished(steps: Diagnosing) -> Diagnostics:
    try:
        while True:
            next(steps)
    except StopIteration as end:
        found: Diagnostics = end.value
        return found


class Draw(NamedTuple):
    """One of every chain."""

    positions: Floats  # (chains, size)
    acceptance: Floats  # (chains,)
    divergent: Mask  # (chains,)


class History(NamedTuple):
    """One entry for each iteration."""

    values: list[Floats]  # (chains, probes)
    acceptance: list[Floats]  # (chains,)
    divergent: list[Mask]  # (chains,)


def thinned(iterations: list[Floats], length: int) -> Floats:
    """Up to `length` evenly spaced iterations, each (chains, …), as (chains, length, …)."""
    kept = np.linspace(0, len(iterations) - 1, min(len(iterations), length)).astype(int)
    return np.stack([iterations[index] for index in kept], axis=1)


class Trace:
    """What chains leave behind: every value at the probes, and a bounded number of positions.

    Args:
        keep: How many positions of each chain are wanted at the end.
        observe: From positions (count, size) to the values at the probes, (count, probes).
    """

    def __init__(self, keep: int, observe: Callable[[Floats], Floats]) -> None:
        self._keep = keep
        self._observe = observe
        self._unobserved: list[Draw] = []
        self._stride = 1
        self._positions: list[Floats] = []
        self._history = History([], [], [])

    def __len__(self) -> int:
        return len(self._history.values) + len(self._unobserved)

    def add(self, draw: Draw) -> None:
        """Records an iteration. Positions are thinned by half whenever they reach twice `keep`."""
        if len(self) % self._stride == 0:
            self._positions.append(draw.positions)
        if len(self._positions) > 2 * self._keep:
            self._positions = self._positions[::2]
            self._stride *= 2
        self._unobserved.append(draw)
        if len(self._unobserved) == _OBSERVED_AT_ONCE:
            self._catch_up()

    def positions(self) -> list[Floats]:
        """Evenly spaced iterations, each (chains, size): all so far, or between `keep` and twice as many."""
        return list(self._positions)

    def history(self) -> History:
        """A copy that later iterations leave alone. It may lack the last few, until they are diagnosed."""
        values, acceptance, divergent = self._history
        return History(list(values), list(acceptance), list(divergent))

    def diagnosing(self, *, until_failure: bool) -> Diagnosing:
        """Over all iterations so far: at every probe, or for less work only until some have failed."""
        self._catch_up()
        values, acceptance, divergent = self._history
        rates = float(np.mean(acceptance)), float(np.mean(divergent))
        return _diagnosing(np.stack(values, axis=1), *rates, until_failure=until_failure)

    def _catch_up(self) -> None:
        if not (draws := self._unobserved):
            return
        values = self._observe(np.concatenate([draw.positions for draw in draws]))
        self._history.values.extend(np.split(values, len(draws)))
        self._history.acceptance.extend(draw.acceptance for draw in draws)
        self._history.divergent.extend(draw.divergent for draw in draws)
        self._unobserved = []
