import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.driver import PATIENCE_MS, Visitor, chromium, find_chromium, serving
from tests.browser.held_runs import RELEASED, SERVE_HELD
from tests.programs import require

expect.set_options(timeout=PATIENCE_MS / 2)


@pytest.fixture(scope="session")
def _chromium_installed():
    require(
        find_chromium(),
        "Chromium is not on the PATH. Install it with `sudo apt-get install chromium`, "
        "or set PRIORPAD_CHROMIUM to the path of any Chrome.",
    )


@pytest.fixture(scope="session")
def nginx():
    return require(
        shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin"),
        "nginx is not installed. Install it with `sudo apt-get install nginx-light` or `brew install nginx`.",
    )


@pytest.fixture(scope="package")
def browser(_chromium_installed):
    """Not for the session, as Playwright keeps an event loop running in the tests' own thread."""
    with chromium() as running:
        yield running


@pytest.fixture(scope="session")
def server(_chromium_installed):
    """For the session, as a worker takes other folders' tests between these, and a start is slow."""
    with serving() as running:
        yield running


@pytest.fixture
def held_server(_chromium_installed, tmp_path):
    """Its runs do not end before `release(seed)`. It is killed, as it may have work left."""
    with serving(SERVE_HELD, env=os.environ | {RELEASED: str(tmp_path)}) as running:
        running.release = lambda seed: (tmp_path / str(seed)).touch()
        yield running
        assert "Traceback" not in running.log
        running.process.kill()


@pytest.fixture
def visit(browser, server):
    """Opens tabs, and afterwards checks that none saw an error or asked another host for anything."""
    visitors = []

    def open_tab(url=server.url, **options):
        visitors.append((url, Visitor(browser, url, **options)))
        return visitors[-1][1]

    yield open_tab
    for _, visitor in visitors:
        visitor.close()
    for url, visitor in visitors:
        assert visitor.errors == []
        assert {urlsplit(asked.removeprefix("blob:")).netloc for asked in visitor.requests} == {
            urlsplit(url).netloc
        }
    assert "Traceback" not in server.log


@pytest.fixture
def visitor(visit):
    return visit()
