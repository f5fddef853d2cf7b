"""What a table that comes with no columns named is taken for."""

import ast

import numpy as np
import pandas as pd
import pytest

from priorpad import InputError, load
from priorpad.core.editing.column_values import is_log_spaced
from priorpad.core.editing.opening import first_scene, rows_in_words, scene_of_table
from priorpad.core.editing.tables import Columns, for_sketch
from priorpad.core.scene import load_dataset
from priorpad.core.scene.data import Data
from priorpad.core.scene.passing_on import as_passed_on
from priorpad.core.tables import read_table
from priorpad.notebook_pad import _as_data, _opening, as_python

DOCTORS = "age,smoker,deaths,years\n40,0,2,18790\n50,0,12,10673\n60,1,206,28612\n70,1,186,12663\n"
WIDE = "dose,rep1,rep2,rep3\n0,5,6.2,3.9\n10,47.9,39.7,43.3\n20,64.9,,65.1\n30,87.5,83.4,89.5\n"


def made_up(header):
    """36 rows from "name:role …". Six levels are crossed with two arms and three replicates."""
    rng = np.random.default_rng(0)
    level, arm, replicate = np.indices((6, 2, 3)).reshape(3, -1)
    drawn = rng.uniform(20, 70, 36).round(1)
    chance = (level + 0.5) / (6 + 2 * arm)

    def noisy(mean):
        return (mean + rng.normal(0, 1, 36)).round(2)

    roles = {
        "level": lambda: 5 * level,
        "logs": lambda: np.array([0, 0.1, 0.3, 1, 3, 10])[level],
        "drawn": lambda: drawn,
        "sorted": lambda: np.sort(drawn),
        "date": lambda: pd.date_range("2021-03-13", periods=36).strftime("%d/%m/%Y"),
        "row": lambda: np.arange(1, 37),
        "code": lambda: [f"P{number:03}" for number in range(36)],
        "replicate": lambda: replicate + 1,
        "third": lambda: np.array(["north", "south", "west"])[replicate],
        "arm": lambda: np.array(["old", "new"])[arm],
        "bit": lambda: arm,
        "one_two": lambda: arm + 1,
        "y": lambda: noisy(10 * level),
        "y_arm": lambda: noisy(10 * level + 8 * arm),
        "y_third": lambda: noisy(10 * level + 8 * replicate),
        "y_high": lambda: noisy(14 * level + 9),
        "y_drawn": lambda: noisy(drawn / 2),
        "noise": lambda: noisy(50),
        "spread": lambda: rng.uniform(0.5, 2, 36).round(2),
        "size": lambda: rng.integers(18, 25, 36),
        "twenty": lambda: np.full(36, 20),
        "hits": lambda: rng.binomial(18, chance),
        "coin": lambda: rng.binomial(1, chance),
        "yes": lambda: np.where(rng.random(36) < chance, "yes", "no"),
    }
    pairs = (each.rsplit(":", 1) for each in header.split(" "))
    return pd.DataFrame({name: roles[role]() for name, role in pairs})


def opened(frame):
    return first_scene(Data(csv=frame if isinstance(frame, str) else frame.to_csv(index=False)))


@pytest.mark.parametrize(
    ("header", "words"),
    [
        # Names that say nothing, so the values decide.
        ("q:y p:level", "q against p"),
        ("q:y p:sorted", "q against p"),
        ("k:row p:level q:y", "q against p · not used: k"),
        ("k:replicate p:logs q:y", "q against p · log axis · not used: k"),
        ("p:level q:y k:replicate", "q against p · not used: k"),
        ("k:replicate p:level q:y_third", "q against p by k"),
        ("p:level q:y_arm g:arm", "q against p by g"),
        ("p:level q:y_arm g:bit", "q against p by g"),
        ("g:one_two q:y_arm p:level", "q against p by g"),
        ("p:level q:y k:spread", "q against p · not used: k"),
        ("p:level m:size q:y", "q against p · not used: m"),
        ("p:level q:hits m:twenty", "q out of m against p"),
        ("m:size q:hits p:logs", "q out of m against p · log axis"),
        ("p:level q:coin", "q against p · two classes"),
        ("a:noise b:drawn c:spread q:y_drawn", "q against b · not used: a and c"),
        ("k:code when:date q:y", "q against when · not used: k"),
        ("q:y when:date", "q against when"),
        ("p:level g:arm h:third q:y_arm", "q against p by g and h"),
        ("g:arm h:third q:y_arm", "q by g and h"),
        ("q:y_arm g:arm", "q by g"),
        ("p:level g:arm k:bit q:y_arm", "q against p by g · not used: k"),
        # Names as a person reads them.
        ("price:y_drawn area:drawn rooms:size", "price against area · not used: rooms"),
        ("height:y_drawn age:drawn", "height against age"),
        ("date:date dose:level response:y", "response against dose · not used: date"),
        ("week:level n:size weight:hits", "weight against week · not used: n"),
        ("treatment:level height:y", "height against treatment"),
        ("time:level mean:y SEM:spread n:size", "mean against time · standard errors in SEM · not used: n"),
        ("conc:logs OD:y OD_sd:spread", "OD against conc · log axis · not used: OD_sd"),
        ("run:row treatment:third yield:y_third", "yield by treatment · not used: run"),
        ("height:drawn weight:y_drawn sex:arm", "weight against height by sex"),
        ("age:drawn bmi:noise cured:yes", "cured against age · two classes · not used: bmi"),
        ("load:level hours:noise failed:coin", "hours against load · 17 censored (column failed)"),
        ("epoch:row error:y", "error against epoch"),
        ("x1:y x2:y x3:y y:y", "y against x1, x2 and x3"),
        ("x:drawn y:noise class:arm", "class against x and y · two classes"),
        ("age:drawn bp1:y bp2:y stroke:coin", "stroke against age · two classes · not used: bp1 and bp2"),
        ("Tote:hits Anzahl:twenty Dosis:logs", "Tote out of Anzahl against Dosis · log axis"),
        ("Réponse:y Répétition:replicate Durée:level", "Réponse against Durée · not used: Répétition"),
        ("отклик:y_arm доза:level пол:arm", "отклик against доза by пол"),
    ],
)
def test_it_opens_on_the_columns_that_a_person_would_choose(header, words):
    assert rows_in_words(opened(made_up(header))) == f"36 rows: {words}"


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ("dose:level r1:y r2:y", "72 rows: response against dose · r1 and r2 stacked"),
        ("p:level od_1:y od_2:y", "72 rows: od against p · od_1 and od_2 stacked"),
        ("p:level A:y B:y C:y", "108 rows: response against p · A, B and C stacked"),
        ("p:level control:y drug:y_high", "72 rows: response against p by series · control and drug stacked"),
        (
            "p:level wt1:y wt2:y ko1:y_high ko2:y_high",
            "144 rows: response against p by series · wt1, wt2, ko1 and ko2 stacked",
        ),
        (
            "dose:level dead1:hits dead2:hits n:twenty",
            "72 rows: dead out of n against dose · dead1 and dead2 stacked",
        ),
        ("p:level drugA:y drugB:y", "72 rows: response against p by series · drugA and drugB stacked"),
        ("p:level seen:y fitted:y", "36 rows: fitted against p · not used: seen"),
    ],
)
def test_replicates_across_columns_are_stacked(header, words):
    assert rows_in_words(opened(made_up(header))) == words


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (Data(builtin="menarche"), "25 rows: reached out of girls against age"),
        (Data(builtin="cars"), "50 rows: distance against speed"),
        (Data(builtin="puromycin"), "12 rows: rate against concentration · log axis"),
        (Data(builtin="bills"), "342 rows: bill_depth against bill_length by species"),
        (Data(csv=DOCTORS), "4 rows: deaths over years against age · counts · not used: smoker"),
        (Data(csv="dose,Total,Dead\n1,20,1\n2,20,4\n3,19,9\n"), "3 rows: Dead out of Total against dose"),
        (Data(csv="days,cases\n1,2\n2,5\n3,9\n4,20\n"), "4 rows: cases against days · counts"),
        (
            Data(csv="age,sbp,dbp\n30,120,80\n45,135,85\n60,150,95\n"),
            "3 rows: dbp against age · not used: sbp",
        ),
    ],
)
def test_small_and_real_tables_open_likewise(data, words):
    assert rows_in_words(first_scene(data)) == words


@pytest.mark.parametrize("names", [("deaths", "trials"), ("dead", "n"), ("q", "m")])
@pytest.mark.parametrize(("slip", "cause"), [(31, "31 out of 20"), (2.5, "whole number"), (-1, "negative")])
def test_an_impossible_count_is_refused_by_its_row_and_not_taken_for_a_measurement(names, slip, cause):
    frame = made_up("dose:level {}:hits {}:twenty".format(*names)).astype(float)
    frame.loc[7, names[0]] = slip
    with pytest.raises(InputError, match=f"line 9, column '{names[0]}'.*{cause}"):
        opened(frame)


@pytest.mark.parametrize(
    ("values", "spaced"),
    [
        ([0, 1, 2, 4, 8, 16], True),
        ([1, 10, 100], True),
        ([0, 0.01, 0.03, 0.1, 0.3, 1], True),
        (np.exp(np.random.default_rng(0).normal(0, 1.5, 200)), True),
        ([0, 25, 50, 100], False),
        ([-1, 1, 10, 100], False),
        ([1, 20, 40, 60, 80, 100], False),
        (range(1, 100), False),
        (np.random.default_rng(0).uniform(0, 9, 200), False),
    ],
)
def test_a_log_axis_is_for_values_that_are_spaced_by_factors(values, spaced):
    assert is_log_spaced(np.array(values, float)) == spaced


@pytest.mark.parametrize("header", ["dose,signal,signal,signal", "dose,signal,,"])
def test_replicates_under_one_name_are_read_as_those_with_their_own(header):
    scene = opened(WIDE.replace("dose,rep1,rep2,rep3", header))
    assert scene.output_name == "signal"
    assert load_dataset(scene).y.tolist() == load_dataset(opened(WIDE)).y.tolist()


@pytest.mark.parametrize("as_rows", [False, True])
def test_stacked_rows_are_the_same_when_saved_and_when_passed_on(as_rows):
    table = read_table(WIDE)
    rows = pd.DataFrame({name: table.cells(name) for name in table.columns})
    scene = first_scene(Data(rows=rows) if as_rows else Data(csv=WIDE))
    assert scene.to_dict()["data"]["stack"] == {"response": ["rep1", "rep2", "rep3"]}
    for again in (scene, as_passed_on(scene)):
        data = load_dataset(load(again.to_dict()))
        assert data.compact[:, 0].tolist() == [0, 0, 0, 10, 10, 10, 20, 20, 30, 30, 30]
        assert data.y.tolist() == [5, 6.2, 3.9, 47.9, 39.7, 43.3, 64.9, 65.1, 87.5, 83.4, 89.5]


def test_an_average_beside_replicates_does_not_stand_in_for_them():
    frame = made_up("g:arm dose:level rep1:y_arm rep2:y_arm sd:spread")
    frame["mean"] = frame[["rep1", "rep2"]].mean(axis=1).round(1)
    words = "72 rows: response against dose by g · rep1 and rep2 stacked · not used: sd and mean"
    assert rows_in_words(opened(frame)) == words


def test_a_bad_cell_among_replicates_is_named_as_its_file_has_it():
    with pytest.raises(InputError, match="line 3, column 'rep2': 'lost' is not a plain number"):
        opened(WIDE.replace("39.7", "lost"))


def test_the_pad_takes_the_sizes_along_and_names_a_bad_rows_line():
    chosen = Columns(["age"], "deaths", "count", size_column="years")
    scene = for_sketch(load("blank"), read_table(DOCTORS), chosen).scene()
    assert scene.data.rows[0] == {"age": 40, "deaths": 2, "years": 18_790}
    assert scene.output.range[0] < 2 / 18_790 < 186 / 12_663 < scene.output.range[1]
    with pytest.raises(InputError, match="line 6, column 'deaths'"):
        for_sketch(load("blank"), read_table(DOCTORS + "80,1,3,0\n"), chosen)


def test_a_table_that_is_named_by_its_path_opens_as_a_drop_does_and_its_code_does_again(tmp_path):
    path = tmp_path / "assay.csv"
    path.write_text(WIDE)
    rows = _as_data(path)
    scene = _opening(None, rows)
    assert scene == scene_of_table(path) == opened(WIDE) and scene_of_table(tmp_path / "none") is None
    code = as_python(scene, path, rows)
    written = ast.literal_eval(code.partition("scene = ")[2].partition("\npad =")[0])
    assert "47.9" not in code and _opening(written, rows) == scene


@pytest.mark.parametrize("pair", ["dead,alive", "alive,dead", "survived,killed", "responders,non_responders"])
def test_successes_beside_failures_are_a_proportion_of_their_sum(pair):
    counts = [(1, 19), (4, 15), (9, 11), (13, ""), (18, 3), (20, 0)]
    text = f"dose,{pair}\n" + "".join(f"{dose},{a},{b}\n" for dose, (a, b) in enumerate(counts))
    scene = first_scene(Data(csv=text))
    assert scene.output_name in ("dead", "killed", "responders") and scene.names == ("dose",)
    assert f"out of trials against dose · trials = {scene.output_name} + " in rows_in_words(scene)
    assert "not used" not in rows_in_words(scene)
    for each in (scene, load(scene.to_dict()), load(as_passed_on(scene).to_dict())):
        assert load_dataset(each).size.tolist() == [20, 19, 20, 21, 20]


def test_failures_are_no_input_beside_their_total():
    text = "level,dead,alive,total\n1,1,19,20\n2,9,10,19\n4,6,14,20\n5,18,3,21\n7,20,0,20\n"
    expected = "5 rows: dead out of total against level · not used: alive"
    assert rows_in_words(first_scene(Data(csv=text))) == expected
