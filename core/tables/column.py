"""One column, and what its cells mean: numbers, bounds, dates, labels or missing values.

A column is held as its distinct values and a code for each row, so each text is interpreted once. Where the
texts can be read in two ways, the column carries a doubt.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from .. import limits
from ..arrays import Floats, Mask
from ..errors import quote
from .bounds import BELOW, UNDETECTED, bound_text, unsigned
from .dates import DateOrder, date_readings, years
from .numbers import MARKS, Decimal, Readings, readings, rewritten

Kind: TypeAlias = Literal["number", "date", "category"]

MISSING = {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "(null)", "\\n", "missing"}
MISSING |= {"?", "-", "--", "–", "—", ".", "..", "#div/0!", "#value!", "#num!", "#ref!"}
# Among labels these are answers; among numbers they mean that there is none.
MISSING_NUMBER = {"none", "nil", "unknown"}
_AS_CATEGORY = "Correct it, or read the column as categories."
_POSTCODE_DIGITS = 5
_LONG_DIGITS = 16
_DAYS = 0.003  # by which a year of even length can begin after the calendar's
_REGIONS = {"EU", "EUR", "EMEA", "APAC", "APJ", "LATAM", "MEA", "MENA", "ROW", "AF", "AS", "OC", "SA"}
_FEWEST_COUNTRIES = 3  # two codes are as likely WT and KO


class Doubt(NamedTuple):
    """Why the cells with one code cannot be taken as a number or date."""

    code: int
    reason: str


@dataclass(frozen=True, eq=False)
class Column:
    """A doubt is raised only where the numbers are needed, so an unused column stops nothing."""

    kind: Kind
    codes: Floats  # (rows,): an index into `values`, or -1 where the cell is missing
    values: Any  # an array or Series of what was written: numbers, or text
    numbers: Floats  # for each of `values`; NaN where it has none
    doubt: Doubt | None = None
    note: str | None = None
    gap_words: tuple[str, ...] = ()  # what was written in cells that count as missing, such as "NA"
    codes_as_text: bool = False  # it has numbers, but `values` keep their digits as written, as in 02139
    # For each of `values`, whether it lies BELOW its number, ABOVE it or at it. None where all are at it.
    sides: Floats | None = None

    @cached_property
    def labels(self) -> list[Any]:
        """The distinct values as a scene writes them."""
        return [int(v) if isinstance(v, float) and v.is_integer() else v for v in self.values.tolist()]

    @cached_property
    def sorted_labels(self) -> list[Any]:
        return sorted(set(self.labels), key=lambda label: (isinstance(label, str), label))

    @property
    def undetected(self) -> Mask:
        """Which of `values` are words such as BLQ, that still need their limit."""
        return np.isnan(self.numbers) & (self.sides is not None) & (self.doubt is None)

    @property
    def is_missing(self) -> Mask:
        """For each row."""
        return np.asarray(np.append(self.undetected, True)[self.codes])

    def spread(self, per_value: Floats) -> Floats:
        """One number for each distinct value, as one for each row. NaN where the cell is missing."""
        return np.asarray(np.append(np.asarray(per_value, dtype=float), np.nan)[self.codes])


def read_columns(
    cells: Mapping[str, "pd.Series[str]"],
    delimiter: str,
    decimal: Decimal | None,
    order: DateOrder | None,
    kept: Mapping[str, Collection[str]],
) -> dict[str, Column]:
    """Gives each column of a file its kind. One column's decimal mark settles that of the others.

    Args:
        cells: Stripped texts by column, all of one length.
        delimiter: The file's. Among semicolons, 1.234 may well be a thousand and more.
        decimal: The decimal mark, if the user has stated it.
        order: Whether the day or the month is first, if the user has stated it.
        kept: By column, the words for a missing value that are labels there. Elsewhere the labels decide.
    """
    written = {name: _text_column(each) for name, each in cells.items()}
    texts = {name: _without(each, MISSING, kept.get(name, ())) for name, each in written.items()}
    numeric: dict[str, Readings] = {}
    sides: dict[str, Floats | None] = {}
    for name, column in texts.items():
        if kept.get(name):
            continue
        sparser = _without(column, MISSING_NUMBER | UNDETECTED)
        bare, sides[name] = unsigned(sparser.values)
        found = readings(bare)
        if not _mostly(sparser, found.readable) and (dates := as_dates(sparser, order)) is not None:
            texts[name] = dates
        elif _mostly(sparser, found.readable | found.with_units) and not _numbered_labels(sparser):
            texts[name] = replace(sparser, values=bare)
            numeric[name] = found
    shown = {found.possible[0] for found in numeric.values() if len(found.possible) == 1}
    usual = shown.pop() if len(shown) == 1 else None
    among_numbers = {word for name in numeric for word in texts[name].gap_words}

    def finished(name: str, column: Column) -> Column:
        if name in numeric:
            read = _as_numbers(column, numeric[name], decimal, usual, delimiter)
            return _with_undetected(_with_bounds(read, sides[name]), written[name])
        if column.kind == "date":
            return column
        if name not in kept and (labels := _labels_among_gaps(column, among_numbers)):
            column = _without(written[name], MISSING, labels)
        column = _as_labels(column)
        return _as_headings(column) if name == next(iter(cells)) else column

    return {name: finished(name, column) for name, column in texts.items()}


def given_column(cells: list[Any]) -> Column:
    """From values that have their types already. Text can be a date or a bound, but no number."""
    if set(map(type, cells)) <= {float, type(None)}:  # most are, and need no look at each value
        codes, numbers = pd.factorize(np.array(cells, dtype=float))
        return Column("number", codes, numbers, numbers)
    series = pd.Series([pd.Timestamp(c) if type(c) is np.datetime64 else c for c in cells], dtype=object)
    codes, distinct = pd.factorize(series)
    values = np.asarray(distinct, dtype=object)
    if len(values) and all(hasattr(value, "toordinal") for value in values):
        return Column("date", codes, np.array([str(value) for value in values]), years(values))
    is_text = np.array([not isinstance(value, int | float | np.number | np.bool_) for value in values], bool)
    numbers = np.where(is_text, np.nan, values).astype(float)
    if bounded := _given_bounds(codes, values, is_text):
        return bounded
    if len(values) and is_text.all():
        column = Column("category", codes, pd.Series(values, dtype="str"), numbers)
        spelled = readings(column.values).under["."]
        if not _mostly(column, ~np.isnan(spelled)):
            return as_dates(column, None) or _as_labels(column)
        if coded := _as_codes(column, spelled):
            return coded
    doubt = _first(is_text, values, "is text, not a number. Write it without quotes or units.")
    return Column("number", codes, values, numbers, doubt)


def _given_bounds(codes: Floats, values: Any, is_text: Mask) -> Column | None:
    """One cell such as <0.5 makes pandas read all of a column as text, so beside it text is a number too."""
    texts = pd.Series(values[is_text], dtype="str").str.strip()
    if not (texts.str.contains("^[<>≤≥]") | texts.str.lower().isin(UNDETECTED)).any():
        return None
    cells = pd.Series(np.append([str(value).strip() for value in values], "")[codes], dtype="str")
    [column] = read_columns({"": cells}, ",", ".", None, {}).values()
    return column if column.sides is not None else None


def _with_bounds(column: Column, sides: Floats | None) -> Column:
    if sides is None or column.doubt is not None:
        return column
    values = column.numbers.astype(object)
    values[sides != 0] = [bound_text(column.numbers[index], sides[index]) for index in np.flatnonzero(sides)]
    return replace(column, kind="number", values=values, codes_as_text=False, sides=sides)


def _with_undetected(column: Column, written: Column) -> Column:
    """With the words that it lacks of what was `written`, as values that lie below no number yet."""
    if not UNDETECTED.intersection(map(str.lower, column.gap_words)) or column.kind != "number":
        return column
    is_word = written.values.str.lower().isin(UNDETECTED).to_numpy()
    count = len(column.values)
    codes = np.append(np.where(is_word, count + np.cumsum(is_word) - 1, -1), -1)[written.codes]
    added = (0, int(is_word.sum()))
    return replace(
        column,
        codes=np.maximum(column.codes, codes),
        values=np.append(np.asarray(column.values, dtype=object), written.values[is_word]),
        numbers=np.pad(column.numbers, added, constant_values=np.nan),
        codes_as_text=False,
        sides=np.pad(np.zeros(count) if column.sides is None else column.sides, added, constant_values=BELOW),
    )


def with_limit(column: Column, limit: float | None) -> Column:
    """With its words such as BLQ as values below this limit, or without one as missing."""
    if column.sides is None or not (is_word := column.undetected).any():
        return column
    if limit is not None:
        values = np.where(is_word, bound_text(limit, BELOW), column.values)
        return replace(column, values=values, numbers=np.where(is_word, limit, column.numbers))
    codes = np.append(np.where(is_word, -1, np.cumsum(~is_word) - 1), -1)[column.codes]
    sides = column.sides[~is_word]
    values, numbers = column.values[~is_word], column.numbers[~is_word]
    return replace(column, codes=codes, values=values, numbers=numbers, sides=sides if sides.any() else None)


def interleaved(columns: Sequence[Column]) -> Column:
    """Numeric columns as one: the first row's cell of each, then the second row's, and so on."""
    starts = np.cumsum([0, *(len(column.values) for column in columns[:-1])])
    merged, values = pd.factorize(np.concatenate([np.asarray(c.values, dtype=object) for c in columns]))
    numbers = np.empty(len(values))
    numbers[merged] = np.concatenate([column.numbers for column in columns])
    placed = list(zip(columns, starts, strict=True))
    codes = np.column_stack([np.where(c.codes < 0, -1, c.codes + start) for c, start in placed]).ravel()
    doubts = (Doubt(int(merged[start + c.doubt.code]), c.doubt.reason) for c, start in placed if c.doubt)
    note = next((column.note for column in columns if column.note), None)
    sides = np.zeros(len(values))
    sides[merged] = np.concatenate([np.zeros(len(c.values)) if c.sides is None else c.sides for c in columns])
    codes = np.append(merged, -1)[codes]
    return Column(
        "number", codes, values, numbers, next(doubts, None), note, sides=sides if sides.any() else None
    )


def as_categorical(column: Column) -> Column:
    """Its values are labels. Numbers among them can still be asked for as such."""
    if column.kind == "category":
        return column
    whole = column.kind == "number" and column.sides is None and bool((column.numbers % 1 == 0).all())
    return replace(column, kind="category", codes_as_text=whole)


def as_dates(column: Column, order: DateOrder | None) -> Column | None:
    """None unless most of its cells are dates. With no `order`, the one that reads the most is taken."""
    found = date_readings(column.values)
    if found is None:
        return None
    misses = {each: int(np.isnan(reading.years).sum()) for each, reading in found.items()}
    chosen = order or min(misses, key=misses.__getitem__)
    numbers, guessed = found[chosen]
    if not _mostly(column, ~np.isnan(numbers)):
        return None
    doubt = _first(np.isnan(numbers), column.values, f"is not a date, read {chosen}. {_AS_CATEGORY}")
    if order is None and not any(misses.values()):
        choice = 'Choose "day first" or "month first" ("dates" in a scene).'
        differs = found["day first"].years != found["month first"].years
        doubt = _first(differs, column.values, f"could have the day or the month first. {choice}")
    note = None
    if guessed.any():
        first = int(numbers[guessed].min() + _DAYS)
        last = int(numbers[guessed].max() + _DAYS)
        note = (
            f"has years of two digits, so the century is a guess: read as {first} to {last}. "
            "Write four digits if that is wrong."
        )
    return replace(column, kind="date", numbers=numbers, doubt=doubt, note=note)


def _as_numbers(
    column: Column, found: Readings, asked: Decimal | None, usual: Decimal | None, delimiter: str
) -> Column:
    texts = column.values
    under = found.under
    misses = {mark: int(np.isnan(under[mark]).sum()) for mark in MARKS}
    tied = misses["."] == misses[","]
    mark = asked or (tied and usual) or min(MARKS, key=misses.__getitem__)
    numbers = under[mark]
    doubt = _first(~found.readable, texts, f"is not a plain number. {_AS_CATEGORY}") or _first(
        np.isnan(numbers),
        texts,
        f"does not have {quote(mark)} as its decimal mark. Write the column one way.",
    )
    if doubt is None and tied and not (asked or usual):
        # A point is a decimal point, except among semicolons, which come from where it groups thousands.
        open_to_doubt = under["."] != under[","]
        if delimiter != ";":
            open_to_doubt &= texts.str.contains(",", regex=False).to_numpy()
        if (doubt := _first(open_to_doubt, texts, "")) is not None:
            either = " or ".join(f"{under[each][doubt.code]:.15g}" for each in MARKS)
            choice = 'Choose the decimal mark, "." or "," ("decimal" in a scene).'
            doubt = Doubt(doubt.code, f"{doubt.reason}could be {either}. {choice}")
    if doubt is None and found.percent.any():
        bare = ~found.percent & (numbers != 0)
        doubt = _first(bare, texts, "has no % sign, but others in its column do. Write them all one way.")
    if doubt is not None:
        return replace(column, kind="number", numbers=numbers, doubt=doubt)
    converted = np.flatnonzero(found.percent | found.powers)
    note = f"reads {texts.iloc[converted[0]]} as {numbers[converted[0]]:.15g}." if len(converted) else None
    return _as_codes(column, numbers) or replace(
        column, kind="number", values=numbers, numbers=numbers, note=note
    )


def _as_codes(column: Column, numbers: Floats) -> Column | None:
    """Whole numbers that a float would not give back: with leading zeros, or of very many digits."""
    texts = column.values
    if not (texts.str.isascii().all() and texts.str.isdecimal().all()):
        return None
    lengths = texts.str.len()
    zero_first = texts.str.startswith("0")
    if not (zero_first & (lengths > 1)).any() and lengths.max() < _LONG_DIGITS:
        return None
    postal = zero_first.any() and lengths.min() >= _POSTCODE_DIGITS
    kind: Kind = "category" if postal and len(texts) <= limits.CATEGORIES else "number"
    return replace(column, kind=kind, numbers=numbers, codes_as_text=True)


def _as_labels(column: Column) -> Column:
    doubt = _first(np.ones(len(column.values), bool), column.values, "is text, not a number.")
    labels = column.values[:1_000].tolist()
    counts = Counter(map(_essence, labels))
    alike = sorted((label for label in labels if counts[_essence(label)] > 1), key=_essence)
    note = f"has both {quote(alike[0])} and {quote(alike[1])}, which count as different." if alike else None
    return replace(column, doubt=doubt, note=note)


def _labels_among_gaps(column: Column, among_numbers: Collection[str]) -> list[str]:
    """Those of its `gap_words` that are labels, as the labels beside them show.

    `among_numbers` are the file's words for a missing number.
    """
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


def _as_headings(column: Column) -> Column:
    """Merged cells saved as CSV leave each label only in the first of its rows, and the others empty."""
    starts = np.flatnonzero(column.codes >= 0)
    lengths = np.diff(starts, append=len(column.codes))
    if not 1 < len(starts) == len(column.values) or starts[0] or lengths.min() < 2 or column.gap_words:
        return column
    note = "has each label only once, so it also stands for the empty cells below it."
    return replace(column, codes=np.repeat(column.codes[starts], lengths), note=note)


def _essence(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def _text_column(cells: "pd.Series[str]") -> Column:
    """Texts that look the same are one value, however their accents and spaces are stored."""
    codes, distinct = pd.factorize(rewritten(cells, cells.str.contains("[^ -~]|  "), _normalised))
    return Column("category", codes, pd.Series(distinct, dtype="str"), np.full(len(distinct), np.nan))


def _normalised(texts: "pd.Series[str]") -> "pd.Series[str]":
    visible = texts.str.normalize("NFC").str.replace("[\u200b\ufeff\u00ad]", "", regex=True)
    return visible.str.replace("[\\s\u00a0\u202f]+", " ", regex=True).str.strip()


def _without(column: Column, missing: set[str], labels: Collection[str] = ()) -> Column:
    """With the words in `missing` as missing values, in any letter case, unless they are among `labels`."""
    kept = ~column.values.str.lower().isin(missing).to_numpy()
    kept[~kept] = column.values[~kept].isin(labels)
    if kept.all():
        return column
    renumbered = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)
    values = column.values[kept].reset_index(drop=True)
    words = (*column.gap_words, *filter(None, column.values[~kept]))
    return replace(
        column, codes=renumbered[column.codes], values=values, numbers=column.numbers[kept], gap_words=words
    )


def _mostly(column: Column, true_of_values: Mask) -> bool:
    """Whether it holds for at least half of the rows that are not missing."""
    agreeing = int(np.count_nonzero(np.append(true_of_values, False).take(column.codes)))
    return agreeing >= max(1, int(np.count_nonzero(column.codes >= 0)) - agreeing)


def _numbered_labels(column: Column) -> bool:
    """Such as "1. Poor" and "2. Good", which are no numbers with units."""
    texts = column.values
    return len(texts) <= limits.CATEGORIES and all(re.match(r"\d+[.)] +\D", text) for text in texts)


def _first(wrong: Floats, values: Any, reason: str) -> Doubt | None:
    if not wrong.any():
        return None
    code = int(wrong.argmax())
    return Doubt(code, f"{quote(values[code])} {reason}")
