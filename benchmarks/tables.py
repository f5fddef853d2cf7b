"""Time `priorpad run` on the Adult table, and on ten times its rows: `python -m benchmarks.tables`."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data import DATA
from benchmarks.report import Row, report
from priorpad.core.loading import builtin_scenes
from priorpad.core.tables.builtin import FOLDER_VARIABLE, builtin_table


def measure(folder: Path, copies: int, repeats: int) -> tuple[list[float], list[float]]:
    """Seconds and peak megabytes of the whole command, from a CSV file. The first run compiles."""
    table = builtin_table("adult")
    frame = pd.DataFrame({name: table.cells(name) for name in table.columns})
    pd.concat([frame] * copies).to_csv(folder / "adult.csv", index=False)
    scene = json.loads(builtin_scenes(downloads=True)["adult"].read_bytes()) | {"data": {"file": "adult.csv"}}
    (folder / "scene.json").write_text(json.dumps(scene))
    seconds = []
    megabytes = []
    for _ in range(1 + repeats):
        started = time.perf_counter()
        command = [sys.executable, "-m", "priorpad", "run", str(folder / "scene.json")]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        seconds.append(time.perf_counter() - started)
        megabytes.append(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1_024) / 1e6)
    return seconds, megabytes


def main() -> None:
    if not (DATA / "adult.data").is_file():
        print("The Adult table is not here: see docs/benchmarks.md.")
        return
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update({FOLDER_VARIABLE: str(DATA), "PRIORPAD_CACHE_DIR": folder})
        ((cold, *once), memory), ((_, *tenfold), more_memory) = (measure(Path(folder), n, 3) for n in (1, 10))
    rows = [
        Row("Adult, with an empty compile cache (s)", [cold]),
        Row("Adult (s)", once, 15),
        Row("Adult, peak memory (MB)", memory, 2_000),
        Row("Ten times the rows (s)", tenfold, 10 * float(np.median(once))),
        Row("Ten times the rows, peak memory (MB)", more_memory, 10 * float(np.median(memory))),
    ]
    sys.exit(not report(rows))


if __name__ == "__main__":
    main()
