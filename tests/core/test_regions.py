import numpy as np
import pytest

from priorpad.core.run import prepare
from tests.scenes import line, plane, rises, rows


def area(scene):
    return prepare(scene).fields[0].area


@pytest.mark.parametrize(
    ("region", "share", "centre"),
    [
        (None, 1, (0, 0)),
        ({"box": {"x": [0, 5]}}, 0.5, (0.5, 0)),
        ({"where": "x^2 + y^2 < 1"}, np.pi / 4, (0, 0)),
        ({"polygon": [[0, 0], [1, 0], [0, 1]]}, 1 / 8, (1 / 3, 1 / 3)),
        ([{"box": {"x": [-1, 0.2]}}, {"box": {"x": [-0.5, 0.5]}}], 0.75, (-0.25, 0)),
        ({"polygon": [[0, 0], [1, 0], [1, 1], [0, 1]] * 2}, 0.25, (0.5, 0.5)),
    ],
)
def test_points_cover_a_region_evenly(region, share, centre):
    found = area(plane(rises(region=region)))
    points, weights = found.spread(256, most_rows=10)
    assert found.share == pytest.approx(share, abs=0.005)
    assert found.contains(points).all()
    assert weights @ points == pytest.approx(centre, abs=0.015)


def test_a_tiny_part_of_a_union_keeps_its_true_weight():
    points, weights = area(line(rises(region=[{"box": {"x": [0, 5]}}, {"box": {"x": [9, 9.001]}}]))).spread(
        64, 10
    )
    assert weights[points[:, 0] > 0.5].sum() == pytest.approx(0.001 / 5.001)


def test_the_data_region_is_the_rows():
    points, _ = area(line(rises(region="data"), data=rows((0, 1), (7.5, 2)))).spread(64, 10)
    assert points[:, 0].tolist() == [-1, 0.5]


def test_strokes_default_to_their_hull_and_one_straight_stroke_to_a_band():
    two = area(plane(rises({"strokes": [[[-0.5, -0.5], [0.5, -0.5]], [[-0.5, 0.5], [0.5, 0.5]]]})))
    assert two.share == pytest.approx(0.25, abs=0.005)
    one = area(plane(rises({"strokes": [[[-0.5, 0], [0.5, 0]]]})))
    assert one.contains(np.array([[0, 0.1], [0, 0.2]])).tolist() == [True, False]
