"""A first table, a second, and a million rows, at default settings: `python -m benchmarks.waiting`.

Each repeat is a new process with an empty compile cache.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import priorpad

from .report import Row, report

REPEATS = 3
# By the source of the million rows.
SOURCES = {"file": "a file", "frame": "a DataFrame"}


def loaded(count: int, seed: int, file: Path | None = None) -> Any:
    rng = np.random.default_rng([count, seed])
    x = rng.uniform(0, 10, count)
    rows = pd.DataFrame({"x": x, "y": np.tanh(x - 4) + x / 10 + rng.normal(0, 0.3, count)})
    if file:
        rows.round(6).to_csv(file, index=False)
    data = {"file": str(file)} if file else {"rows": rows}
    return priorpad.load({"inputs": ["x"], "beliefs": [{"type": "monotone", "guide": "x"}], "data": data})


def seconds(scene: Any) -> float:
    """Of a whole run with its summary."""
    started = time.perf_counter()
    summary = priorpad.run(scene).summary
    assert summary["converged"], summary["warnings"]
    return time.perf_counter() - started


def in_this_process(source: str, seed: int, started: float) -> dict[str, float]:
    seconds(loaded(30, seed))
    found = {"first": time.time() - started, "compiled": 0}

    def listen(event: str, duration_secs: float, **_: Any) -> None:
        found["compiled"] += event.endswith("backend_compile_duration")

    import jax.monitoring

    jax.monitoring.register_event_duration_secs_listener(listen)
    found["small"] = seconds(loaded(50, seed))
    found["thousand"] = seconds(loaded(1_000, seed))
    file = Path(os.environ["PRIORPAD_CACHE_DIR"]) / "rows.csv" if source == "file" else None
    found["million"] = seconds(loaded(1_000_000, seed, file))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return found | {"megabytes": peak * (1 if sys.platform == "darwin" else 1_024) / 1e6}


def in_a_new_process(source: str, seed: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"PRIORPAD_CACHE_DIR": folder, "JAX_COMPILATION_CACHE_DIR": ""}
        command = [sys.executable, "-m", "benchmarks.waiting", source, str(seed), str(time.time())]
        found: dict[str, float] = json.loads(subprocess.check_output(command, env=environment))
        return found


def rows() -> Iterator[Row]:
    runs = {source: [in_a_new_process(source, seed) for seed in range(REPEATS)] for source in SOURCES}
    every = [run for own in runs.values() for run in own]
    yield Row("A first table, from the start of Python (s)", [run["first"] for run in every], 10)
    yield Row("Programs compiled for tables of other sizes", [run["compiled"] for run in every], 0)
    yield Row("50 rows (s)", [run["small"] for run in every])
    yield Row("1,000 rows (s)", [run["thousand"] for run in every])
    for source, own in runs.items():
        name = f"A million rows from {SOURCES[source]}"
        yield Row(f"{name}, times 1,000", [run["million"] / run["thousand"] for run in own], 5)
        yield Row(f"{name}, peak memory (MB)", [run["megabytes"] for run in own], 1_500)


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit(not report(rows()))
    print(json.dumps(in_this_process(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]))))
