"""The prior without beliefs or rows, in a few coordinates u, as the analysis of a study takes it.

It is a mixture of parts. A formula has one, whose u are its parameters. The smooth model and a network are
Gaussian given their scales or their hidden units, so each draw of those is a part in which η is linear in u.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import cached
from scipy.special import erf

from ..arrays import Floats
from ..fitting.functions import Functions
from ..fitting.model import Model
from ..questions.readings import Reading
from ..scene import Rows
from ..scene.passing_on import without_rows
from ..warp import Warp
from .studies import as_stated_values, linear_values

_PARTS = 16
_MOST_COORDINATES = 16
# Draws and places that are evaluated at once.
_FIT_TILE = (1_024, 8)
_DRAW_TILE = (8_192, 8)


class FreePrior(ABC):
    """u is (studies, parts, ..., coordinates). Each is standard normal, or if `bounded` uniform on ±1."""

    bounded: Floats  # (coordinates,)
    parts = _PARTS
    is_curved = False  # whether η is anything but linear in u

    @abstractmethod
    def starts(self, truths: Functions) -> Floats:
        """Where the search for the best fit to a study of each begins, as (truths, parts, coordinates)."""

    @abstractmethod
    def linearised(self, u: Floats) -> tuple[Floats, Floats]:
        """η at the study's places, and its derivatives (..., places, coordinates), for one u in each part."""

    @abstractmethod
    def outcomes(self, u: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """For u (studies, parts, draws, coordinates): η at the study's places, and the question's margin."""


def free_prior(model: Model, places: Floats, reading: Reading, rng: np.random.Generator) -> FreePrior:
    """For a study at `places` (places, features). Each call draws other parts."""
    return (
        _Parameters(model, places, reading)
        if model.family.priors
        else _Gaussians(model, places, reading, rng)
    )


class _Parameters(FreePrior):
    """A range is left straight, as a posterior's ridges bend far less there than in normal scores."""

    parts = 1
    is_curved = True

    def __init__(self, model: Model, places: Floats, reading: Reading) -> None:
        self.bounded = np.array([each.range is not None for each in model.family.priors])
        family = model.family.with_straight_ranges()
        self._functions = Functions(family, model.data.encoding, model.units, np.zeros((0, 0)))
        self._scene = model.scene
        self._places = places
        self._reading = reading

    def starts(self, truths: Functions) -> Floats:
        scores = truths.weights[:, None, : len(self.bounded)].astype(float)
        return np.where(self.bounded, erf(scores / 2**0.5), scores)

    def linearised(self, u: Floats) -> tuple[Floats, Floats]:
        functions = replace(self._functions, weights=u[:, 0], tile=_FIT_TILE)
        return linear_values(functions, self._places)[:, None], functions.weight_slopes(self._places)[:, None]

    def outcomes(self, u: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        functions = replace(self._functions, weights=u.reshape(-1, u.shape[-1]), tile=_DRAW_TILE)
        linear = linear_values(functions, np.concatenate([self._places, self._reading.places]))
        seen, asked = np.split(linear, [len(self._places)], axis=1)
        name = self._reading.parameter
        parameter = functions.architecture.named(functions.weights)[name] if name else None
        margin = self._reading.margin(as_stated_values(self._scene, asked), parameter)
        return seen.reshape(*u.shape[:-1], -1), margin.reshape(u.shape[:-1])


class _Gaussians(FreePrior):
    def __init__(self, model: Model, places: Floats, reading: Reading, rng: np.random.Generator) -> None:
        count = len(places)
        means, roots = gaussian_parts(model, np.concatenate([places, reading.places]), _PARTS, rng, places)
        axes = np.linalg.svd(roots[:, :count], full_matrices=False).Vh[:, :_MOST_COORDINATES]
        seen = roots @ axes.mT
        turn, sizes, _ = np.linalg.svd((roots - seen @ axes)[:, count:], full_matrices=False)
        # What the question needs and the study's places do not see.
        self._unseen = (turn * sizes[:, None])[..., :_MOST_COORDINATES]
        self._means = np.split(means[:, None], [count], axis=2)
        self._roots = np.split(seen, [count], axis=1)
        self._scene = model.scene
        self._reading = reading
        self.bounded = np.zeros(axes.shape[1], dtype=bool)

    def starts(self, truths: Functions) -> Floats:
        return np.zeros((len(truths), _PARTS, len(self.bounded)))

    def linearised(self, u: Floats) -> tuple[Floats, Floats]:
        return (self._means[0] + u[:, :, None] @ self._roots[0].mT)[:, :, 0], self._roots[0]

    def outcomes(self, u: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        seen, asked = (mean + u @ root.mT for mean, root in zip(self._means, self._roots, strict=True))
        asked += rng.standard_normal((*u.shape[1:-1], self._unseen.shape[2])) @ self._unseen.mT
        return seen, self._reading.margin(as_stated_values(self._scene, asked))


def gaussian_parts(
    model: Model, features: Floats, count: int, rng: np.random.Generator, measured: Floats | None = None
) -> tuple[Floats, Floats]:
    """η at `features` in `count` parts: its means (parts, places), and roots (parts, places, weights).

    The axes are warped as rows at the `measured` places would warp them.
    """
    free = _without_rows(model.unasked)
    if measured is not None and model.scene.model.warps:
        encoding = free.data.encoding
        compact = measured[:, [block.start for block in encoding.blocks]]
        ones = np.ones(len(measured))
        warp = Warp.fitted(free.scene, Rows(encoding, np.arange(len(measured)), compact, ones, ones))
        scaling = free.scene.input_scaling
        features = scaling.to_user(warp.forward(scaling.to_scaled(features))) if warp.bends else features
    family = free.family
    linear = np.arange(family.basis.size) if family.basis else np.arange(family.size)[family.linear]
    positions = np.repeat(free.free_positions(rng, count)[:, None], len(linear) + 1, axis=1)
    positions[:, :, linear] = np.eye(len(linear) + 1, len(linear), -1)
    values = np.array([linear_values(free.functions(each), features) for each in positions])
    return values[:, 0], (values[:, 1:] - values[:, :1]).mT


@cached(WeakKeyDictionary(), key=lambda model: model, lock=Lock())
def _without_rows(model: Model) -> Model:
    """Rows that are there have shaped the smooth model's basis, and so must not judge the next study."""
    bare = {"beliefs": (), "experts": None, "subjects": ()}
    return Model(without_rows(model.scene).model_copy(update=bare))
