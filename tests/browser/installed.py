"""Try an installed priorpad from another folder: `python -m tests.browser.installed COMMAND FOLDER`."""

import json
import subprocess
import sys

from tests.browser.driver import Visitor, chromium, serving

if __name__ == "__main__":
    command, folder = sys.argv[1:]
    assert json.loads(subprocess.check_output([command, "run", "cars", "--json"], cwd=folder))["converged"]
    with serving([command, "--no-browser", "--port"], cwd=folder) as server, chromium() as browser:
        visitor = Visitor(browser, server.url)
        with visitor.edit():
            visitor.drag((25, 50), (35, 50))
        assert visitor.errors == []
