"""Many rows as a few weighted ones, so that a gradient does not grow with the table.

Rows at one place are pooled exactly. Along one input, the range is cut into panels, and each panel's rows
give way to the nodes of Gauss's quadrature for them. That is exact for a function that is a polynomial of
degree 14 on each panel, and the sampler corrects for the rest on the rows themselves.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from ..arrays import Floats
from ..likelihoods.base import Pooled
from ..scene import Rows, Scaling

# Four panels and the row that carries the scatter fill one block.
_NODES = 15
FIRST_PANELS = 4


@dataclass(frozen=True)
class Condenser:
    rows: Rows
    scaling: Scaling  # of the inputs, to the model's units
    panels: int

    @property
    def is_exact(self) -> bool:
        return self.rows.x.shape[1] > 1 or len(np.unique(self.rows.x)) <= _NODES * self.panels

    def __call__(self, sizes: Floats, values: Floats) -> Pooled:
        """From each row's size (rows,), and values (rows, columns) of which the sums matter."""
        places, codes = np.unique(self.scaling.to_scaled(self.rows.x), axis=0, return_inverse=True)
        sums = np.column_stack([np.bincount(codes.ravel(), column) for column in (sizes, *values.T)])
        if not self.is_exact:
            line = places[:, 0]
            cuts = np.searchsorted(line, np.linspace(line[0], line[-1], self.panels + 1)[1:-1])
            panels = map(_quadrature, np.split(line, cuts), np.split(sums, cuts))
            nodes, sums = map(np.concatenate, zip(*panels, strict=True))
            places = nodes[:, None]
        return Pooled(places, sums[:, 0], sums[:, 1:])


def _quadrature(places: Floats, sums: Floats) -> tuple[Floats, Floats]:
    """By Golub and Welsch, for the masses in the first column. Lagrange's polynomials share the sums out."""
    if len(places) <= _NODES:
        return places, sums
    roots = np.sqrt(sums[:, :1])
    centred = np.interp(places, places[[0, -1]], [-1, 1])
    basis, _ = scipy.linalg.qr(roots * np.polynomial.legendre.legvander(centred, _NODES - 1), mode="economic")
    nodes, axes = np.linalg.eigh(basis.T @ (places[:, None] * basis))
    lagrange = basis @ axes
    return nodes, (lagrange.T @ roots) * (lagrange.T @ (sums / roots))
