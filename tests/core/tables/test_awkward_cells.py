"""Cells that look like something else than they mean."""

import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt

from priorpad import InputError, load
from priorpad.core.scene import load_dataset
from priorpad.core.tables import read_table, table_text


def column_of(*cells):
    return read_table("x;y\n" + "".join(f"{cell};1\n" for cell in cells))


def year_of(*day):
    return 1970 + (datetime.date(*day) - datetime.date(1970, 1, 1)).days / 365.2425


def scene(text, *inputs, **more):
    return load({"inputs": list(inputs), "output": {"name": "y"}, "data": {"csv": text}} | more)


def test_powers_of_ten_are_read_as_such_and_pointed_out():
    table = column_of("5", "10²", "10⁻³", "1.5×10³", "-2 x 10^-1", "１２")
    assert table.numbers("x").tolist() == [5, 100, 0.001, 1500, -0.2, 12]
    assert "10² as 100" in table.column("x").note


@pytest.mark.parametrize("cell", ["5²", "12.3¹", "1½", "2₃", "4①"])
def test_a_raised_or_lowered_digit_never_joins_the_number(cell):
    with pytest.raises(InputError, match=f"line 3, column 'x': '{cell}'"):
        column_of("1", cell, "3").numbers("x")


@pytest.mark.parametrize(
    "years",
    [
        (1955, 1975, 1995),
        (1950, 1960),
        (1995, 2005),
        (1940, 1970, 2004),
        (1970, 1971, 2024),
        (2025, 2040, 2050),
    ],
)
def test_two_digit_years_take_the_likely_century_and_say_so(years):
    table = column_of(*(f"25/01/{year % 100:02}" for year in years))
    np.testing.assert_allclose(table.numbers("x"), [year_of(year, 1, 25) for year in years], rtol=1e-12)
    assert f"century is a guess: read as {years[0]} to {years[-1]}" in table.column("x").note


def test_dates_of_any_century_are_read_from_a_file_and_from_python():
    days = [(1066, 10, 14), (1659, 1, 15), (2400, 3, 1)]
    dates = [datetime.date(*day) for day in days]
    sources = [{"csv": "x,y\n" + "".join(f"{date},1\n" for date in dates)}]
    sources += [{"rows": [{"x": kind(date), "y": 1} for date in dates]} for kind in (np.datetime64, str)]
    for data in sources:
        found = load_dataset(load({"inputs": ["x"], "output": {"name": "y"}, "data": data})).x[:, 0]
        np.testing.assert_allclose(found, [year_of(*day) for day in days], rtol=1e-12)


def test_dates_in_nanoseconds_are_dates():
    moments = np.array(["2020-01-01", "2021-07-01"], "datetime64[ns]")
    loaded = load(
        {"inputs": ["x"], "output": {"name": "y"}, "data": {"rows": [{"x": m, "y": 1} for m in moments]}}
    )
    wanted = [[year_of(2020, 1, 1)], [year_of(2021, 7, 1)]]
    np.testing.assert_allclose(load_dataset(loaded).x, wanted, rtol=1e-12)
    np.testing.assert_allclose(load_dataset(loaded).encoding.read(moments), wanted, rtol=1e-12)


FORMATS = ["0%", "00000", '0.0"%"']
NAMES = ["share", "zip", "plain"]
ROWS = [[0.12, 2139, 3.5], [0.075, 10001, 4]]


def xlsx():
    book = openpyxl.Workbook()
    file = io.BytesIO()
    for row, cells in enumerate([NAMES, *ROWS], start=3):
        for column, (value, code) in enumerate(zip(cells, FORMATS, strict=True), start=2):
            book.active.cell(row, column, value).number_format = code
    book.save(file)
    return file.getvalue()


def xls():
    book = xlwt.Workbook()
    file = io.BytesIO()
    sheet = book.add_sheet("A")
    for row, cells in enumerate([NAMES, *ROWS], start=2):
        for column, (value, code) in enumerate(zip(cells, FORMATS, strict=True), start=1):
            sheet.write(row, column, value, xlwt.easyxf(num_format_str=code))
    book.save(file)
    return file.getvalue()


def ods():
    from odf import opendocument, table, text

    book = opendocument.OpenDocumentSpreadsheet()
    file = io.BytesIO()
    sheet = table.Table(name="A")
    empty = table.TableRow(numberrowsrepeated=2)
    sheet.addElement(empty)
    empty.addElement(table.TableCell())
    for cells in [NAMES, *ROWS]:
        row = table.TableRow()
        sheet.addElement(row)
        row.addElement(table.TableCell(numbercolumnsrepeated=2))
        for value, kind in zip(cells, ["percentage", "float", "float"], strict=True):
            typed = {"valuetype": "string"} if cells is NAMES else {"valuetype": kind, "value": value}
            cell = table.TableCell(**typed)
            row.addElement(cell)
            cell.addElement(text.P(text="02139" if value == 2139 else str(value)))
    book.spreadsheet.addElement(sheet)
    book.write(file)
    return file.getvalue()


@pytest.mark.parametrize("write", [xlsx, xls, ods, lambda: b"share,zip,plain\n12%,02139,3.5\n7.5%,10001,4\n"])
def test_a_workbook_says_what_its_csv_says(write):
    table = read_table(table_text(write()))
    assert [table.cells(name) for name in NAMES] == [[12, 7.5], ["02139", "10001"], [3.5, 4]]
    assert "12% as 12" in table.column("share").note


POSTCODES = "zip,month,y\n02139,01,1\n10001,11,2\n02139,12,3\n"


def test_codes_keep_their_digits_and_padded_numbers_stay_numbers():
    loaded = scene(POSTCODES, "zip", "month")
    assert (loaded.inputs[0].categories, loaded.inputs[1].range) == (("02139", "10001"), (1, 12))
    asked = pd.DataFrame({"zip": [2139], "month": [3]})
    assert load_dataset(loaded).encoding.read(asked).tolist() == [[1, 0, 3]]
    assert column_of("12345678901234567891", "7").cells("x") == ["12345678901234567891", "7"]


def test_scenes_that_were_saved_with_codes_as_numbers_still_open():
    as_labels = scene(
        POSTCODES, {"name": "zip", "categories": [2139, 10001]}, evaluation={"holdout": "`zip=2139`"}
    )
    assert load_dataset(as_labels).x.tolist() == [[0, 1]]
    as_numbers = scene(POSTCODES, {"name": "zip", "range": [0, 2e4]}, evaluation={"holdout": "zip > 5000"})
    assert load_dataset(as_numbers).x.tolist() == [[2139], [2139]]


def test_a_label_that_looks_missing_can_be_kept_in_one_column():
    text = "region,cover,y\nAsia,a,1\nNA,b,2\nAsia,NA,3\n,a,4\nNA,a,NA\n"
    usual = load_dataset(scene(text, "region", "cover"))
    assert len(usual) == 1 and "'NA' counts as missing" in usual.notes[1]
    kept = scene(text, {"name": "region", "categories": ["Asia", "NA"]}, "cover")
    assert load_dataset(kept).y.tolist() == [1, 2] and load(kept.to_dict()) == kept
    by_key = scene(text, "region", data={"csv": text, "keep": {"Region": ["NA"]}})
    assert by_key.inputs[0].categories == ("Asia", "NA")
