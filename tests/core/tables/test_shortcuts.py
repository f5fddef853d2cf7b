"""Each quick way of reading gives what the general way does."""

import itertools
import random
import sys

import numpy as np
import pandas as pd
import pytest

from priorpad.core.tables import body, cells, dates, distinct, layout, read_table
from priorpad.core.tables.column import MISSING, MISSING_NUMBER
from priorpad.core.tables.numbers import MARKS, plain_readings, readings
from priorpad.core.tables.plain_rows import plain_rows
from priorpad.core.tables.records import lines_of, records_of
from priorpad.core.tables.texts import Packed, stripped
from tests.core.tables.messy import messy_file, outcome

read = read_table.__wrapped__


def series(texts):
    return pd.Series(texts, dtype="str")


def read_slowly(text, **choices):
    with pytest.MonkeyPatch.context() as patch:
        for module, shortcut in [(layout, "in_bulk"), (cells, "plain_readings"), (dates, "_plain_reading")]:
            patch.setattr(module, shortcut, lambda *_: None)
        patch.setattr(dates, "_begin_with_other_word", lambda texts: np.zeros(len(texts), bool))
        patch.setattr(cells, "_mostly_words", lambda _: False)
        patch.setattr(body, "stripped", lambda texts: texts.str.strip())
        patch.setattr(distinct, "_LONGEST", 0)
        patch.setattr(Packed, "holds_only_from", lambda *_: False)
        return read(text, **choices)


@pytest.mark.parametrize("first_seed", range(0, 120, 30))
def test_clean_and_messy_files_are_read_the_same_without_shortcuts(first_seed):
    for seed in range(first_seed, first_seed + 30):
        text, choices = messy_file(seed)
        assert outcome(read, text, **choices) == outcome(read_slowly, text, **choices), seed


@pytest.mark.parametrize("row", ["1.5,2,3\n", '1,"Zürich, ""Alt""",NA\r\n\r\n', "2020-01-01;1,5;\r"])
def test_only_the_head_and_the_footer_of_a_clean_file_are_split_row_by_row(row, monkeypatch):
    looked_at = []
    may_be_footer = body._may_be_footer
    monkeypatch.setattr(body, "_may_be_footer", lambda *given: looked_at.append(1) or may_be_footer(*given))
    names = "x;y;z\n" if ";" in row else "x,y,z\n"
    assert read(names + row * 1_000 + "Source: our own").size == 1_000
    assert len(looked_at) < 70


def test_arrow_splits_lines_as_the_csv_module_does():
    r = random.Random(0)
    pieces = [",", ",", "\n", "\r\n", "\r", '"', '""', '"a"', '","', "a", " ", "\\", "é", "\ufeff"]
    taken = 0
    for _ in range(3_000):
        text = "".join(r.choices(pieces, k=r.randint(1, 6))) + r.choice(["", "\n"]) + "1,2"
        if (rows := plain_rows(text, ",", 5, 2)) is not None:
            taken += 1
            wanted = [(line, *map(str.strip, row)) for line, row in records_of(lines_of(text), ",", 5)]
            assert list(zip(rows.lines, *rows.columns, strict=True)) == wanted, text
    assert taken > 100


@pytest.mark.parametrize("shift", range(7))
def test_a_line_end_that_is_cut_by_arrows_blocks_counts_once(shift):
    rows = plain_rows("1" * shift + "1,2\r\n\r\n" * 160_000 + "3,4", ",", 1, 2)
    assert (len(rows.lines), rows.lines[-1]) == (160_001, 320_001)


def test_a_cell_too_long_for_the_csv_module_is_refused_anywhere():
    assert "line 102 is not valid CSV" in outcome(
        read, "x,y\n" + "1,2\n" * 100 + "3" * 140_000 + ",4\n5,6\n7,8"
    )


def test_arrow_strips_what_python_does():
    characters = [chr(code) for code in range(sys.maxunicode + 1) if not 0xD800 <= code < 0xE000]
    emptied = np.flatnonzero(stripped(series(characters)) == "")
    assert [characters[index] for index in emptied] == list(filter(str.isspace, characters))


def assert_read_alike(texts, wanted):
    found = plain_readings(series(texts))
    assert all(found.under[mark].tobytes() == wanted[mark].tobytes() for mark in MARKS)


@pytest.mark.parametrize("mark", MARKS)
def test_arrow_takes_no_other_text_for_a_number(mark):
    texts = ["".join(each) for size in range(5) for each in itertools.product("01+-eE" + mark, repeat=size)]
    plain = [text for text in texts if plain_readings(series([text]))]
    assert len(plain) > 100
    assert_read_alike(plain, readings(series(plain)).under)
    assert dates.date_readings(series(plain)) is None


@pytest.mark.parametrize("mark", MARKS)
def test_plain_numbers_are_the_same_to_the_bit_under_both_marks(mark):
    r = random.Random(0)

    def digits():
        return "".join(r.choices("00123456789", k=r.choice([1, 2, 3, 3, 3, 4, 17, 40])))

    def number():
        exponent = r.choice(["", "", f"e{r.randint(-300, 260)}", "E+2"])
        return r.choice(["", "-"]) + digits() + r.choice(["", mark, mark + digits()]) + exponent

    texts = [number() for _ in range(5_000)] + ["9007199254740993", "49e-325"]
    assert_read_alike(texts, readings(series(texts)).under)


def test_texts_with_the_same_hash_stay_apart(monkeypatch):
    monkeypatch.setattr(distinct, "_hashes", lambda packed: packed.lengths)
    codes, values = distinct.distinct_texts(series(["a", "bc", "d", "a"]))
    assert (codes.tolist(), values.tolist()) == ([0, 1, 2, 0], ["a", "bc", "d"])


def test_no_word_for_a_missing_cell_ends_in_a_digit():
    assert not any(word[-1:].isdigit() for word in MISSING | MISSING_NUMBER)
