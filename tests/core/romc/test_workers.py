import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
from distributed import Client, LocalCluster

import priorpad
from priorpad.core.resources import Resources
from priorpad.core.run import prepare, stream
from tests.simulators import Counted, Unreliable, shifted


def romc(simulator=shifted, **options):
    settings = {"seeds": 80, "epsilon": 0.05, "samples_per_region": 10, "library": "numpy"}
    return priorpad.romc(simulator, [0.5], (-3, 3), **settings | options)


@pytest.fixture(scope="module")
def usual():
    return romc()


def same(result, other):
    return np.array_equal(result.samples, other.samples) and np.array_equal(result.weights, other.weights)


def test_the_result_does_not_depend_on_the_workers(usual):
    with ThreadPoolExecutor(3) as threads:
        assert same(romc(executor=threads), usual)
    assert same(romc(workers=1), usual) and not same(romc(seed=1), usual)


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ("raises", "OverflowError"),
        ("hangs", "no answer"),
        pytest.param("dies", "died", marks=pytest.mark.long),
    ],
)
def test_a_failure_costs_only_its_seeds(usual, how, cause):
    lost = [3, 41]
    result = romc(Unreliable(how, usual.seeds(lost).noise.ravel().astype(int).tolist()), timeout=0.3)
    assert [each["seed"] - 1 for each in result.summary["failed_seeds"]] == lost
    assert any(cause in warning for warning in result.warnings)
    assert np.array_equal(np.delete(result.distances, lost), np.delete(usual.distances, lost))
    assert result.accepted == usual.accepted - len(lost)


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.long
def test_an_interrupted_run_resumes(tmp_path, named):
    calls = tmp_path / "calls"
    checkpoint = tmp_path / "seeds.sqlite" if named else None
    whole = romc(Counted(calls))
    needed = calls.stat().st_size
    snapshots = stream(prepare(whole.scene, Resources(checkpoint=checkpoint)))
    solved = next(each for each in snapshots if each.kept == 80)
    snapshots.close()
    calls.unlink()
    assert same(romc(Counted(calls), checkpoint=checkpoint), whole)
    assert calls.stat().st_size < needed - 0.9 * solved.simulator_calls


def test_seeds_of_changed_code_are_solved_again(tmp_path):
    def moved_by(shift):
        return lambda theta, rng: shifted(theta, rng) + shift

    before, after = (romc(moved_by(shift), checkpoint=tmp_path / "seeds.sqlite") for shift in (0, 1))
    assert after.posterior.mean == pytest.approx(before.posterior.mean - 1, abs=0.02)


@pytest.mark.long
def test_a_dask_worker_that_is_killed_changes_nothing(usual, tmp_path):
    calls = tmp_path / "calls"
    with ExitStack() as stack:
        cluster = stack.enter_context(
            LocalCluster(n_workers=0, host="127.0.0.1", protocol="tcp", dashboard_address=None)
        )
        address = cluster.scheduler_address
        client = stack.enter_context(Client(cluster))
        options = ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, *options]
        workers = [stack.enter_context(subprocess.Popen(command, cwd=tmp_path)) for _ in range(2)]
        for worker in workers:
            stack.callback(worker.kill)
        client.wait_for_workers(2, timeout=120)
        killed_at = []

        def kill_mid_run():
            while not calls.exists() or calls.stat().st_size < 600:
                time.sleep(0.01)
            workers[0].kill()
            killed_at.append(calls.stat().st_size)

        threading.Thread(target=kill_mid_run, daemon=True).start()
        result = romc(Counted(calls, 0.001), scheduler=address)
    assert killed_at[0] < calls.stat().st_size / 2
    assert same(result, usual) and not result.failed
