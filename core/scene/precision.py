"""How precisely each row's output is known: only as a bound (censored), or with a standard error."""

import numpy as np

from ..arrays import Floats
from ..errors import InputError, quote
from ..tables import Table
from ..tables.bounds import ABOVE
from .schema import Scene

_ROOM = 0.15  # of the outputs' span
_ANSWERS = dict.fromkeys(["0", "false", "f", "no", "n"], False) | dict.fromkeys(
    ["1", "true", "t", "yes", "y"], True
)
_ENDINGS = dict.fromkeys(["alive", "censored", "survived", "running", "suspended"], False)
_ENDINGS |= dict.fromkeys(["dead", "died", "deceased", "death", "event", "failed", "failure"], True)


def sides_of(scene: Scene, table: Table, written: Floats | None) -> Floats | None:
    """`Rows.side` for the whole table, with NaN for a gap. `written` is that of cells such as <0.5."""
    output = scene.output
    if (name := output.ending_column) is None or not table.size:
        return written
    ended = endings(table, name, inverted=output.event is None)
    if (unread := np.flatnonzero(np.isnan(ended))).size:
        raise InputError(
            f"{table.place(name, int(unread[0]))}: {quote(table.column(name).labels[unread[0]])} does not "
            f"say whether the {'event came' if output.event else 'row is censored'}. Write 1 or 0."
        )
    sides = ABOVE * (1 - table.column(name).spread(ended))
    return sides if written is None else np.where(written == 0, sides, written)


def endings(table: Table, name: str, *, inverted: bool) -> Floats:
    """For each of a column's labels, 1 if it says that the event came, 0 if not, and otherwise NaN.

    Args:
        table: Has the column.
        name: The column's.
        inverted: Whether it answers "censored?", and not "did the event come?".
    """
    labels = [str(label).casefold() for label in table.column(name).labels]
    meanings = _ENDINGS | {word: answer != inverted for word, answer in _ANSWERS.items()}
    if set(labels) == {"1", "2"} and not inverted:  # as in R's survival package
        meanings = {"1": False, "2": True}
    return np.array([meanings.get(label, np.nan) for label in labels], dtype=float)


def errors_of(scene: Scene, table: Table, y: Floats) -> Floats | None:
    """`Rows.error` for the whole table, with NaN for a gap."""
    if (name := scene.output.error_column) is None or not table.size:
        return None
    if table.find(name) == table.find(scene.output_name):
        raise InputError(f"{quote(name)} is the output itself, and so cannot be its standard errors.")
    errors = table.numbers(name)
    if (wrong := np.flatnonzero((errors <= 0) & ~np.isnan(y))).size:
        place = table.cell_place(name, int(wrong[0]))
        raise InputError(f"{place} has {errors[wrong[0]]:.10g}, but a standard error is above zero.")
    return errors / np.where(y > 0, y, 1) if scene.output.scale == "log" else errors


def with_room_beyond(y: Floats, sides: Floats | None, *, log: bool) -> Floats:
    """The outputs, and for each that is censored one some way past it, so that a range has room there."""
    if sides is None:
        return y
    return np.append(y, y * (y.max() / y.min()) ** (_ROOM * sides) if log else y + _ROOM * sides * np.ptp(y))
