"""Workers run the user's modules as the caller has them."""

import importlib
import sys
import textwrap
from concurrent.futures import Executor, Future, ThreadPoolExecutor

import cloudpickle
import numpy as np
import pytest

import priorpad
from priorpad.core.resources import Resources
from priorpad.core.romc.black_box import workers
from priorpad.core.run import prepare
from tests.simulators import shifted

PHYSICS = "GAIN = 1.0\n\ndef signal():\n    return GAIN\n"


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Writes a module, and imports or reloads it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def written(name, source, load=True):
        path = tmp_path / f"{name.replace('.', '/')}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(textwrap.dedent(source))
        importlib.invalidate_caches()
        if name in sys.modules:
            return importlib.reload(sys.modules[name])
        return importlib.import_module(name) if load else None

    yield written
    for name in [name for name in sys.modules if name.partition(".")[0] in ("physics", "lab")]:
        del sys.modules[name]


def in_workers(value, resources=None):
    """What the workers get from `value()`."""
    simulator = {"function": lambda theta, rng: [value()], "library": "numpy"}
    scene = {"parameters": [{"name": "a", "range": [0, 1]}], "simulator": simulator, "observed": [0.0]}
    problem = prepare(scene, resources)
    found = np.unique(problem.outputs(np.arange(8.0)[:, None, None], np.zeros((8, 1))))
    assert np.isfinite(found).all()
    return found.item()


def test_a_setting_in_a_helper_reaches_the_posterior(module):
    physics = module("physics", PHYSICS)
    physics.GAIN = 4.0
    result = priorpad.romc(
        lambda theta, rng: [physics.signal() * theta[0] + rng.normal(0, 0.1)], [4.0], {"a": (0, 10)}, seeds=64
    )
    assert result.posterior.mean == pytest.approx(1, abs=5 * 0.025 / np.sqrt(result.ess))
    assert cloudpickle.list_registry_pickle_by_value() == set()


def test_an_edit_counts_once_it_is_reloaded(module, tmp_path):
    physics = module("physics", PHYSICS)
    assert in_workers(lambda: physics.signal()) == 1
    (tmp_path / "physics.py").write_text("raise ImportError")
    assert in_workers(lambda: physics.signal()) == 1
    module("physics", PHYSICS.replace("return GAIN", "return 2 * GAIN"))
    assert in_workers(lambda: physics.signal()) == 2


@pytest.mark.parametrize(
    "source",
    [
        "from physics import signal as value",
        "def value():\n    import physics\n    return physics.signal()",
        "import functools, physics\n@functools.cache\n"
        "def value(n=2):\n    return value(n - 1) if n else physics.GAIN",
        "import physics\nclass Model:\n"
        "    def value(self):\n        return physics.signal()\nvalue = Model().value",
        "import dataclasses, threading, physics\nLOCK = threading.Lock()\n"
        "@dataclasses.dataclass\nclass Settings:\n    gain: 'int'\n"
        "def value():\n    with LOCK:\n        return physics.GAIN",
    ],
    ids=["from", "when called", "cached", "method", "beside a lock"],
)
def test_a_helper_of_a_helper_has_each_run_s_setting(module, source):
    physics = module("physics", PHYSICS)
    lab = module("lab", source)
    for physics.GAIN in (4, 5, 4):
        assert in_workers(lambda: lab.value()) == physics.GAIN


def test_modules_of_a_package_can_import_each_other(module):
    module("lab.b", "import lab.a\nGAIN = 1", load=False)
    module("lab.a", "import lab.b\ndef value():\n    from . import b\n    return b.GAIN * lab.b.GAIN")
    lab = sys.modules["lab"]
    lab.b.GAIN = 3
    assert in_workers(lambda: lab.a.value()) == 9


def test_a_simulator_can_set_what_a_helper_reads(module):
    physics = module("physics", PHYSICS)
    assert in_workers(lambda: setattr(physics, "GAIN", 7) or physics.signal()) == 7
    assert physics.GAIN == 1


@pytest.mark.skipif(sys.platform == "win32", reason="it loads the C library by a POSIX name")
def test_a_c_library_is_loaded_again_beside_the_caller_s_setting(module):
    physics = module(
        "physics", "import ctypes\nC = ctypes.CDLL(None)\nN = 1\ndef signal():\n    return C.abs(N)"
    )
    physics.N = -6
    assert in_workers(physics.signal) == 6


def test_what_can_be_neither_pickled_nor_made_is_named(module):
    physics = module("physics", "ROWS = None\ndef signal():\n    return next(ROWS)")
    physics.ROWS = (n for n in range(9))
    with pytest.raises(priorpad.InputError, match=r"physics\.ROWS cannot be pickled"):
        in_workers(physics.signal)


def test_local_workers_follow_the_folder_the_path_and_the_environment(tmp_path, monkeypatch):
    def value():
        import physics

        return physics.VALUE

    for number in (1, 2):
        folder = tmp_path / str(number)
        folder.mkdir()
        (folder / "gain").write_text(str(number))
        monkeypatch.chdir(folder)
        monkeypatch.setenv("GAIN", str(number))
        monkeypatch.syspath_prepend(folder)
        digits = f"pathlib.Path('gain').read_text() + os.environ['GAIN'] + '{number}'"
        (folder / "physics.py").write_text(f"import os, pathlib\nVALUE = int({digits})")
        assert in_workers(value) == 111 * number


def test_threads_leave_the_caller_s_classes_alone(module):
    physics = module("physics", "GAIN = 1\nclass Model:\n    def signal(self):\n        return GAIN")
    with ThreadPoolExecutor(2) as threads:
        assert in_workers(physics.Model().signal, Resources(threads)) == 1
    physics.GAIN = 2
    assert physics.Model().signal() == 2


class Dwindling(Executor):
    """As Dask's, once its workers are gone: it takes jobs, and never begins them."""

    def __init__(self, gone):
        self.gone = gone

    def submit(self, function, *arguments):
        future = Future()
        if not self.gone(*arguments):
            future.set_result(function(*arguments))
        return future


def test_a_cluster_that_loses_its_workers_gives_the_best_answer_so_far(monkeypatch):
    calls = []

    def gone(*arguments):
        calls.extend(len(seeds) for seeds, _ in arguments[-1])
        return sum(calls) > 4_000

    waited = []
    monkeypatch.setattr(
        workers,
        "wait",
        lambda jobs, seconds, when, wait=workers.wait: waited.append(seconds) or wait(jobs, 0, when),
    )
    result = priorpad.romc(
        shifted, [0.5], (-3, 3), executor=Dwindling(gone), max_seconds=500, library="numpy"
    )
    assert len(result.samples) and not result.converged and "No worker answered" in result.warnings[0]
    assert max(waited) == 500 > waited[-1]


@pytest.mark.long
def test_dask_with_no_workers_ends_with_its_time():
    from distributed import LocalCluster

    with (
        LocalCluster(n_workers=0, host="127.0.0.1", protocol="tcp", dashboard_address=None) as cluster,
        pytest.raises(priorpad.InputError, match="no worker answered"),
    ):
        priorpad.romc(shifted, [0.5], (-3, 3), scheduler=cluster.scheduler_address, max_seconds=1)
