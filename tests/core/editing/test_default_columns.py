"""What a table's columns are taken for when it is loaded."""

import pytest

import priorpad
from priorpad.core.editing.default_columns import default_output, default_type
from priorpad.core.editing.tables import Columns, for_sketch
from priorpad.core.tables import read_table
from priorpad.core.tables.builtin import builtin_table
from tests.scenes import interval, line

BLANK = priorpad.load("blank")
DOCTORS = "age,smoker,deaths,years\n40,0,2,18790\n50,0,12,10673\n60,1,206,28612\n70,1,186,12663\n"


@pytest.mark.parametrize(
    ("table", "proposed"),
    [
        (builtin_table("menarche"), ("reached", "proportion", "girls")),
        (read_table(DOCTORS), ("deaths", "count", "years")),
        (read_table("dose,Total,Dead\n1,20,1\n2,20,4\n4,19,9\n8,21,13\n"), ("Dead", "proportion", "Total")),
        (read_table("dose,offspring\n0,27\n1,32\n2,20\n3,4\n"), ("offspring", "count", None)),
        (read_table("days,cases\n1,2\n2,5\n3,9\n4,20\n"), ("cases", "count", None)),
        (
            read_table("age,systolic,diastolic\n30,120,80\n45,135,85\n60,150,95\n"),
            ("diastolic", "regression", None),
        ),
        (builtin_table("cars"), ("distance", "regression", None)),
    ],
)
def test_the_likely_output_its_type_and_its_size_are_proposed(table, proposed):
    output = default_output(table, BLANK)
    assert (output, *default_type(table, output, BLANK)) == proposed


def test_the_pad_takes_the_sizes_along_and_names_a_bad_rows_line():
    chosen = Columns(["age"], "deaths", "count", size_column="years")
    scene = for_sketch(BLANK, read_table(DOCTORS), chosen).scene()
    assert scene.data.rows[0] == {"age": 40, "deaths": 2, "years": 18_790}
    assert scene.output.range[0] < 2 / 18_790 < 186 / 12_663 < scene.output.range[1]
    with pytest.raises(priorpad.InputError, match="line 6, column 'deaths'"):
        for_sketch(BLANK, read_table(DOCTORS + "80,1,3,0\n"), chosen)


def test_new_rows_get_an_inferred_wiggle_unless_a_prior_has_been_agreed():
    table = read_table("x,y\n1,2\n3,4\n")
    plain = for_sketch(BLANK, table, Columns(["x"], "y"))
    assert plain.scene().model.wiggle == "inferred" and "wiggle" in plain.consequences[0]
    agreed = priorpad.load(line(interval(5, 2, 4, 0.9)))
    assert for_sketch(agreed, table, Columns(["x"], "y")).scene().model.wiggle == 1
