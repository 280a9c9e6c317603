"""A competing event and delayed entry, from an upload to the curves."""

from tests.browser.test_data_page import typed
from tests.readers.made_up import table


def test_a_third_status_and_an_entry_column_reach_the_curves(visit):
    app = visit("data")
    clinical = table(months=range(5, 17), status=[1, 2, 0] * 4, entry=[0, 3] * 6, stage=["I", "II", "II", "I"] * 3)
    app.upload("Clinical file", typed("patients.tsv", clinical))
    app.click("1 is the event, 2 competes")
    app.choose("Entry column", "entry")
    app.expect_text("4 events, 4 competing events, 6 entered late")
    app.click("Use this cohort")
    app.tab("Download")
    app.expect_text("--event-value 1 --competing-value 2 --entry entry")
    app.go("Survival")
    app.expect_text("Gray's test")
    assert all(trace["y"] == sorted(trace["y"]) for trace in app.traces() if trace["name"] in ("Stage I", "Stage II"))
    app.expect_text("Cumulative incidence")
    app.go("Survival trees")
    app.expect_text("cannot allow for delayed entry")
    assert not app.main.locator(".st-key-run-trees").count()
