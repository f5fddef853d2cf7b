import json
import os
import socket
import subprocess
import sys

import pytest

import priorpad
from tests.scenes import line, rises, rows


def command(*arguments, **options):
    return subprocess.run(
        [sys.executable, "-m", "priorpad", *arguments], capture_output=True, text=True, **options
    )


@pytest.mark.long
def test_run_prints_the_summary_and_a_second_start_compiles_nothing(tmp_path):
    scene = line(
        rises(strength=10), network={"hidden": [6]}, data=rows((2, 3), (8, None)), output={"noise": 1}
    )
    (tmp_path / "scene.json").write_text(json.dumps(scene))
    options = {"cwd": tmp_path, "env": os.environ | {"PRIORPAD_CACHE_DIR": str(tmp_path / "cache")}}

    first = command("run", "scene.json", "--json", **options)
    assert json.loads(first.stdout) | {"timing": 0} == priorpad.run(scene).summary | {"timing": 0}
    assert "posterior: sampling" in first.stderr
    cached = sorted((tmp_path / "cache" / "jax").iterdir())
    assert any("jit__advance" in path.name for path in cached)

    options["env"]["JAX_LOG_COMPILES"] = "1"
    second = command("run", "scene.json", "--out", "summary.json", **options)
    assert "Persistent compilation cache hit for 'jit__advance'" in second.stderr
    assert sorted((tmp_path / "cache" / "jax").iterdir()) == cached
    assert "y rises with x" in second.stdout
    assert "Note: The fit leaves out 1 data row with a missing value: 1 in 'y'." in second.stdout
    assert json.loads((tmp_path / "summary.json").read_text())["prior"] == json.loads(first.stdout)["prior"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "missing.json"], "no file 'missing.json'"),
        (["run", "cars", "--jsno"], "--jsno"),
        (["run", "cars", "--out", "no/folder/x.json"], "--out"),
        (["serve", "carz", "--no-browser"], "Did you mean 'cars'"),
        (["--port", "70000"], "--port"),
    ],
)
def test_bad_input_exits_with_two_and_one_message(arguments, message):
    finished = command(*arguments)
    assert (finished.returncode, finished.stdout, finished.stderr.count("\n")) == (2, "", 1)
    assert message in finished.stderr


def test_a_taken_port_is_named():
    with socket.create_server(("localhost", 0)) as taken:
        port = str(taken.getsockname()[1])
        finished = command("--port", port)
    assert finished.returncode == 2
    assert f"port {port}" in finished.stderr


def test_the_package_and_its_command_line_load_nothing_heavy():
    probe = "import sys, priorpad.cli; print({'jax', 'streamlit', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"
