"""Where each draw first passes a level along an input, as for an ED50."""

import numpy as np

from ..arrays import Floats
from ..scene.questions import Crossing
from .draws import Draws

_TICKS = 257
# The cells in which draws cross are divided again, with this many more ticks among them.
_FINER_TICKS = 256
_REFINEMENTS = 2
_MANY = 4_000
_FEW = 128


def first_crossings(draws: Draws, crossing: Crossing) -> Floats:
    """For each draw, in the input's units, and NaN where it stays on one side all over the range."""
    model = draws.model
    functions = draws.functions.subset(_MANY if draws.done else _FEW)
    axis = model.scene.input_scaling.axis(crossing.axis)

    def excess_at(ticks: Floats) -> Floats:
        places = np.tile(np.array(crossing.start, dtype=float), (len(ticks), 1))
        places[:, crossing.axis] = axis.to_user(ticks)
        return np.asarray(model.likelihood.expected(functions.values(places)) - crossing.level)

    ticks = np.linspace(-1, 1, _TICKS)
    excess = excess_at(ticks)
    for _ in range(_REFINEMENTS):
        cells, crosses = _first_cells(excess)
        used = np.unique(cells[crosses])
        inner = np.linspace(ticks[used], ticks[used + 1], 2 + _FINER_TICKS // max(len(used), 1))[1:-1].ravel()
        order = np.argsort(np.append(ticks, inner))
        ticks = np.append(ticks, inner)[order]
        excess = np.hstack([excess, excess_at(inner)])[:, order]
    cells, crosses = _first_cells(excess)
    before, after = np.take_along_axis(excess, np.column_stack([cells, cells + 1]), axis=1).T
    share = before / np.where(before == after, 1, before - after)
    found = ticks[cells] + np.clip(share, 0, 1) * np.diff(ticks)[cells]
    return np.where(crosses, axis.to_user(found), np.nan)


def _first_cells(excess: Floats) -> tuple[Floats, Floats]:
    """For each draw, the first cell whose ends are not on one side, and whether it has one."""
    passes = np.sign(excess[:, :-1]) * np.sign(excess[:, 1:]) <= 0
    return passes.argmax(axis=1), np.asarray(passes.any(axis=1))
