"""Whole runs beside those of the first release, turn about: `python -m benchmarks.against_release`."""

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

import pandas as pd

from benchmarks.real_tables import table_of
from benchmarks.report import Row, report

RELEASE = "0588ac7"
ROOT = Path(__file__).parents[1]
SEEDS = range(3)
BUILT_IN = ["cars", "dose", "circles", "penguins"]
# The table, its inputs, its output or the condition that makes two classes, and a monotone belief's guide.
TABLES = [
    ("auto", ["weight"], "mpg", "-weight"),
    ("auto", ["horsepower", "weight"], "mpg", "-weight"),
    ("auto", ["weight"], "mpg > 25", "-weight"),
    ("auto", ["horsepower", "weight"], "mpg > 25", "-weight"),
    ("dnase", ["concentration"], "density", "concentration"),
    ("doctors", ["age"], "deaths", None),
    ("gag", ["age"], "gag", "-age"),
    ("mcycle", ["time"], "acceleration", None),
    ("menarche", ["age"], "reached / girls", "age"),
    ("nitrofen", ["concentration"], "offspring", "-concentration"),
    ("phones", ["year"], "calls", "year"),
    ("puromycin", ["concentration"], "rate", "concentration"),
    ("wage", ["age"], "wage", None),
]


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

    def warm(self, scene: Any, **changes: Any) -> None:
        self.run(scene, **changes, seed=99, inference={"draws": 104, "max_iterations": 13})


def scene_of(name: str, inputs: list[str], output: str, guide: str | None) -> dict[str, Any]:
    """In the terms that the release knows: constant Gaussian noise, or two classes."""
    table = table_of(name)
    rows = pd.DataFrame(table[inputs]).assign(y=table.eval(output) * 1)
    return {
        "inputs": [{"name": column} for column in inputs],
        "output": {"name": "y", "type": "classification" if ">" in output else "regression"},
        "beliefs": [{"type": "monotone", "guide": guide}] if guide else [],
        "data": {"rows": rows.to_dict("records")},
    }


def timed(runs: list[tuple[Side, dict[str, Any]]], scene: Any) -> tuple[list[float], str]:
    """The median seconds for each side with its changes to the scene, and all of them in words."""
    for side, changes in runs:
        side.warm(scene, **changes)
    found = [[side.run(scene, **changes, seed=seed) for side, changes in runs] for seed in SEEDS]
    by_side = list(zip(*found, strict=True))
    medians = [median(seconds for seconds, _ in own) for own in by_side]
    failed = [sum(not settled for _, settled in own) for own in by_side]
    return medians, ", ".join(
        f"{s:.1f} s" + f" ({n} unsettled)" * bool(n) for s, n in zip(medians, failed, strict=True)
    )


def rows(release: Side, ours: Side) -> Iterator[Row]:
    fixed = {"network": {"wiggle": 1}}
    gains = []
    for name, inputs, output, guide in TABLES:
        scene = scene_of(name, inputs, output, guide)
        (before, now, _), words = timed([(release, fixed), (ours, fixed), (ours, {})], scene)
        gains.append(before / now)
        yield Row(f"{name}, {output} by {' and '.join(inputs)}: {words}", gains[-1:], least=1)
    yield Row("Geometric mean", [geometric_mean(gains)], least=3)
    for name in BUILT_IN:
        (before, now), words = timed([(release, {}), (ours, {})], name)
        yield Row(f"{name}: {words}", [before / now], least=1)


if __name__ == "__main__":
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True)
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        print("Times as fast. The seconds are the release's, ours, and ours with the wiggle inferred.")
        met = report(rows(Side(folder, stack), Side(ROOT, stack)))
    sys.exit(not met)
