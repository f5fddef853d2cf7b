import json

import pytest

import priorpad
from priorpad import InputError, load
from priorpad.cli import app
from priorpad.core.editing.answers import fit_to_ask, question_of, with_saved_answers
from priorpad.core.loading import dumps
from priorpad.core.loading.files import pack
from priorpad.core.scene.schema import Ask
from tests.scenes import formula, interval, line, plane, rises, rows

SECRETS = rows((1.2345, 41.987), (5.4321, 77.654), (8.7654, 123.456))
ANN = line(interval(5, 2, 4, 0.9), experts=[{"name": "Ann"}])


def collect(scene, **answers):
    return with_saved_answers(load(scene), [(f"{name}.json", load(each)) for name, each in answers.items()])


def owners(scene):
    return [(belief.type, belief.expert, belief.enabled) for belief in scene.beliefs]


@pytest.mark.parametrize(
    "model", [{}, {"model": {"formula": "a + b * x"}}, {"network": {"hidden": [7], "units": "standard"}}]
)
def test_a_question_tells_nothing_of_the_rows_or_of_anybodys_beliefs(model):
    def asked(data):
        scene = {
            "inputs": ["x"],
            "output": {"name": "y"},
            "data": data,
            "note": "It triples.",
            "questions": ["y at 3"],
        }
        scene |= {
            "beliefs": [interval(5, 61.5, 90, 0.9, expert="Dr B")],
            "experts": [{"name": "Dr B"}],
            **model,
        }
        return dumps(question_of(fit_to_ask(load(scene)), Ask(text="Draw.")))

    question = asked(SECRETS)
    assert not any(
        word in question for word in ("2345", "7654", "987", "456", "61.5", "Dr B", "triples", "y at 3")
    )
    assert question == asked(rows((1.4, 121), (3, 48), (8.2, 50)))


def test_only_a_scene_of_one_input_can_ask():
    with pytest.raises(InputError, match="one input"):
        fit_to_ask(load(plane()))
    with pytest.raises(InputError, match=r"^ask: "):
        load(plane(ask={"text": "Draw."}))


def test_nobody_is_bound_by_a_belief_that_they_never_saw():
    falls = line(rises("-x"))
    found = collect(line(rises()), ann=ANN, bo=falls)
    assert owners(found.scene) == [
        ("monotone", None, False),
        ("interval", "Ann", True),
        ("monotone", "bo", True),
    ]
    assert "switched off" in found.remarks[0]
    found = collect(line(rises(), experts=[{"name": "Host"}]), bo=falls)
    assert owners(found.scene) == [("monotone", "Host", True), ("monotone", "bo", True)]


def test_a_belief_that_every_answer_kept_stays_everybodys():
    kept = line(rises(), interval(5, 2, 4, 0.9))
    found = collect(line(rises()), a=kept, b=kept)
    assert owners(found.scene) == [("monotone", None, True), ("interval", "a", True), ("interval", "b", True)]
    assert not found.remarks


def test_a_later_answer_replaces_its_expert_and_keeps_their_weight():
    scene = line(
        rises(expert="ANN"), rises(expert="B"), experts=[{"name": "ANN", "weight": 3}, {"name": "B"}]
    )
    found = collect(scene, file=ANN).scene
    assert [(each.name, each.weight) for each in found.experts] == [("B", 1), ("Ann", 3)]
    assert owners(found) == [("monotone", "B", True), ("interval", "Ann", True)]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (plane(rises()), "bad.json: it is on other axes: it has 'z' against 'x' and 'y'"),
        (line(rises(), output={"name": "y", "range": [0, 10], "unit": "kg"}), "the unit 'kg' in it"),
        (line(rises(), inputs=[{"name": "x", "range": [0, 20]}]), "the range 0 to 20 in it, and 0 to 10"),
        (line(), "no statements"),
        (line(rises(), experts=[{"name": "A"}, {"name": "B"}]), "an answer has one"),
        (line(rises(), experts=[{"name": " ann "}]), "two answers are named"),
        ("ma2", "simulator"),
    ],
)
def test_what_is_no_answer_is_refused_by_its_file(answer, cause):
    with pytest.raises(InputError, match=cause):
        collect(line(), good=ANN, bad=answer)


def test_a_hundred_experts_may_each_have_sixteen_beliefs():
    full = line(*[rises()] * 16)
    assert len(collect(line(), **{f"n{n}": full for n in range(100)}).scene.beliefs) == 1_600
    with pytest.raises(InputError, match="101 experts; the limit is 100"):
        collect(line(), **{f"n{n}": line(rises()) for n in range(101)})
    with pytest.raises(InputError, match="17 entries for 'A'; the limit is 16"):
        load(line(rises(), *[rises(expert="A")] * 16, experts=[{"name": "A"}]))


def test_names_that_look_the_same_are_one_person_but_an_old_scene_keeps_both():
    scene = line(rises(expert="Dr A "), experts=[{"name": "Dr\u00a0 A\u200b"}])
    assert owners(load(scene)) == [("monotone", "Dr A", True)]
    scene["experts"] = [{"name": "Dr A"}, {"name": "Dr A "}]
    with pytest.raises(InputError, match="'Dr A' is used twice"):
        load(scene)
    old = load(scene | {"priorpad": 1})
    assert [each.name for each in old.experts] == ["Dr A", "Dr A (2)"] and old.beliefs[0].expert == "Dr A (2)"


def test_the_command_takes_files_and_links_and_carries_the_scenes_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("x,y\n1,2\n3,4\n")
    (tmp_path / "scene.json").write_text(
        json.dumps(line(data={"file": "t.csv"}, model=formula("a * x", a=[0, 2])))
    )
    (tmp_path / "Dr B.json").write_text(json.dumps(line(rises())))
    (tmp_path / "prying.json").write_text(json.dumps(line(rises(), data={"file": "t.csv"})))

    def command(*words):
        app(["collect", "scene.json", *words], exit_on_error=False)

    command("Dr B.json", f"http://somewhere/?scene={pack(ANN)}", "-o", "pool.json")
    with pytest.raises(InputError, match=r"prying.json: .* cannot name a file"):
        command("prying.json", "-o", "pool.json")
    with pytest.raises(InputError, match="one of the answers"):
        command("Dr B.json", "-o", "Dr B.json")
    pool = priorpad.load(tmp_path / "pool.json")
    assert [each.name for each in pool.experts] == ["Dr B", "Ann"] and pool.data.table.size == 2
