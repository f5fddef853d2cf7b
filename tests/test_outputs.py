import signal
import subprocess
import sys

import pytest

from priorpad.outputs import write

SCRIPT = """
import os, pathlib, signal, sys
from priorpad.outputs import write

usual = pathlib.Path.write_bytes
pathlib.Path.write_bytes = lambda *given: (usual(*given), os.kill(os.getpid(), signal.SIGTERM))
write(pathlib.Path("prior.stan"), "whole")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="a process there cannot hear that it is ended")
def test_sigterm_during_a_write_ends_the_process_and_leaves_only_the_file(tmp_path):
    assert subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path).returncode == -signal.SIGTERM
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"prior.stan": "whole"}


def test_a_write_leaves_the_signal_handlers_as_they_were(tmp_path):
    before = list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM)))
    write(tmp_path / "a", "text")
    assert list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM))) == before
