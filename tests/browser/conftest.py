import os
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Visitor, chromium, find_chromium, serving

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser():
    if find_chromium() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with chromium() as running:
        yield running


@pytest.fixture(scope="package")
def server(browser):
    with serving() as running:
        yield running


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
