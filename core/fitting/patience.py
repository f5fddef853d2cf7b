"""Whether HMC would settle on a table in about a minute. That depends on its noise, which only warm-up shows.

The fit to the rows alone decides, so that no belief changes the method.
"""

import threading
from collections.abc import Generator, Iterator

from cachetools import LRUCache

from .draws import Draws
from .fit import fit
from .kept_fits import rows_key
from .methods import Choice, gradient_work
from .model import Model
from .pooling import pool
from .result import Result
from .workers import worker

# In the units of `gradient_work`: for a gradient, below which HMC always goes on, and for a trajectory.
_SMALL = 350_000
_MOST_WORK = 80e6

_steps: LRUCache[bytes, int] = LRUCache(256)
_lock = threading.Lock()


def fit_table(model: Model) -> Iterator[Result]:
    """The snapshots of HMC, or of MAP from where HMC turns out to be too slow."""
    scene = model.scene
    work = gradient_work(scene, len(model.data))
    run = pool if scene.experts else fit
    snapshots: Iterator[Result] = run(model, lambda: "posterior")
    chosen = scene.inference.method != "auto" or scene.inference.leapfrog_steps or model.low_dimensional
    if not (chosen or scene.sketchable or model.method != "hmc" or work < _SMALL):
        steps = yield from _steps_needed(model, snapshots)
        if steps * work > _MOST_WORK:
            reason = f"chosen as HMC would take {steps} steps for each draw on these {len(model.data):,} rows"
            snapshots = run(model.approximated(Choice("map", reason)), lambda: "posterior")
    yield from snapshots


def _steps_needed(model: Model, snapshots: Iterator[Result]) -> Generator[Result, None, int]:
    key = rows_key(model) or b""
    with _lock:
        known = _steps.get(key) if key else None
    if known is not None:
        return known
    result = next(snapshots)
    # Without beliefs the run itself is that fit.
    pilot = worker(model, "data_alone", "hmc") if model.has_beliefs else None
    while not _is_tuned(draws := pilot.draws() if pilot else result.fitted["posterior"]):
        yield result
        if pilot:
            pilot.advance()
        else:
            result = next(snapshots)
    with _lock:
        _steps[key] = draws.leapfrog_steps or 0
    return draws.leapfrog_steps or 0


def _is_tuned(draws: Draws) -> bool:
    return draws.phase in ("sampling", "done")
