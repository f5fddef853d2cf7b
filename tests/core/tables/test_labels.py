"""What counts as a label, and how one is looked up."""

import pandas as pd
import pytest

from priorpad import InputError, load
from priorpad.core.run import prepare
from priorpad.core.scene import places
from priorpad.core.scene.dataset import load_dataset
from priorpad.core.scene.schema import NetworkInput
from priorpad.core.tables import read_table


def csv_of(*labels, y=1):
    return "y,group\n" + "".join(f"{n},{label}\n" for n, label in enumerate(labels)) + f"{y},{labels[0]}\n"


def scene(data, *inputs, output="y"):
    return load({"inputs": list(inputs), "output": {"name": output}, "data": data})


@pytest.mark.parametrize(
    "text",
    [
        csv_of("EU", "NA"),
        csv_of("Asia", "NA", "EMEA", y="NA"),
        csv_of("ZA", "NA", "BW", "AO"),
        csv_of("K", "Na", "Ca"),
        csv_of("+", "-"),
    ],
)
def test_the_labels_beside_it_show_that_a_word_is_one(text):
    assert None not in read_table(text).cells("group")


@pytest.mark.parametrize(
    "text",
    [
        csv_of("M", "NA", "F"),
        csv_of("MALE", "NA", "FEMALE"),
        csv_of("WT", "NA", "KO"),
        csv_of("AA", "NA", "AB", "BB", y="NA"),
        csv_of("EU", "n/a", "NA"),
        csv_of("low", "-", "high"),
    ],
)
def test_elsewhere_it_is_missing(text):
    cells = read_table(text).cells("group")
    assert cells[1] is None and cells.count(None) == 1


def test_a_scene_that_lists_its_labels_has_the_last_word():
    data = {"csv": csv_of("EU", "NA", "AS")}
    assert scene(data, "group").inputs[0].categories == ("AS", "EU", "NA")
    listed = scene(data, {"name": "group", "categories": ["AS", "EU"]})
    assert load_dataset(listed).y.tolist() == [0, 2, 1] and load(listed.to_dict()) == listed
    assert scene(data | {"keep": {"group": []}}, "group").inputs[0].categories == ("AS", "EU")


def test_a_categorical_has_labels_whatever_they_look_like():
    frame = pd.DataFrame({"y": [1.0, 2, 3, 4], "site": [30, 4, None, 4], "code": ["1", "2", "1", "2"]})
    frame = frame.astype({"site": "category", "code": "category"}).assign(bin=pd.cut(frame.y, [0, 2, 4]))
    loaded = scene({"rows": frame}, "site", "code", "bin")
    assert [axis.categories for axis in loaded.inputs] == [(4, 30), ("1", "2"), ("(0, 2]", "(2, 4]")]
    assert load_dataset(loaded).y.tolist() == [1, 2, 4] and load(loaded.to_dict()) == loaded
    as_number = scene({"rows": frame}, {"name": "site", "type": "number"})
    assert as_number.inputs[0].range == (4, 30)
    assert load_dataset(scene({"rows": frame}, "y", output="site")).y.tolist() == [30, 4, 4]


def test_only_a_label_that_is_not_spelled_as_listed_is_read_as_a_number(monkeypatch):
    read = []
    monkeypatch.setattr(
        places, "read_number", lambda text, usual=places.read_number: read.append(text) or usual(text)
    )
    axis = NetworkInput(name="site", categories=("a", "A", "North", 1500, *range(90)))
    assert places.labels_of(axis, ("A", " north", "7", "1,500", 8.0)) == ["A", "North", 7, 1500, 8]
    assert read == ["1,500"]
    with pytest.raises(InputError, match="Did you mean 'North'"):
        places.label_of(axis, "Nort")


def test_an_order_of_as_many_labels_as_there_can_be_is_checked():
    labels = [f"g{number}" for number in range(100)]
    order = {"type": "order", "by": "g", "labels": labels}
    beliefs = [order, {"type": "monotone", "guide": "x"}]
    inputs = [{"name": "x", "range": [0, 1]}, {"name": "g", "categories": labels}]
    assert prepare({"inputs": inputs, "beliefs": beliefs}).warnings == []
