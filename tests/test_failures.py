"""Full disks, broken caches and signals cost no file, and print no traceback."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from priorpad.core.romc.checkpoint import Checkpoint
from tests.browser.driver import SERVE, serving
from tests.scenes import line, rises

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these use Linux's limits and signals")


def priorpad(*arguments, most_bytes=None, **environment):
    """Past `most_bytes` a file cannot grow, as on a full disk."""
    limit = f"resource.setrlimit(resource.RLIMIT_FSIZE, ({most_bytes},) * 2)" if most_bytes else "pass"
    code = f"import resource; {limit}; import priorpad.__main__"
    # Bytecode cut short by the limit, in a worker too, would break the installation.
    environment["PYTHONDONTWRITEBYTECODE"] = "1"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def written(folder, scene):
    (folder / "scene.json").write_text(json.dumps(scene))
    return folder / "scene.json"


def slow_simulator(folder, seconds):
    (folder / "mine.py").write_text(
        "import pathlib, time\n"
        "def run(theta, rng):\n"
        "    value = theta + rng.normal()\n"
        f"    pathlib.Path({str(folder / 'begun')!r}).touch()\n"
        f"    time.sleep({seconds})\n"
        "    return value\n"
    )
    parameters = [{"name": "a", "range": [-9, 9]}]
    return {"parameters": parameters, "simulator": {"function": "mine:run"}, "observed": [1]}


def test_a_failed_export_leaves_the_old_file(tmp_path):
    out = tmp_path / "draws.csv"
    out.write_text("the old draws")
    ran = priorpad("export", written(tmp_path, line()), "--to", "csv", "-o", out, most_bytes=100_000)
    assert ran.returncode == 2 and "cannot write" in ran.stderr
    assert out.read_text() == "the old draws" and len(list(tmp_path.iterdir())) == 2


def test_a_file_that_cannot_be_written_is_found_before_the_run():
    ran = priorpad("run", "cars", "-o", "/proc/summary.json")
    assert ran.returncode == 2 and ran.stderr.startswith("priorpad: --out: cannot write")


@pytest.mark.long
def test_a_full_cache_costs_nothing_and_what_it_cut_short_is_written_again(tmp_path):
    scene = written(tmp_path, line(rises(), inference={"method": "vi"}))
    cache = tmp_path / "cache"

    def sizes(**limit):
        ran = priorpad("run", scene, PRIORPAD_CACHE_DIR=str(cache), **limit)
        assert ran.returncode == 0 and "Warning" not in ran.stderr
        return [entry.stat().st_size for entry in cache.glob("jax/*-cache")]

    assert max(sizes(most_bytes=1_000)) == 1_000 < min(sizes())


@pytest.mark.long
def test_a_simulator_runs_on_a_full_cache(tmp_path):
    scene = written(tmp_path, slow_simulator(tmp_path, 0) | {"inference": {"seeds": 200}})
    ran = priorpad("run", scene, most_bytes=16_384, PRIORPAD_CACHE_DIR=str(tmp_path / "cache"))
    assert ran.returncode == 0 and "200 seeds" in ran.stdout


def test_a_damaged_file_of_seeds_is_begun_again(tmp_path, monkeypatch):
    monkeypatch.setenv("PRIORPAD_CACHE_DIR", str(tmp_path))
    (tmp_path / "seeds").mkdir()
    file = tmp_path / "seeds" / "solved.sqlite"
    file.write_text("no database" * 100)
    assert Checkpoint(None, "a").stored == Checkpoint(None, "a").stored == {}
    assert file.read_bytes().startswith(b"SQLite")


def assert_all_end(processes):
    deadline = time.monotonic() + 30
    while alive := [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]:
        assert time.monotonic() < deadline, alive
        time.sleep(0.2)


@pytest.mark.long
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_the_workers_too(tmp_path, number):
    command = [sys.executable, "-m", "priorpad", "run", written(tmp_path, slow_simulator(tmp_path, 50))]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    while not (tmp_path / "begun").exists():
        assert process.poll() is None
        time.sleep(0.1)
    children = psutil.Process(process.pid).children(recursive=True)
    # A terminal sends Ctrl-C to all of a command's processes.
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    said = process.communicate(timeout=40)[1]
    assert_all_end(children)
    if number != signal.SIGKILL:
        assert process.returncode == 128 + number
        assert "Traceback" not in said and "Warning" not in said


def test_the_server_opens_a_browser_promotes_nothing_and_stops_quietly(tmp_path):
    browser = tmp_path / "xdg-open"
    browser.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    browser.chmod(0o755)
    command = [word for word in SERVE if word != "--no-browser"]
    with serving(command, env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}) as server:
        for _ in range(200):
            time.sleep(0 if (tmp_path / "opened").exists() else 0.1)
        server.process.send_signal(signal.SIGINT)
        server.process.wait(40)
        assert (tmp_path / "opened").read_text().strip() == f"{server.url}/"
        assert server.log.strip() == f"priorpad is at {server.url}/  (Ctrl-C stops it)"


def test_cores_are_those_that_may_be_used():
    code = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); "
    code += "from priorpad.core.resources import cores; print(cores())"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "1\n"


@pytest.mark.parametrize("folder", [".", "dashboard"])
def test_the_configuration_is_copied_to_where_streamlit_reads_it(folder):
    copy = ROOT / folder / ".streamlit" / "config.toml"
    assert not copy.is_symlink() and copy.read_text() == (ROOT / "streamlit_config.toml").read_text()


def test_stopping_leaks_no_semaphore_of_a_queue_that_is_still_held():
    """As the workers' queue is, when its feeding thread is slow to end."""
    code = "import loky.backend, priorpad.cli; held = loky.backend.get_context().Queue(); "
    code += "priorpad.cli._stop(2)"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (130, "")
