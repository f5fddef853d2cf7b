"""Warm whole runs at default settings beside those of the release, turn about:
`python -m benchmarks.against_release [SEEDS]`.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import numpy as np
import pandas as pd

import priorpad
from benchmarks.real_tables import CASES, table_of
from benchmarks.report import Row, report
from benchmarks.smoothness import friedman

RELEASE = "44ec22d"
ROOT = Path(__file__).parents[1]
# Beside those of CASES. Each has its inputs, its output and the guide of its obvious belief.
MORE = {
    "nottem": (["year"], {"name": "temperature"}, None),
    "orange": (["age"], {"name": "circumference"}, "age"),
    "sleep": (["days"], {"name": "reaction"}, "days"),
    "motors": (["temperature"], {"name": "hours"}, "-temperature"),
}
_STATED = ("name", "type", "trials", "exposure")


class Side:
    """A process that has one version of priorpad loaded."""

    def __init__(self, checkout: Path, stack: ExitStack) -> None:
        command = [sys.executable, str(ROOT / "benchmarks" / "release_side.py")]
        environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
        pipe = subprocess.PIPE
        self._process = stack.enter_context(
            subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, text=True)
        )

    def run(self, scene: Any, **changes: Any) -> tuple[float, bool]:
        """The seconds, and whether it settled."""
        assert self._process.stdin and self._process.stdout
        print(json.dumps({"scene": scene, "changes": changes}), file=self._process.stdin, flush=True)
        seconds, settled = json.loads(self._process.stdout.readline())
        return seconds, settled

    def warm(self, scene: Any) -> None:
        """On other rows, so that it compiles, and keeps nothing that it has found out about these."""
        fewer = {"rows": scene["data"]["rows"][1:]}
        self.run(scene, data=fewer, seed=99, inference={"draws": 104, "max_iterations": 13})


def written(
    rows: pd.DataFrame, inputs: list[str], output: dict[str, Any], guide: str | None
) -> dict[str, Any]:
    beliefs = [{"type": "monotone", "guide": guide}] if guide else []
    return {"inputs": inputs, "output": output, "beliefs": beliefs, "data": {"rows": rows.to_dict("records")}}


def scene_of(name: str) -> dict[str, Any]:
    """With nothing stated but its columns, its type and its belief."""
    inputs, output, guide = MORE.get(name) or CASES[name][:3]
    return written(table_of(name), inputs, {key: output[key] for key in _STATED if key in output}, guide)


def ten_inputs() -> dict[str, Any]:
    rng = np.random.default_rng(0)
    x = rng.random((1_000, 10))
    rows = pd.DataFrame(x).add_prefix("x")
    return written(rows.assign(y=friedman(x) + rng.normal(size=len(x))), list(rows), {"name": "y"}, "x3")


def ripple_rows() -> Iterator[Row]:
    """Twenty cycles along one of four inputs, with fifteen times the noise's size."""
    rng = np.random.default_rng(0)
    x = rng.random((1_500, 4))
    truth = 3 * x[:, 0] + 0.3 * np.sin(40 * np.pi * x[:, 0]) + x[:, 1] ** 2 + x[:, 2]
    rows = pd.DataFrame(x).add_prefix("x")
    scene = written(rows.assign(y=truth + rng.normal(0, 0.02, len(x))), list(rows), {"name": "y"}, "x2")
    result = priorpad.run(scene)
    summary = result.summary
    miss = np.sqrt(np.mean((result.posterior.predict(x).mean(axis=0) - truth) ** 2))
    yield Row(
        "A ripple, with compiling (s)", [summary["timing"]["total"] if result.converged else np.inf], 30
    )
    yield Row("A ripple: the error, over the noise", [miss / 0.02], 1)


def timed(name: str, sides: list[Side], scene: Any, seeds: int, least: float) -> Row:
    """The first side's median time over the second's."""
    for side in sides:
        side.warm(scene)
    by_side = list(
        zip(*([side.run(scene, seed=seed) for side in sides] for seed in range(seeds)), strict=True)
    )
    before, now = medians = [median(seconds for seconds, _ in own) for own in by_side]
    failed = [sum(not settled for _, settled in own) for own in by_side]
    words = [f"{s:.2f} s" + f" ({n} unsettled)" * bool(n) for s, n in zip(medians, failed, strict=True)]
    return Row(f"{name}: {', '.join(words)}", [before / now], least=least)


def rows(sides: list[Side], seeds: int) -> Iterator[Row]:
    gains = []
    for name in sorted(CASES | MORE):
        yield (row := timed(name, sides, scene_of(name), seeds, least=1))
        gains.append(row.values[0])
    yield Row("Geometric mean", [geometric_mean(gains)], least=10)
    yield timed("Ten inputs and 1,000 rows", sides, ten_inputs(), 1, least=10)
    yield from ripple_rows()


if __name__ == "__main__":
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True)
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        print("Times as fast. The seconds are the release's, and then ours.")
        met = report(rows([Side(folder, stack), Side(ROOT, stack)], int((sys.argv[1:] or [3])[0])))
    sys.exit(not met)
