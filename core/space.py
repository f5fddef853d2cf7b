"""The named axes that regions and guides refer to, and the data's places on them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import formula
from .arrays import Floats
from .errors import InputError
from .scene import Dataset, Rows, Scaling
from .scene.schema import NetworkInput

# A region over the data has at most this many of its rows.
MOST_ROWS = 8_192


@dataclass(frozen=True)
class Space:
    """Points are in scaled units, where each axis's range is [−1, 1]."""

    names: tuple[str, ...]
    scaling: Scaling
    data: Floats  # (rows, axes), scaled
    dataset: Dataset | None = None

    @classmethod
    def of(cls, names: tuple[str, ...], scaling: Scaling, dataset: Dataset) -> "Space":
        """With a sample of the rows, where there are more than MOST_ROWS."""
        return cls(names, scaling, scaling.to_scaled(dataset.sample(MOST_ROWS).x), dataset)

    @property
    def inputs(self) -> tuple[NetworkInput, ...]:
        """None for a simulator."""
        return () if self.dataset is None else self.dataset.encoding.inputs

    @property
    def blocks(self) -> list[slice]:
        """Each input's axes."""
        return [] if self.dataset is None else self.dataset.encoding.blocks

    @property
    def has_categories(self) -> bool:
        return any(axis.categories for axis in self.inputs)

    def scaled_on(self, axes: list[int], points: Any) -> Floats:
        """Points (points, len(axes)) from the user's units on some of the axes."""
        return np.column_stack(
            [self.scaling.axis(a).to_scaled(c) for a, c in zip(axes, np.array(points).T, strict=True)]
        )

    def rows(self, condition: str | None = None) -> Floats:
        """The rows that meet a condition, or all, as scaled (rows, axes). Raises InputError for none."""
        if not len(self.data):
            raise InputError('the region "data" is empty: the scene has no data.')
        if condition is None:
            return self.data
        return self._scaled(self.table_rows().where(condition), f"no row has {condition}")

    def unlabelled(self) -> Floats:
        """The same for the rows that have no output."""
        return self._scaled(self.table_rows().unlabelled, "no row has all inputs and an empty output")

    def table_rows(self) -> Dataset:
        """Raises InputError where the scene has no data."""
        if self.dataset is None or not len(self.dataset):
            raise InputError("this needs a table of data, and the scene has none.")
        return self.dataset

    def used_by(self, text: str) -> list[int]:
        """The axes that a formula names."""
        return sorted(map(self.names.index, formula.variables(formula.parse(text, self.names))))

    def evaluate(self, text: str, points: Floats) -> Floats:
        """A formula in the user's units at scaled points (points, axes), as (points,)."""
        values = {self.names[i]: self.scaling.axis(i).to_user(points[:, i]) for i in self.used_by(text)}
        return np.broadcast_to(formula.evaluate(formula.parse(text, self.names), values), len(points))

    def describe(self, points: Floats, axes: list[int] | None = None) -> str:
        """Where some points lie, in the user's units. Of many axes, only the first few are told."""
        user = self.scaling.to_user(points)
        decimals = 2 - np.floor(np.log10(self.scaling.rate(points.min(axis=0)))).astype(int)
        spans = []
        for axis in (axes if axes and len(self.names) > 2 else list(range(len(self.names))))[:5]:
            name = self.names[axis]
            ends = (user[:, axis].min(), user[:, axis].max())
            low, high = (f"{round(float(end), int(decimals[axis])) + 0:.10g}" for end in ends)
            spans.append(f"{name} is {low}" if low == high else f"{name} is between {low} and {high}")
        return " and ".join(spans)

    def _scaled(self, rows: Rows, otherwise: str) -> Floats:
        if not len(rows):
            raise InputError(f"the region is empty: {otherwise}.")
        return self.scaling.to_scaled(rows.sample(MOST_ROWS).x)
