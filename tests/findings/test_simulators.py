"""Each finding of a simulator's run: a case that raises it, and one nearby that does not."""

import json
from dataclasses import replace
from functools import cache

import jax
import numpy as np
import pytest
from scipy import stats

import priorpad
from priorpad.core.editing.edits import apply_remedy
from priorpad.core.findings import Code, Finding, worth_telling
from priorpad.core.romc.baselines import Baseline
from priorpad.core.romc.calibration import CalibrationPlan, RankCalibration
from priorpad.core.romc.calls import Simulations
from priorpad.core.romc.distance import Distance
from priorpad.core.romc.predictive_checks import with_checks
from priorpad.core.romc.regions import Boxes
from priorpad.core.romc.result import SimulatorResult
from priorpad.core.romc.seeds import Seeds
from priorpad.core.romc.state import Group
from priorpad.core.run import prepare
from priorpad.core.steps import finished
from priorpad.terminal import report
from tests.scenes import builtin, simulator

COUNT = 400
LEVELS = (np.arange(COUNT) + 0.5) / COUNT
PLAIN = simulator("a + 0.1u")
TWO = simulator("a + 0.1u", "a + 0.1w", observed=[0, 0])
REGION = PLAIN | {"prior_region": {"box": {"a": [-2, 1]}}}
WHOLE_NUMBER = {"name": "a", "distribution": {"scipy": "randint", "shapes": [-1, 2]}}


def made_up(scene=PLAIN, *, inference=(), sd=0.1, seeds=(), group=(), **parts):
    """A sound run, with a posterior of N(0, sd²), but for the parts that are replaced. Nothing is fitted."""
    problem = prepare(scene | {"inference": {"scale": "none", **dict(inference)}})
    points = problem.prior.scaling.to_scaled(stats.norm.ppf(LEVELS, 0, sd)[:, None])
    ones = np.ones(COUNT)
    solved = Seeds(ones[:, None, None], 0 * ones, points[:, None, None], 0 * points)
    sampled = Group(
        np.arange(COUNT), Boxes.none(1), points, ones, ones, ones, LEVELS, points, points[:0], COUNT
    )
    batches = (replace(solved, **dict(seeds)),)
    groups = (replace(sampled, **dict(group)),)
    informative = np.array(getattr(problem.simulator, "informative", [True] * problem.observed.shape[1]))
    distance = replace(
        Distance.plain(problem), informative=informative, noise=np.full_like(problem.observed, 0.1)
    )
    return replace(
        SimulatorResult(problem, distance, batches, groups=groups, epsilon=0.01, done=True), **parts
    )


def after_checks(run):
    return finished(with_checks(Simulations(run.problem), run))


def checked(*scene, **parts):
    return after_checks(made_up(*scene, **parts))


def weighted(weights):
    return {"weights": weights, "seed_weights": weights}


def reaching(distance):
    return {"reached": np.full((COUNT, 1), distance)}


NO_POINTS = {"points": np.zeros((0, 1)), "weights": np.zeros(0)}


def believing(*guides):
    typed = {"inputs": [{"name": "x", "range": [0, 1]}], "noise": {"u": "normal"}, "outputs": ["a*x + 0.1u"]}
    beliefs = [{"type": "monotone", "guide": guide} for guide in guides]
    return PLAIN | {"simulator": typed, "observed": [{"x": 1, "y": 0}], "beliefs": beliefs}


def limited_to(calls):
    return priorpad.run(PLAIN | {"inference": {"max_calls": calls}})


def without_second_output(scene):
    run = made_up(scene)
    return after_checks(replace(run, distance=replace(run.distance, informative=np.array([True, False]))))


def unlabelled(theta, key):
    return theta + 0.1 * jax.random.normal(key, (2,))


def observing(observed):
    return checked(PLAIN | {"simulator": {"function": unlabelled}, "observed": observed})


def beside_hmc(converged):
    run = made_up()
    return replace(run, baselines={"hmc": Baseline(run.posterior, {"converged": converged, "ess": 9.0})})


def ranked(ranks):
    return RankCalibration(CalibrationPlan(prepare(PLAIN), COUNT), np.column_stack([ranks, ranks]), done=True)


@cache
def by_smc(epsilon):
    return priorpad.run(PLAIN | {"inference": {"method": "smc", "epsilon": epsilon, "scale": "none"}})


NOISE_ALONE = simulator("a + 0.1u", "w", observed=[0, 0])
# The severity, a run that raises the finding, and one that does not.
CASES = {
    Code.STOPPED_EARLY: ("invalid", lambda: limited_to(250), lambda: limited_to(3_000)),
    Code.NO_FINITE_OUTPUT: ("invalid", lambda: made_up(seeds=reaching(np.inf), groups=()), made_up),
    Code.NO_MATCH: (
        "invalid",
        lambda: made_up(inference={"epsilon": 0.01}, seeds=reaching(7.0), groups=()),
        lambda: made_up(seeds=reaching(np.inf), groups=()),
    ),
    Code.REGION_EXCLUDES_MATCHES: (
        "invalid",
        lambda: made_up(REGION, group=NO_POINTS),
        lambda: made_up(REGION, group=NO_POINTS | {"hits": 0}),
    ),
    Code.BELIEFS_EXCLUDE_MATCHES: (
        "invalid",
        lambda: made_up(believing("x"), group=weighted(0 * LEVELS)),
        lambda: made_up(believing("x"), group=NO_POINTS),
    ),
    Code.LOW_ESS: (
        "invalid",
        lambda: made_up(group=weighted(1.0 * (np.arange(COUNT) < 199))),
        lambda: made_up(group=weighted(1.0 * (np.arange(COUNT) < 200))),
    ),
    Code.HEAVY_TAILED_WEIGHTS: (
        "invalid",
        lambda: checked(group=weighted(LEVELS**-1.1)),
        lambda: checked(group=weighted(LEVELS**-0.5)),
    ),
    Code.CURVED_REGIONS: (
        "invalid",
        lambda: checked(group={"weight_outside": 0.11 * COUNT}),
        lambda: checked(group={"weight_outside": 0.09 * COUNT}),
    ),
    Code.EPSILON_OUT_OF_REACH: ("invalid", lambda: by_smc(1e-9), lambda: by_smc(0.05)),
    Code.WIDE_EPSILON: (
        "caution",
        lambda: made_up(inference={"epsilon": 0.08, "adjust": False}, epsilon=0.08),
        lambda: made_up(epsilon=0.07),
    ),
    Code.EPSILON_CORRECTED: (
        "note",
        lambda: made_up(inference={"epsilon": 0.08}, epsilon=0.08, narrowed=0.01),
        lambda: made_up(epsilon=0.07),
    ),
    Code.NO_NOISE: ("invalid", lambda: checked(simulator("a")), checked),
    Code.CANNOT_REPRODUCE: (
        "caution",
        lambda: checked(PLAIN | {"observed": [0.8]}),
        lambda: checked(PLAIN | {"observed": [0.35]}),
    ),
    Code.OUTPUT_LEFT_OUT: ("note", lambda: made_up(NOISE_ALONE), lambda: made_up(TWO)),
    Code.INFORMATIVE_OUTPUT_LEFT_OUT: (
        "invalid",
        lambda: without_second_output(TWO),
        lambda: without_second_output(NOISE_ALONE),
    ),
    Code.MATCHED_BY_ORDER: ("caution", lambda: observing([{"b": 0, "c": 0}]), lambda: observing([0, 0])),
    Code.UNDEFINED_SIMULATIONS: ("caution", lambda: made_up(undefined=3), made_up),
    Code.SIMULATOR_FAILED: ("caution", lambda: made_up(failed={4: "its worker died"}), made_up),
    Code.UNDEFINED_EXPECTATION: (
        "caution",
        lambda: made_up(PLAIN | {"expectations": ["log(a)"]}),
        lambda: made_up(PLAIN | {"expectations": ["log(a + 1)"]}),
    ),
    Code.HANDED_OVER: (
        "note",
        lambda: priorpad.run(PLAIN | {"parameters": [WHOLE_NUMBER], "inference": {"epsilon": 0.05}}),
        lambda: by_smc(0.05),
    ),
    Code.UNSOUND_METHOD: (
        "caution",
        lambda: made_up(inference={"method": "classic"}),
        lambda: made_up(inference={"method": "smc"}),
    ),
    Code.NO_BASELINE: (
        "note",
        lambda: made_up(inference={"compare": ["rejection", "hmc"]}),
        lambda: made_up(builtin("flat_1d"), inference={"compare": ["rejection", "hmc"]}),
    ),
    Code.BASELINE_NOT_CONVERGED: ("caution", lambda: beside_hmc(False), lambda: beside_hmc(True)),
    Code.BELIEFS_CONFLICT: (
        "caution",
        lambda: made_up(believing("x", "-x")),
        lambda: made_up(believing("x", "2x")),
    ),
    Code.MISCALIBRATED: ("invalid", lambda: ranked(LEVELS**2), lambda: ranked(LEVELS)),
}
REMEDIES = {
    Code.STOPPED_EARLY: {"inference.max_calls": 1_000},
    Code.NO_MATCH: {"inference.epsilon": None},
    Code.REGION_EXCLUDES_MATCHES: {"prior_region": None},
    Code.BELIEFS_EXCLUDE_MATCHES: {"beliefs.0.enabled": False},
    Code.LOW_ESS: {"inference.epsilon": 0.02},
    Code.HEAVY_TAILED_WEIGHTS: {"inference.method": "smc"},
    Code.CURVED_REGIONS: {"inference.method": "smc"},
    Code.EPSILON_OUT_OF_REACH: {"inference.epsilon": None},
    Code.WIDE_EPSILON: {"inference.adjust": None},
    Code.EPSILON_CORRECTED: {"inference.adjust": False},
    Code.BELIEFS_CONFLICT: {"beliefs.1.enabled": False},
    Code.UNSOUND_METHOD: {"inference.method": "romc"},
    Code.NO_BASELINE: {"inference.compare": ["rejection"]},
}
each_code = pytest.mark.parametrize("code", CASES, ids=lambda code: code.name.lower())


def the(code, run):
    [finding] = [each for each in run.findings if each.kind is code]
    return finding


def assert_remedy(finding, run, changes):
    assert (finding.remedy and finding.remedy.changes) == changes
    if changes:
        assert prepare(apply_remedy(run.scene, finding.remedy)).scene != run.scene


@each_code
def test_it_is_raised_with_a_remedy_that_gives_a_valid_scene(code):
    severity, raising, _ = CASES[code]
    run = raising()
    finding = the(code, run)
    assert finding.severity == severity
    assert (finding.text in run.warnings) == (severity != "note")
    assert run.valid == (severity != "invalid")
    assert json.loads(json.dumps(finding.to_dict(), allow_nan=False))["code"] == code.name.lower()
    assert_remedy(finding, run, REMEDIES.get(code))


@each_code
def test_it_is_not_raised_nearby(code):
    assert code not in [finding.kind for finding in CASES[code][2]().findings]


def test_a_sound_run_has_no_findings():
    run = checked()
    assert run.findings == [] and run.converged
    assert not replace(run, done=False).converged


FEW = {"weights": 1.0 * (LEVELS < 0.25)}
FEW_SEEDS = weighted(FEW["weights"])


@pytest.mark.parametrize(
    ("scene", "parts", "changes"),
    [
        (PLAIN, {"inference": {"seeds": 100}, "group": FEW_SEEDS}, {"inference.seeds": None}),
        (PLAIN, {"group": FEW}, {"inference.samples_per_region": 16}),
        (PLAIN, {"group": weighted(1.0 * (LEVELS < 0.05))}, {"inference.method": "smc"}),
        (TWO, {"group": FEW_SEEDS}, {"inference.scale": "auto", "inference.epsilon": None}),
        (REGION, {"group": FEW_SEEDS}, {"prior_region": None}),
    ],
)
def test_the_remedy_of_a_low_ess_follows_its_cause(scene, parts, changes):
    run = made_up(scene, **parts)
    assert_remedy(the(Code.LOW_ESS, run), run, changes)


def test_smc_is_told_to_change_its_epsilon():
    wide = made_up(engine="smc", epsilon=0.1)
    assert_remedy(the(Code.WIDE_EPSILON, wide), wide, {"inference.epsilon": 0.062})
    uneven = checked(engine="smc", group=weighted(LEVELS**-1.1))
    assert_remedy(the(Code.HEAVY_TAILED_WEIGHTS, uneven), uneven, {"inference.epsilon": 0.02})


def test_an_epsilon_that_is_out_of_reach_ends_early_with_the_nearest():
    run = by_smc(1e-9)
    assert the(Code.EPSILON_OUT_OF_REACH, run).evidence["reached"] == run.epsilon > 1e-9
    assert run.simulator_calls < 3_000_000


def test_a_stated_epsilon_is_a_tolerance_for_formulas_without_noise():
    run = checked(simulator("a"), inference={"epsilon": 0.01})
    assert the(Code.NO_NOISE, run).severity == "caution" and run.converged


@pytest.mark.parametrize("output", ["max(a - 1.9, 0)", "max(a - 0.24, 0)"])  # the second in 0.8% of the draws
def test_a_missed_value_that_hardly_ever_varies_voids_the_answer(output):
    finding = the(Code.CANNOT_REPRODUCE, checked(simulator("a + 0.1u", output, observed=[0, 1])))
    assert finding.severity == "invalid" and finding.evidence["values"] == ["y2"]


def test_a_cause_hides_its_symptoms_but_never_a_graver_one():
    assert [finding.code for finding in made_up(REGION, group=NO_POINTS).findings] == [
        "region_excludes_matches"
    ]
    cause = Finding(Code.CURVED_REGIONS, "caution", "")
    symptom = Finding(Code.HEAVY_TAILED_WEIGHTS, "invalid", "")
    assert worth_telling([cause, symptom]) == [symptom, cause]


def test_the_summary_and_the_terminal_give_the_one_list():
    run = made_up(NOISE_ALONE, group=FEW, failed={0: "its worker died"})
    summary = json.loads(json.dumps(run.summary, allow_nan=False))
    codes = [each["code"] for each in summary["findings"]]
    assert codes == ["low_ess", "simulator_failed", "output_left_out"]
    low, failed, left_out = (each["text"] for each in summary["findings"])
    assert summary["warnings"] == [low, failed] and not summary["converged"]
    lines = [line for line in report(summary).splitlines() if not line.startswith(" ")]
    assert lines[-3:] == [f"Warning: {low}", f"Warning: {failed}", f"Note: {left_out}"]
