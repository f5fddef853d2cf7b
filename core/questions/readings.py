"""A question as a function of a curve's values at a few fixed places, for very many curves at once."""

import numpy as np

from ..arrays import Floats
from ..fitting.model import Model
from ..scene.quantities import (
    AlongAnInput,
    Difference,
    EffectiveDose,
    Extreme,
    Parameter,
    Question,
    Ratio,
    places_of,
)
from .answers import crossings, peaks

_NUDGE = 1e-6  # of a curve's size


class Reading:
    """Values are as beliefs state them, and come in any shape (..., places).

    Attributes:
        places: Where the values are needed, as (places, features) in the user's units.
    """

    def __init__(self, model: Model, question: Question, ticks: int) -> None:
        self._question = question
        about = question.about
        bounds = [each for each in (question.low, question.high) if each is not None]
        places = places_of(about)
        if isinstance(about, AlongAnInput):
            self._axis = model.scene.input_scaling.axis(about.axis)
            even = model.units.warp.ticks(about.axis, model.family.tick_count(about.axis, ticks))
            # With a tick on each bound, coarse ones still tell on which side of it a crossing lies.
            self._ticks = np.unique(np.append(even, np.clip(self._axis.to_scaled(bounds), -1, 1)).round(9))
            line = np.tile(np.array(about.start, dtype=float), (len(self._ticks), 1))
            line[:, about.axis] = self._axis.to_user(self._ticks)
            places = [*line, *places[1:]]
        places += [each for each in bounds if isinstance(each, tuple)]
        self.places = np.array(places, dtype=float).reshape(-1, len(model.scene.features))

    def quantity(self, values: Floats) -> Floats:
        """What the question is about, as (...,), unless that is a parameter."""
        about = self._question.about
        if isinstance(about, Difference | Ratio):
            return np.asarray((np.divide if isinstance(about, Ratio) else np.subtract)(*values.T).T)
        if not isinstance(about, AlongAnInput):
            return values[..., 0]
        flat = values.reshape(-1, values.shape[-1])
        line = flat[:, : len(self._ticks)]
        if isinstance(about, Extreme):
            found = peaks(line if about.is_highest else -line, self._ticks)
        elif isinstance(about, EffectiveDose):
            found = crossings(line - line[:, [0, -1]] @ [[1 - about.share], [about.share]], self._ticks)
        else:
            found = crossings(line - about.level - (flat[:, -1:] if about.baseline else 0), self._ticks)
        return self._axis.to_user(found).reshape(values.shape[:-1])

    def margin(self, values: Floats, parameter: Floats | None = None) -> Floats:
        """How far within its bounds that is, as (...,). It is negative outside them, and NaN without one."""
        found = self.quantity(values) if parameter is None else parameter
        low, high = (
            values[..., -1] if isinstance(bound, tuple) else open_end if bound is None else bound
            for bound, open_end in zip(self._question[1:3], (-np.inf, np.inf), strict=True)
        )
        return np.asarray(np.minimum(found - low, high - found))

    def slopes(self, values: Floats) -> Floats:
        """The derivatives of `quantity` by the values (curves, places), in the same shape."""
        steps = _NUDGE * np.abs(values).max(axis=1, keepdims=True)
        nudged = values[:, None] + steps[..., None] * np.eye(values.shape[1])
        return np.asarray((self.quantity(nudged) - self.quantity(values)[:, None]) / steps)

    @property
    def parameter(self) -> str | None:
        about = self._question.about
        return about.name if isinstance(about, Parameter) else None
