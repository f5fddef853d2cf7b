"""Each kind of question against a formula's own parameters, and what answers hang on."""

import numpy as np
import pytest

import priorpad
from priorpad import InputError, load
from priorpad.core.scene.questions import read_question
from tests.monte_carlo import SIGMAS
from tests.scenes import formula, interval, line, rows

AXES = {
    "inputs": [{"name": "Dose", "range": [0, 400], "unit": "mg"}],
    "output": {"name": "response", "range": [0, 100]},
}
EMAX = AXES | {
    "model": formula("base + top * Dose / (half + Dose)", base=[5, 15], top=[40, 80], half=[20, 200])
}


def quantiles(result, question):
    return list(result.ask(question)["prior"]["quantiles"].values())


def of(values):
    return pytest.approx(np.percentile(values, [5, 25, 50, 75, 95]), rel=2e-3)


def test_doses_ratios_and_parameters_are_those_of_each_draws_own_curve():
    result = priorpad.run(EMAX)
    base, top, half = result.prior.parameters.to_numpy().T
    for share in (0.5, 0.9):
        reached = share * 400 / (half + 400)
        assert quantiles(result, f"ed{share * 100:.0f}?") == of(half * reached / (1 - reached))
    assert quantiles(result, "dose where response minus response at 0 is 15") == of(15 * half / (top - 15))
    assert quantiles(result, "Response AT 200 MG over response at 0") == of(
        1 + top * 200 / (half + 200) / base
    )
    assert quantiles(result, "What is TOP?") == of(top)
    assert quantiles(result, "dose where response is lowest") == [0] * 5
    assert result.ask("top above 70")["prior"]["probability"] == np.mean(top > 70)
    assert result.ask("ED50 below 50 mg")["prior"]["probability"] == pytest.approx(
        np.mean(200 * half / (half + 200) < 50), abs=2e-3
    )


def test_the_peak_is_found_between_the_ticks_and_for_each_group():
    inputs = [*AXES["inputs"], {"name": "arm", "categories": ["Over", "new"]}]
    model = formula("80 - ((Dose - peak) / 50)^2", peak={"range": [100, 300], "by": "arm"})
    result = priorpad.run(AXES | {"inputs": inputs, "model": model})
    for question in ("dose where response is highest", "peak"):
        found = result.ask(question)["prior"]
        assert found["by"] == "arm" and found["held"] == {"arm": "Over"}
        for group in found["groups"]:
            assert list(group["quantiles"].values()) == of(result.prior.parameters[f"peak[{group['label']}]"])
    assert "groups" not in result.ask("peak at arm = NEW")["prior"]


@pytest.mark.parametrize(
    ("typed", "nearest"),
    [
        ("respnse at 200", "response at 200"),
        ("best dose", "Dose where response is highest"),
        ("least effective dose for 15", "Dose where response minus response at 0 is 15"),
        ("ratio of 200 to 0", "response at 200 over response at 0"),
        ("topp", "top"),
        ("ED150", "ED50"),
    ],
)
def test_a_refusal_names_the_nearest_question_that_works(typed, nearest):
    with pytest.raises(InputError, match=f"The nearest question that works is '{nearest}'.$"):
        read_question(typed, load(EMAX))


def test_an_old_scenes_over_still_asks_for_a_probability():
    old = load(line(questions=["y at 3 over y at 1", "y at 3 over 5"], priorpad=1))
    assert old.questions == ("y at 3 above y at 1", "y at 3 over 5")


def test_ranges_that_decide_an_answer_are_named_unasked_and_others_are_not():
    """Three rows near x = 0 fix the level, and leave the slope to its range."""
    output = {"name": "y", "range": [0, 10], "noise": 0.5}
    scene = line(
        model=formula("a + b * x", a=[0, 10], b=[0, 1]), data=rows((0, 3), (0, 4), (0, 5)), output=output
    )
    result = priorpad.run(scene | {"questions": ["b", "a"]})
    [note] = [each for each in result.findings if each.code == "answer_hangs_on_ranges"]
    assert (
        note.text.startswith("b: The answer hangs on the ranges")
        and "note" not in result.ask("a")["posterior"]
    )
    table = result.sensitivity("b")
    assert list(table["variant"]) == ["as stated", "ranges widened"]
    np.testing.assert_allclose(table["median"] / [1, 3], 0.5, atol=SIGMAS * 0.5 / 400**0.5)
    assert "none of these" in result.sensitivity("a").attrs["sentence"]


@pytest.mark.long
def test_each_variant_is_the_scene_that_it_names_and_the_record_has_them():
    beliefs = (
        interval(2, 1, 3, 0.9, expert="A"),
        interval(8, 2, 4, 0.9, expert="A"),
        interval(8, 7, 9, 0.9, expert="B"),
    )
    scene = line(
        *beliefs, experts=[{"name": "A"}, {"name": "B"}], smooth={}, questions=["y at 8 between 7 and 9"]
    )
    result = priorpad.run(scene)
    found = result.sensitivity(scene["questions"][0]).set_index("variant")["probability"]
    free = result.free.predict([8])
    chance = np.mean((free > 7) & (free < 9))
    expected = {
        "as stated": 0.46,
        "without beliefs": chance,
        "without belief 1": 0.46,
        "without belief 3": chance / 2,
        "under A": 0,
        "under B": 0.9,
    }
    assert found[list(expected)].to_numpy() == pytest.approx(list(expected.values()), abs=0.06)
    assert list(found.index) == [
        "as stated",
        "without beliefs",
        *(f"without belief {n}" for n in (1, 2, 3)),
        "under A",
        "under B",
    ]
    assert "hangs on whose opinion is taken" in priorpad.export(result, "record")
