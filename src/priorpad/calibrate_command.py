"""`priorpad calibrate`: simulation-based calibration of a simulator scene."""

import json
from pathlib import Path

from priorpad.core.errors import InputError
from priorpad.core.loading import load
from priorpad.core.resources import Resources
from priorpad.core.romc.calibration import CalibrationPlan
from priorpad.core.romc.fit import problem_of
from priorpad.core.scene import SimulatorScene
from priorpad.dashboard.export.files import kind_of
from priorpad.outputs import check_writable
from priorpad.terminal import calibrated, printable


def calibrate_scene(source: str, runs: int, resources: Resources, out: Path | None, *, as_json: bool) -> None:
    scene = load(source)
    if not isinstance(scene, SimulatorScene):
        raise InputError("calibrate: that needs a simulator scene.")
    check_writable({"--out": out}, source, scene)
    if out is not None:
        kind_of(out)
    found = calibrated(CalibrationPlan(problem_of(scene, resources), runs))
    print(json.dumps(found.summary, indent=2) if as_json else printable(found.verdict))
    if out is not None:
        found.figure().save(out)
