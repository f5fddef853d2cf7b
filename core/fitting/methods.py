"""Method selection: whether HMC, Laplace's approximation, VI or MAP fits a scene, and why.

Unless the scene states VI or MAP, the posterior is draws that carry its uncertainty: HMC's wherever that
settles in about a minute whatever the rows' noise, and otherwise Laplace's.
"""

from typing import Literal, NamedTuple, TypeAlias

from ..models.kind import model_kind
from ..scene import Scene

Method: TypeAlias = Literal["hmc", "laplace", "vi", "map"]

NAMES = {
    "hmc": "HMC",
    "laplace": "Laplace's approximation",
    "vi": "variational inference",
    "map": "MAP",
    "importance": "importance sampling",
}
# The products in one gradient up to which HMC is taken. Whitening keeps trajectories short on the pad alone.
_WORK_ON_THE_PAD = 1_300_000
_WORK = 500_000


class Choice(NamedTuple):
    method: Method
    reason: str


def choose(scene: Scene, rows: int) -> Choice:
    """The method that the scene asks for, or else the `automatic` one."""
    if scene.inference.method != "auto":
        return Choice(scene.inference.method, "as the scene asks")
    return automatic(scene, rows)


def automatic(scene: Scene, rows: int) -> Choice:
    """HMC, unless a nonparametric model has too many rows for it, and no subjects."""
    kind = model_kind(scene)
    most = _WORK_ON_THE_PAD if scene.sketchable else _WORK
    if not kind.nonparametric or scene.subjects or rows * kind.work(len(scene.features)) <= most:
        return Choice("hmc", "the default")
    return Choice("laplace", f"chosen as HMC would be slow for {kind.noun} on {rows:,} rows")


def prior_method(scene: Scene, method: Method, rows: int) -> Method:
    """A prior's mode is the zero function, which says nothing, so a best fit leaves it to another method."""
    if any(belief.probability and belief.imposed for belief in scene.beliefs):
        return "hmc"  # odds cannot be set by an approximation
    if model_kind(scene).low_dimensional:
        return "hmc"  # which is quick there, and named priors are fitted to its draws
    if method in ("hmc", "vi"):
        return method
    return "hmc" if scene.sketchable or not rows else "vi"
