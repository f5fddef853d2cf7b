"""The smooth model's smallest ESS a second, beside NumPyro's NUTS on its exported density:
`python -m benchmarks.against_nuts [SEEDS]`.
"""

import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from typing import Any

import jax
import numpy as np
from numpyro.infer.hmc import hmc
from numpyro.infer.util import initialize_model

import priorpad
from benchmarks.against_release import scene_of
from benchmarks.report import Row, report
from benchmarks.samplers import CORES, ours
from priorpad.core.arrays import Floats
from priorpad.core.fitting.model import Model
from priorpad.core.inference.diagnostics import diagnose

TABLES = ("dnase", "menarche", "puromycin", "auto")
WARM_UP = 300
DRAWS = 400


def nuts_chains(
    model: Any, x: Floats, observed: dict[str, Any], seed: int, sites: list[str]
) -> tuple[Floats, float]:
    """A chain on each core, at NumPyro's defaults: these sites side by side, and the seconds of sampling."""
    keys = jax.random.split(jax.random.key(seed), CORES)
    starts, energy, with_all_sites, _ = initialize_model(keys, model, model_args=(x,), model_kwargs=observed)
    begin, step = hmc(energy, algo="NUTS")
    step = jax.jit(step)

    def chain(state: Any, count: int) -> tuple[Any, list[Any]]:
        positions = [jax.block_until_ready((state := step(state)).z) for _ in range(count)]
        return state, positions

    states = [
        begin({name: z[i] for name, z in starts.z.items()}, WARM_UP, rng_key=keys[i]) for i in range(CORES)
    ]
    with ThreadPoolExecutor(CORES) as pool:
        states = [state for state, _ in pool.map(chain, states, [WARM_UP] * CORES)]
        started = time.perf_counter()
        chains = [found for _, found in pool.map(chain, states, [DRAWS] * CORES)]
    seconds = time.perf_counter() - started
    values = jax.jit(lambda z: jax.numpy.concatenate([with_all_sites(z)[name] for name in sites]))
    return np.array([[*map(values, found)] for found in chains]), seconds


def nuts_rate(code: dict[str, Any], model: Model, seed: int) -> float:
    rows = model.data
    observed = {"y": rows.y} | ({"size": rows.size} if model.scene.output.size_column else {})
    chains, seconds = nuts_chains(code["model"], rows.x, observed, seed, ["f_weights"])
    own = (0, 0), (0, model.architecture.size - model.family.size)
    values = np.array([model.functions(np.pad(each, own)).values(model.probes) for each in chains])
    return diagnose(values, 1, 0).ess / seconds


def rows(seeds: int) -> Iterator[Row]:
    for name in TABLES:
        result = priorpad.run(scene_of(name))
        exec(priorpad.export(result, "numpyro-full"), code := {"__name__": "exported"})
        runs = [ours(result.model.varied(seed=seed), "posterior") for seed in range(seeds)]
        rate = median(draws.diagnostics.ess / seconds for draws, seconds in runs)
        nuts = median(nuts_rate(code, result.model, seed) for seed in range(seeds))
        yield Row(f"{name}: {rate:,.0f} a second against {nuts:,.0f}", [rate / nuts], least=10)


if __name__ == "__main__":
    sys.exit(not report(rows(int((sys.argv[1:] or [3])[0]))))
