import pytest

from priorpad import InputError
from priorpad.core.tables import read_table

CLEAN = ({"größe": 1.5, "y": 2}, {"größe": -3, "y": None})


@pytest.mark.parametrize(
    "content",
    [
        "größe,y\n1.5,2\n-3,\n".encode(),
        "größe,y\r\n1.5,2\r\n\r\n-3,NA\r\n,\r\n".encode("utf-8-sig"),
        "größe\ty\n1.5\t2\n-3\tn/a".encode("utf-16"),
        "größe;y;\n1,5;2;\n-3;;".encode("cp1252"),
        ' "größe" , y\n"1.5", 2 \n−3,?'.encode(),
    ],
)
def test_common_spellings_give_the_same_rows(content):
    assert read_table(content).rows == CLEAN


@pytest.mark.parametrize("content", [b'x,y\n"1,234",1', b"x;y\n1.234;1", b"x;y\n1,234;1"])
def test_a_number_that_could_be_read_two_ways_stays_text(content):
    assert isinstance(read_table(content).rows[0]["x"], str)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no rows"),
        (b"x,y\n", "no rows"),
        (b"1,2\n3,4", "should name the columns"),
        (b"My title\nx,y\n3,4", "line 1 should name two or more columns"),
        (b"x,x\n1,2", "twice"),
        (b"x,y\n1,2\n1,5,2", "line 3 has 3 cells"),
        (b"PK\x03\x04\x00\x00", "not plain text"),
        (b"x,y\n" + b"1,2\n" * 5_001, "5,000 rows"),
        (b"x" * 5_000_001, "5 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read_table(content)
