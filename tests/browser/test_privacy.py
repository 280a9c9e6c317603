"""What the server keeps and logs of a user's data."""

import pytest
from playwright.sync_api import expect

from tests.browser.driver import serve
from tests.browser.probed_server import COMMAND, PRIVATE
from tests.readers.made_up import EXPRESSION
from tests.waiting import soon


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("probed"), "--jobs", "1", command=COMMAND) as running:
        yield running


def settled(read, wanted):
    soon(lambda: wanted in read(), 30)
    return read()


def test_a_fault_logs_its_type_and_place_only_and_clearing_frees_what_every_tab_has_shown(app, server):
    alive = server.log.with_name("alive").read_text
    app.example("leukemia_golub_train")
    app.tab("Download")
    app.button("Report (HTML)").click()
    log = settled(server.log.read_text, "in fail")
    assert ("KeyError" in log, "in fail" in log, PRIVATE in log) == (True, True, False)

    other_tab = app.context.new_page()
    other_tab.goto(app.page.url)
    expect(other_tab.get_by_text("The command that repeats")).to_be_visible()
    app.page.reload()
    app.settle()
    app.go("Data")
    app.tab("Add a cohort")
    app.upload("Expression file", {"name": "trial.tsv", "mimeType": "text/plain", "buffer": EXPRESSION.encode()})
    assert alive() == "1 matrices, 1 results, 1 uploads"

    app.click("Clear workspace")
    app.click("Clear everything")
    assert settled(alive, nothing := "0 matrices, 0 results, 0 uploads") == nothing
    expect(other_tab.get_by_text("None is loaded yet")).to_be_visible()
    expect(app.page.get_by_text("trial.tsv")).to_have_count(0)
    app.upload("Expression file", {"name": "next.tsv", "mimeType": "text/plain", "buffer": EXPRESSION.encode()})
    app.expect_text("4 patients, 3 genes")
