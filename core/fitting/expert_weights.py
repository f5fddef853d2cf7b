"""The experts' weights given the rows: each one's stated weight times their evidence.

Every expert's prior is the same free prior times a factor exp(−U). So their evidences, or marginal
likelihoods, are in proportion to  E[exp(−U) | rows] / E[exp(−U)],  with both means under the free model.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from .draws import Draws
from .laplace import Linearised
from .result import Result
from .tempering import Tempering
from .uncertainty import of_family, without_beliefs
from .workers import with_stiffened

_STREAM = 102
_FREE_VALUES = 4_000_000  # in the free prior's draws, which are exact and cheap
_MOST_FREE_DRAWS = 16_000
_NEGLIGIBLE = 9.0  # nats below the best expert
_MOST_STAGES = 80


class Weights(NamedTuple):
    shares: dict[str, float]
    settled: bool


def updated_weights(stated: dict[str, float], runs: dict[str, Result]) -> Generator[None, None, Weights]:
    """From the experts' finished runs, each with a posterior. None between its steps."""
    names = [name for name, share in stated.items() if share]
    if len(names) == 1 or not any(runs[name].model.has_beliefs for name in names):
        return Weights(stated, settled=True)
    fits = [alone for name in names if (alone := runs[name].data_alone)]
    if fits[0].method != "hmc":
        fits = [(yield from without_beliefs(fits[0]))]
    fits = [each for each in fits if each.usable] or fits
    settled = fits[0].usable
    offsets = {}
    given_rows = {}
    for name in names:
        before, given_rows[name] = _temperings(runs[name], fits)
        while not before.done and before.stages < _MOST_STAGES:
            yield from before.advance()
        offsets[name] = np.log(stated[name]) - before.log_mean
        settled &= before.done

    def log_weight(name: str) -> float:
        return float(offsets[name] + given_rows[name].log_mean)

    # A weight only falls as its beliefs come in, so one that is far behind a finished one can be dropped.
    while True:
        best = max((log_weight(name) for name in names if given_rows[name].done), default=-np.inf)
        left = [name for name in names if log_weight(name) > best - _NEGLIGIBLE]
        unfinished = [name for name in left if not given_rows[name].done]
        next_up = given_rows[max(unfinished, key=log_weight)] if unfinished else None
        if next_up is None or next_up.stages >= _MOST_STAGES:
            break
        yield from next_up.advance()
    shares = dict(zip(left, softmax([log_weight(name) for name in left]).tolist(), strict=True))
    return Weights(dict.fromkeys(stated, 0.0) | shares, settled and not unfinished)


def _temperings(run: Result, fits: list[Draws]) -> tuple[Tempering, Tempering]:
    """Of an expert's beliefs: from the free prior, and from these draws given the rows."""
    model = with_stiffened(run.model, run.fitted["posterior"].stiffened)
    rng = np.random.default_rng([model.scene.seed, _STREAM])
    count = int(np.clip(_FREE_VALUES // model.architecture.size, 1, _MOST_FREE_DRAWS))
    before = Tempering(model, model.free_positions(rng, count), run.tilts, rng, data=False)
    if isinstance(family := fits[0].model.family, Linearised):
        linear = of_family(model, family)
        return before, Tempering(linear, linear.free_positions(rng, count), run.tilts, rng, data=False)
    positions = np.concatenate([positions for each in fits for positions in each.iterations])
    return before, Tempering(model, positions, run.tilts, rng, data=True)
