"""Public data that is no part of the project: see docs/benchmarks.md."""

import os
from pathlib import Path

DATA = Path(os.environ.get("PRIORPAD_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")
