"""Which columns the rows make subjects of, and what is refused."""

import numpy as np
import pytest

import priorpad
from priorpad.core.run import prepare
from tests.scenes import formula, rises
from tests.studies import ORANGE, SLEEP, study, trial, visits


def found(scene):
    return {each.column: (each.within, each.vary) for each in priorpad.load(scene).subjects or ()}


@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        (SLEEP, {"subject": (None, ("days",))}),
        (ORANGE, {"tree": (None, None)}),
        (trial(0), {"subject": (None, None)}),
        (study(visits()), {"patient": (None, ())}),
        (study(visits(20, slope=0.6)), {"patient": (None, ("x",))}),
        (study(visits(20, level=0, slope=0.6)), {"patient": (None, ("x",))}),
        (study(visits(20, kind="count"), {"type": "count"}), {"patient": (None, ())}),
        (study(visits(30, 10, kind="classification"), {"type": "classification"}), {"patient": (None, ())}),
        (study(visits(slope=0.6), network={}), {"patient": (None, ())}),
        (study(visits(40, sites=8, raters=9)), dict.fromkeys(["patient", "site", "rater"], (None, ()))),
    ],
)
def test_a_column_that_explains_the_residuals_is_found(scene, expected):
    assert found(scene) == expected


@pytest.mark.parametrize("relabel", [lambda text: int(text[1:]) + 101, lambda text: f"Dr Åberg {text}"])
def test_neither_the_labels_nor_the_order_of_the_rows_matter(relabel):
    rows = visits().sample(frac=1, random_state=0)
    assert list(found(study(rows.assign(patient=rows.patient.map(relabel))))) == ["patient"]


def test_subjects_that_are_numbered_afresh_in_each_arm_are_told_apart():
    rows = visits(40).assign(patient=np.repeat(np.arange(40) % 20 + 1, 6), arm=np.repeat(["a", "b"], 120))
    scene = study(rows, inputs=["x", "arm"])
    assert found(scene) == {"patient": ("arm", ())}
    assert len(prepare(scene).data.subject_labels[0]) == 40


@pytest.mark.parametrize("kind", ["regression", "count", "classification"])
def test_independent_rows_get_subjects_at_most_once_in_twenty(kind):
    tables = [visits(6 + seed % 15, 4 + seed % 7, level=0, kind=kind, seed=seed) for seed in range(60)]
    assert sum(bool(found(study(rows, {"type": kind}))) for rows in tables) <= 3


@pytest.mark.parametrize("name", ["replicate", "rep", "Replicate No."])
def test_replicate_numbers_are_not_subjects(name):
    rows = visits(4)
    assert not found(study(rows.drop(columns="patient").assign(**{name: np.repeat([1, 2, 3, 4], 6)})))


def test_neither_a_row_id_nor_a_name_for_the_input_is_a_subject():
    rows = visits().drop(columns="patient")
    assert not found(study(rows.assign(id=rows.index, sample=[f"S{x:g}" for x in rows.x])))


def test_the_choice_is_declined_in_a_saved_scene_and_made_afresh_for_other_rows():
    saved = priorpad.load(study(visits())).to_dict()
    assert priorpad.load(priorpad.load(saved | {"subjects": []}).to_dict()).subjects == ()
    assert not found(saved | {"data": {"rows": visits(level=0)}})
    assert found(saved | {"beliefs": [rises()]}) == found(saved)


def test_a_scene_of_format_1_keeps_its_independent_rows():
    assert not found(study(visits(), priorpad=1))


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"subjects": "patiant"}, "patient"),
        ({"subjects": "x"}, "is an input"),
        ({"subjects": ["patient", "patient"]}, "listed twice"),
        ({"subjects": "id"}, "repeats no label"),
        ({"subjects": "lab"}, "has one label"),
        ({"subjects": ["patient", "id", "lab", "x"]}, "3"),
        ({"subjects": {"column": "patient", "vary": ["z"]}}, "no input with a slope 'z'"),
        ({"subjects": {"column": "patient", "vary": ["x"]}, "network": {}}, "level alone"),
        ({"subjects": {"column": "patient", "vary": ["b"]}, "model": formula("a", a=[0, 1])}, "no parameter"),
        ({"subjects": "patient", "network": {}, "inference": {"method": "map"}}, "HMC"),
    ],
)
def test_a_mistake_is_named(more, message):
    rows = visits()
    with pytest.raises(priorpad.InputError, match=message):
        priorpad.load(study(rows.assign(id=rows.index, lab="A"), **more))
