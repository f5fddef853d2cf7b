"""Strokes beside the heaviest scenes that a link may hold: `python -m benchmarks.heavy_visitor`."""

import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import psutil

from benchmarks.classroom import LESSON, STEP, sketch
from benchmarks.pupil import Pupil
from benchmarks.report import Row, report
from priorpad.core import limits
from priorpad.core.loading.files import pack
from tests.browser.driver import Server, serving

STROKES = 18
AT_REST = 15  # percent of a core
_HEAVY = {
    "network": {"hidden": [171, 171, 171]},
    "inference": {"method": "hmc", "chains": limits.CHAINS, "leapfrog_steps": limits.LEAPFROG_STEPS},
}


def scenes() -> Iterator[tuple[str, dict[str, Any]]]:
    axes = [{"name": name, "range": [0, 100]} for name in "xy"]
    rises = {"type": "monotone", "guide": "x"}
    yield "The largest network and sampler", _HEAVY | {"inputs": axes[:1], "beliefs": [rises]}
    cells = np.random.default_rng(0).integers(100, size=(limits.SKETCH_ROWS, 3))
    data = {"csv": "\n".join(["x,y,z", *(",".join(map(str, row)) for row in cells)])}
    full = {"inputs": axes, "output": {"name": "z"}, "beliefs": [rises] * limits.BELIEFS, "data": data}
    yield "The same with the most rows and beliefs", _HEAVY | full


def rows(server: Server) -> Iterator[Row]:
    process = psutil.Process(server.process.pid)
    sketcher = Pupil(server.url, f"lesson={LESSON}&step={STEP}", [])
    yield Row("A stroke with nobody else there (s)", sketch(sketcher, 0, 6, 1))
    for number, (name, scene) in enumerate(scenes(), start=1):
        assert server.comes_to_rest()
        before = process.memory_info().rss
        link = f"scene={pack({'priorpad': 1, 'kind': 'network'} | scene)}"
        heavy = Pupil(server.url, link, [], waits=False)
        answers = sketch(sketcher, number, STROKES, 1)
        yield Row(f"{name}: a stroke beside it (s)", answers)
        yield Row("The slowest (s)", [max(answers)], 2)
        time.sleep(5)  # for the sketcher's own run to end
        assert process.cpu_percent(0.5) > 50 and not heavy.errors, heavy.errors
        heavy.close()
        left = time.perf_counter()
        while process.cpu_percent(0.2) > AT_REST:
            pass
        yield Row("Its work after its tab has closed (s)", [time.perf_counter() - left - 0.2], 2)
        yield Row("Memory that it leaves (MB)", [(process.memory_info().rss - before) / 1e6])
    sketcher.close()


if __name__ == "__main__":
    with serving() as running:
        sys.exit(not report(rows(running)))
