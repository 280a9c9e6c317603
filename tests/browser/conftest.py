"""A real server and a real Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import Dashboard, serve

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    # The headless shell is Chromium without its toolbars, which are costly to build for every new profile.
    first = os.environ.get("PROGNOS_BROWSER", "chromium-headless-shell")
    names = (first, "chromium", "chromium-browser", "google-chrome", "msedge")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("needs Chromium on PATH, or its path in PROGNOS_BROWSER")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def visit(browser, server):
    """Opens the dashboard in a fresh browser profile. No visit may show a fault or make an outside request."""
    opened = []

    def open_dashboard(path="", **options):
        opened.append(Dashboard(browser, server.url, path, **options))
        return opened[-1]

    yield open_dashboard
    for dashboard in opened:
        dashboard.check_and_close()


@pytest.fixture
def app(visit):
    return visit()
