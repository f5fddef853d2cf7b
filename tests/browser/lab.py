"""Start JupyterLab on one notebook. PRIORPAD_KERNEL names the Python of its kernel, in CI the wheel's."""

import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager

from tests.browser.driver import Server, Visitor, wait_until_up


@contextmanager
def jupyterlab(folder, sources):
    python = os.environ.get("PRIORPAD_KERNEL", sys.executable)
    kernel = {"argv": [python, "-m", "ipykernel_launcher", "-f", "{connection_file}"], "language": "python"}
    (folder / "kernels" / "own").mkdir(parents=True)
    (folder / "kernels" / "own" / "kernel.json").write_text(json.dumps(kernel | {"display_name": "own"}))
    cells = [
        {"cell_type": "code", "source": text, "metadata": {}, "outputs": [], "execution_count": None}
        for text in sources
    ]
    facts = {"kernelspec": {"name": "own", "display_name": "own"}}
    (folder / "a.ipynb").write_text(
        json.dumps({"cells": cells, "metadata": facts, "nbformat": 4, "nbformat_minor": 4})
    )
    with socket.create_server(("localhost", 0)) as free:
        port = free.getsockname()[1]
    folders = dict.fromkeys(
        ["JUPYTER_PATH", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"], str(folder)
    )
    options = [
        f"--port={port}",
        "--no-browser",
        "--allow-root",
        "--IdentityProvider.token=own",
        "--LabApp.news_url=None",
    ]
    options += ["--LabApp.extension_manager=readonly", "--expose-app-in-browser"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with (folder / "log").open("w") as log:
        command = [sys.executable, "-m", "jupyterlab", *options]
        process = subprocess.Popen(command, cwd=folder, env=os.environ | folders, stdout=log, stderr=log)
    try:
        server = Server(process, f"http://localhost:{port}", folder / "log")
        wait_until_up(server, "/api")
        yield server
    finally:
        process.terminate()
        process.wait(30)


def opened(browser, lab):
    ready = "#jp-main-statusbar >> text=own | Idle"
    return Visitor(
        browser, f"{lab.url}/lab/tree/a.ipynb?token=own", ready, viewport={"width": 1366, "height": 2000}
    )


def run_cell(page, index):
    page.locator(".jp-Cell .cm-content").nth(index).click()
    page.keyboard.press("Control+Enter")
    return page.locator(".jp-Cell").nth(index)
