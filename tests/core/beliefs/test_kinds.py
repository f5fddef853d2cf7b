"""A kind of belief is one file: the manual's example, put into a copy of the package, works throughout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import priorpad
from priorpad.core.beliefs.kinds import KINDS
from tests.scenes import line

ROOT = Path(__file__).parents[3]
USE = """
import json, sys, priorpad
from priorpad.core.export.code import prior_code
result = priorpad.run(json.loads(sys.argv[1]))
print(json.dumps({
    "summary": result.summary,
    "values": result.prior.predict([1, 7, 9]).tolist(),
    "saved": result.scene.to_dict(),
    "code": prior_code(result, "numpyro"),
}))
"""


@pytest.mark.long
def test_the_manuals_example_needs_no_other_file(tmp_path):
    package = shutil.copytree(ROOT / "src" / "priorpad", tmp_path / "priorpad")
    shutil.copy(Path(__file__).with_name("symmetric.py"), package / "core" / "beliefs" / "kinds")
    scene = line({"type": "symmetric", "centre": 4, "region": {"box": {"x": [0, 8]}}})
    printed = subprocess.check_output(
        [sys.executable, "-c", USE, json.dumps(scene)],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
    )
    found = json.loads(printed)
    left, right, beyond = np.array(found["values"]).T
    assert found["summary"]["converged"]
    assert np.std(left - right) < 0.05 < np.std(left - beyond) / 5
    assert found["summary"]["beliefs"][0]["holds"]["prior"] > 0.8
    assert "is symmetric about 4" in json.dumps(found["summary"])
    assert found["saved"]["beliefs"][0]["centre"] == 4
    assert "def gaps(" in found["code"]


def test_an_unknown_kind_or_key_is_refused_with_the_nearest_one():
    with pytest.raises(priorpad.InputError, match=r"beliefs\[0\].type.*convex"):
        priorpad.load(line({"type": "konvex"}))
    with pytest.raises(priorpad.InputError, match=r"beliefs\[0\].*unknown key.*strength"):
        priorpad.load(line({"type": "convex", "strenght": 3}))


def test_the_released_kinds_are_all_found():
    assert set(KINDS) >= {"monotone", "invariant", "range", "interval", "near", "convex", "concave"}
