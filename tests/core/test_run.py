import json
from collections import deque
from itertools import cycle

import jax
import numpy as np
import pandas as pd
import pytest

import priorpad
from priorpad.core.fitting.stages import compile_for
from priorpad.core.run import prepare, stream
from tests.scenes import flat, interval, line, plane, rises, rows

GENTLE = line(rises(strength=10), data=rows((2, 3), (5, 4), (8, 7)), output={"range": [0, 10], "noise": 1})


@pytest.mark.parametrize(("shown", "waits"), [("posterior", True), ("both", False)])
def test_a_smooth_models_prior_waits_unless_it_is_shown(shown, waits):
    table = [{"x": x, "y": x + x % 3} for x in range(12)]
    scene = {
        "inputs": ["x"],
        "output": {"name": "y"},
        "data": {"rows": table},
        "smooth": {},
        "beliefs": [rises()],
    }
    snapshots = stream(prepare(scene), focus=lambda: shown)
    sampling = next(each for each in snapshots if each.fitted["posterior"].phase == "sampling")
    assert sampling.fitted["prior"].ready != waits


@pytest.mark.long
def test_the_same_seed_gives_the_same_numbers_however_the_run_is_streamed():
    plain = priorpad.run(GENTLE)
    for streamed in stream(prepare(GENTLE), focus=cycle(["prior", "posterior", "prior"]).__next__):
        streamed.share("prior", 0)
    assert streamed.summary | {"timing": 0} == plain.summary | {"timing": 0}
    np.testing.assert_array_equal(streamed.posterior.predict([1, 9]), plain.posterior.predict([1, 9]))
    assert not np.array_equal(
        priorpad.run(GENTLE | {"seed": 1}).posterior.predict([1]), plain.posterior.predict([1])
    )


@pytest.mark.long
def test_the_summary_is_json_and_its_scene_gives_the_same_run():
    summary = priorpad.run(GENTLE).summary
    assert (summary["converged"], summary["rows"], summary["chains"], summary["warnings"]) == (True, 3, 8, [])
    again = priorpad.run(json.loads(json.dumps(summary, allow_nan=False))["scene"]).summary
    assert again["posterior"] == summary["posterior"]


def test_edits_compile_nothing():
    def begin(scene):
        # On the page the wiggle stays as it is when rows come and go.
        scene = scene | {"network": {"wiggle": 1} | scene.get("network", {})}
        begun = (
            result
            for result in stream(prepare(scene))
            if all(draws.ready for draws in result.distributions.values())
            and any(
                draws.done or (draws.history and draws.history.values) for draws in result.fitted.values()
            )
        )
        return next(begun).share("prior", 0)

    compile_for(prepare(GENTLE | {"network": {"wiggle": 1}}))
    begin(GENTLE)
    compiled = []

    def listen(event, duration, **_):
        compiled.extend([event] if "/compile/" in event else [])

    jax.monitoring.register_event_duration_secs_listener(listen)
    begin(
        line(*[rises("log(1 + x)", strength=1)] * 8, flat(strength=1), inference={"chains": 5, "draws": 77})
    )
    begin(line(rises({"curve": [[0, 0], [5, 1], [9, 0]]}), data=rows(*[(i / 30, i % 9) for i in range(300)])))
    begin(line(rises(span=[1, 2]), network={"wiggle": 2, "smoothing": 0.5}, seed=4))
    begin(line(interval(5, 4, 6, 0.8), rises(form="push"), {"type": "range", "low": 1}, {"type": "concave"}))
    assert compiled == []
    begin(line(rises(strength=1), network={"hidden": [3]}))
    assert compiled
    jax.monitoring.unregister_event_duration_listener(listen)


@pytest.mark.long
def test_a_second_table_of_another_size_compiles_nothing():
    def summary(count):
        rng = np.random.default_rng(count)
        x = rng.uniform(0, 10, count)
        data = {"rows": pd.DataFrame({"x": x, "y": np.sqrt(x) + rng.normal(0, 0.3, count)})}
        return priorpad.run({"inputs": ["x"], "beliefs": [rises()], "data": data}).summary

    summary(30)
    compiled = []

    def listen(event, duration, **_):
        compiled.extend([event] if "/compile/" in event else [])

    jax.monitoring.register_event_duration_secs_listener(listen)
    assert summary(6_000)["converged"]
    jax.monitoring.unregister_event_duration_listener(listen)
    assert compiled == []


def test_an_unconverged_run_says_so_and_what_to_try():
    paper = {"recipe": "paper", "max_iterations": 150}
    summary = priorpad.run(line(rises(), inference=paper)).summary
    assert not summary["converged"]
    assert summary["prior"]["iterations"] <= 150
    assert "The prior has not converged" in summary["warnings"][0]
    assert summary["prior"]["leapfrog_steps"] == 10
    assert "Try priorpad's own recipe" in summary["warnings"][0]


@pytest.mark.parametrize("model", ["smooth", "network"])
def test_chains_that_cannot_move_give_no_nan(model):
    stiff = {
        "inference": {"max_iterations": 12, "draws": 8, "leapfrog_steps": 2},
        "output": {"range": [0, 10], "noise": 2e-5},
    }
    result = priorpad.run(line(data=rows((1, 9e3), (1, -9e3)), **stiff, **{model: {}}))
    assert not json.loads(json.dumps(result.summary, allow_nan=False))["converged"]
    assert np.isfinite(result.posterior.predict([1, 2])).all()


@pytest.mark.parametrize(
    "network", [{}, {"activation": "rbf", "hidden": [30, 30]}, {"activation": "softplus"}]
)
def test_the_free_prior_is_independent_and_spans_the_range(network):
    result = priorpad.run(line(rises(enabled=False), network=network, inference={"draws": 4_001}))
    values = result.prior.predict(np.linspace(0, 10, 21))
    assert (values.shape, result.posterior, result.summary["prior"]["method"]) == ((4_001, 21), None, "exact")
    assert abs(np.corrcoef(values[1:, 10], values[:-1, 10])[0, 1]) < 4.5 / 4_000**0.5
    assert values.std() == pytest.approx(3, rel=0.12)


def test_raw_units_and_one_sigma_give_the_papers_prior():
    network = {"units": "raw", "weight_sd": 2, "activation": "rbf"}
    at_zero = priorpad.run(line(network=network, inference={"draws": 20_000})).prior.predict([0])
    # Var f(0) = σ² (1 + H · E exp(−2b²)) with b ~ N(0, σ²)
    assert at_zero.var() == pytest.approx(4 * (1 + 50 / 17**0.5), rel=0.05)


def test_inferred_noise_finds_the_true_level():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 120)
    noise = 0.7 * rng.normal(size=120)
    inferred = priorpad.run(line(data=rows(*zip(x, 5 + 2 * np.sin(x / 2) + noise, strict=True)))).summary[
        "noise"
    ]
    assert inferred["interval_90"][0] < noise.std() < inferred["interval_90"][1] < 0.85


def test_predict_takes_a_data_frame_and_refuses_the_wrong_shape():
    prior = deque(stream(prepare(plane())))[-1].prior
    frame = pd.DataFrame({"other": ["a"], "y": [0.5], "x": [-0.2]})
    np.testing.assert_array_equal(prior.predict(frame), prior.predict([[-0.2, 0.5]]))
    for x, message in [([1, 2, 3], "shape"), (frame[["x"]], "no column 'y'"), ([[0, np.nan]], "row 0")]:
        with pytest.raises(priorpad.InputError, match=message):
            prior.predict(x)
