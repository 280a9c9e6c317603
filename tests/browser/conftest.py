"""A real server and a real Chromium."""

from contextlib import ExitStack, suppress
from functools import partial
from types import SimpleNamespace

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from tests.browser.driver import Dashboard, chromium_path, launch, serve

expect.set_options(timeout=60_000)
_NEWS = "h1, [data-testid=stAlert], [data-testid=stProgress], [role=dialog], .st-key-runs"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """A timeout says what did not appear. This adds what did, since a rare failure may not come again."""
    try:
        return (yield)
    except Exception as error:
        contexts = item.funcargs["browser"].contexts if "browser" in item.funcargs else []
        for page in (page for context in contexts for page in context.pages):
            with suppress(Error):
                said = [" ".join(text.split())[:200] for text in page.locator(_NEWS).all_inner_texts()]
                if page.url != "about:blank":
                    error.add_note(f"{page.url} shows {said}, after the script errors {page.page_errors()}")
        raise


@pytest.fixture(scope="session")
def browser():
    if chromium_path() is None:
        pytest.skip("needs Chromium on PATH, or its path in PROGNOS_BROWSER")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("server"), "--jobs", "1") as running:
        yield running


@pytest.fixture(scope="session")
def spare_windows():
    """A new one would load and compile 9 MB of scripts again."""
    return []


@pytest.fixture
def window(browser, spare_windows):
    """Opens an address as a new user, or as the one with these cookies. No fault or outside request may show."""

    def finish(dashboard):
        try:
            dashboard.check()
        finally:
            dashboard.leave()
            spare_windows.append(dashboard)

    def open_dashboard(url, path="", color_scheme="light", cookies=(), buffered=True):
        dashboard = spare_windows.pop() if spare_windows else Dashboard(browser)
        dashboard.page.emulate_media(media="null", color_scheme=color_scheme)
        dashboard.context.add_cookies(list(cookies))
        opened.append(dashboard)
        dashboard.open(url, path, buffered)
        return dashboard

    def close(dashboard):
        """Before the test ends. Gives what a closed browser keeps: the cookies that have a date."""
        cookies = [cookie for cookie in dashboard.context.cookies() if cookie["expires"] > 0]
        opened.remove(dashboard)
        finish(dashboard)
        return cookies

    opened = []
    yield SimpleNamespace(open=open_dashboard, close=close)
    with ExitStack() as ending:
        for dashboard in opened:
            ending.callback(finish, dashboard)


@pytest.fixture
def visit(server, window):
    return partial(window.open, server.url)


@pytest.fixture
def app(visit):
    return visit()
