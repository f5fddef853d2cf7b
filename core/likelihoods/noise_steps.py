"""How noise may vary: its logarithm is a sum of gentle steps along each input, of unknown heights."""

import numpy as np

from ..arrays import Floats
from ..scene import Scene

_STEPS = 10  # shared among the inputs, of which each has at least one


def step_count(features: int) -> int:
    return features * max(1, _STEPS // features)


def knots_and_width(features: int) -> tuple[Floats, float]:
    """Where the steps stand on each input, and how gradual they are, in scaled units."""
    each = step_count(features) // features
    return (2 * np.arange(each) + 1) / each - 1, 1.4 / each


def noise_steps(scene: Scene, x: Floats) -> Floats:
    """At features (points, features), as (points, steps). Their sum's variance is at most 1."""
    knots, width = knots_and_width(x.shape[1])
    steps = np.tanh((scene.input_scaling.to_scaled(x)[:, :, None] - knots) / width)
    count = step_count(x.shape[1])
    return np.asarray(steps.reshape(len(x), count) / np.sqrt(count))


def trend_in_words(scene: Scene, x: Floats, heights: Floats) -> str:
    """Such as "the scatter grows with income", for the input that matters most over the rows `x`."""
    parts = (noise_steps(scene, x) * heights).reshape(*x.shape, -1).sum(axis=2)
    feature = int(parts.std(axis=0).argmax())
    axis = [each for each in scene.inputs for _ in each.features][feature]
    if axis.categories is not None:
        return f"the scatter differs by {axis.name}"
    along = parts[np.argsort(x[:, feature]), feature]
    rise = np.max(along - np.minimum.accumulate(along))
    fall = np.max(np.maximum.accumulate(along) - along)
    verb = "grows" if fall < rise / 4 else "shrinks" if rise < fall / 4 else "changes"
    return f"the scatter {verb} with {axis.name}"
