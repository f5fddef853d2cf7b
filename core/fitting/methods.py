"""Which method fits a scene, and why."""

from typing import Literal, NamedTuple, TypeAlias

from ..likelihoods import likelihood_of
from ..models.kind import model_kind
from ..scene import Scene

Method: TypeAlias = Literal["hmc", "vi", "map"]

NAMES = {"hmc": "HMC", "vi": "variational inference", "map": "MAP"}
# Up to here HMC converges in about a minute.
_HMC_CONDENSED_ROWS = 20_000
_HMC_ROWS_ON_THE_PAD = 5_000
_HMC_FEATURES = 24
_HMC_TABLE_WORK = 4e6
_HMC_ROWS_IN_LOW_DIMENSION = 10_000


class Choice(NamedTuple):
    method: Method
    reason: str


def choose(scene: Scene, rows: int) -> Choice:
    """The method that the scene asks for, or else HMC where it is quick on so many rows, or else MAP."""
    if scene.inference.method != "auto":
        return Choice(scene.inference.method, "as the scene asks")
    condenses = len(scene.features) == 1 and likelihood_of(scene).condenses
    quick = rows <= (_HMC_CONDENSED_ROWS if condenses else _HMC_ROWS_ON_THE_PAD)
    if not scene.sketchable:
        quick &= len(scene.features) <= _HMC_FEATURES and gradient_work(scene, rows) <= _HMC_TABLE_WORK
    if model_kind(scene).low_dimensional:
        quick = rows <= _HMC_ROWS_IN_LOW_DIMENSION
    if not rows or quick:
        return Choice("hmc", "the default, where the data are few enough")
    return Choice("map", f"chosen as HMC would be slow on {rows:,} rows of {len(scene.inputs)} input(s)")


def gradient_work(scene: Scene, rows: int) -> float:
    """Roughly the products in one gradient of the log likelihood."""
    return rows * model_kind(scene).work(len(scene.features))


def prior_method(scene: Scene, method: Method, rows: int) -> Method:
    """A prior's mode is the zero function, which says nothing, so MAP leaves the prior to another method."""
    if any(belief.probability and belief.imposed for belief in scene.beliefs):
        return "hmc"  # odds cannot be set by an approximation
    if model_kind(scene).low_dimensional:
        return "hmc"  # which is quick there, and named priors are fitted to its draws
    if method != "map":
        return method
    return "hmc" if scene.sketchable or not rows else "vi"
