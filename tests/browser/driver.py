"""Start the dashboard as a user does, and work it through Playwright."""

import copy
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from pages.views.sections import FILES, group_of

# A second tab finds its scripts compiled, and short-lived objects cause fewer collections. No page lives long enough
# to repay the optimising compiler, and there is no graphics card to imitate.
_THRIFT = [
    "--process-per-site",
    "--js-flags=--min-semi-space-size=64 --no-opt",
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--font-render-hinting=none",
]


def chromium_path():
    # The headless shell is Chromium without its toolbars, which are costly to build for every new profile.
    first = os.environ.get("PROGNOS_BROWSER", "chromium-headless-shell")
    names = (first, "chromium", "chromium-browser", "google-chrome", "msedge")
    return next(filter(None, map(shutil.which, names)), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=chromium_path(), args=_THRIFT)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for_port(port, process):
    for _ in range(1200):
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
            return
        assert process.poll() is None, "the process ended before it listened"
        time.sleep(0.05)
    raise TimeoutError


@contextmanager
def serve(folder, *flags, port=None, command=(sys.executable, "-m", "prognos_core"), **environment):
    port = port or free_port()
    log = folder / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, "--no-browser", "--port", str(port), *flags],
            cwd=folder,
            stdout=output,
            stderr=subprocess.STDOUT,
            env=os.environ | {"PROGNOS_DATA_DIR": str(folder / "data")} | environment,
        )
    try:
        wait_for_port(port, process)
        yield SimpleNamespace(url=f"http://127.0.0.1:{port}", port=port, process=process, log=log)
    finally:
        process.terminate()
        process.wait(30)


class Dashboard:
    def __init__(self, browser, url=None, path="", buffered=False, **options):
        self.context = browser.new_context(**options)
        self.context.set_default_timeout(60_000)
        self.context.add_init_script(path=Path(__file__).with_name("watch.js"))
        self.requests = []
        self.context.on("request", lambda request: self.requests.append(request.url))
        self.page = self.context.new_page()
        self.main = self.page.get_by_test_id("stMain")
        if url:
            self.open(url, path, buffered)

    def open(self, url, path="", buffered=False):
        """If `buffered`, each script run is drawn all at once, which costs the browser much less. See watch.js."""
        if buffered:
            self.context.add_cookies([{"name": "buffered", "value": "yes", "url": url}])
        self.url = url
        self.requests.clear()
        self.page.set_viewport_size({"width": 1280, "height": 720})
        self.page.goto(f"{url}/{path}")
        self.settle()

    def leave(self):
        """Stop the user's runs, and forget who it was. The window keeps only the scripts that it has compiled."""
        connected = self.page.locator("[data-test-connection-state=CONNECTED]")
        if connected.locator(".st-key-runs [data-testid=stProgress]").count():
            self.page.set_viewport_size({"width": 1280, "height": 720})
            self.button("Clear workspace").click()
            self.click("Clear everything")
        for other in self.context.pages[1:]:
            other.close()
        self.page.evaluate("localStorage.clear(), sessionStorage.clear()")
        self.page.goto("about:blank")
        self.context.clear_cookies()

    def another_tab(self, url):
        """Of the same browser. With this tab's own address, it is a duplicate."""
        other = copy.copy(self)
        other.page = self.context.new_page()
        other.main = other.page.get_by_test_id("stMain")
        other.page.goto(url)
        other.settle()
        return other

    def settle(self, runs=True):
        """Wait until the script has run and, for `runs`, no progress bar is left."""
        self.page.evaluate("runs => atRest(runs)", runs)

    def go(self, title):
        self.page.get_by_test_id("stSidebarNavLink").filter(has=self.page.get_by_text(title, exact=True)).click()
        self.settle()

    def example(self, name):
        """Click an example on the Start page."""
        self.page.locator(f".st-key-example-{name} button").click()
        self.settle()
        expect(self.main.get_by_role("tab", name="Download")).to_be_visible()

    def button(self, label):
        return self.page.get_by_role("button", name=re.compile(rf"^(\w+ )?{re.escape(label)}")).first

    def click(self, label):
        self.button(label).click()
        self.settle()

    def tab(self, title):
        """Open a tab, or a section in the tab of its group."""
        holder = FILES if title in ("Tables", "Download") else group_of(title)
        own, group = (self.main.get_by_role("tab", name=name, exact=True) for name in (title, holder))
        expect(own.or_(group).first).to_be_visible()
        (own if own.count() else group).click()
        self.settle()
        if not own.count():
            self.main.get_by_test_id("stButtonGroup").get_by_text(title, exact=True).first.click()
            self.settle()

    def unfold(self, title="More settings"):
        self.main.locator("summary").filter(has_text=title).first.click()
        self.settle(runs=False)

    def choose(self, label, option):
        """Pick from a select box, or add to a multiselect."""
        box = self.page.get_by_role("combobox", name=label).first
        choice = self.page.get_by_role("option", name=option).first
        # A timed redraw, as when a run ends, may close the list.
        for _ in range(3):
            box.click()
            box.fill(option)
            with suppress(PlaywrightTimeout):
                choice.wait_for(timeout=8000)
                break
        choice.click()
        self.settle()
        if self.page.get_by_role("listbox").count():
            self.page.keyboard.press("Escape")

    def fill(self, label, value):
        field = self.page.get_by_label(label, exact=True).first
        field.fill(str(value))
        field.press("Tab")
        self.settle()

    def few_splits(self):
        """The shortest validation, under More settings."""
        self.unfold()
        for label, value in (("Folds", "2"), ("Repeats", "1")):
            self.main.get_by_label(label, exact=True).fill(value)
        self.page.keyboard.press("Tab")
        self.settle()

    def upload(self, label, *paths):
        uploader = self.page.get_by_test_id("stFileUploader").filter(has_text=label).first
        with self.page.expect_response(lambda response: "upload_file" in response.url):
            uploader.locator("input[type=file]").set_input_files(list(paths))
        expect(uploader.get_by_test_id("stFileChipIconSpinner")).to_have_count(0)
        self.settle()

    def download(self, label):
        with self.page.expect_download() as pending:
            self.button(label).click()
        return pending.value.path().read_bytes()

    def traces(self, index=0):
        """What the figure on the page draws: each trace's type, name and coordinates."""
        # A chart that a click has replaced can stay behind, hidden.
        plot = self.main.locator(".js-plotly-plot:visible").nth(index)
        expect(plot.locator(".main-svg").first).to_be_visible()
        return plot.evaluate(
            """plot => plot._fullData.map(t => ({type: t.type, name: t.name, x: Array.from(t.x ?? []),
               y: Array.from(t.y ?? []), z: Array.from(t.z ?? [], row => Array.from(row))}))"""
        )

    def expect_text(self, text):
        expect(self.main).to_contain_text(text)

    def screenshot(self, path, height=720):
        """A taller window shows more of the page."""
        self.page.set_viewport_size({"width": 1280, "height": height})
        self.page.wait_for_timeout(900)
        self.page.screenshot(path=path)
        self.page.set_viewport_size({"width": 1280, "height": 720})

    def check(self):
        text = self.page.locator("body").inner_text()
        assert not re.search("Traceback|fault of its own|encountered an error", text)
        assert [url for url in self.requests if not url.startswith((self.url, "data:", "blob:"))] == []

    def check_and_close(self):
        try:
            self.check()
        finally:
            self.context.close()
