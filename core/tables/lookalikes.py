"""Labels that are spelled like a missing cell. The labels beside them tell which is meant."""

import re
from collections.abc import Collection

from .. import limits
from .column import Column

_REGIONS = {"EU", "EUR", "EMEA", "APAC", "APJ", "LATAM", "MEA", "MENA", "ROW", "AF", "AS", "OC", "SA"}
_FEWEST_COUNTRIES = 3  # two codes are as likely WT and KO


def labels_among_gaps(column: Column, among_numbers: Collection[str]) -> list[str]:
    """Those of its `gap_words` that are labels. `among_numbers` are the file's words for a missing number."""
    if not column.gap_words or not 0 < len(column.values) <= limits.CATEGORIES:
        return []
    others = set(column.labels)

    def all_match(pattern: str) -> bool:
        return all(re.fullmatch(pattern, label) for label in others)

    countries = len(others) >= _FEWEST_COUNTRIES and all_match("[A-Z]{2}") and "NA" not in among_numbers
    is_label = {
        "NA": countries or bool(others & _REGIONS),  # Namibia, or North America
        "Na": all_match("[A-Z][a-z]?"),  # sodium
        "-": "+" in others,
        "–": "+" in others,
        "--": "++" in others,
    }
    return [word for word in column.gap_words if is_label.get(word)]
