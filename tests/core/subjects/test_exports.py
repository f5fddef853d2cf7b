"""The exported models run in their own libraries, and give priorpad's posterior."""

import os
import subprocess
from functools import cache

import jax
import numpy as np
import pytest
from numpyro.infer import MCMC, NUTS
from numpyro.infer.util import log_density

import priorpad
from priorpad.core.results.subjects import column_draws
from tests.core.export.test_compact import compiled  # noqa: F401
from tests.monte_carlo import SIGMAS, chain_mean, z_scores
from tests.scenes import formula
from tests.studies import ORANGE, study, visits
from tests.test_export import loaded

pytestmark = pytest.mark.long


def assay():
    """Everything at once: two columns of subjects, a limit, heavy tails and a log axis."""
    rows = visits(8, 5, slope=0.5, raters=3)
    rows["y"] = [f"{value:.3f}" if value > 0.7 else "<0.7" for value in np.exp(rows.y / 2)]
    return study(
        rows,
        {"scale": "log", "heavy_tails": True, "noise_varies": False},
        model=formula("a * exp(b * x)", a=[0.01, 10], b=[-1, 1]),
        subjects=[{"column": "patient", "vary": ["a", "b"]}, {"column": "rater", "vary": []}],
    )


SCENES = {
    "orange": ORANGE,
    "counts": study(
        visits(15, slope=0.5, kind="count"), {"type": "count"}, subjects={"column": "patient", "vary": ["x"]}
    ),
    "classes": study(visits(20, 8, kind="classification"), {"type": "classification"}),
    "errors": study(visits().assign(se=np.resize([0.2, 0.3, 0.6], 72)), {"noise": "se"}),
    "assay": assay(),
}


@cache
def fitted(name):
    return priorpad.run(SCENES[name] | {"inference": {"compare": False}})


def observed(result):
    """The rows, under the names that the exported code takes."""
    data = result.model.data
    columns = data.subjects.T + 1
    named = (
        {"subject": columns[0]} if len(columns) == 1 else {"subject_1": columns[0], "subject_2": columns[1]}
    )
    given = {"y": data.y, "sides": data.side, "errors": data.error}
    return {name: each for name, each in (given | named).items() if each is not None}


@pytest.mark.parametrize("name", ["orange", "counts", "classes", "assay"])
def test_nuts_on_the_numpyro_export_agrees(name):
    result = fitted(name)
    x = result.model.data.x
    model = loaded(priorpad.export(result, "numpyro"))["model"]
    sampler = MCMC(NUTS(model, target_accept_prob=0.9), num_warmup=400, num_samples=2_400, progress_bar=False)
    sampler.run(jax.random.key(0), x, **observed(result))
    drawn = sampler.get_samples()
    [column, *_] = column_draws(result.posterior)
    spreads = drawn.get("subject_spreads", drawn.get("subject_1_spreads"))
    ours = np.column_stack([result.posterior.predict(x[:5]), np.log(column.spreads[:, 0])])
    theirs = np.column_stack([drawn["f"][:, :5], np.log(spreads[:, 0])])
    middle = ours.mean(axis=0)
    ours, theirs = (np.hstack([each, np.abs(each - middle)]) for each in (ours, theirs))
    assert result.converged
    assert z_scores(chain_mean(ours, result.scene.inference.chains), chain_mean(theirs, 2)).max() < SIGMAS
    assert name != "orange" or result.summary["subjects"]["tree"]["vary"] == ["top"]


@pytest.mark.parametrize("name", ["counts", "errors", "assay"])
def test_pymc_has_numpyros_density(name):
    result = fitted(name)
    x, rows = result.model.data.x, observed(result)
    built = loaded(priorpad.export(result, "pymc"))["model"](x, **rows)
    theirs = built.compile_logp(mode="FAST_COMPILE")
    model = loaded(priorpad.export(result, "numpyro"))["model"]
    rng = np.random.default_rng(0)
    for _ in range(2):
        point = {key: rng.normal(0, 0.5, np.shape(each)) for key, each in built.initial_point().items()}
        assert theirs(point) == pytest.approx(float(log_density(model, (x,), rows, point)[0]), rel=1e-6)


def test_stan_has_numpyros_density(compiled):  # noqa: F811
    result = fitted("assay")
    x, rows = result.model.data.x, observed(result)
    found = compiled(priorpad.export(result, "stan")).sample(
        {"N": len(x), "x": x[:, 0], "observed": 1, **rows},
        chains=1, seed=0, iter_warmup=20, iter_sampling=4, max_treedepth=5, show_progress=False, sig_figs=12,
    )  # fmt: skip
    model = loaded(priorpad.export(result, "numpyro"))["model"]
    gaps = []
    for index, theirs in enumerate(found.method_variables()["lp__"][:, 0]):
        drawn = {key: each[index] for key, each in found.stan_variables().items()}
        point = {
            "f_weights": drawn["z"],
            "noise_level": drawn["own"][0],
            "tails": drawn["own"][1],
            "subject_1_spread_scores": drawn["subject_1_spread_scores"][:2],
            "subject_1_leans": drawn["subject_1_spread_scores"][2:],
            "subject_2_spread_scores": drawn["subject_2_spread_scores"],
        } | {f"subject_{n}_scores": drawn[f"subject_{n}_scores"].ravel() for n in (1, 2)}
        gaps.append(theirs - log_density(model, (x,), rows, point)[0])
    assert np.ptp(gaps) < 0.01


@pytest.mark.parametrize("name", ["orange", "counts", "classes", "errors"])
def test_stans_compiler_takes_the_others(name, compiled, tmp_path):  # noqa: F811
    (tmp_path / "prior.stan").write_text(priorpad.export(fitted(name), "stan"), encoding="utf-8")
    assert not subprocess.run([f"{os.environ['CMDSTAN']}/bin/stanc", "prior.stan"], cwd=tmp_path).returncode


def test_rows_without_their_subjects_are_refused():
    model = loaded(priorpad.export(result := fitted("orange"), "numpyro"))["model"]
    point = {"f_weights": np.zeros(3)}
    with pytest.raises(ValueError, match="subject"):
        log_density(model, (result.model.data.x, result.model.data.y), {}, point)
