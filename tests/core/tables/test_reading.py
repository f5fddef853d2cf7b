import datetime
import io
import zipfile

import numpy as np
import openpyxl
import pytest

from priorpad import InputError
from priorpad.core import limits
from priorpad.core.tables import csv_text, read_table, table_text


def read(content, sheet=None, **choices):
    return read_table(table_text(content.encode() if isinstance(content, str) else content, sheet), **choices)


def workbook(**sheets):
    book = openpyxl.Workbook()
    file = io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


CLEAN = "größe,place,y\n1234.5,Zürich,2\n-3,New York,\n0.25,Zürich,4.125\n"
CELLS = [[None, "größe", "place", "y"], [None, 1234.5, "Zürich", 2], [None, -3, "New York"]]
SPELLINGS = {
    "clean": CLEAN,
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "german": "Größe;PLACE;y;\n1.234,5;Zürich;2;\n-3;New York;n/a;\n0,25;Zürich;4,125;".encode("cp1252"),
    "french": "größe;place;y\n1\u202f234,5;Zürich;2\n−3;New\u00a0York;#N/A\n0,25;Zu\u0308rich;4,125",
    "declared": "sep=|\n" + CLEAN.replace(",", "|"),
    "quoted money": 'größe,place,y\n"$1,234.50", Zürich , 2 \n(3),"New York",?\n.25,Zürich,4.125',
    "percent": "größe,place,y\n1'234.5,Zürich,2%\n3-,New York,NULL\n2.5e-1,Zürich,4.125 %",
    "titles": "Survey, spring\nExported by,lab 2,2024-01-01\n\n" + CLEAN + "\nTotal,,6.125\nSource: our own",
    "gaps": ",,,,\n,größe,,place,y\n,1234.5,,Zürich,2\n,,,,\n\n,-3,,New York,-\n,0.25,,Zürich,4.125",
    "joined": CLEAN.replace("0.25", "größe,place,y\n0.25"),
    "excel": workbook(Notes=[["read me"]], Data=[["A title"], [], *CELLS, [None, "0.25", "Zürich", 4.125]]),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_common_spellings_give_the_same_cells(name):
    table = read(SPELLINGS[name])
    assert len(table.columns) == 3
    assert table.numbers("größe").tolist() == [1234.5, -3, 0.25]
    assert table.cells("place") == ["Zürich", "New York", "Zürich"]
    np.testing.assert_array_equal(table.numbers("y"), [2, np.nan, 4.125])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["°C ±", "€", "µg/m³", "“é” – ½"])
def test_a_short_file_full_of_signs_keeps_them_in_each_encoding(name, encoding):
    assert list(read(f"{name};y\n1;2".encode(encoding)).columns) == [name, "y"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_rows_keep_their_lines_among_all_that_is_no_data(end):
    rows = [f"{number},a" for number in range(6_000)]
    odd = ["# a note", "", " , ", "x,y", ",,stray", f'7,"two{end}lines"', "8,b,", '9, "c"']
    table = read(end.join(["x,y", *rows, *odd, *rows, "Total,12", "Source: our own"]))
    assert table.numbers("x").tolist() == [*range(6_000), 7, 8, 9, *range(6_000)]
    assert table.cells("y", slice(6_000, 6_003)) == ["two lines", "b", "c"]
    assert table.lines[5_999:6_004].tolist() == [6_001, 6_007, 6_009, 6_010, 6_011]
    assert "Lines 6002, 6005, 6006, 12011, 12012 held" in table.notes[0]


@pytest.mark.parametrize("mark", [".", ","])
def test_numbers_are_rounded_as_python_does(mark):
    random = np.random.default_rng(0)
    texts = list(map(repr, (random.normal(size=500) * 10.0 ** random.integers(-90, 90, 500)).tolist()))
    texts += ["+1", "1.", ".5", "-0", "1E+2", "1e-999", "49e-325", "9007199254740993", "0." + "12" * 40]
    found = read("x;y\n" + "".join(f"{text.replace('.', mark)};1\n" for text in texts)).numbers("x")
    assert found.tolist() == list(map(float, texts))


def test_thousands_can_be_grouped_as_in_india():
    assert read("x;y\n12,34,567.5;1\n2;1").numbers("x").tolist() == [1_234_567.5, 2]


@pytest.mark.parametrize("count", [11, 12, 25])
def test_a_label_such_as_mean_on_many_rows_is_no_footer(count):
    assert read("kind,y\n" + "max,2\n" * count + "mean,1\n" * count).size == 2 * count


def test_lines_that_are_left_out_are_named():
    assert "Lines 1, 2, 9, 10 " in read(SPELLINGS["titles"]).notes[0]


@pytest.mark.parametrize(
    ("content", "message", "choice", "value"),
    [
        ('x,y\n7,1\n"1,234",1', "line 3, column 'x': '1,234' could be 1234 or 1.234", {"decimal": "."}, 1234),
        ("x;y\n7;1\n1.234;1", "'1.234' could be 1.234 or 1234", {"decimal": ","}, 1234),
        ("x,y\n1/1/2000,1\n01/07/2000,1", "line 3.*day or the month first", {"dates": "day first"}, 2000.497),
    ],
)
def test_what_could_be_read_two_ways_is_named_and_can_be_settled(content, message, choice, value):
    with pytest.raises(InputError, match=message):
        read(content).numbers("x")
    assert read(content).numbers("y").tolist() == [1, 1]
    assert read(content, **choice).numbers("x")[1] == pytest.approx(value, abs=0.002)


def test_another_column_can_settle_the_decimal_mark():
    assert read("x;y\n1.234;0,5").numbers("x").tolist() == [1234]
    assert read("x\ty\n1,234\t0.5").numbers("x").tolist() == [1234]


@pytest.mark.parametrize(
    "dates",
    [
        ("2021-03-04", "2021-12-25T00:00:00Z"),
        ("04.03.2021", "25.12.2021"),
        ("3/4/2021", "12/25/2021 00:00"),
        ("04/03/21", "25/12/21"),
        ("4 Mar 2021", "December 25, 2021"),
    ],
)
def test_dates_are_years_of_even_length(dates):
    days = [(datetime.date(2021, *day) - datetime.date(1970, 1, 1)).days for day in [(3, 4), (12, 25)]]
    found = read(f"x;y\n{dates[0]};1\n{dates[1]};2").numbers("x")
    np.testing.assert_allclose(found, 1970 + np.array(days) / 365.2425, rtol=1e-12)


def test_a_workbook_keeps_its_dates_and_row_numbers():
    table = read(
        workbook(A=[[], ["day", "y"], [datetime.date(2021, 3, 4), 1], [datetime.date(2022, 3, 4), "x"]])
    )
    assert np.diff(table.numbers("day")) == pytest.approx(365 / 365.2425)
    with pytest.raises(InputError, match="line 4, column 'y'"):
        table.numbers("y")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "about 3"], "line 4, column 'x': 'about 3' is not a plain number"),
        (["1 kg", "2 kg", "3 g"], "line 2.*'1 kg' is not a plain number"),
        (["1.5", "2,5", "3.5"], "line 3.*decimal mark"),
        (["10%", "0.2", "30%"], "line 3.*no % sign"),
        *((["1", cell, "2"], "line 3") for cell in ["inf", "1e", "1-2", "+", "1e5.0", "0x1"]),
        (["1", "1e999", "2"], "too large"),
        (["2020-01-01", "2020-02-30", "2020-03-01"], "line 3.*not a date"),
        (["13/01/2020", "01/13/2020", "14/01/2020"], "line 3.*not a date"),
    ],
)
def test_a_cell_that_makes_no_number_is_named(cells, message):
    with pytest.raises(InputError, match=message):
        read("x;y\n" + "".join(f"{cell};1\n" for cell in cells)).numbers("x")


def test_labels_keep_their_words_and_near_twins_are_pointed_out():
    table = read("cover,y\nNone,1\nFull,2\nfull,3\nNA,4")
    assert table.cells("cover") == ["None", "Full", "full", None]
    assert "'Full' and 'full'" in table.column("cover").note


def bomb():
    file = io.BytesIO()
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("a", "w") as part,
    ):
        for _ in range(401):
            part.write(bytes(1_000_000))
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("x,y\n", "no rows"),
        ("1,2\n3,4", "should name the columns"),
        ("x\n1\n2", "two or more columns"),
        ("x,x\n1,2", "twice"),
        ("x,y\n1,2\n1,5,2\n3,4", "line 3 has 3 cells"),
        ("x,y,z\n1,2,3\n4,5", "line 3 has 2 cells"),
        ('x,y\n1,"a\n2,b\n3,c', "line 2 opens a quote"),
        (b"PK\x03\x04\x00\x00", "nor a workbook"),
        (b"\x89PNG\0\0", "not plain text"),
        ("名前、姓,値\n太郎,1".encode("shift_jis"), "Save it as UTF-8"),
        (lambda: "x,y\n1,2\n" + "3" * 140_000 + ",4", "line 3 is not valid CSV"),
        (lambda: workbook(A=CELLS, B=CELLS), "sheets 'A', 'B'. Choose one"),
        (bomb, "unpacks to more than"),
        (lambda: "x,y\n" + "1,2\n" * (limits.ROWS + 100), "2,000,000 rows"),
        (lambda: ("x," * 600 + "\n") * 2, "500 columns"),
        (lambda: bytes(limits.FILE_BYTES + 1), "200 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content() if callable(content) else content)


def test_written_cells_cannot_run_as_formulas():
    assert csv_text(["=a", "b"], [["@x", -1.5], ['q"\nr', np.nan]]) == '\'=a,b\r\n\'@x,-1.5\r\n"q""\nr",\r\n'
