"""Which method fits a scene, and why."""

from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

from ..likelihoods import likelihood_of
from ..scene import Scene

Method: TypeAlias = Literal["hmc", "vi", "map"]

NAMES = {"hmc": "HMC", "vi": "variational inference", "map": "MAP"}
# Up to here HMC converges in about a minute.
_HMC_CONDENSED_ROWS = 20_000
_HMC_ROWS_ON_THE_PAD = 5_000
_HMC_FEATURES = 24
_HMC_TABLE_WORK = 4e6
_HMC_ROWS_OF_A_FORMULA = 10_000


class Choice(NamedTuple):
    method: Method
    reason: str


def choose(scene: Scene, rows: int) -> Choice:
    """The method that the scene asks for, or else HMC where it is quick on so many rows, or else MAP."""
    if scene.inference.method != "auto":
        return Choice(scene.inference.method, "as the scene asks")
    condenses = len(scene.features) == 1 and likelihood_of(scene).condenses and scene.model is None
    quick = rows <= (_HMC_CONDENSED_ROWS if condenses else _HMC_ROWS_ON_THE_PAD)
    if not scene.sketchable:
        quick &= len(scene.features) <= _HMC_FEATURES and gradient_work(scene, rows) <= _HMC_TABLE_WORK
    if not rows or quick or (scene.model is not None and rows <= _HMC_ROWS_OF_A_FORMULA):
        return Choice("hmc", "the default, where the data are few enough")
    return Choice("map", f"chosen as HMC would be slow on {rows:,} rows of {len(scene.inputs)} input(s)")


def gradient_work(scene: Scene, rows: int) -> float:
    """A network's, in products. A unit's activation costs about as much as eight weights."""
    widths = [len(scene.features), *scene.network.hidden, 1]
    return rows * sum((fan_in + 9) * fan_out for fan_in, fan_out in pairwise(widths))


def prior_method(scene: Scene, method: Method, rows: int) -> Method:
    """A prior's mode is the zero function, which says nothing, so MAP leaves the prior to another method."""
    if any(belief.probability and belief.imposed for belief in scene.beliefs):
        return "hmc"  # odds cannot be set by an approximation
    if scene.model is not None:
        return "hmc"  # which is quick there, and named priors are fitted to its draws
    if method != "map":
        return method
    return "hmc" if scene.sketchable or not rows else "vi"
