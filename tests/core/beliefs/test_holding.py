import numpy as np

from priorpad.core.beliefs.slopes import holds
from priorpad.core.run import prepare
from tests.scenes import flat, line, plane, rises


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
