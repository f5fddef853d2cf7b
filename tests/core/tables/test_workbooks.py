"""Each format gives the cells that a spreadsheet shows."""

import datetime
import io
import zipfile

import openpyxl
import pytest
import xlwt
from odf import opendocument, style, table, text

from priorpad import InputError
from priorpad.core.tables import read_table, sheets_of, table_text


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


# Cells are by (row, column), from 0. Merges are by their first cell, and give (height, width).
def xlsx(cells, merges):
    book = openpyxl.Workbook()
    book.active.title = "A"
    for (row, column), value in cells.items():
        book.active.cell(row + 1, column + 1, value)
    for (row, column), (height, width) in merges.items():
        book.active.merge_cells(None, row + 1, column + 1, row + height, column + width)
    book.create_sheet("B").sheet_state = "hidden"
    return saved(book)


def xls(cells, merges):
    book = xlwt.Workbook()
    sheet = book.add_sheet("A")
    for (row, column), value in cells.items():
        height, width = merges.get((row, column), (1, 1))
        look = xlwt.easyxf(num_format_str="yyyy-mm-dd" if isinstance(value, datetime.date) else "General")
        sheet.write_merge(row, row + height - 1, column, column + width - 1, value, look)
    book.add_sheet("B").visibility = 1
    return saved(book)


def ods_cell(value, height, width):
    if isinstance(value, bool):
        typed = {"valuetype": "boolean", "booleanvalue": value}
    elif isinstance(value, datetime.date):
        typed = {"valuetype": "date", "datevalue": value.isoformat()}
    else:
        typed = {"valuetype": "string"} if isinstance(value, str) else {"valuetype": "float", "value": value}
    cell = table.TableCell(numberrowsspanned=height, numbercolumnsspanned=width, **typed)
    cell.addElement(text.P(text=value if isinstance(value, str) else "as it is shown"))
    return cell


def ods(cells, merges):
    book = opendocument.OpenDocumentSpreadsheet()
    sheet = table.Table(name="A")
    last_row = last_column = -1
    for (row, column), value in sorted(cells.items()):
        if row > last_row + 1:
            sheet.addElement(table.TableRow(numberrowsrepeated=row - last_row - 1))
        if row > last_row:
            sheet.addElement(table.TableRow())
            last_column = -1
        if column > last_column + 1:
            sheet.lastChild.addElement(table.CoveredTableCell(numbercolumnsrepeated=column - last_column - 1))
        sheet.lastChild.addElement(ods_cell(value, *merges.get((row, column), (1, 1))))
        last_row, last_column = row, column
    hiding = style.Style(name="hiding", family="table")
    hiding.addElement(style.TableProperties(display="false"))
    book.automaticstyles.addElement(hiding)
    book.spreadsheet.addElement(sheet)
    book.spreadsheet.addElement(table.Table(name="B", stylename=hiding))
    return saved(book)


def placed(*rows):
    return {(i, j): value for i, row in enumerate(rows) for j, value in enumerate(row) if value is not None}


FORMATS = pytest.mark.parametrize("write", [xlsx, xls, ods])


@FORMATS
def test_every_kind_of_cell_is_spelled_alike(write):
    moments = [datetime.date(2021, 3, 4), datetime.datetime(2021, 3, 4, 10, 30)]
    content = write(placed([], [None, "a\nb", 'say "so"', True, 3], [None, *moments, 1.125, -1e-20]), {})
    assert sheets_of(content) == ["A"]
    assert table_text(content).splitlines() == [
        "",
        '"a b","say ""so""","True","3"',
        '"2021-03-04","2021-03-04 10:30:00","1.1250","-1e-20"',
    ]


@FORMATS
def test_a_merged_cell_is_in_each_of_its_rows(write):
    rows = [["A title"], ["y", "dose", "arm"], [1, 10, "a"], [2], [3, 20], [4, 5, "b"], [5, 6], [6, 7]]
    merges = {(0, 0): (1, 3), (2, 1): (2, 1), (2, 2): (3, 1), (5, 2): (2, 1)}
    found = read_table(table_text(write(placed(*rows), merges)))
    assert found.cells("dose") == [10, 10, 20, 5, 6, 7]
    assert found.cells("arm") == ["a", "a", "a", "b", "b", None]


def test_merged_cells_that_were_saved_as_csv_are_filled_too():
    assert read_table("arm,y\na,1\n,2\n,3\nb,4\n,5\n").cells("arm") == ["a", "a", "a", "b", "b"]
    assert read_table("arm,y\na,1\n,2\nb,3\n,4\na,5\n,6\n").cells("arm").count(None) == 3
    assert read_table("y,remark\n1,spilt\n2,\n3,late\n4,\n").cells("remark").count(None) == 2


@pytest.mark.parametrize(("write", "last"), [(xlsx, 1_048_575), (xls, 65_535), (ods, 1_048_575)])
def test_a_stray_far_cell_is_left_out_and_no_rectangle_is_filled_up_to_it(write, last):
    written = table_text(write(placed(["x", "y"], [1, 2], [3, 4]) | {(last, 19): "z"}, {}))
    found = read_table(written)
    assert len(written) < last + 1_000
    assert found.cells("y") == [2, 4] and f"Line {last + 1} " in found.notes[0]


def rewritten(content, old, new):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(file, "w") as archive:
        assert any(old in source.read(name) for name in source.namelist())
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(old, new))
    return file.getvalue()


def test_the_size_that_a_sheet_states_is_not_believed():
    content = xlsx(placed(["x", "y"], [1, 2]) | {(50_000, 0): 3, (50_000, 1): 4}, {})
    assert read_table(table_text(rewritten(content, b"A1:B50001", b"A1:B2"))).cells("y") == [2, 4]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: xlsx({(0, 0): "x", (9, 16_383): 1}, {}), "row 10 and column 16,384, past the limit"),
        (
            lambda: rewritten(ods({(0, 0): "x"}, {}), b'rows-spanned="1', b'columns-repeated="9999999999'),
            "past the limit",
        ),
        (lambda: rewritten(xlsx({(0, 0): 1}, {}), b"<v>1", b"<v>one"), "cannot be read"),
    ],
)
def test_refusals_name_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        table_text(content())
