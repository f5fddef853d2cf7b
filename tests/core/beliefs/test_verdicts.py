import numpy as np
import pytest

from priorpad.core.beliefs.direction_tests import holds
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


def verdicts(scene, *gradients):
    field = prepare(scene).fields[0]
    demand = field.demand(200)
    return holds(demand, field.area.share, np.array([g(demand.points) for g in gradients])).tolist()


def test_a_dip_counts_once_it_can_be_seen():
    def dip(depth):  # as a share of the output's range, over a tenth of the axis
        return lambda x: np.where(np.abs(x) < 0.1, -10 * depth, 1.0)

    assert verdicts(line(rises()), dip(0), dip(0.008), dip(0.012)) == [True, True, False]


def test_flat_means_little_drift_over_the_span():
    assert verdicts(line(flat(span=[0, 5])), lambda x: 0 * x + 0.035, lambda x: 0 * x - 0.045) == [
        True,
        False,
    ]


def test_going_flat_does_not_count_as_invariant_in_2d():
    assert verdicts(plane(flat("x")), lambda p: 0 * p + [0.1, 1], lambda p: 0 * p + [1e-6, 1e-6]) == [
        True,
        False,
    ]
