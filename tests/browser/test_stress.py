"""Ten browsers at once, and what a stopped server leaves behind."""

import re
from contextlib import suppress

import psutil
from playwright.sync_api import expect

from tests.browser.driver import Dashboard, serve

EXAMPLES = {"leukemia_golub_train": "of 38 samples", "breast_vantveer78": "of 78 samples"}


def _let_browsers_go_first(server):
    """The workers need only be running. At full priority they would take half of a small machine."""
    for worker in server.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            worker.nice(19 if psutil.POSIX else psutil.IDLE_PRIORITY_CLASS)


def test_ten_browsers_then_a_clean_stop(browser, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with serve(tmp_path, "--jobs", "2", TMPDIR=str(scratch), JOBLIB_TEMP_FOLDER=str(scratch)) as server:
        process = psutil.Process(server.process.pid)
        apps = [Dashboard(browser, server.url, path, buffered=True) for path in ["clinical_genes"] * 3 + [""] * 7]
        runners, readers = apps[:3], dict(zip(apps[3:], [*EXAMPLES] * 4, strict=False))
        for app, example in readers.items():
            app.page.locator(f".st-key-example-{example} button").click()
        for app in runners:
            app.click("Use the example")
            app.unfold()
            app.fill("Repeats", 200)
        for app in runners:
            app.button("Run").click()
        # All three are under way at once, and a Cancel ends only its own.
        for app in runners:
            app.expect_text(re.compile(r"Validating: \d+%"))
            expect(app.page.get_by_label("Repeats", exact=True).first).to_have_value("200")
        for app in runners[:2]:
            app.click("Cancel")
            app.expect_text("Cancelled")

        for number, (app, example) in enumerate(readers.items()):
            app.expect_text(EXAMPLES[example])
            _let_browsers_go_first(process)
            if number < 2:
                app.go("Data")
                app.tab("Add a cohort")
                app.upload("Expression file", {"name": "bad.tsv", "mimeType": "text/plain", "buffer": b"\x00\xff" * 99})
                expect(app.main.get_by_test_id("stAlertContentError")).to_be_visible()
                app.page.goto(f"{server.url}/subtypes")
        for app, example in readers.items():
            app.expect_text(EXAMPLES[example])
            expect(app.page.get_by_role("combobox", name="Cohort")).to_have_value(re.compile("Golub|Veer"))

        runners[2].expect_text("Validating")
        children = process.children(recursive=True)
        assert children
        assert process.memory_info().rss < 2e9
        for app in apps:
            app.check_and_close()

    _, alive = psutil.wait_procs(children, timeout=20)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    assert [path for path in scratch.rglob("*") if path.is_file()] == []
    assert "Traceback" not in server.log.read_text()
