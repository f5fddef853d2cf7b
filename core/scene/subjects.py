"""The columns whose labels are subjects, such as patients or plates, and which subject each row is of.

A subject goes by its index among its column's labels. Two more kinds of index stand for nobody in the table.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from .. import limits
from ..arrays import Floats
from ..tables import Table
from .fields import Name, Part

TYPICAL = -1
NEW = -2  # and each lower index is another new one


class Subjects(Part):
    column: Name
    within: Name | None = None  # a column in each of whose labels the subjects are numbered afresh
    vary: Annotated[tuple[Name, ...], Field(max_length=limits.MODEL_PARAMETERS)] | None = None
    found: Literal["column", "vary"] | None = None  # what the rows chose, and so choose again

    @model_validator(mode="before")
    @classmethod
    def _by_name_alone(cls, given: Any) -> Any:
        return {"column": given} if isinstance(given, str) else given

    @property
    def columns(self) -> list[str]:
        return [self.column] if self.within is None else [self.within, self.column]


def _one_or_more(given: Any) -> Any:
    return [given] if isinstance(given, str | dict | Subjects) else given


AllSubjects = Annotated[
    tuple[Subjects, ...], Field(max_length=limits.SUBJECT_COLUMNS), BeforeValidator(_one_or_more)
]


def as_stated(subjects: tuple[Subjects, ...] | None) -> tuple[Subjects, ...] | None:
    """Less what the rows chose."""
    stated = tuple(
        each.model_copy(update={"vary": None, "found": None}) if each.found else each
        for each in subjects or ()
        if each.found != "column"
    )
    return stated or (None if subjects else subjects)


def joint_label(parts: Sequence[Any]) -> Any:
    """A subject's label, from its cells in `Subjects.columns`."""
    return parts[0] if len(parts) == 1 else "/".join(map(str, parts))


def labels_and_codes(table: Table, subjects: Subjects, fitted: Floats) -> tuple[list[Any], Floats]:
    """The labels of the rows at the `fitted` places, and for every row its index among those, or else NEW.

    A row with no label is a subject by itself, whose label is None.
    """
    if not table.size:
        return [], np.zeros(0, dtype=int)
    columns = [table.column(name) for name in subjects.columns]
    # Two texts, such as 1 and 1.0, can be one label.
    each = [np.append(pd.factorize(pd.Series(c.labels, dtype=object))[0], -1)[c.codes] for c in columns]
    joint = np.ravel_multi_index(np.maximum(each, 0), [len(column.values) + 1 for column in columns])
    keys = np.where(np.min(each, axis=0) < 0, -1 - np.arange(table.size), joint)
    known, firsts = np.unique(keys[fitted], return_index=True)
    order = np.argsort(firsts)
    cells = zip(*(table.cells(name, fitted[firsts[order]]) for name in subjects.columns), strict=True)
    codes = pd.Index(known[order]).get_indexer(pd.Index(keys))
    return [None if None in own else joint_label(own) for own in cells], np.where(codes < 0, NEW, codes)


def code_of(labels: Sequence[Any], label: Any) -> int | None:
    """The index of a subject, whatever the letter case of its label, and for a number also as text."""
    return _codes_by_text(labels).get(_text(label))


def read_subjects(
    given: Any, stated: Sequence[Subjects], labels: Sequence[Sequence[Any]], otherwise: int
) -> Floats:
    """Whose a caller's points are. A label that the table lacks is a new subject's.

    Args:
        given: The points. Only a DataFrame can name subjects.
        stated: The scene's.
        labels: By column, those of the table.
        otherwise: The index where a point names none.

    Returns:
        Shape (points, columns), or (columns,) if none is named.
    """
    columns = {str(name).casefold(): given[name] for name in getattr(given, "columns", ())}
    found = np.full((len(given) if columns else 1, len(stated)), otherwise)
    for index, (each, own) in enumerate(zip(stated, labels, strict=True)):
        if all(name.casefold() in columns for name in each.columns):
            known = _codes_by_text(own)
            for row, cells in enumerate(
                zip(*(columns[name.casefold()] for name in each.columns), strict=True)
            ):
                if not any(map(pd.isna, cells)):
                    found[row, index] = known.setdefault(
                        joint_label([*map(_text, cells)]), NEW - 1 - len(known)
                    )
    return found


def _codes_by_text(labels: Sequence[Any]) -> dict[str, int]:
    return {_text(label): index for index, label in enumerate(labels) if label is not None}


def _text(label: Any) -> str:
    text = str(int(label) if isinstance(label, float) and label.is_integer() else label).strip().casefold()
    return text.lstrip("0") or text if text.isdigit() else text
