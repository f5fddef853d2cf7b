"""Directions that only a flat function obeys together."""

import pytest

from priorpad.core.run import prepare
from tests.scenes import flat, line, plane, rises


@pytest.mark.parametrize(
    ("scene", "named"),
    [
        (
            line(rises(span=[0, 6]), rises("-x", [4, 10])),
            "Beliefs 1 and 2 contradict each other where x is between 4",
        ),
        (line(flat(span=[2, 3]), rises("-x", [8, 9]), rises()), "Beliefs 1 and 3"),
        (plane(rises("x + y"), flat("2x + 2y")), "Beliefs 1 and 2"),
        (plane(flat("x"), flat("y")), "Beliefs 1 and 2"),
        (plane(rises("x"), rises("y"), rises("-x - y")), "Beliefs 1, 2 and 3"),
    ],
)
def test_contradictions_are_pointed_out(scene, named):
    assert prepare(scene).warnings[0].startswith(named)


@pytest.mark.parametrize(
    "scene",
    [
        line(rises(span=[0, 5.02]), rises("-x", [5, 10])),
        line(rises(), rises("-x", enabled=False)),
        line(flat(), flat(span=[1, 2])),
        plane(rises("x"), rises("y"), flat("x - y")),
        plane(rises("x^2 + y^2"), flat("atan2(y, x)")),
    ],
)
def test_compatible_beliefs_are_left_alone(scene):
    assert prepare(scene).warnings == []
