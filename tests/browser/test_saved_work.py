"""Work outlasts the browser, a restart, and a kill in the middle of a save."""

import sys
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.driver import free_port, serve

ROOT = Path(__file__).parents[2]

# Once the file "armed" exists, the next save that has new parts is killed halfway through its index.
DYING = """
import os, signal, sys
from pages.state import work_folder
from prognos_core.cli import main

write = work_folder.write_whole

def die(handle):
    os.ftruncate(handle, os.fstat(handle).st_size // 2)
    os.kill(os.getpid(), signal.SIGKILL)

def write_or_die(path, content):
    if os.path.exists("armed") and path.parent.name == "parts":
        os.makedirs("grown", exist_ok=True)
    elif os.path.exists("grown"):
        os.fsync = die
    write(path, content)

work_folder.write_whole = write_or_die
sys.exit(main())
"""


def test_work_outlasts_a_kill_during_a_save_and_a_restart_until_it_is_deleted(window, tmp_path):
    data, port = tmp_path / "data", free_port()
    flags = ("--jobs", "1", "--data-dir", str(data))
    with serve(tmp_path, *flags, port=port, command=(sys.executable, "-c", DYING), PYTHONPATH=str(ROOT)) as server:
        app = window.open(server.url)
        app.example("leukemia_golub_train")
        calls = app.traces()
        expect(app.page.get_by_test_id("stSidebar")).to_contain_text("Saved")
        app.go("Start")
        (tmp_path / "armed").touch()
        app.page.locator(".st-key-example-breast_unc_gse1992 button").first.click()
        assert server.process.wait(60) == -9
        cookies = window.close(app)
    assert list(data.rglob("*.writing"))

    with serve(tmp_path, *flags, port=port) as server:
        stranger = window.open(server.url, "subtypes")
        stranger.expect_text("None is loaded yet")
        window.close(stranger)
        app = window.open(server.url, "subtypes", cookies=cookies)
        assert app.traces() == calls
        app.go("Data")
        app.click("Edit names")
        app.main.get_by_label("Cohort's name").fill("My leukaemias")
        app.click("Use these names")
        cookies = window.close(app)
    assert not list(data.rglob("*.writing"))

    with serve(tmp_path, *flags, port=port) as server:
        app = window.open(server.url, cookies=cookies)
        app.expect_text("My leukaemias")
        app.expect_text(str(data))
        app.click("Delete all my data")
        app.page.get_by_role("button", name="Clear everything").locator("visible=true").click()
        expect(app.main).not_to_contain_text("My leukaemias")
        window.close(app)
    assert not list(data.glob("*/*"))
