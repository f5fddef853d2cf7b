import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import priorpad
from priorpad import InputError
from priorpad.core.loading import load_untrusted
from priorpad.core.run import prepare
from tests.scenes import flat, interval, line, plane, rises, rows

CLASSES = {"name": "y", "type": "classification"}
LOG = {"name": "y", "range": [1, 100], "scale": "log"}
BAD = [
    (line(beleifs=[]), "unknown key 'beleifs'. Did you mean 'beliefs'"),
    (line(rises(strenght=1)), r"beliefs\[0\]: unknown key 'strenght'. Did you mean 'strength'"),
    (line(rises(type="monotonic")), r"beliefs\[0\].type: .*Did you mean 'monotone'"),
    (line(priorpad=99, novelty=1), "version 99.*Upgrade"),
    (line(inputs=[{"name": "x"}]), "needs a range"),
    (line(inputs=[{"name": "x", "range": [3, 3]}]), r"inputs\[0\].range: \[3, 3\] is empty"),
    (line(inputs=[{"name": "x", "range": [0, float("nan")]}]), "finite"),
    (line(inputs=[{"name": "x", "range": ["0", 1]}]), "expected a number"),
    (line(inputs=[{"name": "y", "range": [0, 1]}]), "used twice"),
    (line(seed=True), "whole number"),
    (line(rises("z")), r"beliefs\[0\].guide: unknown name 'z'"),
    (line(rises("log(x - 3)")), "undefined where x is between 0 and 3"),
    (line(rises("sin(x)^2 + cos(x)^2")), "constant"),
    (line(rises(7)), r"beliefs\[0\].guide"),
    (line(rises(strength=-1)), "outside the limits"),
    (line(rises(span=[20, 30])), r"beliefs\[0\].region: the region is empty"),
    (line(rises(region={"where": "x > 11"})), "region is empty"),
    (line(rises(region={"where": "x"})), "not a condition"),
    (line(rises(region="data")), "no data"),
    (line(rises(region={"box": {"X": [0, 1]}})), "Did you mean 'x'"),
    (line(rises(region={"box": {"x": [0, 1]}, "where": "x > 1"})), "exactly one"),
    (line(rises(region={"polygon": [[0, 0], [1, 1], [1, 0]]})), "two inputs"),
    (plane(rises(region={"polygon": [[0, 0], [0.5, 0.5], [1, 1]]})), "region is empty"),
    (line(flat({"curve": [[0, 0], [1, 1]]})), '"monotone" only'),
    (line(rises({"curve": [[1, 0], [1, 1]]})), "no width"),
    (plane(rises({"strokes": [[[0, 0], [0, 0]]]})), "stroke 1 has no length"),
    (line(*[rises()] * 17), "limit is 16"),
    (line(network={"hidden": [10] * 4}), "limit is 3"),
    (line(network={"hidden": [10**9]}), "1 to 256"),
    (line(network={"hidden": [256, 256]}), "limit is 60,000"),
    (line(inference={"draws": 100_001}), "100,000"),
    (line(interval(1, 3, 3, 0.9)), "from 3 to 3 has no width"),
    (line(interval(1, 3, 4, 1)), "between 0 and 1.*state a range"),
    (line(interval(1, 3, 4, 0)), "between 0 and 1"),
    (line(interval(1, 3, 4, 90)), "Write 90% as 0.9"),
    (line(interval(11, 3, 4, 0.5)), "11 lies outside the range"),
    (plane(interval(0, 0, 1, 0.5, at={"w": 0})), "no input 'w'"),
    (line(rises(probability=0.5, strength=3)), "not both"),
    (line({"type": "range"}), "needs 'low', 'high' or both"),
    (line({"type": "range", "low": 1, "guide": "x"}), "takes no 'guide'"),
    (line({"type": "monotone"}), "needs 'guide'"),
    (plane({"type": "convex"}), "name the input along which"),
    (plane({"type": "near", "curve": [[0, 0], [1, 1]], "tolerance": 1}), "needs the value"),
    (line({"type": "range", "high": 80}, output=CLASSES), "chances from 0 to 1"),
    (line(rises(expert="Ann")), "not in .experts"),
    (line(experts=[{"name": "A", "weight": 0}]), "weight above zero"),
    (line(questions=["y at 3 above lots"]), r"questions\[0\]: 'lots' is not a number"),
    (line(inputs=[{"name": "x", "range": [-1, 1], "scale": "log"}]), "log axis.*nothing below zero"),
    (line(output=LOG, data=rows((1, 0))), "data: 'y' has a log axis"),
    (line(interval(1, -1, 4, 0.5), output=LOG), r"beliefs\[0\]: 'y' has a log axis"),
    (line(rises(epsilon=0.1)), "only the forms"),
    (line(rises({"learned": "w"})), "needs a table"),
    (line(rises({"learned": "w"}), data=rows((1, 1))), r"beliefs\[0\].guide: there is no column 'w'"),
    (line(rises({"function": "g"})), "Pass the function itself"),
    (line(rises(lambda x: (x, x))), "give one number"),
    (line(rises(region={"data": "y > 5"}), data=rows((1, 1))), "no row has y > 5"),
    (line(rises(region="unlabelled"), data=rows((1, 1))), "empty output"),
    (line(evaluation={"holdout": 0.2}), "no data to evaluate"),
    (line(evaluation={"holdout": "x > 0"}, data=rows((1, 1), (2, 2))), "holds out 2 of 2"),
    (line(evaluation={"group": "y"}, data=rows((1, 1), (2, 1))), "groups need 2"),
    (line(inputs=["x"], data=rows(*[(f"name {i} b", 1) for i in range(101)])), "limit is 100 categories"),
    (line(data=rows(("a", 1), ("b", 2))), "'a' is text"),
    (line(network={"units": "standard"}), "from the data"),
    (line(data=rows((1, 1), (2, "n. a."))), r"rows\[1\], column 'y'"),
    (line(data=rows((1e9, 1))), "far outside"),
    (line(data={"rows": [{"x": 1, "yy": 2}]}), "no column 'y'"),
    (line(data={"builtin": "../scenes/cars"}), "no built-in data set"),
    (line(data={"file": "missing.csv"}), "no file"),
    (line(output=CLASSES, data=rows((1, "a"), (2, "b"), (3, "c"))), "has 3"),
    (line(output=CLASSES | {"noise": 1}), "no noise"),
    (line(output={"noise": 0}), "output.noise"),
    ([1, 2], "scene: expected an object"),
    ("no/such/scene.json", "no file"),
    ("penguin", "Did you mean 'penguins'"),
]


@pytest.mark.parametrize(("scene", "message"), BAD, ids=[message for _, message in BAD])
def test_a_bad_scene_gets_one_line_with_the_cause(scene, message):
    with pytest.raises(InputError, match=message) as refusal:
        priorpad.run(scene)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"inputs": [}', "line 1, column 13"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"seed": 1, "seed": 2}', "twice"),
        (b'{"title": "\\ud800"}', "escape pair"),
        (b"\x7fELF\0\0", "not plain text"),
        (b"\x89PNG\0\0", "carries no scene"),
        (json.dumps(line(data={"file": __file__})).encode(), "cannot name a file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_upload_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        load_untrusted(content)


def places(value, path=()):
    yield path
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, child in children:
        yield from places(child, (*path, key))


SOUND = plane(
    rises(
        {"strokes": [[[0, 0], [0.5, 0.5]]]},
        region=[{"polygon": [[0, 0], [1, 0], [0, 1]]}, "data"],
        strength=5,
    ),
    flat("x*y", span=[0, 1]),
    network={"hidden": [4], "smoothing": 0.1},
    data={"rows": [{"x": 0.1, "y": 0.2, "z": 0.3}]},
)
ODD = [None, True, 0, -1, 1e-320, 1e99, 1e300, 10**400, float("inf"), "", "x", [], [[]], [0, 0], {}, {1: 2}]


@given(st.sampled_from(list(places(SOUND))[1:]), st.sampled_from(ODD))
def test_any_one_odd_value_is_accepted_or_refused_cleanly(path, odd):
    scene = part = json.loads(json.dumps(SOUND))
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = odd
    try:
        model = prepare(scene)
    except InputError as error:
        assert ": " in str(error)
    else:
        assert isinstance(model.warnings, list)
        json.dumps(model.scene.to_dict(), allow_nan=False)
