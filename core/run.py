"""From a scene to results: the one entry for the page, the command line and the Python API."""

from collections import deque
from collections.abc import Iterator

from . import compile_cache
from .bnn.fit import Focus, fit
from .bnn.model import Model
from .bnn.result import Result
from .scene import SceneSource, load


def prepare(scene: SceneSource) -> Model:
    """Check everything about a scene without sampling it. Bad input raises InputError."""
    return Model(load(scene))


def stream(model: Model, focus: Focus = lambda: "posterior") -> Iterator[Result]:
    """Snapshots of a run as it goes. The last is the result."""
    compile_cache.enable()
    return fit(model, focus)


def run(scene: SceneSource) -> Result:
    """Compute a scene: a path, a built-in scene's name, a dict or a Scene. Bad input raises InputError."""
    return deque(stream(prepare(scene)), maxlen=1)[0]
