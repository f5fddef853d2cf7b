"""Method selection: whether HMC, VI or MAP fits a scene, and why.

HMC is taken wherever it settles in about a minute. The size of the table tells most of that. The rest depends
on the rows' noise, which only warm-up shows, so a costly table first gets a pilot: HMC on the rows alone.
"""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ..likelihoods import likelihood_of
from ..models.family import FunctionFamily
from ..models.kind import model_kind
from ..scene import Rows, Scene

Method: TypeAlias = Literal["hmc", "vi", "map"]

NAMES = {"hmc": "HMC", "vi": "variational inference", "map": "MAP"}
_CONDENSED_ROWS = 20_000
_ROWS = 5_000
_ROWS_IN_LOW_DIMENSION = 10_000
_FEATURES = 24
# In products. Of a gradient: below the first HMC is always quick, and above the second never.
_QUICK_WORK = 350_000
_MOST_WORK = 4e6
_TRAJECTORY_WORK = 80e6
_ROWS_A_WEIGHT = 4  # with fewer, a best fit follows their noise


class Choice(NamedTuple):
    method: Method
    reason: str


def choose(scene: Scene, rows: int) -> Choice:
    """The method that the scene asks for, or else HMC where it is quick on so many rows, or else MAP."""
    if scene.inference.method != "auto":
        return Choice(scene.inference.method, "as the scene asks")
    condenses = len(scene.features) == 1 and likelihood_of(scene).condenses
    quick = rows <= (_CONDENSED_ROWS if condenses else _ROWS)
    if not scene.sketchable:
        quick &= len(scene.features) <= _FEATURES and _gradient_work(scene, rows) <= _MOST_WORK
    if model_kind(scene).low_dimensional:
        quick = rows <= _ROWS_IN_LOW_DIMENSION
    if not rows or quick:
        return Choice("hmc", "the default, where the data are few enough")
    return Choice("map", f"chosen as HMC would be slow on {rows:,} rows of {len(scene.inputs)} input(s)")


def needs_pilot(scene: Scene, rows: int) -> bool:
    """Whether a choice of HMC has yet to be borne out by warm-up."""
    if scene.inference.method != "auto" or scene.inference.recipe == "paper" or scene.sketchable:
        return False
    return not model_kind(scene).low_dimensional and _gradient_work(scene, rows) >= _QUICK_WORK


def after_pilot(scene: Scene, rows: int, leapfrog_steps: int) -> Choice | None:
    """MAP, if trajectories of so many steps are too slow. None if HMC goes on."""
    if leapfrog_steps * _gradient_work(scene, rows) <= _TRAJECTORY_WORK:
        return None
    return Choice(
        "map", f"chosen as HMC would take {leapfrog_steps} steps for each draw on these {rows:,} rows"
    )


def prior_method(scene: Scene, method: Method, rows: int) -> Method:
    """A prior's mode is the zero function, which says nothing, so MAP leaves the prior to another method."""
    if any(belief.probability and belief.imposed for belief in scene.beliefs):
        return "hmc"  # odds cannot be set by an approximation
    if model_kind(scene).low_dimensional:
        return "hmc"  # which is quick there, and named priors are fitted to its draws
    if method != "map":
        return method
    return "hmc" if scene.sketchable or not rows else "vi"


def answers_by_hmc(scene: Scene, data: Rows, family: FunctionFamily) -> bool:
    """Whether the draws that a best fit lacks come from HMC, and not from Laplace's approximation."""
    rows = len(data)
    if model_kind(scene).low_dimensional:
        return rows <= _ROWS_IN_LOW_DIMENSION
    if likelihood_of(scene).condenses:  # rows at one place count as one
        rows = len(np.unique(data.compact, axis=0))
    overfits = len(data) < _ROWS_A_WEIGHT * family.size
    return _gradient_work(scene, rows) <= (_MOST_WORK if overfits else _QUICK_WORK)


def _gradient_work(scene: Scene, rows: int) -> float:
    """Roughly the products in one gradient of the log likelihood."""
    return rows * model_kind(scene).work(len(scene.features))
