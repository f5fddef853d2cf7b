"""The chains' trace, and whether they have converged: by ArviZ's rank-normalised R-hat and bulk and tail ESS.

They are judged on quantities such as a function's values at probes, as a network's weights have symmetries.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from threading import Thread
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import scipy
from scipy.special import ndtri

from .. import thresholds
from ..arrays import Floats, Mask

_TAILS = (0.05, 0.95)
_NO_RHAT = 99.0  # of chains that never moved, which is a failure, and has to be a number that JSON can hold
_VALUES_AT_ONCE = 10_000  # between two pauses
_SUSPECTS = 3
_OBSERVED_AT_ONCE = (8, 32)  # iterations, at first and later. They cost little more than one
_SPARE_VALUES = 1_000_000  # of positions, which may be held to give more ways to thin them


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


# It pauses between probes, as chains may be long.
Diagnosing: TypeAlias = Generator[None, None, Diagnostics]
# How far a check goes: through all probes, up to the first that fails, or at most through the likeliest to.
Extent: TypeAlias = Literal["all", "until failure", "suspects"]


@cache
def load_arviz() -> None:
    """Begins its slow import, which can then go on while the sampler is compiled."""
    Thread(target=import_module, args=["arviz_stats.base"]).start()


def diagnose(values: Floats, acceptance: float, divergent: float) -> Diagnostics:
    """R-hat and ESS, each of the probe at which it is worst.

    Args:
        values: (chains, iterations, probes), before any thinning.
        acceptance: The mean acceptance rate, which is passed on.
        divergent: The share of the transitions that diverged, likewise.
    """
    return _finished(_diagnosing(values, acceptance, divergent, "all"))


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
    """`with_kept`, with pauses. It ends with the first quantity that fails."""
    varying = np.isfinite(values).all(axis=(0, 1)) & (values != values[0, 0]).any(axis=(0, 1))
    if not varying.any():
        return whole
    kept = yield from _diagnosing(values[..., varying], whole.acceptance, 0.0, "until failure")
    return whole if kept.converged else replace(whole, rhat=kept.rhat, ess=kept.ess, tail_ess=kept.tail_ess)


def _diagnosing(values: Floats, acceptance: float, divergent: float, extent: Extent) -> Diagnosing:
    """ArviZ takes a while for each probe, so it is asked in the order that finds a failure soonest."""
    from arviz_stats.base import array_stats  # see `load_arviz`

    found = Diagnostics(_NO_RHAT, 0.0, acceptance, divergent, 0)
    if values.shape[1] < 4:
        return found
    probes = np.array(np.moveaxis(values, 2, 0), dtype=float, order="C")
    probes[~np.isfinite(probes).all(axis=(1, 2))] = 0
    jumps, order = _screened(probes)
    found = replace(found, rhat=0.0, ess=np.inf, tail_ess=np.inf, jump=float(jumps.min()))

    # Even a check that fails has to tell how far off the end is. For that the slowest probe goes first.
    slowest = int(jumps.argmin())
    order = [slowest, *(probe for probe in order if probe != slowest)]
    at_once = _VALUES_AT_ONCE // probes[0].size + 1
    groups = np.split(order, range(1 + _SUSPECTS, len(order), at_once))
    for group in groups[: 1 if extent == "suspects" else None]:
        some = probes[group]
        # ArviZ's own methods "rank", "bulk" and "tail" are these, but sort each probe five times.
        half = some.shape[2] // 2
        scores = normal_scores(np.concatenate([some[..., :half], some[..., -half:]], axis=2))
        below = some <= np.quantile(some, _TAILS, axis=(1, 2), keepdims=True)
        with np.errstate(all="ignore"):
            rhat = np.fmin(array_stats.rhat(scores, method="split").max(axis=0), _NO_RHAT)
            sizes = np.vstack([array_stats.ess(each, method="mean") for each in (scores[0], below)])
        bulk, *tails = np.nan_to_num(np.where(rhat < _NO_RHAT, sizes, 0)).min(axis=1).tolist()
        found = replace(found, ess=min(found.ess, bulk), tail_ess=min(found.tail_ess, *tails))
        if rhat.max() > found.rhat:
            found = replace(found, rhat=float(rhat.max()), worst_probe=int(group[rhat.argmax()]))
        if extent != "all" and not found.converged:
            break
        yield
    return found


def normal_scores(probes: Floats) -> Floats:
    """Of the values (probes, chains, iterations), and of their distances from the median: (2, …)."""
    both = np.stack([probes, np.abs(probes - np.median(probes, axis=(1, 2), keepdims=True))])
    ranks = scipy.stats.rankdata(both.reshape(2, len(probes), -1), axis=2)
    return np.asarray(ndtri((ranks - 3 / 8) / (probes[0].size + 1 / 4)).reshape(both.shape))


def _screened(probes: Floats) -> tuple[Floats, list[int]]:
    """Each probe's `jump`, and the distinct probes, those first whose half chains differ most."""
    half = probes.shape[2] // 2
    with np.errstate(all="ignore"):
        centred = probes - probes.mean(axis=(1, 2), keepdims=True)
        jumps = np.nan_to_num(np.mean(np.diff(probes) ** 2, axis=(1, 2)) / probes.var(axis=(1, 2)))
        # In place, and in spread.
        both = np.stack([centred, np.sqrt(np.abs(centred))])[..., : 2 * half]
        means = both.reshape(2, len(probes), -1, half).mean(axis=3)
        suspicion = np.max(means.var(axis=2) / both.var(axis=(2, 3)), axis=0)
    order = np.argsort(-np.nan_to_num(suspicion, nan=np.inf), kind="stable").tolist()
    distinct: dict[bytes, int] = {}
    for probe in order:
        distinct.setdefault(probes[probe].tobytes(), probe)
    return jumps, list(distinct.values())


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
        """Records an iteration. Positions are thinned by half whenever they are too many."""
        if len(self) % self._stride == 0:
            self._positions.append(draw.positions)
        if len(self._positions) > max(
            2 * self._keep, min(4 * self._keep, _SPARE_VALUES // draw.positions.size)
        ):
            self._positions = self._positions[::2]
            self._stride *= 2
        self._unobserved.append(draw)
        first, later = _OBSERVED_AT_ONCE
        if len(self._unobserved) >= (first if len(self._history.values) < later else later):
            self._catch_up()

    def positions(self) -> list[Floats]:
        """Evenly spaced iterations, each (chains, size): all so far, or at least `keep`."""
        return list(self._positions)

    def history(self) -> History:
        """A copy that later iterations leave alone. It may lack the last few, until they are diagnosed."""
        values, acceptance, divergent = self._history
        return History(list(values), list(acceptance), list(divergent))

    def diagnosing(self, extent: Extent) -> Diagnosing:
        """Over all iterations so far."""
        self._catch_up()
        values, acceptance, divergent = self._history
        rates = float(np.mean(acceptance)), float(np.mean(divergent))
        return _diagnosing(np.stack(values, axis=1), *rates, extent)

    def _catch_up(self) -> None:
        if not (draws := self._unobserved):
            return
        values = self._observe(np.concatenate([draw.positions for draw in draws]))
        self._history.values.extend(np.split(values, len(draws)))
        self._history.acceptance.extend(draw.acceptance for draw in draws)
        self._history.divergent.extend(draw.divergent for draw in draws)
        self._unobserved = []
