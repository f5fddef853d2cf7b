"""Each finding of a function's scene or run: a case that raises it, and one nearby that does not."""

import json
from dataclasses import replace
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pytest

import priorpad
from priorpad.core.checks import model_choice
from priorpad.core.checks.comparison import Comparison
from priorpad.core.checks.free_model import FreeComparison
from priorpad.core.checks.nearness import far_from_rows
from priorpad.core.checks.noise import adopt_noise
from priorpad.core.checks.patterns import more_flexible
from priorpad.core.checks.sampling import band_too_wide
from priorpad.core.editing.edits import apply_remedy
from priorpad.core.evaluation.report import Trial
from priorpad.core.export.code import shortfalls
from priorpad.core.findings import Code, finding_lines
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.expert_weights import Weights
from priorpad.core.fitting.workers import free_draws
from priorpad.core.inference.descent import Approximation
from priorpad.core.inference.diagnostics import Diagnostics
from priorpad.core.run import prepare
from priorpad.core.scene.places import Slice
from priorpad.core.scene.questions import outside, read_question
from priorpad.core.scene.schema import Look
from priorpad.core.steps import finished
from priorpad.terminal import report
from tests.findings import test_simulators
from tests.findings.made_up import X, draws_at, exact, fitted, result_of, straight
from tests.scenes import flat, formula, interval, line, plane, rises, rows
from tests.studies import study, visits

GOOD = Diagnostics(rhat=1.0, ess=900, acceptance=0.8, divergent=0, worst_probe=0, tail_ess=900)
LINEAR = {"network": {"hidden": []}}
RISING = formula("a + b*x", a=[1, 2], b=[0.1, 0.5])
BUDGET = {"inference": {"max_iterations": 100}}
THREE_INPUTS = {
    "inputs": list("abc"),
    "data": {
        "rows": [dict(zip("abcy", row, strict=True)) for row in np.random.default_rng(0).random((400, 4))]
    },
}
CROWDED = np.geomspace(0.01, 10, 48)


def rising(x):
    return 2 + 0.6 * x


def level(x):
    return 5 + 0 * x


# Each of these makes a check: from a scene to findings.


def before_sampling(scene):
    return prepare(scene).findings


def after_sampling(scene):
    return fitted(scene).findings


def by_the_rows(scene):
    adopted = adopt_noise(prepare(scene))
    return [adopted.note] if adopted else []


def of_prior(change=lambda z: z, **parts):
    """With the free prior's draws, changed so, as the prior's."""

    def check(scene):
        model = prepare(scene)
        prior = draws_at(model, change(np.concatenate(free_draws(model).iterations)), **parts)
        return result_of(model, prior=prior).findings

    return check


def diagnosed(name, **faults):
    def check(scene):
        model = prepare(scene)
        draws = exact(model)
        faulty = replace(draws, diagnostics=replace(GOOD, **faults))
        return result_of(model, **{"posterior": draws, name: faulty}).findings

    return check


def by_vi(factor):
    def check(scene):
        model = prepare(scene)
        weights = exact(model).functions.weights
        found = Approximation(weights.mean(axis=0), factor * weights.std(axis=0), (), 100, 1, True)
        return list(band_too_wide(Draws(model, "vi", approximation=found, has_data=True)))

    return check


def held_out(lead):
    def check(scene):
        model = prepare(scene)
        scores = np.random.default_rng(0).normal(-1, 0.3, 100)
        with (
            patch.object(model_choice, "_lacks_interactions", return_value=True),
            patch.object(
                model_choice, "_held_out_scores", lambda *_: at_once(Comparison(scores + lead, scores))
            ),
            patch.object(model_choice, "_outcomes", {}),
        ):
            if model_choice.is_undecided(model):
                finished(model_choice.decide(model))
            return [found.note] if (found := model_choice.chosen(model)) else []

    return check


def at_once(found):
    yield
    return found


def beside_the_smooth_model(loss):
    def check(scene):
        scores = np.random.default_rng(0).normal(-1, 0.3, (2, len(X)))
        both = Comparison(scores[0] - loss, scores[1])
        network = exact(prepare(straight(rising)))
        return list(FreeComparison("formula", network, both, True, X[:, None], X > 5).findings())

    return check


def swept(converged):
    return lambda scene: replace(fitted(scene, ()), trials=(Trial({"converged": converged}),)).findings


def asked(question):
    return lambda scene: outside(read_question(question, priorpad.load(scene)), priorpad.load(scene))


def on_the_ranges(question):
    return lambda scene: priorpad.run(scene | {"questions": [question]}).findings


def on_the_slice(z):
    def check(scene):
        model = prepare(scene)
        return far_from_rows(model, Slice.of(model.scene, Look(along=["x"], at={"z": z})))

    return check


def exported(scene):
    model = prepare(scene)
    return shortfalls(result_of(model, prior=free_draws(model)))


class Case(NamedTuple):
    severity: str
    check: Any
    scene: dict
    nearby: Any  # another scene, or another check
    remedy: dict | None = None
    mends: bool = False  # whether the same check is silent on the remedied scene


def off(index):
    return {f"beliefs.{index}.enabled": False}


TWO_INPUTS = {
    "inputs": ["x", {"name": "z", "range": [0, 10]}],
    "data": {"rows": [{"x": x, "z": x % 1, "y": x} for x in X]},
}
CASES = {
    Code.BELIEFS_CONFLICT: Case(
        "caution", before_sampling, line(rises(), rises("-x")), line(rises(), rises()), off(1), True
    ),
    Code.BELIEFS_IMPOSSIBLE: Case(
        "invalid",
        before_sampling,
        line(interval(5, 1, 4, 0.6), interval(5, 5, 8, 0.6)),
        line(interval(5, 1, 4, 0.4), interval(5, 5, 8, 0.4)),
        off(1),
        True,
    ),
    Code.PARTLY_UNDEFINED: Case(
        "caution",
        before_sampling,
        line(model=formula("sqrt(a) * x", a=[-1, 4])),
        line(model=formula("sqrt(a) * x", a=[0, 4])),
    ),
    Code.TABLE_READING: Case(
        "note", before_sampling, line(data=rows((1, 2), (None, 3))), line(data=rows((1, 2), (2, 3)))
    ),
    Code.SUBJECTS_FOUND: Case(
        "note", before_sampling, study(visits()), study(visits(level=0)), {"subjects": []}, True
    ),
    Code.ROWS_OUTSIDE_INPUTS: Case(
        "note",
        before_sampling,
        line(data=rows((1, 2), (12, 3))),
        line(data=rows((1, 2), (10, 3))),
        {"inputs.0.range": [0, 12]},
        True,
    ),
    Code.ROWS_OUTSIDE_OUTPUT: Case(
        "caution",
        before_sampling,
        line(data=rows((1, 2), (2, 13))),
        line(data=rows((1, 2), (2, 12))),
        {"output.range": [0, 13]},
        True,
    ),
    Code.NOT_CONVERGED: Case(
        "invalid",
        diagnosed("posterior", rhat=1.02),
        straight(rising, **BUDGET),
        diagnosed("posterior", rhat=1.009),
        {"inference.max_iterations": 1_000},
    ),
    Code.ROUGH_COMPARISON: Case(
        "note",
        diagnosed("data_alone", ess=390),
        straight(rising, rises(), **BUDGET),
        diagnosed("data_alone", ess=410),
        {"inference.max_iterations": 1_000},
    ),
    Code.BELIEF_OUT_OF_REACH: Case(
        "invalid", of_prior(), line(rises("-x"), model=RISING), line(rises(), model=RISING), off(0), True
    ),
    Code.ODDS_NOT_MET: Case(
        "invalid",
        of_prior(tilts={0: 0.0}),
        line(interval(5, 4, 6, 0.9), **LINEAR),
        line(interval(5, 4, 6, 0.36), **LINEAR),
        {"beliefs.0.probability": pytest.approx(0.36, abs=0.05)},
        True,
    ),
    Code.PRIOR_GONE_FLAT: Case(
        "caution",
        of_prior(lambda z: z / 10),
        plane(flat("x", strength=500), **LINEAR),
        of_prior(lambda z: z / 2),
        {"beliefs.0.strength": 50},
    ),
    Code.PARAMETER_AT_LIMIT: Case(
        "caution",
        of_prior(lambda z: z + np.array([2.5, 0])),
        line(rises(), model=RISING),
        of_prior(lambda z: z * [0.05, 1] + [1.7, 0]),  # a peak that is merely near the end
        {"model.parameters.0.range": [1, 3]},
    ),
    Code.BELIEF_CONTRADICTED: Case(
        "caution", after_sampling, straight(rising, flat()), straight(level, flat()), off(0), True
    ),
    Code.MODEL_TOO_STIFF: Case(
        "caution",
        after_sampling,
        straight(rising, rises(), x=CROWDED),
        straight(level, rises(), x=CROWDED),
    ),
    Code.MISSED_PATTERN: Case(
        "caution",
        after_sampling,
        straight(lambda x: 6 + np.log(x), x=CROWDED),
        straight(rising, x=CROWDED),
    ),
    Code.NOISE_ADOPTED: Case(
        "note",
        by_the_rows,
        straight(lambda x: rising(x) + 4 * (np.arange(len(x)) % 20 == 9), noise=None),
        straight(rising, noise=None),
        {"output.heavy_tails": False},
        True,
    ),
    Code.WRONG_NOISE: Case(
        "caution", after_sampling, straight(rising, noise=1), straight(rising), {"output.noise": None}, True
    ),
    Code.NETWORK_FITS_BETTER: Case(
        "caution",
        beside_the_smooth_model(0.3),
        straight(rising, model=RISING),
        beside_the_smooth_model(0),
        {"smooth": {}},
    ),
    Code.NETWORK_CHOSEN: Case("note", held_out(0.3), THREE_INPUTS, held_out(0), {"smooth": {}}, True),
    Code.BAND_TOO_WIDE: Case("caution", by_vi(2), straight(rising), by_vi(1), {"inference.method": "hmc"}),
    Code.SWEEP_NOT_CONVERGED: Case(
        "caution", swept(False), straight(rising, **BUDGET), swept(True), {"inference.max_iterations": 1_000}
    ),
    Code.QUESTION_OUTSIDE_RANGES: Case(
        "caution", asked("y at 12"), line(), asked("y at 10"), {"inputs.0.range": [0, 12]}, True
    ),
    Code.ANSWER_HANGS_ON_RANGES: Case(
        "note",
        on_the_ranges("a"),
        line(model=formula("a + b * x", a=[1, 2], b={"normal": [0, 1]})),
        on_the_ranges("b"),
    ),
    Code.FAR_FROM_ROWS: Case("caution", on_the_slice(9), line(**TWO_INPUTS), on_the_slice(0.5)),
    Code.COMPACT_MISSES_BELIEF: Case(
        "caution",
        exported,
        line(interval(0, 8, 9, 0.5), model=RISING),
        line(interval(0, 1, 1.5, 0.5), model=RISING),
    ),
}
each_code = pytest.mark.parametrize("code", CASES, ids=lambda code: code.name.lower())


def test_every_code_has_its_cases():
    assert {*CASES, *test_simulators.CASES} == set(Code)


@each_code
def test_it_is_raised_with_a_remedy_that_gives_a_valid_scene(code):
    case = CASES[code]
    [finding] = case.check(case.scene)
    assert (finding.kind, finding.severity) == (code, case.severity)
    assert json.loads(json.dumps(finding.to_dict(), allow_nan=False))["code"] == code.name.lower()
    assert (finding.remedy and finding.remedy.changes) == case.remedy
    if finding.remedy:
        scene = priorpad.load(case.scene)
        remedied = prepare(apply_remedy(scene, finding.remedy)).scene
        assert remedied != scene
        assert not case.mends or case.check(remedied) == []


@each_code
def test_it_is_not_raised_nearby(code):
    case = CASES[code]
    assert (case.nearby(case.scene) if callable(case.nearby) else case.check(case.nearby)) == []


@pytest.mark.parametrize(
    ("scene", "faults", "changes"),
    [
        (straight(rising, noise=0.01), {"ess": 9}, {"output.noise": None}),
        (straight(rising, rises(strength=1e6)), {"ess": 9}, {"beliefs.0.strength": None}),
        (straight(rising, inference={"leapfrog_steps": 3}), {"ess": 9}, {"inference.leapfrog_steps": None}),
        (straight(rising), {"divergent": 0.01}, {"inference.target_acceptance": 0.95}),
        (straight(rising), {"ess": 9}, {"inference.max_iterations": 24_000}),  # however short its last trace
        (straight(rising, **BUDGET), {"ess": 9, "stopped": "hopeless"}, None),
    ],
)
def test_the_remedy_for_chains_follows_the_cause(scene, faults, changes):
    [finding] = diagnosed("posterior", **faults)(scene)
    assert (finding.remedy and finding.remedy.changes) == changes
    if changes:
        assert apply_remedy(priorpad.load(scene), finding.remedy) != priorpad.load(scene)


@pytest.mark.parametrize(("method", "offered"), [("hmc", True), ("map", False)])
def test_the_wiggle_is_set_free_only_where_it_would_be_inferred(method, offered):
    model = prepare(straight(rising, network={"wiggle": 3}, inference={"method": method}))
    assert (more_flexible(model)[1] is not None) == offered


def test_unsettled_weights_void_a_result_from_the_moment_that_they_are_known():
    result = fitted(straight(rising), ())
    assert result.converged and not replace(result, weights=Weights({}, settled=False)).converged


def test_the_summary_the_terminal_and_every_file_give_the_one_list():
    scene = straight(rising, flat(), x=np.linspace(0, 11, 48))
    result = fitted(scene)
    result.fitted["prior"] = result.free
    for name in ("posterior", "data_alone"):
        result.fitted[name] = replace(result.fitted[name], method="exact")
    summary = json.loads(json.dumps(result.summary, allow_nan=False))
    assert [each["code"] for each in summary["findings"]] == ["belief_contradicted", "rows_outside_inputs"]
    warning, note = finding_lines(result.findings)
    assert summary["converged"] and summary["warnings"] == [warning.removeprefix("Warning: ")]
    assert f'{warning}\n  Switch belief 1 off: {{"beliefs.0.enabled": false}}\n{note}' in report(summary)
    code = " ".join(priorpad.export(result, "numpyro-full").replace("#", "").split())
    record = priorpad.export(result, "record")
    for text in (repr(result), result._repr_html_(), priorpad.figure(result).caption, record, code):
        assert warning in text and note in text
    assert result.to_arviz().posterior.attrs["findings"] == f"{warning}\n{note}"


def test_an_invalid_finding_voids_the_result_and_its_answers():
    model = prepare(CASES[Code.BELIEFS_IMPOSSIBLE].scene)
    result = result_of(model, prior=free_draws(model))
    assert result.prior.converged and not result.converged
    answer = result.ask("y at 12")["prior"]
    assert [each["code"] for each in answer["findings"]] == ["question_outside_ranges", "not_converged"]
    assert "Widen the range" in answer["note"]
