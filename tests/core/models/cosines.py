"""A whole model, as a file in core/models/kinds/ would have it:  f(x) = Σₖ cₖ · cos(k π (x + 1) / 2)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from priorpad.core.models.family import FunctionFamily, ParameterBlock
from priorpad.core.models.kind import ModelKind
from priorpad.core.models.lazy_jax import jnp
from priorpad.core.scene.fields import Whole, within

SCALE = 0.5
SOURCE = """def layers_of(weights):
    return {scale} * weights


def network(layers, x):
    return xp.dot(xp.cos((x + 1) * np.arange({terms}) * np.pi / 2), layers)"""


@dataclass(frozen=True)
class Series(FunctionFamily):
    count: int

    @property
    def blocks(self):
        return (ParameterBlock("c", self.count, scale=SCALE),)

    @property
    def linear(self):
        return slice(0, self.count)

    def value(self, weights, x):
        return jnp.cos((x.T + 1) * jnp.arange(self.count) * jnp.pi / 2) @ weights


class Cosines(ModelKind):
    key = name = "cosines"
    label = "Cosines"

    terms: Annotated[Whole, within(2, 20)] = Field(3, title="Terms", description="More make finer curves.")

    @property
    def words(self):
        return f"a sum of {self.terms} cosines"

    def family(self, context):
        return Series(1, self.terms)

    def source(self, family, scales):
        return SOURCE.format(scale=SCALE, terms=self.terms)


def basis(x):
    """On an axis from 0 to 10, as (points, 3)."""
    return np.cos(np.outer(x, [0, 1, 2]) * np.pi / 10)
