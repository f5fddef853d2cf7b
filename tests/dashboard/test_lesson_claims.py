"""Each step of each lesson: its task is done as a student would, and what it promises is measured."""

import json
from functools import cache

import numpy as np
import pytest

import priorpad
from priorpad.core.editing import edits, plans
from priorpad.core.editing.edits import apply_remedy
from priorpad.core.evaluation.guesses import scores_of
from priorpad.core.loading import dumps
from priorpad.core.scene.places import Slice
from priorpad.dashboard.plots.sketch import sketch_plot
from priorpad.dashboard.plots.style import LIGHT
from priorpad.dashboard.session.lessons import builtin_lesson, with_drawing
from priorpad.dashboard.session.sketch_editor import SketchEditor
from priorpad.dashboard.views.sketch.gestures import handle

pytestmark = pytest.mark.long
GRID = np.array([(x, y) for x in np.linspace(-0.9, 0.9, 10) for y in np.linspace(-0.9, 0.9, 10)])


def steps(name):
    return [edits.self_contained(scene) for scene in builtin_lesson(name).scenes]


def run(scene):
    return _run(dumps(scene.model_copy(update={"view": None})))


@cache
def _run(text):
    return priorpad.run(json.loads(text))


def drawn(scene, tool, *strokes):
    editor = SketchEditor(scene)
    for stroke in strokes:
        handle(editor, {"type": "draw", "tool": tool, "points": stroke})
        assert editor.notice is None
    return editor.scene


def with_points(scene, *points):
    return drawn(scene, "point", *([point] for point in points))


def belief(scene, number, **values):
    return edits.update_belief(scene, scene.beliefs[number - 1].id, **values)


def curves(scene, x):
    result = run(scene)
    return (result.posterior or result.prior).predict(x)


def width(scene, x):
    return np.ptp(np.quantile(curves(scene, x), [0.05, 0.95], axis=0), axis=0)


def codes(scene):
    return {finding.code for finding in run(scene).findings}


def remedied(scene, label):
    return apply_remedy(
        scene, next(each.remedy for each in run(scene).findings if each.remedy and each.remedy.label == label)
    )


def test_a_guess_is_scored_and_counts_only_beyond_the_cars():
    blank, scored, both = steps("guess")
    low, high = (drawn(blank, "curve", [[0, 0], [15, top / 2], [30, top]]) for top in (60, 190))
    assert np.median(curves(low, [30])) == pytest.approx(60, abs=10)

    def miss(scene):
        result = run(scene)
        return scores_of({"": (1.0, result.prior)}, result.free, result.data_alone).pool

    wrong = with_drawing(scored, blank, high)
    assert miss(belief(wrong, 1, tolerance=2 * wrong.beliefs[0].tolerance)) < miss(wrong)
    among, beyond = np.diff(
        [np.median(curves(with_drawing(both, blank, each), [15, 30]), axis=0) for each in (low, high)], axis=0
    )[0] / [65, 130]
    assert beyond > among + 0.1


def test_from_one_best_fit_to_a_posterior():
    best, cloud, _, network = steps("posterior")
    for row in best.data.rows:
        editor = SketchEditor(best)
        handle(editor, {"type": "move_point", "from": [row["x"], row["y"]], "to": [row["x"], 10]})
        _, plane = sketch_plot(editor.model, run(editor.scene).distributions, editor.view, LIGHT).panels
        dot = plane.marks[-1]
        assert (
            plane.x.range[0] < dot.x[0] < plane.x.range[1] and plane.y.range[0] < dot.y[0] < plane.y.range[1]
        )
    slopes = [np.diff(curves(each, [0, 1])).std() for each in (cloud, with_points(cloud, (9.5, 9)))]
    assert slopes[1] < 0.6 * slopes[0]
    more = with_points(cloud, *((x, x) for x in np.linspace(0.5, 9.5, 10)))
    assert width(more, [9]) < 0.5 * width(cloud, [9])
    assert np.ptp(run(more).posterior.predictive([9], [0.05, 0.95])) > 3.2 * 0.7
    left, middle, right = width(network, [0, 5, 9])
    assert min(left, right) > 2 * middle
    assert np.all((width(with_points(network, (9, 8)), [0, 9]) / [left, right] > 0.65) == [True, False])


def test_what_a_network_believes_before_data():
    tanh, bumps, bends, two, wiggly = steps("priors")
    assert np.all(width(with_points(tanh, (-1, 0), (1, 1)), [-1, 1]) < 0.2 * width(tanh, [-1, 1]))
    near, far = width(with_points(bumps, (-2, 1)), [-1.8, 3]) / width(bumps, [-1.8, 3])
    assert near < 0.4 and far > 0.7
    left, first, second, right = np.median(
        curves(with_points(bends, (-0.5, -0.5), (0.5, 0.5)), [-3, -0.5, 0.5, 3]), axis=0
    )
    assert second - first > 0.75 and left < -1.5 and right > 1.5
    wide = edits.update(two, "network", hidden=[200])
    assert curves(two, [0]).std() == pytest.approx(curves(wide, [0]).std(), rel=0.15)
    x = np.linspace(-3, 3, 100)
    calm = edits.update(wiggly, "network", wiggle=0.3)
    assert np.abs(np.diff(curves(calm, x), 2)).mean() < 0.1 * np.abs(np.diff(curves(wiggly, x), 2)).mean()
    assert curves(edits.update(calm, "network", spread=0.3), x).std() < 0.5 * curves(calm, x).std()


def test_rising_falling_and_flat():
    rising, valley, level, met = steps("rising-falling-flat")
    assert run(rising).share("prior", 0) > 0.95 > run(belief(rising, 1, strength=3)).share("prior", 0) + 0.1
    x = np.linspace(-3, 3, 61)
    moved = belief(belief(valley, 1, region={"box": {"x": [-3, 1.5]}}), 2, region={"box": {"x": [1.5, 3]}})
    assert x[np.median(curves(moved, x), axis=0).argmin()] == pytest.approx(1.5, abs=0.3)
    assert np.all(width(with_points(level, (0, 1)), [-0.9, 0.9]) < 0.4 * width(level, [-0.9, 0.9]))
    assert width(met, [1]) < 0.85 * width(belief(met, 2, enabled=False), [1])
    assert SketchEditor(drawn(met, "falls", [[1, 0], [3, 0]])).model.warnings


def test_guides_in_two_dimensions():
    free, along_x, both, outwards, half, product, angle = steps("guides")

    def slopes(scene, places=GRID):
        return run(scene).prior.functions.subset(64).gradient(places)

    def climbing(scene, directions, places=GRID):
        return np.mean(np.sum(slopes(scene, places) * directions, axis=2) > -0.02)

    assert (
        climbing(free, [0, 1])
        < 0.7
        < 0.95
        < climbing(drawn(free, "arrow", [[0, -0.8], [0, 0.8]]), [0, 1], GRID * [0, 0.8])
    )
    assert climbing(along_x, [0, 1]) < 0.7 < 0.95 < climbing(along_x, [1, 0])
    assert min(climbing(both, [1, 0]), climbing(both, [0, 1]), climbing(outwards, GRID)) > 0.93
    upwards = np.abs(slopes(half)[..., 1]) / np.linalg.norm(slopes(half), axis=2)
    assert np.median(upwards[:, GRID[:, 0] > 0]) < 0.15 < np.median(upwards[:, GRID[:, 0] < 0])
    flat, deep, raised = (
        curves(each, GRID).std(axis=1).mean()
        for each in (product, angle, edits.update(angle, "network", smoothing=3))
    )
    assert flat < 0.5 * deep and raised < 0.8 * deep


def test_an_invariance_chooses_between_two_rules():
    angles = np.radians([67.5, 112.5, 247.5, 292.5, 157.5, 337.5])
    wedges = 7 * np.column_stack([np.cos(angles), np.sin(angles)])
    wedges = wedges[np.sign(wedges.prod(axis=1)) != np.sign(wedges[:, 0] ** 2 - wedges[:, 1] ** 2)]
    by_product = wedges.prod(axis=1) > 0
    unsure, first, second = (np.mean((curves(each, wedges) > 0) == by_product) for each in steps("two-rules"))
    assert first > 0.9 and second < 0.1 and 0.2 < unsure < 0.8


def test_only_tuned_chains_agree_and_give_the_band():
    short, tuned, variational, best = steps("samplers")
    draws = run(short).posterior
    traces = np.array(draws.history.values)[:, :, draws.diagnostics.worst_probe]
    assert not run(short).converged and traces.mean(axis=0).std() > 0.9 * traces.std(axis=0).mean()
    assert run(tuned).converged and width(variational, [5]) < 0.5 * width(tuned, [5])
    assert np.ptp([curves(edits.change(best, seed=seed), [5]) for seed in range(3)]) < 0.5 * width(tuned, [5])


def test_from_rejection_to_romc():
    _, rejection, omc, romc, wide = steps("no-likelihood")
    usual, small = (
        run(each).summary["baselines"]["rejection"]
        for each in (rejection, edits.update(rejection, "inference", epsilon=0.02))
    )
    share = usual["accepted"] / usual["simulator_calls"]
    assert 0.03 < share < 0.1 and small["accepted"] / small["simulator_calls"] < share / 3
    off = [
        run(each).summary["divergence"]["total_variation"]
        for each in (omc, romc, wide, remedied(wide, "Correct for ε"))
    ]
    assert off[0] > 0.4 and "unsound_method" in codes(omc) and run(omc).ess > 100
    assert off[2] > 2 * max(off[1], off[3]) and run(wide).converged


def test_only_ignoring_what_predicts_the_group_closes_its_gap():
    plain, blind, learned = (run(each).summary for each in steps("fairness"))
    before, ignored, closed = (each["groups"]["network"]["gaps"] for each in (plain, blind, learned))
    assert blind["beliefs"][0]["holds"]["posterior"] == 1
    assert ignored["mean_prediction"] == pytest.approx(before["mean_prediction"], rel=0.25)
    assert abs(closed["mean_prediction"]) < 0.2 * abs(before["mean_prediction"])
    assert all(closed[each] * before[each] < 0 for each in ("false_positive", "false_negative"))
    plainly, fairly = (each["metrics"]["network"]["held_out"]["accuracy"] for each in (plain, learned))
    assert fairly < plainly


def test_a_wrong_noise_shows_and_is_mended():
    even, _, varying, slips = steps("wrong-noise")

    def outside(scene):
        rows = run(scene).model.data
        low, high = run(scene).posterior.predictive(rows.x, [0.05, 0.95])
        beyond = (rows.y < low) | (rows.y > high)
        return beyond[rows.x[:, 0] < 50].mean(), beyond[rows.x[:, 0] > 90].mean()

    assert (
        outside(even)[0] == 0
        and outside(even)[1] > 0.2
        and remedied(even, "Allow for that").output.noise_varies
    )
    assert min(outside(varying)) > 0.02 and max(outside(varying)) < 0.2
    assert width(varying, [30]) < 0.5 * min(width(even, [30]), width(varying, [110]))
    editor = SketchEditor(remedied(slips, "Allow for that"))
    before = np.median(curves(editor.scene, [6]))
    handle(editor, {"type": "move_point", "from": [6, 41], "to": [6, 58]})
    assert editor.revision and np.median(curves(editor.scene, [6])) == pytest.approx(before, abs=0.3)


def test_statements_become_a_formulas_priors_unless_it_cannot_meet_them():
    ranges, one, three, _, dip = (edits.change(each, questions=None) for each in steps("own-model"))
    assert curves(ranges, [400]).max() > 130
    assert run(one).prior.parameters.corr().loc["top", "half"] > 0.35
    assert run(three).prior.holding[1] == pytest.approx(0.9, abs=0.04) and run(three).ask_next
    assert run(three).named_priors["beliefs"][1]["if_independent"] < 0.7
    assert "belief_out_of_reach" in codes(dip) and run(dip).share("prior", 3) < 0.8
    assert run(belief(dip, 4, enabled=False)).converged
    usual, dipped, last = np.median(curves(edits.change(dip, smooth={}), [100, 300, 400]), axis=0)
    assert dipped < 20 < 30 < usual < last


def test_a_trend_turns_round_within_species_and_a_belief_holds_its_ends():
    pooled, grouped, believed = steps("held-fixed")
    assert np.diff(np.median(curves(pooled, [39, 45]), axis=0)) < -1

    def along(scene, species, x):
        return curves(scene, {"bill_length": x, "species": [species] * len(x)})

    def turning(scene, species):
        values = along(scene, species, np.linspace(*scene.ranges[0], 40))
        return np.mean((np.maximum.accumulate(values, axis=1) - values).max(axis=1) > 0.4)

    assert all(
        np.diff(along(grouped, each, [41, 46])).mean() > 0.5 for each in ("Adelie", "Chinstrap", "Gentoo")
    )
    loose = belief(believed, 1, only={"species": "Gentoo"})
    assert all(
        turning(believed, each) < 0.02 and turning(loose, each) > 0.25 for each in ("Adelie", "Chinstrap")
    )


def test_twelve_people_are_not_a_hundred_and_twenty():
    rows, people, _ = (run(each).posterior for each in steps("subjects"))
    at = {"week": [5, 5], "arm": ["drug", "placebo"]}
    assert np.mean(np.diff(rows.predict(at)) > 0) > 0.98 and np.diff(
        rows.predict(at)
    ).mean() == pytest.approx(5, abs=2)
    assert np.mean(np.diff(people.predict(at)) > 0) < 0.9
    row = people.model.data[:1]
    own, typical, new = (people.functions.values(row.x, each).std() for each in (row.subjects, None, [-2]))
    assert own < 0.6 * typical and new > 2 * typical


def test_two_opinions_give_a_trials_size_and_its_doses():
    asked, planned, high = steps("trial-size")
    result = run(planned)
    assert "whose opinion" in result.sensitivity(asked.questions[0]).attrs["sentence"]
    table = result.plan()
    assert table["assurance: Hopeful"][1] > 0.7 and table["assurance: Wary"].max() < 0.7
    assert table["assurance"].min() < 0.7 < table["assurance"].max()
    cut = Slice.of(high)
    moved = plans.with_moved(high, high.plan, cut, [0], 0).plan
    found = result.suggestion(moved.success, moved.goal)
    best = plans.with_plan(high, moved, at=found.places, shares=found.shares).plan
    before, dragged, suggested = (
        list(result.planning(each))[-1].assurance[2] for each in (high.plan, moved, best)
    )
    assert before + 0.05 < min(dragged, suggested) and found.places[0] == {"dose": 0}
